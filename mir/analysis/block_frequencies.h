// Turns edge probabilities into block frequencies. A loop repeats as often as its exits imply, so
// what leaves it equals what enters. The time is near-linear however deeply loops nest.
#pragma once

#include <span>

#include "mir/analysis/loop_forest.h"

namespace lathe::mir {

class BlockFrequencies {
 public:
  /// `order` lists the blocks as `Function::loops` numbers them.
  void estimate(Function& function, const LoopForest& forest, std::span<const BlockId> order);

 private:
  struct BlockFlow {
    /// How often it runs for each run of the header of its innermost loop.
    double mass = 0;
    /// The same over the sum of its probabilities, which rounding keeps from being exactly 1.
    double outflow = 0;
  };

  struct LoopFlow {
    /// The mass that enters it from the loop around it.
    double entering = 0;
    /// Runs of its header for each entry; 0 until all its blocks are done.
    double trips = 0;
    /// Runs of its header for each run of the header of `outer`, which is some loop around it.
    double gain = 1;
    LoopId outer;
    double frequency = 0;
  };

  double flowAlong(LoopForest::ArcId first, const Function& function, const LoopForest& forest);
  double gainOfFinishedLoops(LoopId innermost);
  void finishLoop(LoopId id, double returning);
  void record(Function& function, std::span<const BlockId> order);

  Table<BlockId, BlockFlow> blocks_;
  Table<LoopId, LoopFlow> loops_;
};

}  // namespace lathe::mir
