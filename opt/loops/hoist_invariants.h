// Loop-invariant code motion. An instruction whose inputs do not change in a loop moves to the
// preheader, and from there maybe out of the next loop. A load moves if nothing in the loop may
// write what it reads. What may trap moves only if the loop would have run it at once anyway.
//
// What selection folds into its user, such as a compare or a constant offset, would only take a
// register for the whole loop. It moves only along with a user. So does the load of a flag that is
// only tested, which also keeps a loop that polls one working.
#pragma once

#include "opt/loops/loop_accesses.h"
#include "opt/loops/loop_nest.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class InvariantHoisting {
 public:
  InvariantHoisting(mir::GraphEditor& editor, LoopNest& nest) : editor_(editor), nest_(nest) {}

  void run(mir::Function& function, const ModuleFacts& facts);

 private:
  struct Move {
    mir::InstId inst;
    mir::BlockId from;
    mir::BlockId to;
  };

  struct Demand {
    /// The outermost block to which a user of the value moves.
    mir::BlockId block;
    /// Its one use is to be compared with a constant.
    bool isOnlyTested = false;
  };

  mir::Function& function() const { return editor_.function(); }
  mir::BlockId outermostPlaceFor(mir::Inst inst, mir::BlockId block) const;
  bool canLeave(mir::Inst inst, mir::BlockId block, mir::LoopId id) const;
  void keepFoldedWithUsers();
  void moveAll();

  mir::GraphEditor& editor_;
  LoopNest& nest_;
  AliasAnalysis aliases_;
  LoopAccesses accesses_;
  Vector<Move> moves_;
  Table<mir::Value, Demand> demands_;
};

}  // namespace lathe::opt
