// Strength reduction in innermost loops. An affine value that takes a product in each round becomes
// a counter of its own, which takes a sum. An address with several invariant terms gets them as one
// base.
//
//   loop:                                   %p = G_PHI %base, %next
//     %offset = G_MUL %i, 2480       =>     %next = G_PTR_ADD %p, 2480
//     %p = G_PTR_ADD %base, %offset
#pragma once

#include "opt/loops/evolutions.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class StrengthReduction {
 public:
  StrengthReduction(mir::GraphEditor& editor, mir::Cloner& cloner, LoopNest& nest)
      : editor_(editor), cloner_(cloner), nest_(nest), evolutions_(nest) {}

  /// False if it changed nothing.
  bool run(mir::Function& function);

 private:
  struct Candidate {
    mir::Value value;
    /// If not 0, it becomes a base plus its counter times this.
    int64_t scale = 0;
  };

  mir::Function& function() const { return editor_.function(); }
  bool findAffineValues(mir::LoopId loop);
  void chooseCandidates(mir::LoopId loop);
  void rebase(mir::LoopId loop, Candidate candidate);
  void addCounter(mir::LoopId loop, mir::Value value);

  mir::GraphEditor& editor_;
  mir::Cloner& cloner_;
  LoopNest& nest_;
  Evolutions evolutions_;
  Vector<mir::Value> affine_;
  /// Of each affine value, its uses by others that add more than a constant.
  Table<mir::Value, uint32_t> innerUses_;
  Vector<Candidate> candidates_;
};

}  // namespace lathe::opt
