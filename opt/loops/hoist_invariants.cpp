#include "opt/loops/hoist_invariants.h"

#include <algorithm>
#include <ranges>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr int kMostLoopsLeft = 4;
constexpr size_t kMostWrites = 64;

bool isFoldedIntoUser(const Function& function, Inst inst) {
  return sizeOf(function, inst) == 0 ||
         (function.typeOf(inst.def()) == s1 && (inst.opcode == G_ICMP || inst.opcode == G_XOR));
}

/// The input that the instruction compares with a constant, or cuts a field from for such a
/// compare.
Value testedBy(const Function& function, Inst inst, bool isResultTested) {
  switch (inst.opcode) {
    case G_ICMP: return function.isConstant(inst.use(2)) ? inst.use(1) : Value();
    case G_TRUNC:
      return isResultTested || function.typeOf(inst.def()) == s1 ? inst.use(0) : Value();
    case G_AND: return isResultTested && function.isConstant(inst.use(1)) ? inst.use(0) : Value();
    case G_ZEXT:
    case G_SEXT: return isResultTested ? inst.use(0) : Value();
    default: return {};
  }
}

}  // namespace

void InvariantHoisting::run(Function& function, const ModuleFacts& facts) {
  nest_.begin(function, editor_, Estimates::Renew);
  aliases_.begin(function, facts);
  aliases_.findPrivateSlots();
  accesses_.begin(function, nest_);
  moves_.clear();
  for (const BlockId block : function.blocks.ids()) {
    if (!nest_.isBelowPreheader(block)) continue;
    for (const InstId id : function.blocks[block].insts) {
      const Inst inst = function.insts[id];
      const OpcodeInfo& info = infoOf(inst.opcode);
      if (inst.defCount != 1 || info.has(kPinned) || info.shape == Shape::Phi ||
          info.shape == Shape::Intrinsic)
        continue;
      const BlockId place = outermostPlaceFor(inst, block);
      if (place == block) continue;
      nest_.setHome(inst.def(), place);
      moves_.push_back({id, block, place});
    }
  }
  keepFoldedWithUsers();
  moveAll();
}

BlockId InvariantHoisting::outermostPlaceFor(Inst inst, BlockId block) const {
  BlockId best = block;
  for (int step = 0; step < kMostLoopsLeft; ++step) {
    const LoopId loop = function().blocks[block].loop;
    if (!loop || !nest_.preheaderOf(loop) || !canLeave(inst, block, loop)) break;
    block = nest_.preheaderOf(loop);
    if (function().blocks[block].frequency <= function().blocks[best].frequency) best = block;
  }
  // Its users may then move only as far.
  return best;
}

bool InvariantHoisting::canLeave(Inst inst, BlockId block, LoopId id) const {
  for (const Operand input : inst.inputs()) {
    if (input.isValue() && !nest_.isInvariant(id, input.value())) return false;
  }
  const Effects effects = effectsOf(function(), inst);
  if (effects.isSpeculatable()) return true;
  const Loop& loop = function().loops[id];
  const bool runsAnyway = nest_.isAlwaysReached(block) && !accesses_.hasBarrier(loop);
  if (inst.opcode != G_LOAD) return runsAnyway;

  const Location location = locateAccess(function(), inst);
  if (effects.isPinned ||
      (!runsAnyway && !aliases_.isDereferenceable(location, inst.access().align)))
    return false;
  const std::span<const LoopAccesses::Access> writes = accesses_.writesIn(loop);
  return aliases_.isConstant(location) ||
         (writes.size() <= kMostWrites &&
          std::ranges::none_of(writes, [&](const LoopAccesses::Access& write) {
            return aliases_.mayAlias(write.location, location);
          }));
}

void InvariantHoisting::keepFoldedWithUsers() {
  if (moves_.empty()) return;
  demands_.assign(function().values.size());
  for (Move& move : std::views::reverse(moves_)) {
    const Inst inst = function().insts[move.inst];
    const Demand demand = demands_[inst.def()];
    const Value tested = testedBy(function(), inst, demand.isOnlyTested);
    if (tested) demands_[tested].isOnlyTested = function().values[tested].uses == 1;
    // Preheaders that come before the block dominate it, and an outer one comes first.
    if (isFoldedIntoUser(function(), inst) ||
        (demand.isOnlyTested && (tested || inst.opcode == G_LOAD)))
      move.to = std::min(move.from, demand.block);
    for (const Operand input : inst.inputs()) {
      if (!input.isValue()) continue;
      BlockId& needed = demands_[input.value()].block;
      needed = std::min(needed, move.to);
    }
  }
  std::erase_if(moves_, [](const Move& move) { return move.to == move.from; });
}

void InvariantHoisting::moveAll() {
  for (auto next = moves_.begin(); next != moves_.end();) {
    const BlockId from = next->from;
    for (const InstId id : editor_.takeInsts(from)) {
      if (next == moves_.end() || next->inst != id) {
        editor_.keep(id);
        continue;
      }
      editor_.atEndOf(next++->to, [&] {
        editor_.keep(id);
        return id;
      });
    }
  }
}

}  // namespace lathe::opt
