// What the passes on loops share: for each loop its preheader and latch, and for each value the
// block that defines it.
#pragma once

#include "mir/edit/graph_editor.h"

namespace lathe::opt {

/// In most rounds, and outside its inner loops.
bool makesCalls(const mir::Function& function, mir::LoopId loop);

/// Keeps its memory from one function to the next.
class LoopNest {
 public:
  /// Gives each loop that lacks one a preheader, and begins an edit.
  void begin(mir::Function& function, mir::GraphEditor& editor,
             mir::Estimates estimates = mir::Estimates::Keep);

  /// The one block outside the loop that leads into it, and leads nowhere else. An irreducible loop
  /// has none, nor has one that an indirect jump enters.
  mir::BlockId preheaderOf(mir::LoopId loop) const { return shapes_[loop].preheader; }
  /// The source of its back edge, if it has only one.
  mir::BlockId latchOf(mir::LoopId loop) const { return shapes_[loop].latch; }
  /// Of a phi of its header. The second is for a loop with a latch.
  mir::Value startOf(mir::LoopId loop, mir::Inst phi) const {
    return inputFrom(preheaderOf(loop), loop, phi);
  }
  mir::Value nextOf(mir::LoopId loop, mir::Inst phi) const {
    return inputFrom(latchOf(loop), loop, phi);
  }

  /// Whether some loop around the block has a preheader. No pass works on any other.
  bool isBelowPreheader(mir::BlockId block) const {
    const mir::LoopId loop = function_->blocks[block].loop;
    return loop && shapes_[loop].isBelowPreheader;
  }
  /// None for a value outside all loops that have a preheader, or one that is new.
  mir::BlockId homeOf(mir::Value value) const {
    return homes_.contains(value) ? homes_[value] : mir::BlockId();
  }
  void setHome(mir::Value value, mir::BlockId block) { homes_[value] = block; }
  bool isInvariant(mir::LoopId loop, mir::Value value) const {
    return !function_->loops[loop].contains(homeOf(value));
  }
  IndexRange<mir::BlockId> blocksOf(mir::LoopId loop) const {
    return {function_->loops[loop].header.index(), function_->loops[loop].last.index() + 1};
  }
  /// Whether each entry into the block's innermost loop gets there before it leaves or repeats,
  /// unless an instruction stops it.
  bool isAlwaysReached(mir::BlockId block) const { return isAlwaysReached_[block] != 0; }

 private:
  struct Shape {
    mir::BlockId preheader;
    mir::BlockId latch;
    /// Of the edges into its blocks other than the header.
    mir::BlockId firstSource;
    mir::BlockId lastSource;
    bool lacksPreheader = false;
    bool isBelowPreheader = false;
    /// Where the edges lead from the blocks so far. None once one has left or repeated the loop.
    mir::BlockId farthest;
  };

  mir::Value inputFrom(mir::BlockId predecessor, mir::LoopId loop, mir::Inst phi) const;
  /// False if a loop could have a preheader but has none.
  bool findShapes();
  void findSideEntries();
  void addPreheader(mir::LoopId id, mir::GraphEditor& editor);
  void findAlwaysReached(mir::BlockId block);

  mir::Function* function_ = nullptr;
  Table<mir::LoopId, Shape> shapes_;
  Table<mir::Value, mir::BlockId> homes_;
  Table<mir::BlockId, uint8_t> isAlwaysReached_;
  Vector<mir::InstId> phis_;
};

}  // namespace lathe::opt
