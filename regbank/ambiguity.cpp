#include "regbank/ambiguity.h"

#include <algorithm>

namespace lathe::regbank {

using namespace mir;

Resolution AmbiguityResolver::run(Function& function, const Demands& demands) {
  function_ = &function;
  demands_ = &demands;
  resolution_ = {};
  groups_.reset(function.values.size());
  frequencies_.resize(function.values.size());
  open_.clear();
  openSplittable_.clear();
  phis_.clear();
  mergesAndUnmerges_.clear();

  for (const BlockId block : function.blocks.ids()) {
    const float frequency = function.blocks[block].frequency;
    for (const InstId id : function.blocks[block].insts) {
      const Inst inst = function.insts[id];
      noteResults(inst, frequency);
      if (inst.opcode == G_PHI) {
        phis_.emplace_back(block, inst);
      } else if (inst.opcode == G_MERGE_VALUES || inst.opcode == G_UNMERGE_VALUES) {
        mergesAndUnmerges_.push_back(inst);
      } else {
        demands.forEachInput(
            inst, [&](size_t at, Demand demand) { noteInput(inst.use(at), demand, frequency); });
      }
    }
  }
  // Only now has every input of a phi been seen.
  for (const auto& blockAndPhi : phis_) {
    const List<Edge>& predecessors = function.blocks[blockAndPhi.first].predecessors;
    const Inst phi = blockAndPhi.second;
    demands.forEachInput(phi, [&](size_t at, Demand demand) {
      noteInput(phi.use(at), demand, function.blocks[predecessors[at].block].frequency);
    });
  }

  // A wide value follows its halves, so they are decided first.
  decide(open_);
  for (const Inst inst : mergesAndUnmerges_) noteHalves(inst);
  decide(openSplittable_);
  return resolution_;
}

inline void AmbiguityResolver::noteResults(Inst inst, float frequency) {
  for (size_t at = 0; at < inst.defCount; ++at) {
    const Value result = inst.def(at);
    frequencies_[result] = frequency;
    function_->values[result].bank = demands_->bankOfResult(inst, at);
    if (bankOf(result) != Bank::None) continue;
    groups_.add(result);
    (demands_->ruleFor(result).isSplittable() ? openSplittable_ : open_).push_back(result);
  }
}

inline void AmbiguityResolver::noteInput(Value input, Demand demand, float frequency) {
  const Bank given = bankOf(input);
  if (given == demand.bank) {
    if (given == Bank::None && demand.like) groups_.join(input, demand.like);
    return;
  }
  // A copy would go next to the definition or the use, whichever is colder.
  const float cost = std::min(frequency, frequencies_[input]);
  if (given == Bank::None) {
    groups_.addEvidence(input, demand.bank, cost);
  } else if (demand.bank != Bank::None) {
    resolution_.needsCopies = true;
  } else if (demand.like) {
    groups_.addEvidence(demand.like, given, cost);
  }
}

void AmbiguityResolver::noteHalves(Inst inst) {
  const bool isMerge = inst.opcode == G_MERGE_VALUES;
  const Value whole = isMerge ? inst.def() : inst.use(0);
  const auto isInRegister = [&](Value value) {
    return !function_->values[value].isFloating && function_->values[value].uses != 0;
  };
  if (!isInRegister(whole) || bankOf(whole) != Bank::None) return;

  const std::span<const Operand> halves = isMerge ? inst.inputs() : inst.defs();
  const float cost = frequencies_[inst.def()] / static_cast<float>(halves.size());
  for (const Operand half : halves) {
    if (isInRegister(half.value())) groups_.addEvidence(whole, bankOf(half.value()), cost);
  }
}

void AmbiguityResolver::decide(std::span<const Value> open) {
  for (const Value value : open) {
    const Groups::Verdict verdict = groups_.verdictOn(value);
    const TypeRule rule = demands_->ruleFor(value);
    const Bank bank = verdict.bank == Bank::None ? rule.preferred : verdict.bank;
    function_->values[value].bank = bank;
    resolution_.needsCopies |= verdict.isContested;
    if (rule.fitIn(bank) == Fit::Halves) ++resolution_.splitValues;
  }
}

}  // namespace lathe::regbank
