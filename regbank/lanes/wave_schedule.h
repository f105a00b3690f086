// The order in which a wave runs blocks when its lanes disagree, and so where they reconverge. It
// follows the idea of thread frontiers (Diamos and others, 2011), which needs no structured control
// flow.
//
// Blocks have a fixed order, and the wave always runs the earliest that some lane waits for. Lanes
// that want another round of a loop wait at its end. The frontier of a block is the set of points
// at which other lanes may be waiting while it runs, and `propagate` grows these sets to a
// fixpoint. For `A: if (divergent) B else C; D`:
//
//     running   frontier   then
//     A         {}         some lanes wait at B, and the others at C
//     B         {C}        its lanes wait at D, since C comes first
//     C         {D}        its lanes go to D, where others wait: D is a join
//     D         {}
//
// UniformityAnalysis takes the joins from this, and WaveFlow keeps a mask for each point of a
// frontier. As both use one schedule, they agree on which lanes run together.
#pragma once

#include <span>
#include <vector>

#include "mir/function.h"

namespace lathe::regbank {

/// A place where lanes can wait: before a block, or at the end of a loop for its next round. They
/// are numbered in the order in which the wave passes them.
using WaitPointId = Index<struct WaitPointTag>;
/// The points at which lanes may be waiting, sorted.
using Frontier = std::vector<WaitPointId>;

class WaveSchedule {
 public:
  struct WaitPoint {
    /// Where its lanes go on. For the end of a loop, that is the header.
    mir::BlockId block;
    bool endsLoop = false;
    /// The wave may come here to pick up the waiting lanes, of which there may be none. That takes
    /// a block of its own.
    bool hasFlowBlock = false;
    /// Where other lanes may be waiting when it does.
    Frontier frontier;
  };

  /// `order` has each loop as a run that starts with its header, and only its back edges lead back.
  void begin(const mir::Function& function, std::span<const mir::BlockId> order);
  /// From now on, the block's two-way branch may send its lanes both ways.
  void markDivergent(mir::BlockId block) { blocks_[block].isDivergent = true; }
  /// Brings all that follows up to date with the marks. Fails if `waitCount` gets out of bounds.
  void propagate();
  /// From now on every block counts as a join, and every loop as one that lanes leave one by one.
  void assumeTheWorst();
  /// The places where lanes may be waiting, added up over all blocks and flow blocks.
  size_t waitCount() const { return waitCount_; }

  const Table<WaitPointId, WaitPoint>& points() const { return points_; }
  WaitPointId pointOf(mir::BlockId block) const { return blocks_[block].point; }
  /// Where the lanes that take an edge wait, if they have to.
  WaitPointId pointAfter(mir::BlockId block, size_t successor) const;
  bool isDivergent(mir::BlockId block) const { return blocks_[block].isDivergent; }
  /// Where other lanes may be waiting while the block runs.
  const Frontier& waitingDuring(mir::BlockId block) const { return blocks_[block].waiting; }
  /// Whether lanes may enter the block together that came by different edges, or in different
  /// rounds of a loop.
  bool isJoin(mir::BlockId block) const { return blocks_[block].isJoin; }
  /// Whether lanes on their way from `def` to `use` may leave some loop before other lanes do.
  bool leavesDivergentLoop(mir::BlockId def, mir::BlockId use) const;
  /// The earlier block whose lanes are exactly those that reach `point`, if there is one.
  mir::BlockId originOf(WaitPointId point) const;

  /// Whether no lane in `waiting` has its turn before those that are bound for `point`, or with
  /// them.
  static bool isNext(WaitPointId point, const Frontier& waiting) {
    return waiting.empty() || point < waiting.front();
  }
  static Frontier with(Frontier waiting, WaitPointId point);

 private:
  struct BlockFacts {
    WaitPointId point;
    Frontier waiting;
    bool isDivergent = false;
    bool isJoin = false;
  };

  struct LoopFacts {
    WaitPointId end;
    bool isDivergent = false;
  };

  bool isWithin(mir::LoopId inner, mir::LoopId outer) const;
  bool contains(mir::LoopId loop, WaitPointId point) const;
  bool unite(Frontier& into, std::span<const WaitPointId> more);
  void enterBlock(WaitPointId point, const Frontier& waiting);
  void enterFlowBlock(const Frontier& waiting);
  void leave(mir::BlockId block);
  void notePause(mir::BlockId block, WaitPointId point, const Frontier& others);

  const mir::Function* function_ = nullptr;
  Table<WaitPointId, WaitPoint> points_;
  Table<mir::BlockId, BlockFacts> blocks_;
  Table<mir::LoopId, LoopFacts> loops_;
  Frontier united_;
  size_t waitCount_ = 0;
  bool needsAnotherSweep_ = false;
};

}  // namespace lathe::regbank
