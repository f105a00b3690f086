#include "regalloc/checker.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>

#include "mir/text/text.h"
#include "regalloc/plan.h"
#include "support/error.h"

namespace lathe::regalloc {

using namespace mir;

namespace {

/// One unit of a value. The default one is the least.
struct Name {
  Value value{0};
  unsigned unit = 0;

  auto operator<=>(const Name&) const = default;
};

/// Registers, then slots.
using Location = uint32_t;

Location locationOf(Operand place, unsigned unit = 0) {
  return place.is(OperandKind::Reg) ? numberOf(place.reg()) + unit
                                    : kMaxRegisters + place.slot().index();
}

/// The names that each location is sure to hold. A copy or phi gives the same bits another name.
class Contents {
 public:
  bool holds(Location location, Name name) const { return byLocation_.contains({location, name}); }
  void set(Location location, Name name) {
    forget(location);
    add(location, name);
  }
  void forget(Location location) {
    for (const Name name : partnersOf(location, byLocation_)) remove(location, name);
  }
  void copy(Location to, Location from) {
    const std::vector<Name> names = partnersOf(from, byLocation_);
    forget(to);
    for (const Name name : names) add(to, name);
  }

  /// Gives all the new names at once, to wherever their old ones are and nowhere else.
  void rename(const std::multimap<Name, Name>& newNamesByOld) {
    std::vector<std::pair<Location, Name>> given;
    for (const auto& [old, name] : newNamesByOld) {
      for (const Location location : partnersOf(old, byName_)) given.emplace_back(location, name);
    }
    for (const auto& [old, name] : newNamesByOld) {
      for (const Location location : partnersOf(name, byName_)) remove(location, name);
    }
    for (const auto& [location, name] : given) add(location, name);
  }

  /// Keeps what both are sure of, and tells whether that lost anything.
  bool meet(const Contents& other) {
    std::vector<std::pair<Location, Name>> lost;
    std::ranges::set_difference(byLocation_, other.byLocation_, std::back_inserter(lost));
    for (const auto& [location, name] : lost) remove(location, name);
    return !lost.empty();
  }

 private:
  template <typename Key, typename Partner>
  static std::vector<Partner> partnersOf(Key key, const std::set<std::pair<Key, Partner>>& pairs) {
    std::vector<Partner> partners;
    auto at = pairs.lower_bound({key, Partner()});
    for (; at != pairs.end() && at->first == key; ++at) partners.push_back(at->second);
    return partners;
  }
  void add(Location location, Name name) {
    byLocation_.emplace(location, name);
    byName_.emplace(name, location);
  }
  void remove(Location location, Name name) {
    byLocation_.erase({location, name});
    byName_.erase({name, location});
  }

  std::set<std::pair<Location, Name>> byLocation_;
  std::set<std::pair<Name, Location>> byName_;
};

}  // namespace

class AllocationChecker::Run {
 public:
  Run(const AllocationChecker& before, const Function& function)
      : before_(before), function_(function) {
    entries_.assign(function.blocks.size());
  }

  /// What is known only ever shrinks, so a use that fails in any round fails in the last.
  void run() {
    entries_[Function::kEntry].emplace();
    std::set<BlockId> pending = {Function::kEntry};
    while (!pending.empty()) {
      const BlockId block = pending.extract(pending.begin()).value();
      contents_ = *entries_[block];
      runBlock(block);
      for (const Edge& edge : function_.blocks[block].successors) {
        const bool isLast = &edge == &function_.blocks[block].successors.back();
        Contents leaving = isLast ? Contents() : contents_;
        const BlockId target = cross(edge);
        std::optional<Contents>& entry = entries_[target];
        if (!entry || entry->meet(contents_)) pending.insert(target);
        if (!entry) entry = contents_;
        contents_ = std::move(leaving);
      }
    }
  }

 private:
  unsigned unitsOf(Value value) const {
    return function_.machine().bank(function_.values[value].bank).unitsFor(function_.typeOf(value));
  }

  /// Rematerializable values that are computed alike are the same value.
  Value rematerializableValueOf(Inst recipe, Value otherwise = {}) {
    std::vector<uint64_t> key = {recipe.opcode, recipe.variant};
    for (const Operand input : recipe.inputs()) key.push_back(std::bit_cast<uint64_t>(input));
    return rematerializable_.try_emplace(key, otherwise ? otherwise : Value(nextUnnamed_--))
        .first->second;
  }
  Name nameOf(Value value, unsigned unit) {
    if (!function_.values[value].isRematerializable) return {value, unit};
    value = rematerializableUnitOf(function_, value, unit);
    return {rematerializableValueOf(function_.defOf(value), value)};
  }

  /// Runs the edge's own block, if it has one, and the phis at its end.
  BlockId cross(Edge edge) {
    if (!before_.blocks_.contains(edge.block)) {
      for (const InstId id : function_.blocks[edge.block].insts) runInserted(function_.insts[id]);
      edge = function_.blocks[edge.block].successors[0];
    }
    std::multimap<Name, Name> phis;
    for (const InstId id : before_.blocks_[edge.block]) {
      const Inst phi = before_.insts_[id];
      if (phi.opcode != G_PHI) break;
      for (unsigned unit = 0; unit < unitsOf(phi.def()); ++unit) {
        phis.emplace(nameOf(phi.use(edge.peer), unit), Name{phi.def(), unit});
      }
    }
    contents_.rename(phis);
    return edge.block;
  }

  void runBlock(BlockId block) {
    const std::vector<InstId>& expected = before_.blocks_[block];
    auto next = expected.begin();
    for (const InstId id : function_.blocks[block].insts) {
      if (!before_.insts_.contains(id)) {
        runInserted(function_.insts[id]);
        continue;
      }
      for (; next != expected.end() && *next != id; ++next) runRemoved(before_.insts_[*next]);
      if (next++ == expected.end()) reject(function_.insts[id], "is out of order");
      runOriginal(before_.insts_[id], function_.insts[id]);
    }
    if (function_.terminatorOf(block).opcode == function_.machine().invoke) checkInvoke(block);
  }

  /// A throw skips whatever follows the call, and what arrives in registers must be taken at once.
  void checkInvoke(BlockId block) const {
    const List<InstId>& insts = function_.blocks[block].insts;
    const Inst call = function_.insts[insts.end()[-2]];
    if (!isCall(call)) reject(call, "lies between a call and its invoke");
    for (const Edge& edge : function_.blocks[block].successors) {
      const InstId first = function_.blocks[edge.block].insts[0];
      if (!before_.blocks_.contains(edge.block) || first != before_.blocks_[edge.block][0]) {
        reject(function_.insts[first], "runs before the results of an invoke have arrived");
      }
    }
  }

  void runRemoved(Inst inst) {
    if (inst.opcode == G_PHI) return;
    if (!isCopyLike(inst.opcode)) reject(inst, "has been dropped");
    std::multimap<Name, Name> names;
    forEachCopiedRun(
        inst, [&](Value value) { return unitsOf(value); },
        [&](Value source, unsigned from, unsigned to, unsigned units) {
          for (unsigned unit = 0; unit < units; ++unit) {
            names.emplace(nameOf(source, from + unit), Name{inst.def(), to + unit});
          }
        });
    contents_.rename(names);
    if (inst.opcode == SUBREG_TO_REG) partlyUnspecified_.insert(inst.def());
  }

  void runInserted(Inst inst) {
    if (inst.defCount == 0) return;
    checkWritable(inst, inst.first[0]);
    if (inst.opcode == COPY)
      return contents_.copy(locationOf(inst.first[0]), locationOf(inst.input(0)));
    contents_.set(locationOf(inst.first[0]), {rematerializableValueOf(inst)});
  }

  void runOriginal(Inst was, Inst inst) {
    checkInputs(was, inst);
    if (isCall(inst)) {
      function_.machine().clobberSets[inst.operands().back().clobbers()].registers.forEach(
          [&](Reg reg) { contents_.forget(numberOf(reg)); });
    }
    std::set<Location> written;
    for (size_t at = 0; at < was.defCount; ++at) {
      if (!was.first[at].isValue()) continue;
      checkConstraint(was, inst, at);
      for (unsigned unit = 0; unit < unitsOf(was.def(at)); ++unit) {
        const Location location = locationOf(inst.first[at], unit);
        checkWritable(inst, inst.first[at].reg() + unit);
        if (!written.insert(location).second) reject(inst, "has two results in one register");
        contents_.set(location, {was.def(at), unit});
      }
    }
  }

  bool delivers(Operand place, Operand wanted) {
    if (!wanted.isValue()) return place == wanted;
    if (!place.is(OperandKind::Reg) && !place.is(OperandKind::Slot)) return false;
    if (partlyUnspecified_.contains(wanted.value())) return deliversAnyUnit(place, wanted);
    if (wanted.constraint() == Constraint::Part) {
      return contents_.holds(locationOf(place), nameOf(wanted.value(), wanted.firstUnit()));
    }
    for (unsigned unit = 0; unit < unitsOf(wanted.value()); ++unit) {
      if (!contents_.holds(locationOf(place, unit), nameOf(wanted.value(), unit))) return false;
    }
    return true;
  }

  bool deliversAnyUnit(Operand place, Operand wanted) const {
    for (unsigned unit = 0; unit < unitsOf(wanted.value()); ++unit) {
      if (contents_.holds(locationOf(place, unit), {wanted.value(), unit})) return true;
    }
    return false;
  }

  void checkInputs(Inst was, Inst inst) {
    const bool isSwapped = function_.machine().info(inst.opcode).has(kCommutative) &&
                           was.input(0).isValue() && was.input(1).isValue() &&
                           delivers(inst.input(0), was.input(1)) &&
                           delivers(inst.input(1), was.input(0));
    for (size_t at = 0; at < was.inputs().size(); ++at) {
      if (was.input(at).isValue()) checkConstraint(was, inst, was.defCount + at);
      if ((isSwapped && at < 2) || delivers(inst.input(at), was.input(at))) continue;
      reject(inst, concat("does not get its input ", at, "; it was '", print(function_, was), "'"));
    }
  }

  void checkConstraint(Inst was, Inst inst, size_t at) const {
    const Operand wanted = was.first[at];
    const Operand place = inst.first[at];
    if (wanted.constraint() == Constraint::RegisterOrSlot && place.is(OperandKind::Slot)) return;
    bool isMet = place.is(OperandKind::Reg);
    if (isMet && wanted.constraint() == Constraint::Fixed) {
      isMet = place.reg() == wanted.fixedReg();
    } else if (isMet) {
      isMet = suitsBank(wanted, place.reg());
      if (wanted.constraint() == Constraint::Tied) isMet &= place == inst.first[wanted.tiedTo()];
      if (wanted.constraint() == Constraint::Part && at < was.defCount)
        isMet &= place.reg() == inst.input(0).reg() + wanted.firstUnit();
      if (wanted.constraint() == Constraint::Early)
        isMet &= std::ranges::count(inst.inputs(), place) == 0;
    }
    if (!isMet) reject(inst, concat("breaks the constraint on its operand ", at));
  }

  bool suitsBank(Operand wanted, Reg reg) const {
    const BankInfo& bank = function_.machine().bank(function_.values[wanted.value()].bank);
    const unsigned units = wanted.constraint() == Constraint::Part ? 1 : unitsOf(wanted.value());
    return bank.allocatable.contains(reg) && bank.allocatable.contains(reg + (units - 1)) &&
           numberOf(reg) % bank.alignmentOf(units) == 0;
  }

  void checkWritable(Inst inst, Operand place) const {
    if (!place.is(OperandKind::Reg)) return;
    const Machine& machine = function_.machine();
    if (before_.hasCalleeSaved_ && machine.calleeSaved.contains(place.reg()) &&
        !function_.attributes.reservedRegisters.contains(place.reg()) &&
        !function_.savedRegisters.contains(place.reg())) {
      reject(inst, "writes a callee-saved register that is not saved");
    }
    if (function_.attributes.keepsFramePointer && place.reg() == machine.framePointer) {
      reject(inst, "writes the frame pointer");
    }
  }

  [[noreturn]] void reject(Inst inst, const std::string& fault) const {
    fail("wrong register allocation: '", print(function_, inst), "' ", fault);
  }

  const AllocationChecker& before_;
  const Function& function_;
  Table<BlockId, std::optional<Contents>> entries_;
  Contents contents_;
  std::map<std::vector<uint64_t>, Value> rematerializable_;
  /// Names for recipes that are met before any value that has them. No real value is this high.
  uint32_t nextUnnamed_ = UINT32_MAX - 1;
  std::set<Value> partlyUnspecified_;
};

AllocationChecker::AllocationChecker(const Function& selected, bool hasCalleeSaved)
    : hasCalleeSaved_(hasCalleeSaved) {
  insts_.assign(selected.insts.size());
  for (const Block& block : selected.blocks) {
    blocks_.add({block.insts.begin(), block.insts.end()});
    for (const InstId id : block.insts) {
      insts_[id] = selected.insts[id];
      insts_[id].first =
          arena_.copy(std::span<const Operand>(selected.insts[id].operands())).data();
    }
  }
}

void AllocationChecker::check(const Function& allocated) const { Run(*this, allocated).run(); }

}  // namespace lathe::regalloc
