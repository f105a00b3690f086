// A body's handles, literals and variables, and the checks that need the whole function.

#include "jit/api/body.h"

#include <algorithm>
#include <bit>

#include "jit/api/module.h"

namespace lathe::api {
namespace {

constexpr mir::BlockId kEntry = mir::Function::kEntry;

std::string spell(LatheValue literal) {
  return literal.owner == kIntLiteral ? concat(static_cast<int64_t>(literal.id))
                                      : concat(literal.id);
}

}  // namespace

void Body::begin(Module& module, SymbolId symbol, const Prototype& prototype, uint64_t identity) {
  module_ = &module;
  prototype_ = prototype;
  identity_ = identity;
  isFinished_ = hasSites_ = hasOverflows_ = false;
  floatFlags_ = 0;
  lastCalls_.clear();
  step_ = {};
  function_.reset(module.mir(), symbol, module.mir().addSignature(prototype.lowered()));
  builder_.begin(function_);
  values_.clear();
  variables_.clear();
  crossings_.clear();
  blockCount_ = 1;
  blocks_.assign(1, {.name = "entry", .number = blockCount_, .isTarget = true});
  for (size_t at = 0; at < prototype.parameters.size(); ++at) {
    defineEverywhere(builder_.parameter(at), prototype.parameters[at]);
  }
}

mir::Function& Body::finish() {
  if (isFinished_) return function_;
  isFinished_ = true;
  checkEnds();
  step_ = {};
  markTailCalls();
  checkCrossings(builder_.finishBlocks());
  builder_.finishVariables();
  return function_;
}

void Body::checkEnds() {
  for (const mir::BlockId id : blocks_.ids()) {
    const BlockInfo& block = blocks_[id];
    if (block.hasEnded || (!block.isTarget && block.instructionCount == 0)) continue;
    step_ = {id};
    fail("the block has no terminator");
  }
}

void Body::checkCrossings(const mir::ControlFlowAnalysis& flow) {
  if (crossings_.empty()) return;
  for (const Crossing& crossing : crossings_) {
    const mir::BlockId from = flow.renumbered(crossing.from);
    const mir::BlockId to = flow.renumbered(crossing.use.block);
    if (!to || (from && function_.dominators().dominates(from, to))) continue;
    step_ = crossing.use;
    fail("it uses a value of ", describe(crossing.from),
         ", which not every path to here passes; keep the value in a variable");
  }
}

void Body::startStep(std::string_view name) {
  step_ = {.name = name};
  if (isFinished_) fail("the function is finished, since its module was printed or compiled");
}

void Body::startInstruction(std::string_view name) {
  startStep(name);
  step_.block = builder_.block();
  if (hasEnded()) fail("the block already has its terminator");
  step_.instruction = ++blocks_[step_.block].instructionCount;
}

void Body::startTerminator(std::string_view name) {
  startInstruction(name);
  blocks_[step_.block].hasEnded = true;
}

std::string Body::describe(mir::BlockId block) const {
  const BlockInfo& info = blocks_[block];
  return info.name.empty() ? concat("block ", info.number - 1) : concat("block '", info.name, "'");
}

std::string Body::describe(const Step& step) const {
  const std::string_view name = function_.module().symbol(symbol()).name;
  std::string text = name.empty() ? "in an unnamed function" : concat("in function '", name, "'");
  if (step.block) text += concat(", ", describe(step.block));
  if (step.instruction != 0) text += concat(", instruction ", step.instruction);
  if (!step.name.empty()) text += concat(" (", step.name, ')');
  return text;
}

Type Body::ownTypeOf(LatheValue value, std::string_view role) const {
  switch (value.owner) {
    case kNoOwner: fail(role, " was never given a value");
    case kIntLiteral: return kI64;
    case kUnsignedLiteral: return kU64;
    case kFloatLiteral: return kF64;
    default:
      if (!owns(value)) fail(role, " is a value of another function");
      if (values_[value.id].type == kVoid) fail(role, " is the result of a call that returns void");
      if (values_[value.id].type.isResults())
        fail(role, " is a call with several results; pick one");
      return values_[value.id].type;
  }
}

Type Body::commonTypeOf(LatheValue lhs, LatheValue rhs) const {
  const Type left = ownTypeOf(lhs, "the first operand");
  const Type right = ownTypeOf(rhs, "the second operand");
  if (isLiteral(lhs)) return !isLiteral(rhs) || left == kI64 || right == kF64 ? right : left;
  if (!isLiteral(rhs) && left != right) fail("the operands differ in type: ", left, " and ", right);
  return left;
}

mir::Value Body::use(LatheValue value, Type type, std::string_view role, Fit fit) {
  if (isLiteral(value)) return materialize(value, type, role, fit);
  const Type actual = ownTypeOf(value, role);
  if (actual != type) fail(role, " must be ", type, ", not ", actual);
  const ValueInfo& info = values_[value.id];
  if (info.block && info.block != builder_.block()) crossings_.push_back({info.block, step_});
  return info.value;
}

mir::Value Body::materialize(LatheValue literal, Type type, std::string_view role, Fit fit) {
  const auto number = static_cast<int64_t>(literal.id);
  if (type.kind() == Kind::Float) {
    // Through a double, a large integer would be rounded twice on its way to an f32.
    const auto rounded = [&](auto integer) {
      return type.element() == kF64 ? static_cast<double>(integer)
                                    : double{static_cast<float>(integer)};
    };
    return builder_.floatConstant(type.lowered(),
                                  literal.owner == kFloatLiteral ? std::bit_cast<double>(literal.id)
                                  : literal.owner == kIntLiteral ? rounded(number)
                                                                 : rounded(literal.id));
  }
  if (literal.owner == kFloatLiteral) fail(role, " must be ", type, ", not a float literal");

  const unsigned bits = type.lowered().elementBits();
  const bool isNegative = literal.owner == kIntLiteral && number < 0;
  const bool isSigned = isNegative == (number < 0) && fitsSigned(number, bits);
  const bool isUnsigned = !isNegative && literal.id <= lowBits(bits);
  const bool fits = type.element() == kBool       ? isUnsigned
                    : fit == Fit::Bits            ? isSigned || isUnsigned
                    : type == kPtr                ? number == 0
                    : type.kind() == Kind::Signed ? isSigned
                                                  : isUnsigned;
  if (!fits) fail(role, " must be ", type, ", and ", spell(literal), " is not");
  return builder_.constant(type.lowered(), number);
}

LatheValue Body::defineEverywhere(mir::Value value, Type type) {
  values_.push_back({value, type});
  return {identity_, values_.size() - 1};
}

LatheValue Body::define(mir::Value value, Type type) {
  const LatheValue handle = defineEverywhere(value, type);
  if (builder_.block() != kEntry) values_.back().block = builder_.block();
  return handle;
}

void Body::setInlining(LatheInlining inlining) {
  static_assert(static_cast<LatheInlining>(mir::Inlining::Hinted) == LATHE_INLINE_HINTED &&
                static_cast<LatheInlining>(mir::Inlining::Never) == LATHE_INLINE_NEVER);
  startStep("inlining");
  if (inlining > LATHE_INLINE_NEVER) fail(inlining, " is no kind of inlining");
  function_.attributes.inlining = static_cast<mir::Inlining>(inlining);
}

void Body::setFastMath(LatheFastMath flags) {
  static_assert(LATHE_NO_NANS << 1 == mir::kNoNans &&
                LATHE_REASSOCIATION << 1 == mir::kAllowsReassociation);
  startStep("fast math");
  if (flags > LATHE_FAST_MATH) fail("the flags are unknown");
  floatFlags_ = flags << 1;
}

LatheValue Body::parameter(size_t index) {
  startStep("parameter");
  if (index >= prototype_.parameters.size()) fail(prototype_, " has no parameter ", index);
  return {identity_, index};
}

LatheValue Body::constant(LatheType type, LatheValue literal) {
  startStep("constant");
  if (!isLiteral(literal)) fail("a constant is made from a literal");
  const Type checked = Type::ofValue(type);
  return defineEverywhere(materialize(literal, checked, "the literal", Fit::Bits), checked);
}

LatheValue Body::addressOf(LatheSymbol symbol) {
  startStep("address of");
  const SymbolId id = module_->idOf(symbol);
  if (module_->mir().symbol(id).isThreadLocal()) {
    fail("only MIR text can take the address of a thread-local variable");
  }
  return defineEverywhere(function_.addressOf(id), kPtr);
}

LatheValue Body::stackSlot(size_t size, size_t alignment) {
  constexpr size_t kLargestSize = size_t{1} << 30;
  constexpr size_t kLargestAlignment = 4096;
  startStep("stack slot");
  // There its address is of a kind that the builder has no type for.
  if (function_.machine().isGpu()) fail("on a GPU, only MIR text can have stack slots");
  if (size > kLargestSize) fail("a slot of ", size, " bytes is too large");
  const Align align = alignmentOf(alignment, kLargestAlignment);
  // Any instructions that round the address go to the function's start.
  auto& entry = function_.blocks[kEntry].insts;
  const size_t before = entry.size();
  const mir::BlockId current = builder_.block();
  builder_.setBlock(kEntry);
  const mir::Value address = builder_.stackAllocate(size, align);
  builder_.setBlock(current);
  std::rotate(entry.begin() + 1, entry.begin() + before, entry.end());
  return defineEverywhere(address, kPtr);
}

LatheVariable Body::addVariable(LatheType type) {
  startStep("variable");
  const mir::Type lowered = variables_.emplace_back(Type::ofValue(type)).lowered();
  const mir::Variable variable = builder_.addVariable(lowered);
  const mir::BlockId current = builder_.block();
  builder_.setBlock(kEntry);
  builder_.write(variable, builder_.constant(lowered, 0));
  builder_.setBlock(current);
  return {identity_, variable.index()};
}

Type Body::typeOf(LatheVariable variable) const {
  if (variable.owner != identity_ || variable.id >= variables_.size()) {
    fail("the variable is not one of this function");
  }
  return variables_[variable.id];
}

LatheValue Body::get(LatheVariable variable) {
  startInstruction("get");
  const Type type = typeOf(variable);
  return define(builder_.read(mir::Variable(variable.id)), type);
}

void Body::set(LatheVariable variable, LatheValue value) {
  startInstruction("set");
  const mir::Value input = use(value, typeOf(variable), "the value");
  builder_.write(mir::Variable(variable.id), input);
}

}  // namespace lathe::api
