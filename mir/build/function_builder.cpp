#include "mir/build/function_builder.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "mir/analysis/control_flow.h"
#include "mir/build/phi_inputs.h"
#include "mir/debug_info.h"
#include "mir/edit/indirect_jumps.h"

namespace lathe::mir {

struct FunctionBuilder::State {
  Inst parameters;
  Variables variables;
  PhiInputs phiInputs;
  ControlFlowAnalysis controlFlow;
  /// The blocks of switches without weights, whose probabilities only count cases.
  std::vector<BlockId> guessed;
  std::vector<Operand> switchOperands;
  unsigned indirectJumps = 0;
};

FunctionBuilder::FunctionBuilder() : state_(std::make_unique<State>()) {}
FunctionBuilder::~FunctionBuilder() = default;

void FunctionBuilder::begin(Function& function) {
  static_cast<Builder&>(*this) = Builder(function, function.addBlock());
  state_->variables.begin(function);
  state_->phiInputs.clear();
  state_->guessed.clear();
  state_->indirectJumps = 0;

  const std::vector<Parameter>& types = function.ownSignature().parameters;
  const InstId id = append(G_PARAMETERS, types.size(), types.size());
  state_->parameters = function.insts[id];
  for (size_t at = 0; at < types.size(); ++at) {
    state_->parameters.defs()[at] = function.addValue(types[at].type);
  }
  function.link(id);
}

Value FunctionBuilder::parameter(size_t index) const { return state_->parameters.def(index); }

Variable FunctionBuilder::addVariable(Type type) { return state_->variables.add(type); }

Value FunctionBuilder::read(Variable variable) { return state_->variables.read(variable, block()); }

void FunctionBuilder::write(Variable variable, Value value) {
  state_->variables.write(variable, block(), value);
}

Value FunctionBuilder::phi(Type type) {
  return state_->phiInputs.addPhi(function(), block(), type);
}

void FunctionBuilder::addPhiInput(Value phi, BlockId from, Value input) {
  state_->phiInputs.add(function(), phi, from, input);
}

void FunctionBuilder::switchOn(Value value, std::span<const SwitchCase> cases, BlockId otherwise,
                               uint32_t otherwiseWeight) {
  if (cases.empty() || function().isConstant(value)) {
    for (const SwitchCase& each : cases) {
      if (std::is_eq(compareConstants(function(), each.match, value))) return jump(each.target);
    }
    return otherwise ? jump(otherwise) : unreachable();
  }
  const BlockId origin = block();
  if (!otherwise) {
    setBlock(otherwise = addBlock());
    unreachable();
    setBlock(origin);
  }

  double total = positiveWeight(otherwiseWeight);
  for (const SwitchCase& each : cases) total += positiveWeight(each.weight);
  std::vector<Operand>& operands = state_->switchOperands;
  operands.clear();
  const auto addPair = [&](const SwitchCase& pair) {
    const uint32_t successor = edgeTo(pair.target);
    function().blocks[origin].successors[successor].probability +=
        static_cast<float>(positiveWeight(pair.weight) / total);
    operands.insert(operands.end(), {pair.match, Operand::ofImm(static_cast<int32_t>(successor))});
  };
  addPair({value, otherwise, otherwiseWeight});
  std::ranges::for_each(cases, addPair);
  emitInst(G_SWITCH, 0, operands);
  if (otherwiseWeight == 0 && std::ranges::none_of(cases, &SwitchCase::weight))
    state_->guessed.push_back(origin);
}

void FunctionBuilder::jumpIndirect(Value address, std::span<const BlockId> targets) {
  if (targets.empty()) return unreachable();
  ++state_->indirectJumps;
  emitEffect(G_BRINDIRECT, {address});
  for (const BlockId target : targets) edgeTo(target);
}

void FunctionBuilder::invoke(BlockId calling, BlockId pad, std::span<const Operand> clauses) {
  emitInst(G_INVOKE, 0, clauses);
  function().addEdge(block(), calling);
  function().addEdge(block(), pad);
}

void FunctionBuilder::returnValues(std::span<const Value> results) {
  const InstId id = append(G_RETURN, 0, results.size());
  std::ranges::copy(results, function().insts[id].first);
  function().link(id);
}

void FunctionBuilder::finish() {
  finishBlocks();
  finishVariables();
}

const ControlFlowAnalysis& FunctionBuilder::finishBlocks() {
  if (function().debug) function().debug->locate({});
  state_->phiInputs.attach(function());
  // Before the variables get phis, or each would have one in every target with an input from every
  // jump.
  if (state_->indirectJumps > 1 && !state_->phiInputs.lacksInputs()) {
    factorEqualIndirectJumps(function(), state_->variables);
  }
  state_->controlFlow.run(function(), {.keepsValidOrder = false, .guessed = state_->guessed});
  state_->phiInputs.checkComplete(function());
  return state_->controlFlow;
}

void FunctionBuilder::finishVariables() { state_->variables.resolve(state_->controlFlow); }

}  // namespace lathe::mir
