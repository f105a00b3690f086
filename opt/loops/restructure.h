// The passes that change a loop's shape by copying its blocks.
#pragma once

#include "mir/edit/cloner.h"
#include "opt/local_uses.h"
#include "opt/loops/inductions.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next. Each pass gives false if it changed nothing.
class LoopRestructuring {
 public:
  LoopRestructuring(mir::GraphEditor& editor, mir::Cloner& cloner, LoopNest& nest)
      : editor_(editor), cloner_(cloner), nest_(nest) {}

  /// Turns `while (c) body` into `if (c) do body while (c)`. A round then takes one branch, and
  /// what the body always does may be done before the loop.
  bool rotate(mir::Function& function);
  /// Spells out every round of a short innermost loop, and then of the loops that this leaves
  /// innermost. A loop that does nothing and is sure to end is removed.
  bool unroll(mir::Function& function);

 private:
  mir::Function& function() const { return editor_.function(); }
  /// None if something in the blocks must not be copied.
  std::optional<unsigned> sizeOfCopy(mir::BlockId first, mir::BlockId last) const;
  /// Takes the loop's preheader from it, to go on building there. `inputs_` gets the phis' first
  /// values.
  void enterInstead(mir::LoopId loop);
  void mapPhis(mir::LoopId loop);

  bool rotate(mir::LoopId id);
  bool unroll(mir::LoopId id);
  void copyRound(mir::LoopId id, mir::BlockId exiting, uint32_t successor);
  bool removeIfIdle(mir::LoopId id, mir::BlockId exiting, const ExitTest& test);

  mir::GraphEditor& editor_;
  mir::Cloner& cloner_;
  LoopNest& nest_;
  LocalUses uses_;
  Vector<mir::Value> inputs_;
  Vector<mir::Value> liveOuts_;
  /// Of instructions that unrolling may yet add.
  int64_t budget_ = 0;
};

}  // namespace lathe::opt
