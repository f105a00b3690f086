#include "isel/legalize/rewriter.h"

#include <algorithm>
#include <array>

#include "isel/legalize/actions.h"
#include "isel/legalize/vector/packer.h"
#include "mir/debug_info.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

void checkLimits(Rewriter& rewriter, Inst inst) {
  checkSizeOf(rewriter.function());
  for (const Operand operand : inst.operands()) {
    if (!operand.isValue() || rewriter.typeOf(operand.value()).bits() <= kMaxVectorBits) continue;
    rewriter.refuse(concat("vectors of more than ", kMaxVectorBits, " bits are not supported"));
  }
}

}  // namespace

Rewriter::Rewriter() = default;
Rewriter::~Rewriter() = default;

VectorUnit& Rewriter::vectorUnit() {
  if (!vectorUnit_) vectorUnit_ = rules_->vectors.makeUnit(*this);
  return *vectorUnit_;
}

void Rewriter::begin(Function& function, const LegalityRules& rules) {
  function_ = &function;
  rules_ = &rules;
  editor_.begin(function);
  depth_ = 0;
  staleUses_ = 0;
  scratchSlot_ = {};
  callState_.tailResults.reset();
  replacements_.clear();
  twins_.clear();
  if (vectorUnit_) vectorUnit_->reset();
}

void Rewriter::appendToBlock(BlockId block) {
  editor_.setBlock(block);
  settledCount_ = function_->blocks[block].insts.size();
  scratch_.reset();
  quotients_.clear();
}

Value Rewriter::recentQuotient(const Fraction& fraction) const {
  constexpr size_t kMostSearched = 8;
  for (const auto& [known, quotient] :
       std::span(quotients_).last(std::min(quotients_.size(), kMostSearched))) {
    if (known == fraction) return quotient;
  }
  return {};
}

void Rewriter::rewrite(InstId id, std::span<const InstId> upcoming) {
  if (function_->debug) function_->debug->locateLike(id);
  original_ = function_->insts[id];
  upcoming_ = upcoming;
  scratch_.reset();
  admit(id);
}

void Rewriter::refuse(std::string_view reason) const {
  for (const Operand operand : original_.operands()) {
    const Type type = operand.isValue() ? typeOf(operand.value()).element() : Type();
    if (type.isPointer() && type != p0 && !function_->machine().isGpu()) {
      fail("cannot compile '", print(*function_, original_), "': address space ",
           type.addressSpace(), " is not supported on a CPU");
    }
  }
  fail("cannot compile '", print(*function_, original_), "': ",
       reason.empty() ? "the target does not support this operation on these types" : reason);
}

void Rewriter::replace(Value result, Value replacement) {
  assert(typeOf(result) == typeOf(replacement));
  if (rules_->vectors && isListOfLanes(replacement))
    replacement = Packer(*this).settled(replacement);
  if (!replacements_.contains(result)) {
    replacements_.resize(function_->values.size() + function_->values.size() / 4);
  }
  replacements_[result] = replacement;
  staleUses_ += function_->values[result].uses;
}

bool Rewriter::forwardInputs(Inst inst) {
  bool readsArtifact = false;
  for (Operand& input : inst.inputs()) {
    if (!input.isValue()) continue;
    const Value replacement = replacementOf(input.value());
    if (replacement == input.value()) continue;
    editor_.setInput(input, replacement);
    --staleUses_;
    readsArtifact |= isArtifact(replacement);
  }
  return readsArtifact;
}

/// Makes legal what the builder has appended since the last time.
void Rewriter::settle() {
  if (!hasUnsettled()) return;
  if (++depth_ > kMaxDepth) refuse("the target's rules for it go round in a circle");
  const std::span<const InstId> fresh = editor_.takeLatest(settledCount_, scratch_);
  for (const InstId id : fresh) admit(id);
  --depth_;
}

void Rewriter::admit(InstId id) {
  const Inst inst = function_->insts[id];
  if (hasStaleUses() && inst.opcode != G_PHI) forwardInputs(inst);
  const Decision decision = decide(inst);
  if (decision.action == Action::Legal) return keep(id);
  if (depth_ == 0) checkLimits(*this, inst);

  const Outcome outcome = apply(decision, inst);
  // An original phi reads its inputs at the end of the walk, and some are yet to be rewritten.
  if (inst.opcode != G_PHI || depth_ != 0) editor_.release(inst);
  if (outcome.value) replace(inst.def(0), outcome.value);
  if (outcome.flag) replace(inst.def(1), outcome.flag);
}

Decision Rewriter::decide(Inst inst) const {
  // What is in two halves already is better moved in halves than put together first.
  const auto isInHalves = [&](size_t at) { return isArtifact(inst.use(at), G_MERGE_VALUES); };
  if (inst.opcode == G_SELECT && (isInHalves(1) || isInHalves(2))) return {Action::Split};
  if (inst.opcode == G_STORE && isInHalves(0) && inst.access().isPlain() && !rules_->storesTuples)
    return {Action::Split};
  if (inst.opcode == G_UNMERGE_VALUES && isInHalves(0)) return {Action::Lower};

  return rules_->isPlainlyLegal(*function_, inst) ? Decision() : rules_->decide(*function_, inst);
}

Outcome Rewriter::apply(const Decision& decision, Inst inst) {
  const bool isAccess = inst.opcode == G_LOAD || inst.opcode == G_STORE;
  switch (decision.action) {
    case Action::Pack: {
      const std::optional<Outcome> packed = pack(*this, inst);
      return packed ? *packed : apply(rules_->decideByClauses(*function_, inst), inst);
    }
    case Action::Scalarize: return isAccess ? divideAccess(*this, inst) : scalarize(*this, inst);
    case Action::Split: return isAccess ? divideAccess(*this, inst) : split(*this, inst);
    case Action::Widen:
      return isAccess ? divideAccess(*this, inst)
                      : widen(*this, inst, decision.index, decision.wide);
    case Action::Libcall: return libcall(*this, inst);
    case Action::Custom: return decision.custom(*this, inst);
    case Action::Lower: return lower(*this, inst);
    default:
      if (rules_->otherwise == nullptr) refuse();
      return rules_->otherwise(*this, inst);
  }
}

void Rewriter::keep(InstId id) {
  for (Operand& input : function_->insts[id].inputs()) {
    if (input.isValue() && isArtifact(input.value()))
      editor_.setInput(input, inRegister(input.value()));
  }
  function_->append(editor_.block(), id);
  ++settledCount_;
}

Value Rewriter::wideConstant(Type type, Uint128 bits, Opcode opcode) {
  const std::array words = {static_cast<uint64_t>(bits), static_cast<uint64_t>(bits >> 64)};
  return function_->constant(type, words, opcode);
}

Value Rewriter::bitRun(Type type, unsigned first, unsigned end) {
  if (type.bits() <= 64) return constant(type, lowBits(end) & ~lowBits(first));
  const std::span<uint64_t> words = scratch<uint64_t>((type.bits() + 63) / 64);
  for (unsigned at = 0; at < words.size(); ++at) {
    const auto below = [&](unsigned bit) { return lowBits(bit - std::min(bit, 64 * at)); };
    words[at] = below(end) & ~below(first);
  }
  return function_->constant(type, words);
}

Outcome Rewriter::withOverflow(Opcode opcode, Value lhs, Value rhs, Value carry) {
  const Flagged result = editor_.withOverflow(opcode, lhs, rhs, carry);
  settle();
  return {replacementOf(result.value), replacementOf(result.flag)};
}

Value Rewriter::load(Type type, Value base, Access access, uint64_t offset) {
  const Value pointer = pointerAdd(base, static_cast<int64_t>(offset));
  const Value result = editor_.load(type, pointer, access.atOffset(offset));
  // What is known of a load's memory holds for its pieces.
  if (original_.opcode == G_LOAD) editor_.latest().addFlags(original_.flags());
  return settled(result);
}

void Rewriter::store(Value value, Value base, Access access, uint64_t offset) {
  editor_.store(value, pointerAdd(base, static_cast<int64_t>(offset)), access.atOffset(offset));
  settle();
}

Value Rewriter::scratchSlot() {
  if (!scratchSlot_) scratchSlot_ = stackAllocate(16, Align(16));
  return scratchSlot_;
}

Outcome Rewriter::build(Opcode opcode, Type type, std::span<const Operand> inputs, unsigned flags) {
  if (flags != 0 && flagKindOf(opcode) == FlagKind::Float) {
    const Value result = editor_.emit(opcode, type, inputs);
    editor_.latest().addFlags(flags);
    return settled(result);
  }
  const auto use = [&](size_t at) { return inputs[at].value(); };
  if (opcode == G_ZEXT || opcode == G_SEXT || opcode == G_ANYEXT || opcode == G_TRUNC) {
    return resize(opcode, type, use(0));
  }
  if (opcode == G_PTR_ADD) return pointerAdd(use(0), use(1));
  switch (infoOf(opcode).shape) {
    case Shape::Unary: return unary(opcode, use(0));
    case Shape::Binary: return binary(opcode, use(0), use(1));
    case Shape::Ternary: return ternary(opcode, use(0), use(1), use(2));
    case Shape::Overflow: return withOverflow(opcode, use(0), use(1));
    case Shape::Carry: return withOverflow(opcode, use(0), use(1), use(2));
    case Shape::Compare: return compare(inputs[0].predicate(), use(1), use(2));
    case Shape::Select: return select(use(0), use(1), use(2));
    case Shape::Widen:
    case Shape::Narrow:
    case Shape::Convert:
    case Shape::Reinterpret: return cast(opcode, type, use(0));
    case Shape::Phi: return settled(editor_.emit(G_PHI, type, {}));
    default: return settled(editor_.emit(opcode, type, inputs));
  }
}

void Rewriter::emit(Opcode opcode, size_t defCount, std::span<const Operand> operands) {
  admit(function_->addInst(opcode, defCount, operands));
}

void Rewriter::emitLegal(Opcode opcode, size_t defCount, std::span<const Operand> operands,
                         unsigned variant) {
  keep(function_->addInst(opcode, defCount, operands, variant));
}

}  // namespace lathe::isel
