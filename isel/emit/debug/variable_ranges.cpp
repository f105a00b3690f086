#include "isel/emit/debug/variable_ranges.h"

#include <algorithm>
#include <bit>
#include <set>

#include "isel/emit/debug/dwarf.h"
#include "support/bytes.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// Beyond so many at once, the variable that was set longest ago is given up.
constexpr size_t kMostTracked = 128;

/// The places that hold one variable's value.
struct Holding {
  DebugVariableId variable;
  bool isAddress = false;
  /// A bit for each register; a CPU allocates none above 63.
  uint64_t registers = 0;
  SlotId spill;
  /// A number or a local slot's address, which nothing overwrites.
  Operand constant;
  int32_t offset = 0;

  bool isGone() const { return registers == 0 && !spill && constant.is(OperandKind::None); }
  bool operator==(const Holding&) const = default;
};

using Holdings = std::vector<Holding>;

uint64_t bitOf(Operand operand) {
  const bool isTracked = operand.is(OperandKind::Reg) && numberOf(operand.reg()) < 64;
  return isTracked ? uint64_t{1} << numberOf(operand.reg()) : 0;
}

class Tracker {
 public:
  Tracker(const Function& function, const FrameView& frame)
      : function_(function), debug_(*function.debug), frame_(frame) {}

  VariableRanges run(std::span<const PlacedInst> placed, std::span<const InstId> shared,
                     uint32_t size) {
    ranges_.assign(debug_.variables.size());
    livesInSlot_.assign(debug_.variables.size());
    for (const DebugValue& value : debug_.values) {
      const Holding holding = holdingOf(value);
      if (!value.isAddress || !holding.constant.is(OperandKind::Slot) ||
          livesInSlot_[value.variable])
        continue;
      livesInSlot_[value.variable] = 1;
      ranges_[value.variable].push_back({0, size, locationOf(holding)});
    }
    findEntries();

    Table<InstId, uint32_t> placeOf;
    placeOf.assign(function_.insts.size(), kNowhere);
    for (uint32_t at = 0; at < placed.size(); ++at) placeOf[placed[at].inst] = at;
    for (const InstId id : shared) placeOf[id] = kNowhere;
    for (const BlockId block : function_.blocks.ids()) {
      if (!entries_[block]) continue;
      walk(block, [&](InstId id, const Holdings& before, const Holdings& after) {
        if (placeOf[id] == kNowhere) return;
        const uint32_t start = placed[placeOf[id]].offset;
        const uint32_t end =
            placeOf[id] + 1 < placed.size() ? placed[placeOf[id] + 1].offset : size;
        // For a caller's frame a debugger asks about the last byte of the call.
        const uint32_t middle = isCall(function_.insts[id]) ? std::min(start + 1, end) : end;
        record(before, start, middle);
        record(after, middle, end);
      });
    }
    for (std::vector<VariableRange>& ranges : ranges_) tidy(ranges);
    return std::move(ranges_);
  }

 private:
  static constexpr uint32_t kNowhere = UINT32_MAX;

  Holding holdingOf(const DebugValue& value) const {
    Holding holding = {value.variable, value.isAddress, bitOf(value.place)};
    if (value.place.is(OperandKind::Slot) &&
        function_.slots[value.place.slot()].kind == StackSlot::Kind::Spill) {
      holding.spill = value.place.slot();
    } else if (!value.place.is(OperandKind::Reg) && !value.place.isValue()) {
      holding.constant = value.place;
      holding.offset = value.offset;
    }
    return holding;
  }

  void set(Holdings& holdings, const DebugValue& value) const {
    if (livesInSlot_[value.variable]) return;
    std::erase_if(holdings, [&](const Holding& each) { return each.variable == value.variable; });
    if (holdings.size() == kMostTracked) holdings.erase(holdings.begin());
    if (const Holding holding = holdingOf(value); !holding.isGone()) holdings.push_back(holding);
  }

  void execute(Holdings& holdings, Inst inst) const {
    uint64_t written = 0;
    for (const Operand def : inst.defs()) written |= bitOf(def);
    if (isCall(inst)) {
      function_.machine().clobberSets[inst.operands().back().clobbers()].registers.forEach(
          [&](Reg reg) { written |= bitOf(reg); });
    }
    const bool stores = inst.opcode == COPY && inst.first[0].is(OperandKind::Slot);
    for (Holding& each : holdings) {
      const bool isCopied =
          inst.opcode == COPY && ((each.registers & bitOf(inst.first[1])) != 0 ||
                                  (each.spill && inst.first[1] == Operand(each.spill)));
      each.registers = isCopied ? each.registers | written : each.registers & ~written;
      if (stores && isCopied) each.spill = inst.first[0].slot();
      if (stores && !isCopied && each.spill == inst.first[0].slot()) each.spill = {};
    }
    std::erase_if(holdings, [](const Holding& each) { return each.isGone(); });
  }

  /// Calls `visit(inst, before, after)`, and gives what holds at the block's end.
  Holdings walk(BlockId block, auto visit) const {
    Holdings holdings = *entries_[block];
    Holdings before;
    std::span<const DebugValue> pending = debug_.valuesIn(block);
    const List<InstId>& insts = function_.blocks[block].insts;
    for (size_t at = 0; at < insts.size(); ++at) {
      for (; !pending.empty() && debug_.isDue(pending[0], at); pending = pending.subspan(1)) {
        set(holdings, pending[0]);
      }
      before = holdings;
      execute(holdings, function_.insts[insts[at]]);
      visit(insts[at], before, holdings);
    }
    return holdings;
  }

  /// Tells whether anything was lost.
  static bool keepCommon(Holdings& holdings, const Holdings& others) {
    const Holdings earlier = holdings;
    for (Holding& each : holdings) {
      const auto other = std::ranges::find(others, each.variable, &Holding::variable);
      const Holding& theirs =
          other != others.end() && other->isAddress == each.isAddress ? *other : Holding();
      each.registers &= theirs.registers;
      if (each.spill != theirs.spill) each.spill = {};
      if (each.constant != theirs.constant || each.offset != theirs.offset) each.constant = {};
    }
    std::erase_if(holdings, [](const Holding& each) { return each.isGone(); });
    return holdings != earlier;
  }

  void findEntries() {
    entries_.assign(function_.blocks.size());
    entries_[Function::kEntry].emplace();
    std::set<BlockId> pending = {Function::kEntry};
    while (!pending.empty()) {
      const BlockId block = pending.extract(pending.begin()).value();
      const Holdings exit = walk(block, [](InstId, const Holdings&, const Holdings&) {});
      for (const Edge& edge : function_.blocks[block].successors) {
        std::optional<Holdings>& entry = entries_[edge.block];
        if (!entry || keepCommon(*entry, exit)) pending.insert(edge.block);
        if (!entry) entry = exit;
      }
    }
  }

  std::vector<uint8_t> locationOf(const Holding& holding) const {
    ByteWriter out;
    const auto addressIn = [&](SlotId slot, int32_t offset) {
      const StackLocation place = frame_.locate(slot);
      out.put(dwarf::kOpBregx)
          .putUnsigned(frame_.dwarfNumberOf(place.base))
          .putSigned(int64_t{place.offset} + offset);
    };
    if (holding.spill) {
      addressIn(holding.spill, 0);
      if (holding.isAddress) out.put(dwarf::kOpDeref);
    } else if (holding.registers != 0) {
      const auto reg = static_cast<Reg>(std::countr_zero(holding.registers));
      out.put(holding.isAddress ? dwarf::kOpBregx : dwarf::kOpRegx)
          .putUnsigned(frame_.dwarfNumberOf(reg));
      if (holding.isAddress) out.putSigned(0);
    } else {
      const Operand constant = holding.constant;
      if (constant.is(OperandKind::Slot)) {
        addressIn(constant.slot(), holding.offset);
      } else {
        out.put(dwarf::kOpConsts)
            .putSigned(constant.is(OperandKind::Imm)
                           ? constant.imm()
                           : static_cast<int64_t>(function_.literals[constant.literal()][0]));
      }
      if (!holding.isAddress) out.put(dwarf::kOpStackValue);
    }
    return out.bytes;
  }

  void record(const Holdings& holdings, uint32_t start, uint32_t end) {
    if (start == end) return;
    latest_.resize(debug_.variables.size());
    for (const Holding& each : holdings) {
      std::vector<VariableRange>& ranges = ranges_[each.variable];
      if (!ranges.empty() && ranges.back().end == start && latest_[each.variable] == each) {
        ranges.back().end = end;
      } else {
        ranges.push_back({start, end, locationOf(each)});
        latest_[each.variable] = each;
      }
    }
  }

  static void tidy(std::vector<VariableRange>& ranges) {
    std::ranges::sort(ranges, {}, &VariableRange::start);
    std::vector<VariableRange> joined;
    for (VariableRange& range : ranges) {
      if (!joined.empty() && joined.back().end == range.start &&
          joined.back().location == range.location) {
        joined.back().end = range.end;
      } else {
        joined.push_back(std::move(range));
      }
    }
    ranges = std::move(joined);
  }

  const Function& function_;
  FunctionDebugInfo& debug_;
  const FrameView& frame_;
  Table<DebugVariableId, uint8_t> livesInSlot_;
  /// None until a path has reached the block.
  Table<BlockId, std::optional<Holdings>> entries_;
  Table<DebugVariableId, Holding> latest_;
  VariableRanges ranges_;
};

}  // namespace

VariableRanges findRanges(const Function& function, std::span<const PlacedInst> placed,
                          std::span<const InstId> shared, uint32_t size, const FrameView& frame) {
  return Tracker(function, frame).run(placed, shared, size);
}

}  // namespace lathe::isel
