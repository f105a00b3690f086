#include "regalloc/rewriter.h"

#include <algorithm>
#include <bit>

#include "mir/debug_info.h"
#include "support/error.h"

namespace lathe::regalloc {

using namespace mir;

void Rewriter::run(Function& function) {
  function_ = &function;
  editor_.begin(function);
  moves_.reset(function);
  slots_.assign(function);
  for (const FoldedReload& folded : plan_.foldedReloads)
    *folded.operand = slots_.slotOf(folded.value, 0);

  storedAtDefinition_.clear();
  for (const Value value : plan_.spilled) {
    if (isStoredAtDefinition(value)) storedAtDefinition_.push_back(value);
  }
  std::ranges::sort(storedAtDefinition_, {}, [&](Value value) {
    return std::pair(liveness_.rangeOf(value).defPosition, value);
  });

  nextStore_ = nextMove_ = 0;
  for (const BlockId block : function.blocks.ids()) rewriteBlock(block);
  for (const EdgeMove& parallelMove : plan_.edgeMoves) rewriteEdge(parallelMove);
}

bool Rewriter::isStoredAtDefinition(Value value) const {
  // One store instead of many is worth running a little more often.
  constexpr float kCostOfAnotherStore = 0.05F;
  const LiveRange& range = liveness_.rangeOf(value);
  const SpillFacts& facts = plan_.spills[value];
  if (facts.defReg == Reg::None) return false;
  const float saves = static_cast<float>(facts.saves) - 1;
  const float frequency = function_->blocks[range.defBlock].frequency;
  return range.isAlwaysSpilled ||
         frequency <= facts.saveFrequency + saves * kCostOfAnotherStore * std::min(frequency, 1.0F);
}

void Rewriter::rewriteBlock(BlockId block) {
  const List<InstId> insts = function_->blocks[block].insts;
  const size_t phis = function_->phisOf(block).size();
  const Position exit = liveness_.exit(block);
  const auto hasMoveBefore = [&](Position end) {
    return nextMove_ < plan_.instMoves.size() && plan_.instMoves[nextMove_].before < end;
  };
  const bool hasStore = nextStore_ < storedAtDefinition_.size() &&
                        liveness_.rangeOf(storedAtDefinition_[nextStore_]).defBlock == block;
  std::span<DebugValue> debugValues;
  if (function_->debug) debugValues = function_->debug->valuesIn(block);
  if (!hasStore && !hasMoveBefore(exit) && debugValues.empty()) {
    return editor_.removeFirst(block, phis);
  }

  insts_.clear();
  Position position = liveness_.start(block) + phis;
  for (const InstId id : insts.span().subspan(phis)) {
    if (hasStore) storeDefinitionsUpTo(position);
    for (; !debugValues.empty() && debugValues[0].before == position;
         debugValues = debugValues.subspan(1)) {
      DebugValue& debug = debugValues[0];
      debug.before = insts_.size();
      if (debug.place.isValue()) debug.place = slots_.slotOf(debug.place.value(), 0);
    }
    if (hasMoveBefore(++position)) emitParallelMove(plan_.instMoves[nextMove_++]);
    if (!isCopyLike(function_->insts[id].opcode)) insts_.push_back(id);
  }
  editor_.setInsts(block, insts_);
}

void Rewriter::storeDefinitionsUpTo(Position position) {
  for (; nextStore_ < storedAtDefinition_.size(); ++nextStore_) {
    const Value value = storedAtDefinition_[nextStore_];
    const LiveRange& range = liveness_.rangeOf(value);
    if (range.defPosition >= position) return;
    for (uint8_t unit = 0; unit < range.units; ++unit) {
      addMove({{value, plan_.spills[value].defReg + unit, unit}, {value, Reg::None, unit}});
    }
    moves_.emit({}, insts_);
  }
}

void Rewriter::rewriteEdge(const EdgeMove& parallelMove) {
  insts_.clear();
  emitParallelMove(parallelMove);
  if (insts_.empty()) return;

  // A jump that reads nothing can come after the moves; any other terminator needs a new block.
  const List<InstId> before = function_->blocks[parallelMove.from].insts;
  if (function_->insts[before.back()].opcode == function_->machine().jump) {
    insts_.insert(insts_.begin(), before.begin(), before.end() - 1);
    insts_.push_back(before.back());
    editor_.setInsts(parallelMove.from, insts_);
  } else {
    insts_.push_back(function_->addInst(function_->machine().jump, 0, {}));
    editor_.setInsts(splitEdge(parallelMove.from, parallelMove.successor), insts_);
  }
}

/// An indirect jump goes wherever the label is, so the new block takes the label over.
BlockId Rewriter::splitEdge(BlockId from, uint32_t successor) {
  const auto jumpsIndirectly = [&](BlockId block) {
    return function_->terminatorOf(block).opcode == function_->machine().indirectJump;
  };
  const BlockId target = function_->blocks[from].successors[successor].block;
  if (!jumpsIndirectly(from)) return editor_.splitEdge(from, successor);

  if (std::ranges::count_if(function_->blocks[target].predecessors, jumpsIndirectly, &Edge::block) >
      1) {
    fail("more than one indirect branch leads to bb.", target.index(), ", which is not supported");
  }
  const BlockId middle = editor_.splitEdge(from, successor);
  std::swap(function_->blocks[middle].label, function_->blocks[target].label);
  return middle;
}

void Rewriter::emitParallelMove(const ParallelMove& parallelMove) {
  for (const Transfer& transfer : plan_.transfersOf(parallelMove)) {
    if (!transfer.isSave() || !isStoredAtDefinition(transfer.to.value)) addMove(transfer);
  }
  if (!moves_.empty()) moves_.emit(parallelMove.spare, insts_);
}

void Rewriter::addMove(const Transfer& transfer) {
  const auto operandFor = [&](Place place) -> Operand {
    if (place.isInRegister()) return place.reg;
    if (function_->values[place.value].isRematerializable) {
      return rematerializableUnitOf(*function_, place.value, place.unit);
    }
    return slots_.slotOf(place.value, place.unit);
  };
  const Value from = transfer.from.value;
  const Value to = transfer.to.value;
  unsigned slotBytes = slotBytesOf(*function_, to);
  unsigned bytes = function_->typeOf(to).bytes();
  if (from != to) {
    slotBytes = std::min(slotBytes, slotBytesOf(*function_, from));
    bytes = std::min(bytes, function_->typeOf(from).bytes());
  }
  const unsigned rounded = bytes <= 4 ? 4 : bytes <= 8 ? 8 : std::bit_ceil(bytes);
  moves_.add({operandFor(transfer.to), operandFor(transfer.from), function_->values[to].bank,
              static_cast<uint8_t>(std::min(rounded, slotBytes)), static_cast<uint8_t>(slotBytes)});
}

}  // namespace lathe::regalloc
