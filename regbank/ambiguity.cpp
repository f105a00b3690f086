#include "regbank/ambiguity.h"

#include <algorithm>

namespace lathe::regbank {

using namespace mir;

namespace {

Value wholeOf(Inst inst) { return inst.opcode == G_MERGE_VALUES ? inst.def() : inst.use(0); }

std::span<const Operand> halvesOf(Inst inst) {
  return inst.opcode == G_MERGE_VALUES ? inst.inputs() : inst.defs();
}

}  // namespace

Resolution AmbiguityResolver::run(Function& function, const Demands& demands, CopySites& sites) {
  sites_ = &sites;
  function_ = &function;
  demands_ = &demands;
  resolution_ = {};
  groups_.reset(function.values.size());
  frequencies_.resize(function.values.size());
  open_.clear();
  openSplittable_.clear();
  phis_.clear();
  mergesAndUnmerges_.clear();
  preferences_.clear();
  cut_.clear();

  const auto isInGprOrNowhere = [&](Operand input) {
    return !input.isValue() || bankOf(input.value()) == Bank::Gpr ||
           function.values[input.value()].isRematerializable;
  };
  for (const BlockId block : function.blocks.ids()) {
    const float frequency = function.blocks[block].frequency;
    for (const InstId id : function.blocks[block].insts) {
      const Inst inst = function.insts[id];
      noteResults(inst, frequency);
      if (inst.opcode == G_PHI) {
        phis_.emplace_back(block, inst);
      } else if (inst.opcode == G_MERGE_VALUES || inst.opcode == G_UNMERGE_VALUES) {
        mergesAndUnmerges_.push_back(id);
      } else {
        if (!demands.acceptsGpr(inst) || !std::ranges::all_of(inst.inputs(), isInGprOrNowhere)) {
          demands.forEachInput(
              inst, [&](size_t at, Demand demand) { noteInput(inst.use(at), demand, frequency); });
        }
        if (demands.accessesInHalves(inst)) ++resolution_.splitValues;
      }
    }
  }
  // Only now has every input of a phi been seen.
  for (const auto& [block, phi] : phis_) notePhiInputs(block, phi);

  // A wide value follows its halves, so they are decided first.
  for (const InstId id : mergesAndUnmerges_) preferBankOfWhole(id);
  decide(open_);
  for (const InstId id : mergesAndUnmerges_) preferBankOfHalves(id);
  decide(openSplittable_);
  resolution_.splitValues +=
      std::ranges::count_if(openSplittable_, [&](Value value) { return demands.isSplit(value); });
  open_.insert(open_.end(), openSplittable_.begin(), openSplittable_.end());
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

void AmbiguityResolver::notePhiInputs(BlockId block, Inst phi) {
  demands_->forEachInput(phi, [&](size_t at, Demand demand) {
    const Edge edge = function_->blocks[block].predecessors[at];
    const Block& source = function_->blocks[edge.block];
    noteInput(phi.use(at), demand, source.frequency * source.successors[edge.peer].probability);
  });
}

/// Only where the whole has a bank without them, as a vector parameter has.
void AmbiguityResolver::preferBankOfWhole(InstId id) {
  const Inst inst = function_->insts[id];
  const Value whole = wholeOf(inst);
  if (!isInRegister(whole) || !demands_->ruleFor(whole).isSplittable()) return;
  const Bank bank = bankOf(whole) != Bank::None ? bankOf(whole) : groups_.verdictOn(whole).bank;
  if (bank == Bank::None) return;
  for (const Operand half : halvesOf(inst)) {
    if (!isInRegister(half.value()) || bankOf(half.value()) != Bank::None) continue;
    addPreference({half.value(), bank, frequencies_[inst.def()], id});
  }
}

void AmbiguityResolver::preferBankOfHalves(InstId id) {
  const Inst inst = function_->insts[id];
  const Value whole = wholeOf(inst);
  if (!isInRegister(whole) || bankOf(whole) != Bank::None) return;
  const float cost = frequencies_[inst.def()] / static_cast<float>(halvesOf(inst).size());
  for (const Operand half : halvesOf(inst)) {
    if (isInRegister(half.value())) addPreference({whole, bankOf(half.value()), cost, id});
  }
}

void AmbiguityResolver::addPreference(const BankPreference& preference) {
  preferences_.push_back(preference);
  groups_.addEvidence(preference.value, preference.bank, preference.cost);
}

void AmbiguityResolver::decide(std::span<const Value> open) {
  contested_.clear();
  for (const Value value : open) {
    const Groups::Verdict verdict = groups_.verdictOn(value);
    function_->values[value].bank =
        verdict.bank == Bank::None ? demands_->ruleFor(value).preferred : verdict.bank;
    if (verdict.isContested) contested_.push_back(value);
  }
  if (contested_.empty()) return;
  resolution_.needsCopies = true;
  if (!function_->attributes.optimize) return;
  sites_->prepare(*function_);
  cutter_.run(*function_, *demands_, *sites_, contested_, preferences_, cut_);
}

}  // namespace lathe::regbank
