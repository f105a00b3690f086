#include "mir/analysis/control_flow.h"

#include "mir/analysis/block_frequencies.h"
#include "mir/analysis/block_order.h"
#include "mir/analysis/branch_probabilities.h"
#include "mir/analysis/loop_forest.h"
#include "support/error.h"

namespace lathe::mir {
namespace {

void checkEnds(const Function& function, const LoopForest& forest) {
  if (!function.blocks[Function::kEntry].predecessors.empty()) {
    fail("a branch leads to the entry block");
  }
  for (const BlockId block : forest.postorder()) {
    if (function.blocks[block].insts.empty() ||
        !function.machine().info(function.terminatorOf(block).opcode).has(kTerminator)) {
      fail("bb.", block.index(), " has no terminator");
    }
  }
}

}  // namespace

struct ControlFlowAnalysis::State {
  LoopForest forest;
  BranchProbabilities probabilities;
  BlockOrder order;
  BlockFrequencies frequencies;
  /// The function is one block, as many are.
  bool isTrivial = false;
};

ControlFlowAnalysis::ControlFlowAnalysis() : state_(std::make_unique<State>()) {}
ControlFlowAnalysis::~ControlFlowAnalysis() = default;

void ControlFlowAnalysis::run(Function& function, const ControlFlowOptions& options) {
  if (function.blocks.empty()) fail("a function needs an entry block");
  auto& [forest, probabilities, order, frequencies, isTrivial] = *state_;
  function.hasRoughEstimates = !options.estimates;
  const Block& entry = function.blocks[Function::kEntry];
  isTrivial = function.blocks.size() == 1 && entry.successors.empty() && !entry.insts.empty() &&
              function.terminatorOf(Function::kEntry).opcode == G_RETURN && !function.debug;
  if (isTrivial) return;
  forest.compute(function);
  checkEnds(function, forest);
  if (options.estimates && !options.knowsProbabilities) {
    probabilities.estimate(function, forest, options.guessed);
  }
  if (!options.keepsValidOrder || !order.keep(function, forest)) order.choose(function, forest);
  if (options.estimates) frequencies.estimate(function, forest, order.blocks());
  order.apply(function);
}

BlockId ControlFlowAnalysis::renumbered(BlockId old) const {
  return state_->isTrivial ? old : state_->order.renumbered(old);
}

}  // namespace lathe::mir
