// Replaces each G_SWITCH with the branches and jump tables that `SwitchTree` chooses.
#pragma once

#include "mir/edit/ssa_editor.h"
#include "opt/switch_tree.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class SwitchLowering {
 public:
  void run(mir::Function& function);

 private:
  /// What one successor of the switch was.
  struct Target {
    /// Of the edge, among the target's predecessors.
    uint32_t peer = 0;
    uint32_t caseCount = 0;
  };

  void lower(mir::BlockId origin);
  void inheritPhiInputs(mir::BlockId source);

  mir::SsaEditor editor_;
  SwitchTree tree_;
  Table<mir::BlockId, Target> targets_;
  Vector<mir::SwitchCase> cases_;
};

}  // namespace lathe::opt
