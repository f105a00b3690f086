#include "opt/lower_switches.h"

#include <algorithm>
#include <cmath>

namespace lathe::opt {

using namespace mir;

void SwitchLowering::run(Function& function) {
  bool hasBegun = false;
  for (const BlockId block : function.blocks.ids()) {
    if (function.terminatorOf(block).opcode != G_SWITCH) continue;
    if (!std::exchange(hasBegun, true)) {
      editor_.begin(function);
      targets_.assign(function.blocks.size());
    }
    lower(block);
  }
  if (hasBegun) editor_.finish(/*knowsProbabilities=*/true);
}

void SwitchLowering::lower(BlockId origin) {
  Function& function = editor_.function();
  const Inst choice = function.terminatorOf(origin);
  const List<Edge> edges = function.blocks[origin].successors;
  const size_t pairs = choice.operandCount / 2;
  const auto edgeOf = [&](size_t pair) { return edges[choice.input(2 * pair + 1).imm()]; };
  for (const Edge& edge : edges) targets_[edge.block] = {edge.peer};
  for (size_t pair = 0; pair < pairs; ++pair) ++targets_[edgeOf(pair).block].caseCount;
  // The cases of one edge share its probability. Rounding keeps equal shares equal.
  const auto weightOf = [&](Edge edge) {
    constexpr double kMeanWeight = 256;
    const double share = double{edge.probability} / targets_[edge.block].caseCount;
    return static_cast<uint32_t>(std::lround(share * kMeanWeight * static_cast<double>(pairs)));
  };
  cases_.clear();
  for (size_t pair = 1; pair < pairs; ++pair)
    cases_.push_back({choice.use(2 * pair), edgeOf(pair).block, weightOf(edgeOf(pair))});

  const Edge otherwise = edgeOf(0);
  const bool isExhaustive =
      function.insts[function.blocks[otherwise.block].insts[0]].opcode == G_UNREACHABLE;
  const uint32_t firstHelper = function.blocks.size();
  editor_.removeTerminator(origin);
  tree_.build(editor_, choice.use(0), cases_, isExhaustive ? BlockId() : otherwise.block,
              weightOf(otherwise));
  inheritPhiInputs(origin);
  for (const BlockId helper : IndexRange<BlockId>(firstHelper, function.blocks.size()))
    inheritPhiInputs(helper);
}

void SwitchLowering::inheritPhiInputs(BlockId source) {
  for (const Edge& edge : editor_.function().blocks[source].successors) {
    if (targets_.contains(edge.block)) editor_.copyPhiInputs(edge, targets_[edge.block].peer);
  }
}

}  // namespace lathe::opt
