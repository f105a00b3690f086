// The order in which a wave runs blocks when its lanes disagree: always the earliest that some lane
// waits for. This works out where lanes may be waiting at each point. Uniformity follows from that,
// and so do the masks that the code must keep.
#pragma once

#include <span>
#include <vector>

#include "mir/function.h"

namespace lathe::regbank {

/// A place where lanes can wait: before a block, or at the end of a loop for its next round. Stops
/// are numbered in the order in which the wave passes them.
using StopId = Index<struct StopTag>;
/// Sorted.
using StopSet = std::vector<StopId>;

class WaveSchedule {
 public:
  struct Stop {
    /// Where its lanes go on. For the end of a loop, that is the header.
    mir::BlockId block;
    bool endsLoop = false;
    /// The wave may come here to pick up lanes, of which there may be none.
    bool hasGate = false;
    /// Where other lanes may be waiting when it does.
    StopSet pastGate;
  };

  /// `order` has each loop as a run that starts with its header, and only its back edges lead back.
  void begin(const mir::Function& function, std::span<const mir::BlockId> order);
  /// From now on, the block's two-way branch may send its lanes both ways.
  void markDivergent(mir::BlockId block) { blocks_[block].isDivergent = true; }
  /// Brings all that follows up to date with the marks. Fails if `waitCount` gets out of bounds.
  void propagate();
  /// From now on every block counts as a join, and every loop as one that lanes leave one by one.
  void assumeTheWorst();
  /// The places where lanes may be waiting, added up over all blocks and gates.
  size_t waitCount() const { return waitCount_; }

  const Table<StopId, Stop>& stops() const { return stops_; }
  StopId stopOf(mir::BlockId block) const { return blocks_[block].stop; }
  /// Where the lanes that take an edge wait, if they have to.
  StopId stopAfter(mir::BlockId block, size_t successor) const;
  bool isDivergent(mir::BlockId block) const { return blocks_[block].isDivergent; }
  /// Where other lanes may be waiting while the block runs.
  const StopSet& waitingDuring(mir::BlockId block) const { return blocks_[block].waiting; }
  /// Whether lanes may enter the block together that came by different edges, or in different
  /// rounds of a loop.
  bool isJoin(mir::BlockId block) const { return blocks_[block].isJoin; }
  /// Whether lanes on their way from `def` to `use` may leave some loop before other lanes do.
  bool leavesDivergentLoop(mir::BlockId def, mir::BlockId use) const;
  /// The earlier block whose lanes are exactly those that reach `stop`, if there is one.
  mir::BlockId originOf(StopId stop) const;

  /// Whether no lane in `waiting` has its turn before those that are bound for `stop`, or with
  /// them.
  static bool isNext(StopId stop, const StopSet& waiting) {
    return waiting.empty() || stop < waiting.front();
  }
  static StopSet with(StopSet waiting, StopId stop);

 private:
  struct BlockFacts {
    StopId stop;
    StopSet waiting;
    bool isDivergent = false;
    bool isJoin = false;
  };

  struct LoopFacts {
    StopId end;
    bool isDivergent = false;
  };

  bool isWithin(mir::LoopId inner, mir::LoopId outer) const;
  bool contains(mir::LoopId loop, StopId stop) const;
  bool unite(StopSet& into, std::span<const StopId> more);
  void enterBlock(StopId stop, const StopSet& waiting);
  void enterGate(const StopSet& waiting);
  void leave(mir::BlockId block);
  void notePause(mir::BlockId block, StopId stop, const StopSet& others);

  const mir::Function* function_ = nullptr;
  Table<StopId, Stop> stops_;
  Table<mir::BlockId, BlockFacts> blocks_;
  Table<mir::LoopId, LoopFacts> loops_;
  StopSet united_;
  size_t waitCount_ = 0;
  bool needsAnotherSweep_ = false;
};

}  // namespace lathe::regbank
