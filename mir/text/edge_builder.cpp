#include "mir/text/edge_builder.h"

#include <cmath>

namespace lathe::mir::text {
namespace {

/// Numbers whose sum is this near to 1 are probabilities already, and keep their exact bits.
constexpr double kRoundingSlack = 1e-3;
/// What a weight of 0 becomes, since a probability of 0 means that it is not known.
constexpr float kLeastProbability = 1e-9F;

}  // namespace

EdgeBuilder::EdgeBuilder(FunctionScope& scope) : scope_(scope), function_(scope.function) {
  places_.assign(function_.blocks.size(), kNoPlace);
}

std::vector<float> EdgeBuilder::probabilitiesOf(std::span<const WrittenEdge> edges) const {
  double sum = 0;
  for (const WrittenEdge& edge : edges) {
    if (edge.weight.has_value() != edges[0].weight.has_value()) {
      scope_.lexer.failAt(edge.token, "give every successor a probability, or none");
    }
    sum += edge.weight.value_or(0);
  }
  // Control-flow analysis guesses the probabilities that are left at 0, but not in allocated code.
  const bool isEven = edges.size() == 1 || function_.stage >= Stage::RegAlloc;
  const double divisor = std::abs(sum - 1) < kRoundingSlack ? 1 : sum;
  std::vector<float> probabilities;
  for (const WrittenEdge& edge : edges) {
    if (sum == 0) {
      probabilities.push_back(isEven ? 1 / static_cast<float>(edges.size()) : 0);
    } else {
      const auto share = static_cast<float>(*edge.weight / divisor);
      probabilities.push_back(share == 0 ? kLeastProbability : share);
    }
  }
  return probabilities;
}

void EdgeBuilder::addSuccessors(BlockId from, std::span<const WrittenBlock> named,
                                std::span<const WrittenEdge> listed) {
  const Lexer& lexer = scope_.lexer;
  std::vector<WrittenEdge> edges;
  for (const WrittenEdge& edge : listed) {
    if (places_[edge.block] != kNoPlace) lexer.failAt(edge.token, edge.token, " is listed twice");
    places_[edge.block] = edges.size();
    edges.push_back(edge);
  }
  for (const WrittenBlock& target : named) {
    if (places_[target.block] != kNoPlace) continue;
    if (!listed.empty()) lexer.failAt(target.token, target.token, " is not among the successors");
    places_[target.block] = edges.size();
    edges.push_back({target});
  }

  Inst& terminator = function_.insts[function_.blocks[from].insts.back()];
  if (terminator.opcode == G_BRJT || terminator.opcode == G_SWITCH) {
    const size_t stride = terminator.opcode == G_SWITCH ? 2 : 1;
    for (size_t at = 0; at < named.size(); ++at) {
      terminator.input(stride * at + 1) =
          Operand::ofImm(static_cast<int32_t>(places_[named[at].block]));
    }
  } else if (terminator.opcode == G_BRCOND && named[0].block == named[1].block) {
    terminator = {.opcode = G_BR};
  } else if (terminator.opcode == G_BRCOND || terminator.opcode == G_INVOKE) {
    std::swap(edges[0], edges[places_[named[0].block]]);
  }

  const std::vector<float> probabilities = probabilitiesOf(edges);
  for (size_t at = 0; at < edges.size(); ++at) {
    if (edges[at].block == Function::kEntry) {
      lexer.failAt(edges[at].token, "no branch may lead to the entry block");
    }
    function_.addEdge(from, edges[at].block, probabilities[at]);
    places_[edges[at].block] = kNoPlace;
  }
}

void EdgeBuilder::orderPhi(BlockId block, InstId phi, std::span<const WrittenBlock> sources) {
  const Lexer& lexer = scope_.lexer;
  const List<Edge>& predecessors = function_.blocks[block].predecessors;
  for (uint32_t at = 0; at < predecessors.size(); ++at) places_[predecessors[at].block] = at;

  const std::span<Operand> inputs = function_.insts[phi].inputs();
  std::vector<Operand> ordered(predecessors.size());
  for (size_t at = 0; at < sources.size(); ++at) {
    const auto& [token, source] = sources[at];
    if (places_[source] == kNoPlace) lexer.failAt(token, token, " is not a predecessor");
    if (ordered[places_[source]].isValue()) lexer.failAt(token, token, " is listed twice");
    ordered[places_[source]] = inputs[at];
  }
  for (uint32_t at = 0; at < predecessors.size(); ++at) {
    const BlockId source = predecessors[at].block;
    places_[source] = kNoPlace;
    if (ordered[at].isValue()) continue;
    lexer.failAt(scope_.tokenAt({block, phi}), "the phi has no input for '%",
                 source == Function::kEntry ? "entry" : scope_.labelOf(source).text, '\'');
  }
  std::ranges::copy(ordered, inputs.begin());
}

}  // namespace lathe::mir::text
