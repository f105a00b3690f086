#include "regalloc/liveness.h"

#include <algorithm>

namespace lathe::regalloc {

using namespace mir;

namespace {

/// Blocks that run less often than this share of their loop's header do not set its pressure.
constexpr float kFrequentShare = 1.0F / 8;
/// Steps that each use brings with it, so that short live ranges stay exact once the budget is
/// spent.
constexpr int64_t kStepsPerUse = 8;
/// Further positions add less to the budget, since steps through a huge function miss the cache.
constexpr Position kFullyFundedPositions = 1 << 16;
/// A value that is live so many loops below its definition stays in memory. Else each counter of a
/// deep nest would be followed through all the loops inside its own.
constexpr uint32_t kMostLoopsEntered = 12;

}  // namespace

void Liveness::analyze(const Function& function, unsigned stepsPerPosition) {
  function_ = &function;
  ranges_.assign(function.values.size());
  blocks_.assign(function.blocks.size());
  uses_.clear();
  globals_.clear();
  loopConstants_.clear();
  named_ = {};
  nextNaming_ = UINT32_MAX;
  summaries_.assign(function.loops.size());
  blocksByValue_.clear();
  if (entered_.size() < function.blocks.size()) entered_.resize(function.blocks.size());

  for (size_t bank = 0; bank < kBankCount; ++bank)
    unitBits_[bank] = function.machine().banks[bank].unitBits;
  hasTuples_ = function.machine().isGpu();
  if (hasTuples_) countUnits();
  const Position positions = numberPositions();
  budget_ = int64_t{std::min(positions, kFullyFundedPositions) + positions / 8} * stepsPerPosition;
  pressureChanges_.assign(function.loops.empty() ? 0 : positions, {});
  // Every use comes after its definition, so a definition finds its chain of uses complete.
  for (uint32_t block = function.blocks.size(); block-- > 0;) walkBlock(BlockId(block));
  sortLiveInsByBlock();
  measureLoops();
}

/// `noteDef` does this for a value that has a definition, but a GPU's rematerializable values are
/// tuples too.
void Liveness::countUnits() {
  for (const Value value : function_->values.ids()) {
    const ValueInfo& info = function_->values[value];
    if (!info.isRematerializable || info.bank == Bank::None) continue;
    ranges_[value].units =
        static_cast<uint8_t>(function_->machine().bank(info.bank).unitsFor(info.type));
  }
}

Position Liveness::numberPositions() {
  Position next = 0;
  for (const BlockId block : function_->blocks.ids()) {
    blocks_[block].start = next;
    blocks_[block].exit = next + function_->blocks[block].insts.size();
    blocks_[block].predecessors = function_->blocks[block].predecessors.span();
    next = blocks_[block].exit + 1;
    if (const LoopId id = function_->blocks[block].loop) {
      const Loop& loop = function_->loops[id];
      const uint32_t outside =
          loop.parent ? blocks_[function_->loops[loop.parent].header].loopDepth : 0;
      blocks_[block].loopDepth = outside + 1;
    }
  }
  return next;
}

void Liveness::walkBlock(BlockId block) {
  notePhiInputs(block);
  const List<InstId> insts = function_->blocks[block].insts;
  const Position first = start(block);
  listsConstants_ = isFrequentInLoop(function_->blocks[block]);
  blocks_[block].firstConstant = loopConstants_.size();
  for (uint32_t at = insts.size(); at-- > 0;) {
    const Inst inst = function_->insts[insts[at]];
    if (inst.opcode == G_PHI) {
      noteDef(inst.def(), block, first);
    } else {
      noteInst(inst, block, first + at);
    }
  }
  blocks_[block].endConstant = loopConstants_.size();
}

bool Liveness::isFrequentInLoop(const Block& block) const {
  if (!block.loop) return false;
  const Block& header = function_->blocks[function_->loops[block.loop].header];
  return block.frequency >= header.frequency * kFrequentShare;
}

void Liveness::notePhiInputs(BlockId block) {
  for (const Edge& edge : function_->blocks[block].successors) {
    for (const InstId id : function_->blocks[edge.block].insts) {
      const Inst phi = function_->insts[id];
      if (phi.opcode != G_PHI) break;
      noteUse(phi.use(edge.peer), block, exit(block));
      noteCoalescingHint(phi.use(edge.peer), phi.def(), block);
    }
  }
}

[[gnu::always_inline]] inline void Liveness::noteInst(Inst inst, BlockId block, Position position) {
  for (const Operand def : inst.defs()) {
    if (def.isValue()) noteDef(def.value(), block, position);
  }
  const bool calls = isCall(inst);
  if (calls) {
    blocks_[block].callFrequency =
        static_cast<float>(++blocks_[block].calls) * function_->blocks[block].frequency;
  }
  for (const Operand input : inst.inputs()) {
    if (!input.isValue()) continue;
    if (input.constraint() == Constraint::Fixed) {
      ranges_[input.value()].fixedHint = input.fixedReg();
      if (!calls && inst.defCount != 0) noteNaming(inst, block, position);
    } else if (listsConstants_ && function_->values[input.value()].isRematerializable) {
      noteConstant(input.value(), block);
    }
    noteUse(input.value(), block, position);
  }
  if (inst.defCount == 0) return;
  if (inst.opcode == REG_SEQUENCE) return noteParts(inst, block);
  const Operand def = inst.first[0];
  if (def.constraint() == Constraint::Part && def.isValue() && def.firstUnit() == 0)
    return noteCoalescingHint(inst.use(0), def.value(), block);
  if (def.constraint() != Constraint::Tied && def.constraint() != Constraint::Hinted) return;
  const Operand source = inst.first[def.tiedTo()];
  if (source.isValue() && uses_[ranges_[source.value()].firstUse].isLast) {
    noteCoalescingHint(source.value(), def.value(), block);
  }
}

void Liveness::noteNaming(Inst inst, BlockId block, Position position) {
  if (hasTuples_) return;
  for (const Operand operand : inst.operands()) {
    if (operand.isValue() && operand.constraint() == Constraint::Fixed)
      named_.insert(operand.fixedReg());
  }
  nextNaming_ = position;
  if (listsConstants_) summaries_[function_->blocks[block].loop].namesRegisters = true;
}

/// Before its use in `block` is noted.
void Liveness::noteConstant(Value value, BlockId block) {
  const UseId later = ranges_[value].firstUse;
  if (!later || uses_[later].block != block) loopConstants_.push_back(value);
}

void Liveness::noteParts(Inst sequence, BlockId block) {
  unsigned unit = 0;
  for (const Operand part : sequence.inputs()) {
    const ValueInfo& info = function_->values[part.value()];
    if (!info.isRematerializable && uses_[ranges_[part.value()].firstUse].isLast) {
      noteCoalescingHint(part.value(), sequence.def(), block, unit);
    }
    unit += function_->machine().bank(info.bank).unitsFor(info.type);
  }
}

inline void Liveness::noteUse(Value value, BlockId block, Position position) {
  LiveRange& range = ranges_[value];
  const bool usedLaterInBlock = range.firstUse && uses_[range.firstUse].block == block;
  if (usedLaterInBlock && uses_[range.firstUse].position == position) return;
  range.firstUse =
      uses_.add({position, range.firstUse, block, blocks_[block].calls, !usedLaterInBlock});
  if (!range.finalUse) range.finalUse = range.firstUse;
}

void Liveness::noteCoalescingHint(Value value, Value coalescingHint, BlockId block, unsigned unit) {
  LiveRange& range = ranges_[value];
  const float frequency = function_->blocks[block].frequency;
  if (frequency <= range.hintFrequency) return;
  range.coalescingHint = coalescingHint;
  range.unitInHint = static_cast<uint8_t>(unit);
  range.hintFrequency = frequency;
}

void Liveness::noteDef(Value value, BlockId block, Position position) {
  const ValueInfo& info = function_->values[value];
  LiveRange& range = ranges_[value];
  range.defBlock = block;
  range.defPosition = position;
  if (info.type.bits() > unitBits_.of(info.bank)) {
    range.units = static_cast<uint8_t>(function_->machine().bank(info.bank).unitsFor(info.type));
    hasTuples_ = true;
  }
  if (!range.firstUse) return;

  const Use& finalUse = uses_[range.finalUse];
  range.crossesNaming = nextNaming_ < finalUse.position;
  if (finalUse.block == block) {
    range.localEnd = finalUse.position;
    const uint32_t calls = blocks_[block].calls - finalUse.callsFromHere;
    range.callFrequency = static_cast<float>(calls) * function_->blocks[block].frequency;
    if (!function_->blocks[block].loop) return;
    changePressure(value, position, 1);
    changePressure(value, finalUse.position, -1);
  } else if (findLiveBlocks(value)) {
    finishGlobal(value);
  } else {
    range.isAlwaysSpilled = true;
  }
}

/// Searches back from each use to the definition. Blocks on the way have been walked already, and
/// the definition's own has been walked down to the definition, so all their calls are counted.
bool Liveness::findLiveBlocks(Value value) {
  LiveRange& range = ranges_[value];
  BlockFacts* const facts = &blocks_[Function::kEntry];
  BlockId* end = entered_.data();
  const auto enter = [&](BlockId block) {
    if (std::exchange(facts[block.index()].enteredBy, value) != value) *end++ = block;
  };
  // The search stops there.
  blocks_[range.defBlock].enteredBy = value;
  int64_t steps = std::max<int64_t>(budget_, 0);
  const int64_t stepsPerUse = budget_ > 0 ? 0 : kStepsPerUse;
  for (UseId id = range.firstUse; id; id = uses_[id].next) {
    enter(uses_[id].block);
    steps += stepsPerUse;
  }

  const int64_t allowed = steps;
  const uint32_t deepest = blocks_[range.defBlock].loopDepth + kMostLoopsEntered;
  float callFrequency = 0;
  const BlockId* next = entered_.data();
  for (; next != end; ++next) {
    const BlockFacts& block = facts[next->index()];
    steps -= std::ssize(block.predecessors);
    if (steps < 0 || block.loopDepth > deepest) break;
    for (const Edge& edge : block.predecessors) {
      const BlockId source = edge.block;
      BlockFacts& before = facts[source.index()];
      if (before.leftBy == value) continue;
      before.leftBy = value;
      callFrequency += before.callFrequency;
      enter(source);
    }
  }
  budget_ -= allowed - steps;
  if (next != end) return false;
  range.callFrequency = callFrequency;
  range.firstLiveIn = static_cast<uint32_t>(blocksByValue_.size());
  range.liveInCount = static_cast<uint32_t>(end - entered_.data());
  blocksByValue_.insert(blocksByValue_.end(), entered_.data(), end);
  return true;
}

void Liveness::finishGlobal(Value value) {
  LiveRange& range = ranges_[value];
  globals_.push_back(value);
  for (const BlockId block : blocksEntered(value)) ++blocks_[block].liveInCount;
  changePressure(value, range.defPosition, 1);
  for (UseId id = range.firstUse; id; id = uses_[id].next) {
    Use& use = uses_[id];
    if (blocks_[use.block].leftBy == value) use.isLast = false;
    if (!use.isLast) continue;
    const uint32_t calls = blocks_[use.block].calls - use.callsFromHere;
    range.callFrequency += static_cast<float>(calls) * function_->blocks[use.block].frequency;
    changePressure(value, use.position, -1);
  }
}

void Liveness::changePressure(Value value, Position position, int sign) {
  if (pressureChanges_.empty()) return;
  pressureChanges_[position].of(function_->values[value].bank) += sign * ranges_[value].units;
}

void Liveness::sortLiveInsByBlock() {
  uint32_t end = 0;
  for (BlockFacts& block : blocks_) block.firstLiveIn = end += block.liveInCount;
  valuesByBlock_.resize(end);
  for (const Value value : globals_) {
    for (const BlockId block : blocksEntered(value)) {
      valuesByBlock_[--blocks_[block].firstLiveIn] = value;
    }
  }
}

void Liveness::measureLoops() {
  if (summaries_.empty()) return;
  for (const BlockId id : function_->blocks.ids()) {
    const Block& block = function_->blocks[id];
    if (!block.loop) continue;
    LoopSummary& summary = summaries_[block.loop];
    summary.callFrequency += blocks_[id].callFrequency;
    if (!isFrequentInLoop(block)) continue;

    PerBank<int> live{};
    for (const Value value : liveInto(id)) {
      live.of(function_->values[value].bank) += ranges_[value].units;
    }
    const auto changes = std::span(pressureChanges_).subspan(start(id), exit(id) - start(id));
    for (size_t bank = 0; bank < kBankCount; ++bank) {
      int now = live[bank];
      int most = summary.ownPressure[bank];
      for (const PerBank<int>& change : changes) most = std::max(most, now += change[bank]);
      summary.ownPressure[bank] = most;
    }
  }

  for (uint32_t index = summaries_.size(); index-- > 0;) {
    LoopSummary& summary = summaries_[LoopId(index)];
    const LoopId parent = function_->loops[LoopId(index)].parent;
    if (parent) {
      summaries_[parent].callFrequency += summary.callFrequency;
      summaries_[parent].namesRegisters |= summary.namesRegisters;
    }
    for (size_t bank = 0; bank < kBankCount; ++bank) {
      summary.pressure[bank] = std::max(summary.pressure[bank], summary.ownPressure[bank]);
      if (!parent) continue;
      summaries_[parent].pressure[bank] =
          std::max(summaries_[parent].pressure[bank], summary.pressure[bank]);
    }
  }
}

bool Liveness::isSurelyLive(Value value, BlockId block, Position position) const {
  constexpr int kMostSteps = 64;
  const LiveRange& range = ranges_[value];
  const std::span<const Value> entering = liveInto(block);
  const bool arrives = range.defBlock == block
                           ? range.defPosition < position
                           : std::ranges::find(entering, value) != entering.end();
  UseId id = range.firstUse;
  for (int steps = 0; arrives && id && steps < kMostSteps; ++steps, id = uses_[id].next) {
    if (uses_[id].position >= position) return true;
    if (uses_[id].block == block && uses_[id].isLast) break;
  }
  return false;
}

}  // namespace lathe::regalloc
