#include "regbank/lanes/wave_schedule.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::regbank {

using namespace mir;

void WaveSchedule::begin(const Function& function, std::span<const BlockId> order) {
  function_ = &function;
  stops_.clear();
  waitCount_ = 0;
  blocks_.assign(function.blocks.size());
  loops_.assign(function.loops.size());
  for (size_t at = 0; at < order.size(); ++at) {
    blocks_[order[at]].stop = stops_.add({order[at]});
    const LoopId next = at + 1 < order.size() ? function.blocks[order[at + 1]].loop : LoopId();
    for (LoopId loop = function.blocks[order[at]].loop; loop && !isWithin(next, loop);
         loop = function.loops[loop].parent) {
      loops_[loop].end = stops_.add({.block = function.loops[loop].header, .endsLoop = true});
    }
  }
}

bool WaveSchedule::isWithin(LoopId inner, LoopId outer) const {
  while (inner && inner > outer) inner = function_->loops[inner].parent;
  return inner == outer;
}

bool WaveSchedule::contains(LoopId loop, StopId stop) const {
  return stopOf(function_->loops[loop].header) <= stop && stop <= loops_[loop].end;
}

StopId WaveSchedule::stopAfter(BlockId block, size_t successor) const {
  const BlockId target = function_->blocks[block].successors[successor].block;
  return stopOf(target) > stopOf(block) ? stopOf(target)
                                        : loops_[function_->blocks[target].loop].end;
}

StopSet WaveSchedule::with(StopSet waiting, StopId stop) {
  const auto place = std::ranges::lower_bound(waiting, stop);
  if (place == waiting.end() || *place != stop) waiting.insert(place, stop);
  return waiting;
}

/// Tells whether that added any.
bool WaveSchedule::unite(StopSet& into, std::span<const StopId> more) {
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
    for (const StopId id : stops_.ids()) {
      const Stop& stop = stops_[id];
      if (stop.hasGate) {
        enterBlock(id, stop.pastGate);
        if (!stop.pastGate.empty()) enterGate(stop.pastGate);
      }
      if (!stop.endsLoop) leave(stop.block);
    }
  } while (needsAnotherSweep_);
}

void WaveSchedule::assumeTheWorst() {
  for (BlockFacts& block : blocks_) block.isJoin = true;
  for (LoopFacts& loop : loops_) loop.isDivergent = true;
}

void WaveSchedule::enterBlock(StopId stop, const StopSet& waiting) {
  const bool grew = unite(blocks_[stops_[stop].block].waiting, waiting);
  needsAnotherSweep_ |= grew && stops_[stop].endsLoop;
}

/// The wave goes on to the first of the stops.
void WaveSchedule::enterGate(const StopSet& waiting) {
  Stop& first = stops_[waiting.front()];
  first.hasGate = true;
  unite(first.pastGate, std::span(waiting).subspan(1));
}

void WaveSchedule::leave(BlockId block) {
  const StopSet& waiting = blocks_[block].waiting;
  if (isDivergent(block)) {
    const StopId first = stopAfter(block, 0);
    const StopId second = stopAfter(block, 1);
    notePause(block, first, with(waiting, second));
    notePause(block, second, with(waiting, first));
    return enterGate(with(with(waiting, first), second));
  }
  for (size_t at = 0; at < function_->blocks[block].successors.size(); ++at) {
    const StopId stop = stopAfter(block, at);
    if (isNext(stop, waiting)) {
      enterBlock(stop, waiting);
    } else {
      notePause(block, stop, waiting);
      enterGate(with(waiting, stop));
    }
  }
}

/// Lanes go from `block` to wait at `stop`, while there may be lanes at `others`.
void WaveSchedule::notePause(BlockId block, StopId stop, const StopSet& others) {
  if (std::ranges::binary_search(others, stop)) blocks_[stops_[stop].block].isJoin = true;
  for (LoopId loop = function_->blocks[block].loop; loop && !contains(loop, stop);
       loop = function_->loops[loop].parent) {
    if (contains(loop, others.front())) loops_[loop].isDivergent = true;
  }
}

bool WaveSchedule::leavesDivergentLoop(BlockId def, BlockId use) const {
  for (LoopId loop = function_->blocks[def].loop; loop && !contains(loop, stopOf(use));
       loop = function_->loops[loop].parent) {
    if (loops_[loop].isDivergent) return true;
  }
  return false;
}

// Widens a run of stops backwards until lanes enter it only through its first block. It fails as
// soon as an edge leaves the run for anywhere but `stop`.
BlockId WaveSchedule::originOf(StopId stop) const {
  if (stops_[stop].endsLoop) return {};
  StopId first = stop;
  const auto takeInSourcesOf = [&](StopId inner) {
    for (const Edge& edge : function_->blocks[stops_[inner].block].predecessors) {
      first = std::min(first, stopOf(edge.block));
    }
  };
  takeInSourcesOf(stop);
  for (uint32_t index = stop.index(); index-- > 0;) {
    const StopId at(index);
    const BlockId block = stops_[at].block;
    if (stops_[at].endsLoop) {
      first = std::min(first, StopId(stopOf(block).index() - 1));
      continue;
    }
    for (size_t edge = 0; edge < function_->blocks[block].successors.size(); ++edge) {
      if (stopAfter(block, edge) > stop) return {};
    }
    if (at == first) return block;
    const LoopId loop = function_->blocks[block].loop;
    if (loop && function_->loops[loop].header == block && loops_[loop].end > stop) return {};
    takeInSourcesOf(at);
  }
  return {};
}

}  // namespace lathe::regbank
