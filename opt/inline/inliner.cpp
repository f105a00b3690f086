#include "opt/inline/inliner.h"

#include <algorithm>

#include "mir/clauses.h"
#include "mir/limits.h"
#include "opt/cfg/idle_cleanups.h"
#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;

Agenda Inliner::run(Function& function, const CallGraphView& graph, InlineCost::Options options) {
  editor_.begin(function);
  chores_ = {};
  if (options.weighs) removeIdleCleanups(editor_);
  chooseCalls(graph, options);
  for (auto next = choices_.begin(); next != choices_.end();) {
    editor_.replay(next->block, [&](InstId id) {
      // Most uses of a result follow in its block, and then the commit need not search for any.
      editor_.forwardInputs(function.insts[id]);
      if (next == choices_.end() || next->call != id) return editor_.keep(id);
      inlineCall(id, *next++->callee);
      checkSizeOf(function);
    });
  }
  editor_.finish();
  if (!choices_.empty()) chores_ |= {Chore::SplitAggregates, Chore::Simplify, Chore::SimplifyCfg};
  return chores_;
}

void Inliner::chooseCalls(const CallGraphView& graph, InlineCost::Options options) {
  InlineCost cost(function(), options);
  choices_.clear();
  for (const BlockId block : function().blocks.ids()) {
    bool awaitsInvokedCall = isCallingBlock(function(), block);
    for (const InstId id : function().blocks[block].insts) {
      const Inst call = function().insts[id];
      if (call.opcode != G_CALL) continue;
      awaitsInvokedCall &= !isInvokedCall(call);
      if (awaitsInvokedCall || opcodeOf(function(), call.use(1)) != G_GLOBAL_VALUE) continue;
      const Inst address = function().defOf(call.use(1));
      const SymbolId symbol = address.input(0).symbol();
      const Callee* const callee = graph.callees.contains(symbol) ? graph.callees[symbol] : nullptr;
      if (callee != nullptr && address.input(1).imm() == 0 && cost.accepts({call, block}, *callee))
        choices_.push_back({block, id, callee});
    }
  }
}

void Inliner::inlineCall(InstId id, const Callee& callee) {
  const Inst call = function().insts[id];
  const CalleeSummary& summary = callee.summary;
  body_ = callee.body.get();
  adoptAttributes(callee);
  landing_.block = {};
  if (isInvokedCall(call)) openLandingPad(editor_.block(), summary.mayThrow);
  FunctionDebugInfo* const debug = function().debug.get();
  const DebugPoint place = debug != nullptr && debug->pointOf(id)
                               ? debug->points[debug->pointOf(id)]
                               : DebugPoint{.scope = FunctionDebugInfo::kOutermost};
  cloner_.begin(*body_, place);
  keepsReturns_ = call.callKind() == CallKind::Tail && summary.hasTailCalls;
  const Value stack = summary.growsStack
                          ? editor_.emit(G_STACKSAVE, function().machine().stackPointer, {})
                          : Value();
  bindParameters(call);

  const BlockId start = editor_.block();
  const float frequency = function().blocks[start].frequency;
  hasOneReturn_ = summary.returnCount == 1 && !keepsReturns_;
  results_.clear();
  continuation_.phis.clear();
  if (!hasOneReturn_) {
    editor_.setBlock(continuation_.block = editor_.addBlock(frequency));
    for (const Operand result : call.defs()) {
      continuation_.phis.push_back(
          editor_.addPhi(editor_.typeOf(result.value()), summary.returnCount));
      results_.push_back(editor_.latest().def());
    }
  }
  cloner_.map(Function::kEntry, start);
  cloner_.openBlocks(BlockId(1), BlockId(body_->blocks.size() - 1), frequency);
  for (const BlockId original : body_->blocks.ids()) {
    editor_.setBlock(cloner_.copyOf(original));
    cloner_.visitBody(original, [&](Inst inst) { copyInst(inst, original); });
  }

  editor_.setBlock(continuation_.block);
  if (debug != nullptr) debug->moveTo(place);
  markLifetimes(G_LIFETIME_END);
  if (stack) editor_.emitEffect(G_STACKRESTORE, {stack});
  for (size_t at = 0; at < results_.size(); ++at) editor_.replace(call.def(at), results_[at]);
  editor_.erase(id);
}

/// These differ only for a callee that is `alwaysinline`.
void Inliner::adoptAttributes(const Callee& callee) const {
  FunctionAttributes& own = function().attributes;
  const FunctionAttributes& given = body_->attributes;
  own.stackProtector = std::max(own.stackProtector, given.stackProtector);
  own.stackAlign = std::max(own.stackAlign, given.stackAlign);
  own.hasStrictFloats |= given.hasStrictFloats;
  own.noJumpTables |= given.noJumpTables;
  own.noRedZone |= given.noRedZone;
  own.needsExecutableStack |= given.needsExecutableStack;
  own.keepsFramePointer |= given.keepsFramePointer && callee.summary.prefersOwnFrame;
  if (!callee.summary.handlesExceptions) return;
  function().personality = body_->personality;
  if (body_->caughtTypes.size() > function().caughtTypes.size())
    function().caughtTypes = body_->caughtTypes;
}

void Inliner::bindParameters(Inst call) {
  unmarkedSlots_.clear();
  for (const SlotId slot : body_->slots.ids()) unmarkedSlots_.push_back(cloner_.copyOf(slot));
  if (!unmarkedSlots_.empty()) {
    for (const Inst inst : body_->insts) {
      if (inst.opcode == G_LIFETIME_START) unmarkedSlots_[inst.input(0).slot().index()] = {};
    }
    std::erase(unmarkedSlots_, SlotId());
  }

  const Inst parameters = body_->insts[body_->blocks[Function::kEntry].insts[0]];
  const std::vector<Parameter>& declared = body_->ownSignature().parameters;
  for (size_t at = 0; at < parameters.defCount; ++at) {
    Value argument = call.use(2 + at);
    if (declared[at].role == Parameter::Role::ByValue) {
      unmarkedSlots_.push_back(SlotId(function().slots.size()));
      argument = editor_.stackAllocate(declared[at].size, declared[at].align);
    }
    cloner_.map(parameters.def(at), argument);
  }
  markLifetimes(G_LIFETIME_START);

  for (size_t at = 0; at < parameters.defCount; ++at) {
    if (declared[at].role != Parameter::Role::ByValue) continue;
    const Value copy = cloner_.copyOf(parameters.def(at));
    editor_.emitEffect(
        G_MEMCPY, {copy, call.use(2 + at), editor_.constant(s64, declared[at].size), Access()});
    if (declared[at].type != editor_.typeOf(copy))
      cloner_.map(parameters.def(at), editor_.cast(G_ADDRSPACE_CAST, declared[at].type, copy));
  }
}

/// So that the frame has room only for the callees that are active together.
void Inliner::markLifetimes(Opcode marker) {
  if (!function().attributes.optimize || function().machine().isGpu()) return;
  for (const SlotId slot : unmarkedSlots_) editor_.emitEffect(marker, {slot});
}

/// Turns the invoke that leads to `calling` into a jump, and its pad into a block that any number
/// of pads can jump to.
void Inliner::openLandingPad(BlockId calling, bool isNeeded) {
  const BlockId invoking = function().blocks[calling].predecessors[0].block;
  const BlockId pad = function().blocks[invoking].successors[1].block;
  const std::span<const Operand> clauses = function().terminatorOf(invoking).inputs();
  clauses_.assign(clauses.begin(), clauses.end());
  if (clauses_.empty()) clauses_.push_back(Clause::kCleanup);
  editor_.keepOnlyEdge(invoking, 0);
  if (isNeeded) {
    const std::span<const InstId> insts = editor_.takeInsts(pad);
    landing_.block = pad;
    landing_.phis.clear();
    for (const Operand arriving : function().insts[insts[0]].defs()) {
      landing_.phis.push_back(editor_.addPhi(editor_.typeOf(arriving.value()), 2));
      editor_.replace(arriving.value(), editor_.latest().def());
    }
    editor_.erase(insts[0]);
    for (const InstId id : insts.subspan(1)) editor_.keep(id);
  }
  editor_.setBlock(calling);
}

void Inliner::copyInst(Inst inst, BlockId original) {
  switch (inst.opcode) {
    case G_PARAMETERS: return;
    case G_CALL: return copyCall(inst);
    case G_RETURN: return copyReturn(inst);
    case G_RESUME:
      if (!landing_.block) return cloner_.copy(inst);
      return jumpTo(landing_, std::array{cloner_.copyOf(inst.use(0)), cloner_.copyOf(inst.use(1))});
    case G_INVOKE: copyInvoke(inst); break;
    default: cloner_.copy(inst);
  }
  if (infoOf(inst.opcode).has(kTerminator)) cloner_.copyEdges(original);
}

void Inliner::copyCall(Inst call) {
  if (opcodeOf(*body_, call.use(1)) != G_GLOBAL_VALUE &&
      opcodeOf(function(), cloner_.copyOf(call.use(1))) == G_GLOBAL_VALUE) {
    chores_.insert(Chore::Inline);
  }
  if (call.callKind() == CallKind::Tail && !keepsReturns_) call.setCallKind(CallKind::Plain);
  if (landing_.block && call.callKind() == CallKind::Plain && !call.has(kNoUnwind)) {
    const BlockId calling = editor_.addBlock(function().blocks[editor_.block()].frequency);
    const BlockId pad = editor_.addBlock(0);
    function().blocks[calling].isCold = function().blocks[editor_.block()].isCold;
    editor_.emitInst(G_INVOKE, 0, clauses_);
    function().addEdge(editor_.block(), calling);
    function().addEdge(editor_.block(), pad);
    editor_.setBlock(pad);
    const std::array arriving = {function().addValue(p0), function().addValue(s32)};
    editor_.emitInst(G_LANDINGPAD, 2, std::array<Operand, 2>{arriving[0], arriving[1]});
    jumpTo(landing_, arriving);
    editor_.setBlock(calling);
    call.setCallKind(CallKind::Invoke);
  }
  cloner_.copy(call);
}

/// The callee's clauses come first, and one cleanup last.
void Inliner::copyInvoke(Inst invoke) {
  if (!landing_.block) return cloner_.copy(invoke);
  operands_.clear();
  bool cleansUp = invoke.operandCount == 0;
  bool catchesAll = false;
  const auto add = [&](Clause clause) {
    if (catchesAll) return;
    cleansUp |= clause.kind == Clause::Kind::Cleanup;
    if (clause.kind == Clause::Kind::Filter)
      operands_.push_back(Clause::filterOf(clause.selectors.size()));
    operands_.insert(operands_.end(), clause.selectors.begin(), clause.selectors.end());
    catchesAll = clause.kind == Clause::Kind::Catch &&
                 !function().caughtTypes[clause.selectors[0].imm() - 1];
  };
  forEachClause(invoke.inputs(), add);
  forEachClause(clauses_, add);
  if (cleansUp) operands_.push_back(Clause::kCleanup);
  editor_.emitInst(G_INVOKE, 0, operands_);
}

void Inliner::copyReturn(Inst inst) {
  if (keepsReturns_) return cloner_.copy(inst);
  Vector<Value> several;
  Vector<Value>& results = hasOneReturn_ ? results_ : several;
  for (const Operand result : inst.inputs()) results.push_back(cloner_.copyOf(result.value()));
  if (!hasOneReturn_) return jumpTo(continuation_, results);
  continuation_.block = editor_.block();
}

void Inliner::jumpTo(const Join& join, std::span<const Value> values) {
  editor_.jump(join.block);
  for (size_t at = 0; at < values.size(); ++at) editor_.addPhiInput(join.phis[at], values[at]);
}

}  // namespace lathe::opt
