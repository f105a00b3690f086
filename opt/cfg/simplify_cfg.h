// Simplifies the control-flow graph: it removes idle cleanups and empty blocks, merges blocks that
// follow each other, threads jumps, and turns small branches into selects. Each step is one sweep.
#pragma once

#include "opt/agenda.h"
#include "opt/cfg/jump_threading.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class CfgSimplifier {
 public:
  CfgSimplifier(mir::GraphEditor& editor, mir::Cloner& cloner)
      : editor_(editor), threading_(editor, cloner) {}

  /// Gives the chores that its changes call for.
  Agenda run(mir::Function& function);

 private:
  mir::Function& function() const { return editor_.function(); }
  bool isDead(mir::BlockId block) const {
    return block != mir::Function::kEntry && function().blocks[block].predecessors.empty();
  }
  void mergeBlocks();
  bool canAbsorbSuccessor(mir::BlockId block) const;
  void bypassEmptyBlocks();
  bool isBypassable(mir::BlockId id) const;
  void bypass(mir::BlockId block, uint32_t entry);
  bool convertBranches();

  mir::GraphEditor& editor_;
  JumpThreading threading_;
  Vector<mir::Value> inputs_;
  bool hasMergedPhis_ = false;
};

}  // namespace lathe::opt
