// A body's blocks, calls and terminators.

#include <algorithm>

#include "jit/api/body.h"
#include "jit/api/module.h"

namespace lathe::api {
namespace {

/// What C passes for "...".
Type promoted(Type type) {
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

LatheValue Body::call(LatheSymbol callee, const LatheValue* arguments, size_t count) {
  startInstruction("call");
  const SymbolId id = module_->idOf(callee);
  const Prototype& prototype = module_->prototypeOf(id);
  try {
    return emitCall(passArguments(prototype, arguments, count), function_.addressOf(id),
                    prototype.result);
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
  mir::Value value;
  builder_.call(module_->mir().addSignature(signature), callee, arguments_,
                {&value, signature.results.size()}, kind);
  return define(value, result);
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
  const mir::Value result = use(value, prototype_.result, "the result");
  builder_.returnValues({&result, 1});
}

void Body::returnVoid() {
  startTerminator("return");
  if (prototype_.result != kVoid) fail("the function must return ", prototype_.result);
  builder_.returnValues({});
}

void Body::trap() {
  startTerminator("trap");
  builder_.emitEffect(mir::G_TRAP, {});
  builder_.unreachable();
}

}  // namespace lathe::api
