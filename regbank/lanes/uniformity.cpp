#include "regbank/lanes/uniformity.h"

#include <algorithm>

namespace lathe::regbank {

using namespace mir;

namespace {

Spread resultOf(Nature nature, Spread inputs) {
  switch (nature) {
    case Nature::Either: return inputs;
    case Nature::VectorOnly: return std::max(inputs, Spread::Uniform);
    case Nature::ReturnsToScalar: return inputs == Spread::Divergent ? inputs : Spread::Scalar;
    case Nature::AlwaysScalar: return Spread::Scalar;
    default: return Spread::Divergent;
  }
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

void Uniformity::analyze(const Function& function, const LaneRules& rules) {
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

void Uniformity::classify(const LaneRules& rules) {
  const Function& function = *function_;
  values_.assign(function.values.size());
  natures_.resize(function.insts.size());
  order_.clear();
  bool isMemoryFresh =
      function.module().signature(function.signature).convention == CallingConvention::Kernel;
  for (const BlockId block : function.blocks.ids()) {
    order_.push_back(block);
    if (const LoopId id = function.blocks[block].loop; id && isMemoryFresh) {
      const Loop& loop = function.loops[id];
      if (loop.header == block && !loop.parent)
        isMemoryFresh = !changesMemory(function, loop, rules);
    }
    for (const InstId id : function.blocks[block].insts) {
      const Inst inst = function.insts[id];
      natures_[id] = rules.natureOf(function, inst, isMemoryFresh);
      isMemoryFresh = isMemoryFresh && !rules.mayChangeMemory(function, inst);
      for (const Operand def : inst.defs()) values_[def.value()].block = block;
    }
  }
}

Spread Uniformity::spreadOfInputs(Inst inst, BlockId block) const {
  const bool isPhi = inst.opcode == G_PHI;
  if (isPhi && isJoin(block)) return Spread::Divergent;
  Spread most = Spread::Scalar;
  for (size_t at = 0; at < inst.inputs().size(); ++at) {
    if (!inst.input(at).isValue()) continue;
    const BlockId use = isPhi ? function_->blocks[block].predecessors[at].block : block;
    most = std::max(most, spreadAt(inst.use(at), use));
  }
  return most;
}

/// Tells whether it learnt anything.
bool Uniformity::sweep() {
  bool hasLearnt = false;
  for (const BlockId block : function_->blocks.ids()) {
    for (const InstId id : function_->blocks[block].insts) {
      const Inst inst = function_->insts[id];
      const Spread spread = resultOf(natures_[id], spreadOfInputs(inst, block));
      if (inst.opcode == G_BRCOND && spread == Spread::Divergent && !schedule_.isDivergent(block)) {
        schedule_.markDivergent(block);
        hasLearnt = true;
      }
      for (const Operand def : inst.defs()) {
        // Whichever unit makes an s1, it lands in a scalar register.
        const bool isScalarFlag = spread == Spread::Uniform && function_->typeOf(def.value()) == s1;
        Spread& known = values_[def.value()].spread;
        if (isScalarFlag || spread <= known) continue;
        known = spread;
        hasLearnt = true;
      }
    }
  }
  return hasLearnt;
}

}  // namespace lathe::regbank
