// Ends blocks with jumps and branches and adds their edges, on top of the folding Builder. The phis
// of the targets are left to the classes that derive from it.
#pragma once

#include "mir/build/builder.h"

namespace lathe::mir {

/// An edge of weight 0 is unlikely beside any other, but it must keep some probability.
constexpr double positiveWeight(uint32_t weight) { return weight == 0 ? 1.0 / 1024 : weight; }

class BranchBuilder : public Builder {
 public:
  BlockId addBlock() { return function().addBlock(); }

  // Each of these ends the current block.

  void jump(BlockId target);
  /// Weights are relative to each other. If both are 0, the probability is guessed.
  void branch(Value condition, BlockId ifTrue, BlockId ifFalse, uint32_t trueWeight = 0,
              uint32_t falseWeight = 0);
  /// `probability` is that of going to `ifTrue`, and below 1. If it is 0, it is guessed.
  void branchWithProbability(Value condition, BlockId ifTrue, BlockId ifFalse, double probability);
  void unreachable() { emitEffect(G_UNREACHABLE, {}); }

  /// The number of the current block's edge to `target`, which is added if it is new.
  uint32_t edgeTo(BlockId target);
};

}  // namespace lathe::mir
