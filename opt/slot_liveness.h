// Finds the live ranges of stack slots from their lifetime markers. A slot may be live wherever a
// path from one of its starts arrives without passing one of its ends.
//
// Two slots interfere only if one is live where the other starts, so the positions of a live range
// count start markers and nothing else. The forward data flow is solved for 64 slots at a time, a
// bit each, and visits only the blocks in which one of them is live. A budget keeps the whole
// linear: a slot that would exceed it has no known range.
#pragma once

#include <queue>
#include <span>
#include <vector>

#include "mir/function.h"
#include "support/vector.h"

namespace lathe::opt {

struct LifetimeMarker {
  mir::BlockId block;
  mir::SlotId slot;
  bool starts = false;
};

struct SlotRange {
  /// The number of start markers before a place, in the order of the blocks.
  using Position = uint32_t;

  /// Without `to`.
  struct Segment {
    Position from = 0;
    Position to = 0;
  };

  mir::SlotId slot;
  bool isKnown = true;
  /// Both ascend, and the segments cover the starts.
  List<Position> starts;
  List<Segment> segments;
};

/// Keeps its memory from one function to the next.
class SlotLiveness {
 public:
  /// Gives a range for each slot that has a start, in the order of their first starts. Gives
  /// none if there is only one. `markers` are in the order of the code.
  std::span<const SlotRange> compute(const mir::Function& function,
                                     std::span<const LifetimeMarker> markers);

 private:
  using Position = SlotRange::Position;
  using RangeId = Index<struct RangeTag>;
  /// A bit for each slot of the current batch.
  using Mask = uint64_t;
  static constexpr uint32_t kBatchSize = 64;

  struct Event {
    RangeId range;
    mir::BlockId block;
    Position position = 0;
    bool starts = false;

    Mask bit() const { return Mask{1} << range.index() % kBatchSize; }
    /// What is live after the marker, if `live` is before it.
    Mask appliedTo(Mask live) const { return starts ? live | bit() : live & ~bit(); }
  };

  struct BlockFlow {
    Mask liveIn = 0;
    /// Those whose last marker in the block is a start, and those that have any marker there.
    Mask started = 0;
    Mask marked = 0;
    bool isQueued = false;
  };

  mir::BlockId findHorizon(std::span<const LifetimeMarker> markers) const;
  void numberStarts(std::span<const LifetimeMarker> markers);
  void sortIntoBatches(std::span<const LifetimeMarker> markers);
  BlockFlow& reach(mir::BlockId block);
  void enqueue(mir::BlockId block);
  void propagate(std::span<const Event> events);
  void recordSegments(std::span<const Event> events);
  void moveTo(Position position, Mask live);
  void finishBatch();

  const mir::Function* function_ = nullptr;
  /// No path leads from a later block to a start.
  mir::BlockId horizon_;
  Arena arena_;
  Vector<SlotRange> ranges_;
  Table<mir::SlotId, RangeId> rangeOf_;
  /// Of each block's first start, with one more for the end.
  Vector<Position> firstPositions_;
  Vector<Vector<Event>> batches_;

  // These describe the current batch.
  std::span<SlotRange> members_;
  int64_t stepsLeft_ = 0;
  Table<mir::BlockId, BlockFlow> flows_;
  Vector<mir::BlockId> reached_;
  std::priority_queue<mir::BlockId, std::vector<mir::BlockId>, std::greater<>> worklist_;
  Mask unknown_ = 0;
  /// Those whose last segment has yet to end.
  Mask open_ = 0;
};

}  // namespace lathe::opt
