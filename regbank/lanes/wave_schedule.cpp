#include "regbank/lanes/wave_schedule.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::regbank {

using namespace mir;

void WaveSchedule::begin(const Function& function, std::span<const BlockId> order) {
  function_ = &function;
  points_.clear();
  waitCount_ = 0;
  blocks_.assign(function.blocks.size());
  loops_.assign(function.loops.size());
  for (size_t at = 0; at < order.size(); ++at) {
    blocks_[order[at]].point = points_.add({order[at]});
    const LoopId next = at + 1 < order.size() ? function.blocks[order[at + 1]].loop : LoopId();
    for (LoopId loop = function.blocks[order[at]].loop; loop && !isWithin(next, loop);
         loop = function.loops[loop].parent) {
      loops_[loop].end = points_.add({.block = function.loops[loop].header, .endsLoop = true});
    }
  }
}

bool WaveSchedule::isWithin(LoopId inner, LoopId outer) const {
  while (inner && inner > outer) inner = function_->loops[inner].parent;
  return inner == outer;
}

bool WaveSchedule::contains(LoopId loop, WaitPointId point) const {
  return pointOf(function_->loops[loop].header) <= point && point <= loops_[loop].end;
}

WaitPointId WaveSchedule::pointAfter(BlockId block, size_t successor) const {
  const BlockId target = function_->blocks[block].successors[successor].block;
  return pointOf(target) > pointOf(block) ? pointOf(target)
                                          : loops_[function_->blocks[target].loop].end;
}

Frontier WaveSchedule::with(Frontier waiting, WaitPointId point) {
  const auto place = std::ranges::lower_bound(waiting, point);
  if (place == waiting.end() || *place != point) waiting.insert(place, point);
  return waiting;
}

/// Tells whether that added any.
bool WaveSchedule::unite(Frontier& into, std::span<const WaitPointId> more) {
  if (std::ranges::includes(into, more)) return false;
  united_.clear();
  std::ranges::set_union(into, more, std::back_inserter(united_));
  // Each takes a mask that lives through the block, so the code would grow with their square.
  constexpr size_t kMostWaits = size_t{1} << 22;
  waitCount_ += united_.size() - into.size();
  if (waitCount_ > kMostWaits) fail("its branches leave lanes waiting in too many places at once");
  into.swap(united_);
  return true;
}

// The sets only grow, and only the way back into a loop's header leads against the sweep.
void WaveSchedule::propagate() {
  do {
    needsAnotherSweep_ = false;
    for (const WaitPointId id : points_.ids()) {
      const WaitPoint& point = points_[id];
      if (point.hasFlowBlock) {
        enterBlock(id, point.frontier);
        if (!point.frontier.empty()) enterFlowBlock(point.frontier);
      }
      if (!point.endsLoop) leave(point.block);
    }
  } while (needsAnotherSweep_);
}

void WaveSchedule::assumeTheWorst() {
  for (BlockFacts& block : blocks_) block.isJoin = true;
  for (LoopFacts& loop : loops_) loop.isDivergent = true;
}

void WaveSchedule::enterBlock(WaitPointId point, const Frontier& waiting) {
  const bool grew = unite(blocks_[points_[point].block].waiting, waiting);
  needsAnotherSweep_ |= grew && points_[point].endsLoop;
}

/// The wave goes on to the first of the wait points.
void WaveSchedule::enterFlowBlock(const Frontier& waiting) {
  WaitPoint& first = points_[waiting.front()];
  first.hasFlowBlock = true;
  unite(first.frontier, std::span(waiting).subspan(1));
}

void WaveSchedule::leave(BlockId block) {
  const Frontier& waiting = blocks_[block].waiting;
  if (isDivergent(block)) {
    const WaitPointId first = pointAfter(block, 0);
    const WaitPointId second = pointAfter(block, 1);
    notePause(block, first, with(waiting, second));
    notePause(block, second, with(waiting, first));
    return enterFlowBlock(with(with(waiting, first), second));
  }
  for (size_t at = 0; at < function_->blocks[block].successors.size(); ++at) {
    const WaitPointId point = pointAfter(block, at);
    if (isNext(point, waiting)) {
      enterBlock(point, waiting);
    } else {
      notePause(block, point, waiting);
      enterFlowBlock(with(waiting, point));
    }
  }
}

/// Lanes go from `block` to wait at `point`, while there may be lanes at `others`.
void WaveSchedule::notePause(BlockId block, WaitPointId point, const Frontier& others) {
  if (std::ranges::binary_search(others, point)) blocks_[points_[point].block].isJoin = true;
  for (LoopId loop = function_->blocks[block].loop; loop && !contains(loop, point);
       loop = function_->loops[loop].parent) {
    if (contains(loop, others.front())) loops_[loop].isDivergent = true;
  }
}

bool WaveSchedule::leavesDivergentLoop(BlockId def, BlockId use) const {
  for (LoopId loop = function_->blocks[def].loop; loop && !contains(loop, pointOf(use));
       loop = function_->loops[loop].parent) {
    if (loops_[loop].isDivergent) return true;
  }
  return false;
}

// Widens a run of wait points backwards until lanes enter it only through its first block. It fails
// as soon as an edge leaves the run for anywhere but `point`.
BlockId WaveSchedule::originOf(WaitPointId point) const {
  if (points_[point].endsLoop) return {};
  WaitPointId first = point;
  const auto takeInSourcesOf = [&](WaitPointId inner) {
    for (const Edge& edge : function_->blocks[points_[inner].block].predecessors) {
      first = std::min(first, pointOf(edge.block));
    }
  };
  takeInSourcesOf(point);
  for (uint32_t index = point.index(); index-- > 0;) {
    const WaitPointId at(index);
    const BlockId block = points_[at].block;
    if (points_[at].endsLoop) {
      first = std::min(first, WaitPointId(pointOf(block).index() - 1));
      continue;
    }
    for (size_t edge = 0; edge < function_->blocks[block].successors.size(); ++edge) {
      if (pointAfter(block, edge) > point) return {};
    }
    if (at == first) return block;
    const LoopId loop = function_->blocks[block].loop;
    if (loop && function_->loops[loop].header == block && loops_[loop].end > point) return {};
    takeInSourcesOf(at);
  }
  return {};
}

}  // namespace lathe::regbank
