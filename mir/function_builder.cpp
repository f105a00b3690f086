#include "mir/function_builder.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "mir/control_flow.h"
#include "mir/debug_info.h"
#include "mir/indirect_jumps.h"
#include "mir/phi_inputs.h"

namespace lathe::mir {

struct FunctionBuilder::State {
  Inst parameters;
  Variables variables;
  PhiInputs phiInputs;
  SwitchLowering switches;
  ControlFlowAnalysis controlFlow;
  /// The blocks of switches without weights, whose probabilities only count cases.
  std::vector<BlockId> guessed;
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

uint32_t FunctionBuilder::edgeTo(BlockId target) {
  // A block's edges are made together, so if it has this one, it is the target's latest.
  const List<Edge>& predecessors = function().blocks[target].predecessors;
  if (predecessors.empty() || predecessors.back().block != block()) {
    function().addEdge(block(), target);
  }
  return predecessors.back().peer;
}

void FunctionBuilder::jump(BlockId target) {
  emitEffect(G_BR, {});
  function().addEdge(block(), target);
}

void FunctionBuilder::branch(Value condition, BlockId ifTrue, BlockId ifFalse, uint32_t trueWeight,
                             uint32_t falseWeight) {
  double probability = 0;
  if (trueWeight != 0 || falseWeight != 0) {
    const double taken = positiveWeight(trueWeight);
    probability = taken / (taken + positiveWeight(falseWeight));
  }
  branchWithProbability(condition, ifTrue, ifFalse, probability);
}

void FunctionBuilder::branchWithProbability(Value condition, BlockId ifTrue, BlockId ifFalse,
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
  emitEffect(G_BRCOND, {condition});
  for (const Edge& edge : edges) function().addEdge(block(), edge.block, edge.probability);
}

void FunctionBuilder::switchOn(Value value, std::span<SwitchCase> cases, BlockId otherwise,
                               uint32_t otherwiseWeight) {
  const BlockId origin = block();
  const uint32_t firstHelper = function().blocks.size();
  state_->switches.lower(*this, value, cases, otherwise, otherwiseWeight);
  setBlock(origin);

  const bool isGuessed = otherwiseWeight == 0 && std::ranges::none_of(cases, &SwitchCase::weight);
  if (isGuessed) state_->guessed.push_back(origin);
  for (const BlockId helper : IndexRange<BlockId>(firstHelper, function().blocks.size())) {
    state_->phiInputs.share(origin, helper);
    if (isGuessed) state_->guessed.push_back(helper);
  }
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

void FunctionBuilder::unreachable() { emitEffect(G_UNREACHABLE, {}); }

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
