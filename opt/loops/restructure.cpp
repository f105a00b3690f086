#include "opt/loops/restructure.h"

#include <algorithm>

#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr unsigned kLargestRotatedHeader = 16;
constexpr unsigned kMostTrips = 16;
/// Of all the rounds together, without their counting.
constexpr unsigned kLargestUnrolled = 200;
/// A step, a compare and a branch.
constexpr unsigned kCountingSize = 3;
constexpr unsigned kMostBlocksUnrolled = 12;
constexpr int kDeepestUnrolling = 3;
constexpr int64_t kLeastBudget = 1024;

}  // namespace

std::optional<unsigned> LoopRestructuring::sizeOfCopy(BlockId first, BlockId last) const {
  // Even what takes no code takes time to copy.
  constexpr unsigned kFreeInstsPerUnit = 8;
  unsigned size = 0;
  for (const BlockId id : IndexRange<BlockId>(first.index(), last.index() + 1)) {
    const Block& block = function().blocks[id];
    if (block.label) return std::nullopt;
    size += block.insts.size() / kFreeInstsPerUnit;
    for (const InstId inst : block.insts) {
      if (!isDuplicable(function(), function().insts[inst])) return std::nullopt;
      size += sizeOf(function(), function().insts[inst]);
    }
  }
  return size;
}

void LoopRestructuring::enterInstead(LoopId loop) {
  inputs_.clear();
  for (const InstId phi : function().phisOf(function().loops[loop].header))
    inputs_.push_back(nest_.startOf(loop, function().insts[phi]));
  editor_.abandon(nest_.preheaderOf(loop));
  editor_.erase(editor_.takeTerminator(nest_.preheaderOf(loop)));
}

void LoopRestructuring::mapPhis(LoopId loop) {
  cloner_.begin();
  const std::span<const InstId> phis = function().phisOf(function().loops[loop].header);
  for (size_t at = 0; at < phis.size(); ++at)
    cloner_.map(function().insts[phis[at]].def(), inputs_[at]);
}

bool LoopRestructuring::rotate(Function& function) {
  nest_.begin(function, editor_);
  bool hasChanged = false;
  for (const LoopId loop : function.loops.ids())
    hasChanged |= nest_.preheaderOf(loop) && rotate(loop);
  editor_.finish();
  return hasChanged;
}

bool LoopRestructuring::rotate(LoopId id) {
  const Loop loop = function().loops[id];
  if (function().terminatorOf(loop.header).opcode != G_BRCOND) return false;
  const auto leaves = [&](const Edge& edge) { return !loop.contains(edge.block); };
  const List<Edge> edges = function().blocks[loop.header].successors;
  const BlockId body = edges[leaves(edges[0]) ? 1 : 0].block;
  const BlockId latch = nest_.latchOf(id);
  if (std::ranges::none_of(edges, leaves) || body == loop.header ||
      !function().phisOf(body).empty() || function().blocks[body].predecessors.size() != 1 ||
      function().blocks[body].label ||
      (latch && std::ranges::any_of(function().blocks[latch].successors, leaves)) ||
      sizeOfCopy(loop.header, loop.header).value_or(UINT32_MAX) > kLargestRotatedHeader) {
    return false;
  }
  // Then nothing can be hoisted, and the branch that it would save hardly counts.
  if (makesCalls(function(), id)) return false;
  liveOuts_.clear();
  uses_.count(function(), loop.header, loop.header, LocalUses::ExitPhis::Inside);
  uses_.listLiveOuts(loop.header, liveOuts_);
  enterInstead(id);
  mapPhis(id);
  const BlockId preheader = editor_.addBlock(function().blocks[editor_.block()].frequency);
  cloner_.map(body, preheader);
  cloner_.visitBody(loop.header, [&](Inst inst) {
    if (inst.opcode == G_BRCOND) {
      for (const Value value : liveOuts_) cloner_.noteCopy(value);
      // It is as likely to enter the loop as the original is to stay.
      inst.keepFlags(0);
    }
    cloner_.copy(inst);
  });
  cloner_.copyEdges(loop.header);
  editor_.setBlock(preheader);
  editor_.jump(body);
  return true;
}

bool LoopRestructuring::unroll(Function& function) {
  budget_ = kLeastBudget;
  for (const Block& block : function.blocks) budget_ += block.insts.size();
  for (int depth = 0;; ++depth) {
    nest_.begin(function, editor_);
    bool hasChanged = false;
    bool hasUncoveredParent = false;
    for (const LoopId id : function.loops.ids()) {
      const Loop loop = function.loops[id];
      if (!loop.isInnermost || !nest_.preheaderOf(id) || !nest_.latchOf(id) || !unroll(id))
        continue;
      hasChanged = true;
      hasUncoveredParent |= static_cast<bool>(loop.parent);
    }
    editor_.finish();
    if (!hasUncoveredParent || depth + 1 == kDeepestUnrolling) return hasChanged || depth > 0;
  }
}

bool LoopRestructuring::unroll(LoopId id) {
  const Loop loop = function().loops[id];
  if (loop.last.index() - loop.header.index() >= kMostBlocksUnrolled) return false;
  // Every round passes these two.
  BlockId exiting = loop.header;
  std::optional<ExitTest> test = exitTestOf(function(), nest_, id, exiting);
  if (!test) test = exitTestOf(function(), nest_, id, exiting = nest_.latchOf(id));
  if (!test || !nest_.isInvariant(id, test->bound)) return false;
  if (removeIfIdle(id, exiting, *test)) return true;

  const std::optional<unsigned> trips = constantTripCount(function(), *test, kMostTrips + 1);
  const std::optional<unsigned> size = trips ? sizeOfCopy(loop.header, loop.last) : std::nullopt;
  if (!size) return false;
  const unsigned rounds = *trips - (exiting == nest_.latchOf(id) ? 0 : 1);
  const unsigned total = rounds * (std::max(*size, kCountingSize + 1) - kCountingSize);
  const bool favoursSize = function().attributes.prefersSize ||
                           function().blocks[nest_.preheaderOf(id)].frequency < kColdFrequency;
  if (rounds > kMostTrips || total > (favoursSize ? *size : kLargestUnrolled) || total > budget_)
    return false;
  budget_ -= total;

  uses_.count(function(), loop.header, loop.last, LocalUses::ExitPhis::Inside);
  enterInstead(id);
  for (unsigned trip = 1; trip <= *trips; ++trip)
    copyRound(id, exiting, trip == *trips ? test->exit : 1 - test->exit);
  // Nothing leads to where one more round would start.
  editor_.unreachable();
  return true;
}

/// Starts in the current block, and ends in that of the next round.
void LoopRestructuring::copyRound(LoopId id, BlockId exiting, uint32_t successor) {
  const Loop loop = function().loops[id];
  const float frequency = function().blocks[editor_.block()].frequency;
  const BlockId next = editor_.addBlock(frequency);
  mapPhis(id);
  cloner_.map(loop.header, next);
  cloner_.openBlocks(BlockId(loop.header.index() + 1), loop.last,
                     frequency / function().blocks[loop.header].frequency);
  for (const BlockId block : nest_.blocksOf(id)) {
    if (block != loop.header) editor_.setBlock(cloner_.copyOf(block));
    cloner_.visitBody(block, [&](Inst inst) {
      if (!infoOf(inst.opcode).has(kTerminator)) return cloner_.copy(inst);
      liveOuts_.clear();
      uses_.listLiveOuts(block, liveOuts_);
      for (const Value value : liveOuts_) cloner_.noteCopy(value);
      block == exiting ? editor_.emitEffect(G_BR, {}) : cloner_.copy(inst);
    });
    block == exiting ? cloner_.copyEdge(function().blocks[block].successors[successor])
                     : cloner_.copyEdges(block);
  }
  const std::span<const InstId> phis = function().phisOf(loop.header);
  for (size_t at = 0; at < phis.size(); ++at)
    inputs_[at] = cloner_.copyOf(nest_.nextOf(id, function().insts[phis[at]]));
  editor_.setBlock(next);
}

bool LoopRestructuring::removeIfIdle(LoopId id, BlockId exiting, const ExitTest& test) {
  const Loop loop = function().loops[id];
  const int64_t step = test.counter.step;
  // A step of one meets every bound.
  if ((step != 1 && step != -1) || holdsFor(test.predicate, outcome::kEqual)) return false;
  if (test.predicate != Predicate::Ne && holdsFor(test.predicate, outcome::kLess) != (step > 0))
    return false;
  for (const BlockId block : nest_.blocksOf(id)) {
    const auto isPinned = [&](InstId inst) {
      return effectsOf(function(), function().insts[inst]).isPinned;
    };
    const auto leaves = [&](const Edge& edge) { return !loop.contains(edge.block); };
    const Block& each = function().blocks[block];
    if (each.label || std::ranges::count_if(each.insts, isPinned) > 1 ||
        (block != exiting && std::ranges::any_of(each.successors, leaves))) {
      return false;
    }
  }
  liveOuts_.clear();
  uses_.count(function(), loop.header, loop.last, LocalUses::ExitPhis::Outside);
  for (const BlockId block : nest_.blocksOf(id)) uses_.listLiveOuts(block, liveOuts_);
  if (!liveOuts_.empty()) return false;
  const Edge exit = function().blocks[exiting].successors[test.exit];
  enterInstead(id);
  cloner_.begin();
  editor_.emitEffect(G_BR, {});
  cloner_.copyEdge(exit);
  editor_.forgetDebugValues(loop.last, exit.block);
  return true;
}

}  // namespace lathe::opt
