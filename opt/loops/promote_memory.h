// Keeps a place in memory in a register while an innermost loop runs, as for `*sum += a[i]`. It is
// loaded before the loop and stored at each exit.
//
// If a load of something else may see it, or the loop might not have stored it at all, the stores
// stay where they are and only the loads go. A store that the program would not make could race
// with another thread, or hit the slot that shares its memory with one that is not live.
#pragma once

#include "opt/loops/loop_accesses.h"
#include "opt/loops/loop_nest.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class MemoryPromotion {
 public:
  MemoryPromotion(mir::GraphEditor& editor, LoopNest& nest) : editor_(editor), nest_(nest) {}

  void run(mir::Function& function, const ModuleFacts& facts);

 private:
  struct Promoted {
    Location location;
    mir::Type type;
    mir::Value address;
    mir::Access access;
    mir::Variable variable;
    bool sinksStores = false;
  };

  mir::Function& function() const { return editor_.function(); }
  bool findExits(mir::LoopId loop);
  void consider(mir::LoopId id, const LoopAccesses::Access& store);
  const Promoted* promotedBy(mir::Inst inst) const;
  void rewrite(mir::LoopId loop);

  mir::GraphEditor& editor_;
  LoopNest& nest_;
  AliasAnalysis aliases_;
  LoopAccesses accesses_;
  Vector<Promoted> promoted_;
  /// Each source, with the number of its successor.
  Vector<mir::Edge> exits_;
};

}  // namespace lathe::opt
