// Guesses the probabilities that a function's edges lack: from what lies ahead of each, from the
// loops that it leaves and, where those make no difference, from what the branch compares.
#pragma once

#include <span>

#include "mir/analysis/loop_forest.h"
#include "support/vector.h"

namespace lathe::mir {

class BranchProbabilities {
 public:
  /// Leaves every edge of a reachable block with a probability above 0. Those of the `guessed`
  /// blocks are adjusted; any other that is already known stays.
  void estimate(Function& function, const LoopForest& forest, std::span<const BlockId> guessed);

 private:
  struct Outlook {
    /// 1 for an ordinary block, and less if every path from it is cold or cannot return.
    float weight = 1;
    bool isGuessed = false;
  };

  float weightAhead(const LoopForest::Arc& arc) const {
    return arc.isBack ? 1 : outlooks_[arc.target].weight;
  }
  void estimateBranch(Function& function, const LoopForest& forest, BlockId block);

  Table<BlockId, Outlook> outlooks_;
  Vector<double> weights_;
};

}  // namespace lathe::mir
