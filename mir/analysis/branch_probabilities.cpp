#include "mir/analysis/branch_probabilities.h"

#include <algorithm>

namespace lathe::mir {
namespace {

// Weights of edges, against 1 for an ordinary one.
constexpr float kNoReturnWeight = 1.0F / 16384;
constexpr float kColdWeight = 1.0F / 256;
constexpr double kLoopExitWeight = 1.0 / 31;
constexpr double kUnlikelyWeight = 3.0 / 5;

constexpr float kThrowProbability = 1.0F / 65536;
constexpr double kMinProbability = 1e-12;

/// Things are seldom equal, numbers seldom negative, and floats hardly ever NaN.
double oddsOfCompare(const Function& function, Inst compare) {
  const Predicate predicate = compare.input(0).predicate();
  const std::optional<int64_t> bound = function.constantOf(compare.use(2));
  const auto unlikelyIf = [&](uint8_t outcome) {
    return holdsFor(predicate, outcome) ? kUnlikelyWeight : 1 / kUnlikelyWeight;
  };
  switch (predicate) {
    case Predicate::FUno: return kColdWeight;
    case Predicate::FOrd: return 1 / kColdWeight;
    case Predicate::FOeq:
    case Predicate::FUeq:
    case Predicate::FOne:
    case Predicate::FUne: return unlikelyIf(outcome::kEqual);
    case Predicate::Eq:
    case Predicate::Ne: {
      // A test of a flag bit can go either way.
      const ValueInfo& tested = function.values[compare.use(1)];
      const bool isTelling = tested.type.isPointer() || (bound && tested.opcode != G_AND);
      return isTelling ? unlikelyIf(outcome::kEqual) : 1;
    }
    default:
      return isSigned(predicate) && bound >= -1 && bound <= 1 ? unlikelyIf(outcome::kLess) : 1;
  }
}

/// The weight of a block's first successor against its second.
double oddsOfCondition(const Function& function, BlockId block) {
  const Inst branch = function.terminatorOf(block);
  if (branch.opcode != G_BRCOND || branch.operandCount != 1 || !branch.input(0).isValue()) return 1;
  const Opcode producer = function.values[branch.use(0)].opcode;
  if (producer != G_ICMP && producer != G_FCMP) return 1;
  // The function may not have been verified yet.
  const Inst compare = function.defOf(branch.use(0));
  const bool isWellFormed = compare.inputs().size() == 3 &&
                            compare.input(0).is(OperandKind::Predicate) &&
                            compare.input(1).isValue() && compare.input(2).isValue();
  return isWellFormed ? oddsOfCompare(function, compare) : 1;
}

}  // namespace

void BranchProbabilities::estimate(Function& function, const LoopForest& forest,
                                   std::span<const BlockId> guessed) {
  outlooks_.assign(function.blocks.size());
  for (const BlockId block : guessed) outlooks_[block].isGuessed = true;

  for (const BlockId id : forest.postorder()) {
    const Block& block = function.blocks[id];
    const uint32_t count = block.successors.size();
    const bool isInvoke =
        function.personality && count == 2 && function.terminatorOf(id).opcode == G_INVOKE;
    float weight = kNoReturnWeight;
    for (uint32_t at = 0; at < (isInvoke ? 1 : count); ++at) {
      weight = std::max(weight, weightAhead(forest.arc(id, at)));
    }
    if (count == 0) {
      const Opcode last = function.terminatorOf(id).opcode;
      if (last != G_UNREACHABLE && last != G_RESUME) weight = 1;
    }
    outlooks_[id].weight = block.isCold ? std::min(weight, kColdWeight) : weight;

    if (count == 1) block.successors[0].probability = 1;
    if (isInvoke && block.successors[1].probability == 0) {
      block.successors[1].probability = kThrowProbability;
    }
    if (count > 1) estimateBranch(function, forest, id);
  }
}

void BranchProbabilities::estimateBranch(Function& function, const LoopForest& forest,
                                         BlockId block) {
  const List<Edge>& successors = function.blocks[block].successors;
  const bool isGuessed = outlooks_[block].isGuessed;
  double unclaimed = 1;
  weights_.clear();
  for (uint32_t at = 0; at < successors.size(); ++at) {
    const double given = successors[at].probability;
    const LoopForest::Arc& arc = forest.arc(block, at);
    const double weight = weightAhead(arc) * (forest.isExit(arc) ? kLoopExitWeight : 1);
    if (given == 0 || isGuessed) {
      weights_.push_back(given == 0 ? weight : given * weight);
    } else {
      weights_.push_back(0);
      unclaimed -= given;
    }
  }
  Inst& branch = function.insts[function.blocks[block].insts.back()];
  if (branch.opcode == G_BRCOND && unclaimed == 1) branch.addFlags(kIsGuessed);
  if (!isGuessed && weights_[0] == weights_[1]) weights_[0] *= oddsOfCondition(function, block);

  double total = 0;
  for (const double weight : weights_) total += weight;
  for (uint32_t at = 0; at < successors.size(); ++at) {
    if (weights_[at] == 0) continue;
    successors[at].probability = std::max(unclaimed * weights_[at] / total, kMinProbability);
  }
}

}  // namespace lathe::mir
