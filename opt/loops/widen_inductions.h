// Gives a 32-bit counter that indexes memory a 64-bit one in its place, where its flags say that it
// does not wrap. Its extensions then go, and the invariant parts of an index are extended before
// the loop.
#pragma once

#include "opt/loops/inductions.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class InductionWidening {
 public:
  InductionWidening(mir::GraphEditor& editor, LoopNest& nest) : editor_(editor), nest_(nest) {}

  void run(mir::Function& function);

 private:
  struct Counter {
    Induction narrow;
    /// Which extensions of it the wide one equals.
    bool isSignExtended = false;
    bool isZeroExtended = false;
    /// None until an extension needs it.
    mir::InstId widePhi;
  };

  mir::Function& function() const { return editor_.function(); }
  void findCounters();
  Counter* counterOf(mir::Value phi);
  bool canWiden(mir::Value value, mir::Opcode extension, int depth);
  mir::Value widen(mir::Value value, mir::Opcode extension);
  void replaceCounter(const Counter& counter);

  mir::GraphEditor& editor_;
  LoopNest& nest_;
  mir::LoopId loop_;
  Vector<Counter> counters_;
};

}  // namespace lathe::opt
