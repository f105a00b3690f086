#include "mir/build/branch_builder.h"

#include <algorithm>

namespace lathe::mir {

uint32_t BranchBuilder::edgeTo(BlockId target) {
  // A block's edges are made together, so if it has this one, it is the target's latest.
  const List<Edge>& predecessors = function().blocks[target].predecessors;
  if (predecessors.empty() || predecessors.back().block != block()) {
    function().addEdge(block(), target);
  }
  return predecessors.back().peer;
}

void BranchBuilder::jump(BlockId target) {
  emitFixedEffect(G_BR);
  function().addEdge(block(), target, 1);
}

void BranchBuilder::branch(Value condition, BlockId ifTrue, BlockId ifFalse, uint32_t trueWeight,
                           uint32_t falseWeight) {
  double probability = 0;
  if (trueWeight != 0 || falseWeight != 0) {
    const double taken = positiveWeight(trueWeight);
    probability = taken / (taken + positiveWeight(falseWeight));
  }
  branchWithProbability(condition, ifTrue, ifFalse, probability);
}

void BranchBuilder::branchWithProbability(Value condition, BlockId ifTrue, BlockId ifFalse,
                                          double probability) {
  if (ifTrue == ifFalse || isUndefined(condition)) return jump(ifFalse);
  if (const std::optional<int64_t> known = function().constantOf(condition)) {
    return jump(*known != 0 ? ifTrue : ifFalse);
  }

  std::array<Edge, 2> edges = {{{ifTrue}, {ifFalse}}};
  if (probability != 0) {
    constexpr double kLeast = 1e-12;
    edges[0].probability = std::clamp(probability, kLeast, 1.0);
    edges[1].probability = std::clamp(1 - probability, kLeast, 1.0);
  }
  if (constantInputOf(G_XOR, condition) == -1) {
    condition = function().defOf(condition).use(0);
    std::swap(edges[0], edges[1]);
  }
  emitFixedEffect(G_BRCOND, condition);
  for (const Edge& edge : edges) function().addEdge(block(), edge.block, edge.probability);
}

}  // namespace lathe::mir
