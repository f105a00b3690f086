// A body's blocks, calls and terminators.

#include <algorithm>
#include <array>

#include "jit/api/body.h"
#include "jit/api/module.h"

namespace lathe::api {
namespace {

/// What C passes for "...".
Type promoted(Type type) {
  if (type.isVector()) fail("a vector cannot be an extra argument");
  if (type.kind() == Kind::Float) return kF64;
  return type.lowered().bits() < 32 ? kI32 : type;
}

}  // namespace

LatheBlock Body::addBlock(const char* name) {
  startStep("block");
  const mir::BlockId id = builder_.addBlock();
  blocks_.resize(id.index());
  blocks_.add({.name = name ? name : "", .number = ++blockCount_});
  return {identity_, id.index()};
}

mir::BlockId Body::blockOf(LatheBlock block) const {
  const mir::BlockId id(block.id);
  if (block.owner != identity_ || block.id >= blocks_.size() || blocks_[id].number == 0) {
    fail("the block is not one of this function");
  }
  return id;
}

mir::BlockId Body::targetOf(LatheBlock block) {
  const mir::BlockId id = blockOf(block);
  if (id == mir::Function::kEntry) fail("nothing may lead back to the entry block");
  blocks_[id].isTarget = true;
  return id;
}

void Body::setBlock(LatheBlock block) {
  startStep("set block");
  builder_.setBlock(blockOf(block));
}

mir::Value Body::calleeOf(SymbolId symbol) {
  const SymbolId entry = module_->sharedEntryOf(symbol);
  if (!entry) return function_.addressOf(symbol);
  return builder_.load(mir::p0, function_.addressOf(entry),
                       {.align = Align(8), .ordering = mir::Ordering::Acquire});
}

LatheValue Body::call(LatheSymbol callee, const LatheValue* arguments, size_t count) {
  startInstruction("call");
  const SymbolId id = module_->idOf(callee);
  const Prototype& prototype = module_->prototypeOf(id);
  try {
    return emitCall(passArguments(prototype, arguments, count), calleeOf(id), prototype.result);
  } catch (const Error& error) {
    throw error.within(concat("calling '", module_->mir().symbol(id).name, "'"));
  }
}

LatheValue Body::callPointer(const LatheSignature* signature, LatheValue callee,
                             const LatheValue* arguments, size_t count) {
  startInstruction("call");
  const Prototype prototype = Prototype::of(signature);
  const mir::Value address = use(callee, kPtr, "the callee");
  return emitCall(passArguments(prototype, arguments, count), address, prototype.result);
}

mir::Signature Body::passArguments(const Prototype& prototype, const LatheValue* arguments,
                                   size_t count) {
  const size_t fixed = prototype.parameters.size();
  if (count < fixed || (count > fixed && !prototype.isVariadic)) {
    fail(prototype, " takes ", prototype.isVariadic ? "at least " : "", fixed,
         fixed == 1 ? " argument" : " arguments", ", not ", count);
  }
  if (!arguments && count != 0) fail("the arguments are null");

  mir::Signature signature = prototype.lowered();
  arguments_.clear();
  for (size_t at = 0; at < count; ++at) {
    const std::string role = concat("argument ", at + 1);
    const Type type = at < fixed ? prototype.parameters[at] : ownTypeOf(arguments[at], role);
    const Type passed = at < fixed ? type : promoted(type);
    arguments_.push_back(converted(use(arguments[at], type, role), type, passed));
    if (at >= fixed) signature.parameters.push_back(passed.asParameter());
  }
  return signature;
}

LatheValue Body::emitCall(const mir::Signature& signature, mir::Value callee, Type result,
                          mir::CallKind kind) {
  std::array<mir::Value, 4> room;
  const std::span results = std::span(room).first(signature.results.size());
  builder_.call(module_->mir().addSignature(signature), callee, arguments_, results, kind);
  if (kind == mir::CallKind::MustTail) builder_.returnValues(results);
  const LatheValue whole = define(room[0], result);
  for (size_t at = 0; result.isResults() && at < results.size(); ++at)
    define(results[at], result.result(at));
  return whole;
}

LatheValue Body::result(LatheValue call, size_t index) {
  startStep("result");
  const Type type = typeOf(call);
  if (index >= type.resultCount()) fail(type, " has no result ", index);
  return type.isResults() ? LatheValue{identity_, call.id + 1 + index} : call;
}

void Body::emitTailCall(const Prototype& prototype, mir::Value callee, const LatheValue* arguments,
                        size_t count) {
  if (prototype.result != prototype_.result)
    fail("the callee must return ", prototype_.result, ", not ", prototype.result);
  emitCall(passArguments(prototype, arguments, count), callee, prototype.result,
           mir::CallKind::MustTail);
}

void Body::tailCall(LatheSymbol callee, const LatheValue* arguments, size_t count) {
  startTerminator("tail call");
  const SymbolId id = module_->idOf(callee);
  emitTailCall(module_->prototypeOf(id), calleeOf(id), arguments, count);
}

void Body::tailCallPointer(const LatheSignature* signature, LatheValue callee,
                           const LatheValue* arguments, size_t count) {
  startTerminator("tail call");
  const Prototype prototype = Prototype::of(signature);
  emitTailCall(prototype, use(callee, kPtr, "the callee"), arguments, count);
}

void Body::emitReturn(std::span<const mir::Value> results) {
  const std::span<const mir::InstId> insts = function_.blocks[builder_.block()].insts;
  if (!insts.empty()) {
    const mir::Inst last = function_.insts[insts.back()];
    if (last.opcode == mir::G_CALL && last.callKind() == mir::CallKind::Plain &&
        std::ranges::equal(last.defs(), results, {}, &mir::Operand::value) &&
        function_.signatureOf(last.input(0).signature()).results ==
            function_.ownSignature().results) {
      lastCalls_.push_back(insts.back());
    }
  }
  builder_.returnValues(results);
}

/// The frame must stay if a callee may use its slots, or if a runtime may look for it. A host
/// function that is called by name may want to know its caller, and is seldom part of a loop.
void Body::markTailCalls() {
  if (!function_.slots.empty() || hasSites_ || function_.machine().isGpu()) return;
  for (const mir::InstId id : lastCalls_) {
    const mir::Value callee = function_.insts[id].use(1);
    const bool isOfHost =
        function_.isConstant(callee) ||
        (function_.values[callee].opcode == mir::G_GLOBAL_VALUE &&
         !function_.symbolOf(function_.defOf(callee).input(0).symbol()).isDefined);
    if (!isOfHost) function_.insts[id].setCallKind(mir::CallKind::Tail);
  }
}

void Body::jump(LatheBlock target) {
  startTerminator("jump");
  builder_.jump(targetOf(target));
}

void Body::branch(LatheValue condition, LatheBlock ifTrue, LatheBlock ifFalse, double probability) {
  startTerminator("branch");
  const bool isProbability = probability >= 0 && probability < 1;
  if (!isProbability) fail("a probability must be at least 0 and below 1");
  const mir::Value flag = use(condition, kBool, "the condition");
  builder_.branchWithProbability(flag, targetOf(ifTrue), targetOf(ifFalse), probability);
}

void Body::switchOn(LatheValue value, const LatheCase* cases, size_t count, LatheBlock otherwise) {
  startTerminator("switch");
  const Type type = ownTypeOf(value, "the value");
  if (!type.isInteger()) fail("the value must be an integer, not ", type);
  if (!cases && count != 0) fail("the cases are null");

  std::vector<LatheCase> sorted(cases, cases + count);
  std::ranges::sort(sorted, {}, &LatheCase::value);
  const auto repeated = std::ranges::adjacent_find(sorted, {}, &LatheCase::value);
  if (repeated != sorted.end()) fail("there are two cases for ", repeated->value);
  std::vector<mir::SwitchCase> lowered;
  lowered.reserve(count);
  for (const auto& [number, target] : sorted) {
    const LatheValue literal = {type == kU64 ? kUnsignedLiteral : kIntLiteral,
                                static_cast<uint64_t>(number)};
    lowered.push_back({use(literal, type, "a case"), targetOf(target)});
  }
  builder_.switchOn(use(value, type, "the value"), lowered, targetOf(otherwise));
}

void Body::returnValue(LatheValue value) {
  startTerminator("return");
  if (prototype_.result == kVoid) fail("the function returns void, and was given a result");
  const Type type = prototype_.result;
  if (type.isResults() && typeOf(value) != type) fail("the function must return ", type);
  arguments_.clear();
  for (size_t at = 0; at < type.resultCount(); ++at) {
    const LatheValue each = type.isResults() ? LatheValue{identity_, value.id + 1 + at} : value;
    arguments_.push_back(use(each, type.result(at), "the result"));
  }
  emitReturn(arguments_);
}

void Body::returnValues(const LatheValue* values, size_t count) {
  startTerminator("return");
  const Type type = prototype_.result;
  if (count != type.resultCount() || (!values && count != 0))
    fail("the function must return ", type);
  arguments_.clear();
  for (size_t at = 0; at < count; ++at)
    arguments_.push_back(use(values[at], type.result(at), concat("result ", at + 1)));
  emitReturn(arguments_);
}

void Body::returnVoid() {
  startTerminator("return");
  if (prototype_.result != kVoid) fail("the function must return ", prototype_.result);
  emitReturn({});
}

void Body::trap() {
  startTerminator("trap");
  builder_.emitEffect(mir::G_TRAP, {});
  builder_.unreachable();
}

}  // namespace lathe::api
