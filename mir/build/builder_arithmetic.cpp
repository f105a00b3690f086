// The builder's arithmetic, compares and selects. All folding hangs on a constant operand, so an
// instruction without one pays only for finding that out.
#include <algorithm>
#include <bit>
#include <utility>

#include "mir/build/builder.h"

namespace lathe::mir {
namespace {

/// Takes and gives numbers of up to 64 `bits`, sign-extended. What is undefined gives nothing.
std::optional<uint64_t> evaluate(Opcode opcode, unsigned bits, int64_t lhs, int64_t rhs) {
  const uint64_t left = lhs & lowBits(bits);
  const uint64_t right = rhs & lowBits(bits);
  switch (opcode) {
    case G_ADD: return left + right;
    case G_SUB: return left - right;
    case G_MUL: return left * right;
    case G_AND: return left & right;
    case G_OR: return left | right;
    case G_XOR: return left ^ right;
    case G_SMIN: return std::min(lhs, rhs);
    case G_SMAX: return std::max(lhs, rhs);
    case G_UMIN: return std::min(left, right);
    case G_UMAX: return std::max(left, right);
    case G_UDIV:
    case G_UREM:
      if (right == 0) return std::nullopt;
      return opcode == G_UDIV ? left / right : left % right;
    case G_SDIV:
    case G_SREM:
      if (rhs == 0 || (rhs == -1 && left == uint64_t{1} << (bits - 1))) return std::nullopt;
      return opcode == G_SDIV ? lhs / rhs : lhs % rhs;
    case G_SHL:
    case G_LSHR:
    case G_ASHR:
      if (right >= bits) return std::nullopt;
      if (opcode == G_ASHR) return lhs >> right;
      return opcode == G_SHL ? left << right : left >> right;
    default: return std::nullopt;
  }
}

bool isRightIdentity(Opcode opcode, int64_t number) {
  switch (opcode) {
    case G_ADD:
    case G_SUB:
    case G_OR:
    case G_XOR:
    case G_SHL:
    case G_LSHR:
    case G_ASHR:
    case G_ROTL:
    case G_ROTR: return number == 0;
    case G_MUL:
    case G_SDIV:
    case G_UDIV: return number == 1;
    case G_AND: return number == -1;
    default: return false;
  }
}

/// Whether the result is `number` whatever the other operand is.
bool isAbsorbing(Opcode opcode, int64_t number) {
  if (opcode == G_OR) return number == -1;
  return number == 0 &&
         (opcode == G_AND || opcode == G_MUL || opcode == G_UMULH || opcode == G_SMULH);
}

/// Sign extension keeps the unsigned order too, so this is right at any width.
bool holds(Predicate predicate, int64_t lhs, int64_t rhs) {
  if (lhs == rhs) return holdsFor(predicate, outcome::kEqual);
  const bool isLess =
      isSigned(predicate) ? lhs < rhs : static_cast<uint64_t>(lhs) < static_cast<uint64_t>(rhs);
  return holdsFor(predicate, isLess ? outcome::kLess : outcome::kGreater);
}

bool belongsOnRight(const Function& function, Value lhs, Value rhs) {
  return function.isConstant(lhs) && !function.isConstant(rhs);
}

}  // namespace

bool Builder::isRecent(Value value) const {
  constexpr size_t kReach = 4;
  const std::span<const InstId> insts = function_->blocks[block_].insts.span();
  const std::span<const InstId> last = insts.last(std::min(insts.size(), kReach));
  return std::ranges::find(last, function_->values[value].def) != last.end();
}

Value Builder::unary(Opcode opcode, Value input) {
  if (opcode == G_FREEZE) {
    if (isUndefined(input)) return constant(typeOf(input), 0);
    if (function_->isConstant(input)) return input;
  }
  return emitFixed(opcode, typeOf(input), input);
}

Value Builder::binary(Opcode opcode, Value lhs, Value rhs) {
  if (belongsOnRight(*function_, lhs, rhs) && infoOf(opcode).has(kCommutative)) std::swap(lhs, rhs);
  if (const std::optional<int64_t> number = function_->constantOf(rhs)) {
    if (const Value folded = foldBinary(opcode, lhs, *number)) return folded;
  }
  return emitFixed(opcode, typeOf(lhs), lhs, rhs);
}

Value Builder::binaryWithFlags(Opcode opcode, Value lhs, Value rhs, unsigned flags) {
  const uint32_t firstNew = function_->values.size();
  const Value result = binary(opcode, lhs, rhs);
  if (result.index() < firstNew || function_->values[result].isRematerializable) return result;
  Inst& inst = latest();
  // A fold may have made any other instruction of it, such as an inverted compare.
  if (infoOf(inst.opcode).shape != Shape::Binary || flagKindOf(inst.opcode) != flagKindOf(opcode))
    return result;
  if (inst.use(0) != lhs && inst.use(0) != rhs) return result;
  if (opcode == G_SUB && inst.opcode == G_ADD) {
    // The least number is its own negation.
    const bool isNegated = function_->constantOf(inst.use(1)) != function_->constantOf(rhs);
    flags &= isNegated ? kNoSignedWrap : 0;
  }
  inst.addFlags(flags);
  return result;
}

Value Builder::foldBinary(Opcode opcode, Value lhs, int64_t rhs) {
  const Type type = typeOf(lhs);
  const unsigned bits = type.elementBits();
  if (function_->isConstant(lhs) && bits <= 64) {
    const std::optional<uint64_t> result = evaluate(opcode, bits, *function_->constantOf(lhs), rhs);
    if (result) return constant(type, static_cast<int64_t>(*result));
  }
  if (isRightIdentity(opcode, rhs)) return lhs;
  if (isAbsorbing(opcode, rhs)) return constant(type, rhs);

  switch (opcode) {
    case G_SUB: return rhs == INT64_MIN ? Value() : binary(G_ADD, lhs, -rhs);
    case G_MUL:
      if (rhs < 0 || !std::has_single_bit(static_cast<uint64_t>(rhs))) return {};
      return binary(G_SHL, lhs, std::countr_zero(static_cast<uint64_t>(rhs)));
    case G_XOR: return type == s1 ? foldNot(lhs) : Value();
    case G_ADD: {
      // Were the first sum needed too, its input would have to outlive it.
      const std::optional<int64_t> earlier = constantInputOf(G_ADD, lhs);
      if (!earlier || function_->values[lhs].uses != 0 || !isRecent(lhs)) return {};
      if (!fitsInt32(*earlier) || !fitsInt32(rhs)) return {};
      const int64_t sum = signExtend(*earlier + rhs, bits);
      const Value base = function_->defOf(lhs).use(0);
      return sum == 0 ? base : emitFixed(G_ADD, type, base, constant(type, sum));
    }
    default: return {};
  }
}

Value Builder::foldNot(Value flag) {
  if (constantInputOf(G_XOR, flag) == -1) return function_->defOf(flag).use(0);
  if ((opcodeOf(flag) != G_ICMP && opcodeOf(flag) != G_FCMP) || !isRecent(flag)) return {};
  const Inst test = function_->defOf(flag);
  return emitFixed(test.opcode, s1, inverted(test.input(0).predicate()), test.use(1), test.use(2));
}

Value Builder::ternary(Opcode opcode, Value first, Value second, Value third) {
  return emitFixed(opcode, typeOf(first), first, second, third);
}

Flagged Builder::withOverflow(Opcode opcode, Value lhs, Value rhs, Value carry) {
  if (belongsOnRight(*function_, lhs, rhs) && infoOf(opcode).has(kCommutative)) std::swap(lhs, rhs);
  const Type type = typeOf(lhs);
  const Flagged result = {function_->addValue(type), function_->addValue(type.withElement(s1))};
  const std::array<Operand, 5> operands = {result.value, result.flag, lhs, rhs, carry};
  emitInst(opcode, 2, std::span(operands).first(carry ? 5 : 4));
  return result;
}

Value Builder::compare(Predicate predicate, Value lhs, Value rhs) {
  if (belongsOnRight(*function_, lhs, rhs)) {
    std::swap(lhs, rhs);
    predicate = swapped(predicate);
  }
  const Type type = typeOf(lhs).withElement(s1);
  if (isFloat(predicate)) {
    if (predicate == Predicate::FFalse) return constant(type, 0);
    if (predicate == Predicate::FTrue) return constant(type, 1);
    return emitFixed(G_FCMP, type, predicate, lhs, rhs);
  }
  if (const std::optional<int64_t> number = function_->constantOf(rhs)) {
    if (const Value folded = foldCompare(predicate, lhs, *number)) return folded;
  }
  return emitFixed(G_ICMP, type, predicate, lhs, rhs);
}

Value Builder::foldCompare(Predicate predicate, Value lhs, int64_t rhs) {
  if (const std::optional<int64_t> number = function_->constantOf(lhs)) {
    return constant(s1, holds(predicate, *number, rhs));
  }
  if (rhs == 0 && (predicate == Predicate::Ult || predicate == Predicate::Uge)) {
    return constant(s1, predicate == Predicate::Uge);
  }

  // A flag, extended or not, has two values, so the answer is the flag, its inverse or a constant.
  const Opcode producer = opcodeOf(lhs);
  const Value flag = producer == G_ZEXT || producer == G_SEXT ? function_->defOf(lhs).use(0) : lhs;
  if (typeOf(flag) != s1) return {};
  const bool ifSet = holds(predicate, producer == G_ZEXT ? 1 : -1, rhs);
  if (ifSet == holds(predicate, 0, rhs)) return constant(s1, ifSet);
  return ifSet ? flag : binary(G_XOR, flag, -1);
}

Value Builder::select(Value condition, Value ifTrue, Value ifFalse) {
  if (ifTrue == ifFalse) return ifTrue;
  if (const std::optional<int64_t> known = function_->constantOf(condition)) {
    return *known != 0 ? ifTrue : ifFalse;
  }
  return emitFixed(G_SELECT, typeOf(ifTrue), condition, ifTrue, ifFalse);
}

}  // namespace lathe::mir
