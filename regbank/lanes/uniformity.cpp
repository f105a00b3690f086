#include "regbank/lanes/uniformity.h"

#include <algorithm>

namespace lathe::regbank {

using namespace mir;

namespace {

ValueUniformity resultOf(InstUniformity uniformity, ValueUniformity inputs) {
  switch (uniformity) {
    case InstUniformity::FollowsInputs: return inputs;
    case InstUniformity::VectorOnly: return std::max(inputs, ValueUniformity::Uniform);
    case InstUniformity::ReturnsToScalar:
      return inputs == ValueUniformity::Divergent ? inputs : ValueUniformity::Scalar;
    case InstUniformity::AlwaysScalar: return ValueUniformity::Scalar;
    default: return ValueUniformity::Divergent;
  }
}

bool isUniformParameter(const Function& function, Inst parameters, const Operand& def) {
  return function.ownSignature().parameters[&def - parameters.first].role ==
         Parameter::Role::Uniform;
}

bool changesMemory(const Function& function, const Loop& loop, const LaneRules& rules) {
  for (const BlockId block : IndexRange<BlockId>(loop.header.index(), loop.last.index() + 1)) {
    for (const InstId id : function.blocks[block].insts) {
      if (rules.mayChangeMemory(function, function.insts[id])) return true;
    }
  }
  return false;
}

}  // namespace

void UniformityAnalysis::analyze(const Function& function, const LaneRules& rules) {
  function_ = &function;
  classify(rules);
  schedule_.begin(function, order_);
  // A chain of phis or branches takes a sweep for each link. With the worst assumed, the next
  // sweep learns all that is left.
  constexpr size_t kFreeSweeps = 16;
  constexpr size_t kMostEffort = size_t{1} << 22;
  for (size_t sweeps = 1, effort = 0; sweep(); ++sweeps) {
    schedule_.propagate();
    effort += function.insts.size() + schedule_.waitCount();
    if (sweeps >= kFreeSweeps && effort > kMostEffort) schedule_.assumeTheWorst();
  }
}

void UniformityAnalysis::classify(const LaneRules& rules) {
  const Function& function = *function_;
  values_.assign(function.values.size());
  insts_.resize(function.insts.size());
  order_.clear();
  bool isMemoryUnclobbered = isEntryPoint(function.ownSignature().convention);
  for (const BlockId block : function.blocks.ids()) {
    order_.push_back(block);
    if (const LoopId id = function.blocks[block].loop; id && isMemoryUnclobbered) {
      const Loop& loop = function.loops[id];
      if (loop.header == block && !loop.parent)
        isMemoryUnclobbered = !changesMemory(function, loop, rules);
    }
    for (const InstId id : function.blocks[block].insts) {
      const Inst inst = function.insts[id];
      insts_[id] = rules.uniformityOf(function, inst, isMemoryUnclobbered);
      isMemoryUnclobbered = isMemoryUnclobbered && !rules.mayChangeMemory(function, inst);
      for (const Operand def : inst.defs()) values_[def.value()].block = block;
    }
  }
}

ValueUniformity UniformityAnalysis::uniformityOfInputs(Inst inst, BlockId block) const {
  const bool isPhi = inst.opcode == G_PHI;
  if (isPhi && isJoin(block)) return ValueUniformity::Divergent;
  ValueUniformity most = ValueUniformity::Scalar;
  for (size_t at = 0; at < inst.inputs().size(); ++at) {
    if (!inst.input(at).isValue()) continue;
    const BlockId use = isPhi ? function_->blocks[block].predecessors[at].block : block;
    most = std::max(most, uniformityAt(inst.use(at), use));
  }
  return most;
}

/// Tells whether it learnt anything.
bool UniformityAnalysis::sweep() {
  bool hasLearnt = false;
  for (const BlockId block : function_->blocks.ids()) {
    for (const InstId id : function_->blocks[block].insts) {
      const Inst inst = function_->insts[id];
      const ValueUniformity uniformity = resultOf(insts_[id], uniformityOfInputs(inst, block));
      if (inst.opcode == G_BRCOND && uniformity == ValueUniformity::Divergent &&
          !schedule_.isDivergent(block)) {
        schedule_.markDivergent(block);
        hasLearnt = true;
      }
      for (const Operand& def : inst.defs()) {
        // Whichever unit makes an s1, it lands in a scalar register.
        const bool isScalarFlag =
            uniformity == ValueUniformity::Uniform && function_->typeOf(def.value()) == s1;
        if (inst.opcode == G_PARAMETERS && isUniformParameter(*function_, inst, def)) continue;
        ValueUniformity& known = values_[def.value()].uniformity;
        if (isScalarFlag || uniformity <= known) continue;
        known = uniformity;
        hasLearnt = true;
      }
    }
  }
  return hasLearnt;
}

}  // namespace lathe::regbank
