#include "opt/slot_liveness.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace lathe::opt {

using namespace mir;

namespace {

/// A step follows an edge or starts a segment. Each batch brings so many with its markers, and may
/// take half of what is left of a reserve that grows with the function.
constexpr int64_t kStepsPerMarker = 16;
constexpr int64_t kReservePerEdge = 16;
constexpr int64_t kLeastReserve = 1 << 14;

}  // namespace

std::span<const SlotRange> SlotLiveness::compute(const Function& function,
                                                 std::span<const LifetimeMarker> markers) {
  function_ = &function;
  numberStarts(markers);
  if (ranges_.size() < 2) return {};
  sortIntoBatches(markers);
  horizon_ = findHorizon(markers);

  int64_t reserve = kLeastReserve;
  for (const Block& block : function.blocks) reserve += kReservePerEdge * block.successors.size();
  flows_.assign(function.blocks.size());
  for (size_t first = 0; first < ranges_.size(); first += kBatchSize) {
    const std::span<const Event> events = batches_[first / kBatchSize];
    members_ = std::span(ranges_).subspan(first);
    const int64_t loan = reserve / 2;
    stepsLeft_ = kStepsPerMarker * std::ssize(events) + loan;
    reached_.clear();
    while (!worklist_.empty()) worklist_.pop();
    unknown_ = open_ = 0;
    propagate(events);
    recordSegments(events);
    finishBatch();
    reserve -= loan - std::clamp<int64_t>(stepsLeft_, 0, loan);
  }
  return ranges_;
}

BlockId SlotLiveness::findHorizon(std::span<const LifetimeMarker> markers) const {
  BlockId horizon =
      std::ranges::find_if(markers.rbegin(), markers.rend(), &LifetimeMarker::starts)->block;
  for (LoopId id = function_->blocks[horizon].loop; id; id = function_->loops[id].parent) {
    horizon = function_->loops[id].last;
  }
  return horizon;
}

void SlotLiveness::numberStarts(std::span<const LifetimeMarker> markers) {
  arena_.reset();
  ranges_.clear();
  rangeOf_.assign(function_->slots.size());
  firstPositions_.assign(function_->blocks.size() + 1, 0);
  Position next = 0;
  for (const LifetimeMarker& marker : markers) {
    if (!marker.starts) continue;
    if (!rangeOf_[marker.slot]) {
      rangeOf_[marker.slot] = RangeId(ranges_.size());
      ranges_.push_back({.slot = marker.slot});
    }
    ranges_[rangeOf_[marker.slot].index()].starts.append(arena_, next++);
    ++firstPositions_[marker.block.index() + 1];
  }
  std::partial_sum(firstPositions_.begin(), firstPositions_.end(), firstPositions_.begin());
}

void SlotLiveness::sortIntoBatches(std::span<const LifetimeMarker> markers) {
  batches_.resize((ranges_.size() + kBatchSize - 1) / kBatchSize);
  for (Vector<Event>& events : batches_) events.clear();
  Position position = 0;
  for (const LifetimeMarker& marker : markers) {
    const RangeId range = rangeOf_[marker.slot];
    if (!range) continue;
    batches_[range.index() / kBatchSize].push_back({range, marker.block, position, marker.starts});
    position += marker.starts ? 1 : 0;
  }
}

/// The caller must set a bit in the result's `liveIn` or `marked`.
SlotLiveness::BlockFlow& SlotLiveness::reach(BlockId block) {
  BlockFlow& flow = flows_[block];
  if ((flow.liveIn | flow.marked) == 0) reached_.push_back(block);
  return flow;
}

void SlotLiveness::enqueue(BlockId block) {
  if (!std::exchange(flows_[block].isQueued, true)) worklist_.push(block);
}

/// Taking the earliest block first visits one that is in no loop only once.
void SlotLiveness::propagate(std::span<const Event> events) {
  for (const Event& event : events) {
    BlockFlow& flow = reach(event.block);
    flow.marked |= event.bit();
    flow.started = event.appliedTo(flow.started);
    if (event.starts) enqueue(event.block);
  }
  while (!worklist_.empty()) {
    const List<Edge>& successors = function_->blocks[worklist_.top()].successors;
    BlockFlow& flow = flows_[worklist_.top()];
    worklist_.pop();
    flow.isQueued = false;
    const Mask liveOut = ((flow.liveIn & ~flow.marked) | flow.started) & ~unknown_;
    if (liveOut == 0) continue;
    if (stepsLeft_ < successors.size()) {
      unknown_ |= liveOut;
      continue;
    }
    stepsLeft_ -= successors.size();
    for (const Edge& edge : successors) {
      if (edge.block > horizon_ || (liveOut & ~flows_[edge.block].liveIn) == 0) continue;
      reach(edge.block).liveIn |= liveOut;
      enqueue(edge.block);
    }
  }
}

void SlotLiveness::recordSegments(std::span<const Event> events) {
  // The slots that are known have their share of steps, whatever the others have spent.
  stepsLeft_ = std::max(stepsLeft_, kStepsPerMarker * std::ssize(events));
  const auto hasStart = [&](BlockId block) {
    return firstPositions_[block.index()] != firstPositions_[block.index() + 1];
  };
  const auto others = std::ranges::partition(reached_, hasStart);
  std::sort(reached_.begin(), others.begin());

  auto event = events.begin();
  Position end = 0;
  for (const BlockId block : std::span(reached_.begin(), others.begin())) {
    if (end != firstPositions_[block.index()]) moveTo(end, 0);
    moveTo(firstPositions_[block.index()], flows_[block].liveIn);
    for (; event != events.end() && event->block <= block; ++event) {
      if (event->block == block) moveTo(event->position, event->appliedTo(open_));
    }
    end = firstPositions_[block.index() + 1];
  }
  moveTo(end, 0);
}

/// From `position` on, exactly the slots in `live` are live.
void SlotLiveness::moveTo(Position position, Mask live) {
  stepsLeft_ -= std::popcount(live & ~open_ & ~unknown_);
  if (stepsLeft_ < 0) unknown_ |= live & ~open_;
  for (Mask changed = (live ^ open_) & ~unknown_; changed != 0; changed &= changed - 1) {
    const int bit = std::countr_zero(changed);
    List<SlotRange::Segment>& segments = members_[bit].segments;
    if ((open_ >> bit & 1) == 0) {
      if (segments.empty() || segments.back().to != position) segments.append(arena_, {position});
    } else if (segments.back().from == position) {
      segments.truncate(segments.size() - 1);
    } else {
      segments.back().to = position;
    }
  }
  open_ = live;
}

void SlotLiveness::finishBatch() {
  for (; unknown_ != 0; unknown_ &= unknown_ - 1) {
    members_[std::countr_zero(unknown_)].isKnown = false;
  }
  for (const BlockId block : reached_) flows_[block] = {};
}

}  // namespace lathe::opt
