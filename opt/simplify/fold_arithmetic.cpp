// The rules for integer arithmetic, logic and shifts.
#include <algorithm>

#include "opt/integer_range.h"
#include "opt/memory/alias_analysis.h"
#include "opt/simplify/folder.h"

namespace lathe::opt {

using namespace mir;

Value Folder::foldBinary(Inst inst) {
  Value lhs = inst.use(0);
  Value rhs = inst.use(1);
  // One order, with a constant last, lets value numbering find a + b in b + a.
  const bool isLeftKnown = function().values[lhs].isRematerializable;
  const bool isRightKnown = function().values[rhs].isRematerializable;
  if (infoOf(inst.opcode).has(kCommutative) && !isRightKnown && (isLeftKnown || rhs < lhs)) {
    std::swap(inst.input(0), inst.input(1));
    std::swap(lhs, rhs);
  }
  if (const std::optional<int64_t> number = constantOf(rhs)) {
    if (inst.opcode == G_SUB || (inst.opcode == G_MUL && *number > 1 &&
                                 std::has_single_bit(static_cast<uint64_t>(*number)))) {
      return *number == INT64_MIN ? Value()
                                  : b_.binaryWithFlags(inst.opcode, lhs, rhs, inst.flags());
    }
    if (const Value folded = b_.foldBinary(inst.opcode, lhs, *number)) return folded;
    return isWord(typeOf(lhs)) ? foldWithConstant(inst, lhs, *number) : Value();
  }
  switch (inst.opcode) {
    case G_ADD: return foldVariableSum(inst, lhs, rhs);
    case G_SUB: return foldDifference(lhs, rhs);
    case G_AND:
    case G_OR:
    case G_XOR: return foldLogic(inst.opcode, lhs, rhs);
    case G_SHL:
    case G_LSHR: return constantOf(lhs) == 0 ? lhs : Value();
    case G_ASHR: return constantOf(lhs) == 0 || constantOf(lhs) == -1 ? lhs : Value();
    case G_SMIN:
    case G_SMAX:
    case G_UMIN:
    case G_UMAX: return lhs == rhs ? lhs : Value();
    case G_SDIV:
    case G_SREM:
      if (!bits_.isNonNegative(lhs) || !bits_.isNonNegative(rhs)) return {};
      return b_.binary(inst.opcode == G_SDIV ? G_UDIV : G_UREM, lhs, rhs);
    default: return {};
  }
}

Value Folder::foldWithConstant(Inst inst, Value lhs, int64_t number) {
  const Type type = typeOf(lhs);
  switch (inst.opcode) {
    case G_ADD: return foldSum(inst, lhs, number);
    case G_MUL: return foldProduct(lhs, number);
    case G_AND: return foldMask(lhs, number);
    case G_SHL:
    case G_LSHR:
    case G_ASHR: return number > 0 && number < type.bits() ? foldShift(inst, lhs, number) : Value();
    case G_SDIV:
    case G_UDIV:
    case G_SREM:
    case G_UREM: return foldDivision(inst, lhs, number);
    case G_OR:
    case G_XOR: {
      if (const WithConstant inner = match(inst.opcode, lhs)) {
        return b_.binary(inst.opcode, inner.input,
                         inst.opcode == G_OR ? inner.number | number : inner.number ^ number);
      }
      if (inst.opcode == G_OR) return {};
      if (const Value flag = inputOf(G_ZEXT, lhs); flag && typeOf(flag) == s1 && number == 1)
        return b_.cast(G_ZEXT, type, invert(flag));
      if (type != s1 || infoOf(opcodeOf(lhs)).shape != Shape::Compare || !hasOneUse(lhs)) return {};
      const Inst test = function().defOf(lhs);
      return b_.compare(inverted(test.input(0).predicate()), test.use(1), test.use(2));
    }
    default: return {};
  }
}

Value Folder::foldSum(Inst inst, Value lhs, int64_t number) {
  const Type type = typeOf(lhs);
  if (const WithConstant inner = match(G_ADD, lhs)) {
    int64_t sum = 0;
    const bool fits =
        !__builtin_add_overflow(inner.number, number, &sum) && fitsSigned(sum, type.bits());
    unsigned flags = fits ? inst.flags() & inner.flags : 0;
    if (inner.number < 0 || number < 0) flags &= kNoSignedWrap;
    return b_.binaryWithFlags(G_ADD, inner.input, b_.constant(type, sum), flags);
  }
  const Value minuend = inputOf(G_SUB, lhs);
  if (!minuend || !function().isConstant(minuend)) return {};
  return b_.binary(G_SUB, b_.binary(G_ADD, minuend, number), function().defOf(lhs).use(1));
}

unsigned Folder::wrapFlagsOf(Inst sum) const {
  const Type type = typeOf(sum.def());
  if (!isWord(type) || type == s1) return 0;
  const uint64_t greatest = lowBits(type.bits() - 1);
  const uint64_t lhs = bits_.possibleIn(sum.use(0));
  if (lhs <= greatest && bits_.possibleIn(sum.use(1)) <= greatest - lhs)
    return kNoSignedWrap | kNoUnsignedWrap;
  const std::optional<int64_t> step = constantOf(sum.use(1));
  return step && conditions_.knowsOf(sum.use(0)) ? conditions_.wrapFlagsOfSum(sum.use(0), *step)
                                                 : 0;
}

Value Folder::foldProduct(Value lhs, int64_t number) {
  const Type type = typeOf(lhs);
  if (number == -1) return b_.binary(G_SUB, b_.constant(type, 0), lhs);
  if (const WithConstant inner = match(G_MUL, lhs))
    return b_.binary(G_MUL, inner.input, wrappingProduct(inner.number, number));
  if (const WithConstant inner = match(G_SHL, lhs);
      inner && inner.number >= 0 && inner.number < type.bits())
    return b_.binary(G_MUL, inner.input, number << inner.number);
  return {};
}

Value Folder::foldShift(Inst inst, Value lhs, unsigned count) {
  const Type type = typeOf(lhs);
  const unsigned bits = type.bits();
  const auto isCount = [&](const WithConstant& shift) { return shift && shift.number == count; };
  if (const WithConstant inner = match(inst.opcode, lhs);
      inner && inner.number >= 0 && inner.number < bits) {
    const int64_t sum = inner.number + count;
    if (sum >= bits && inst.opcode != G_ASHR) return b_.constant(type, 0);
    return b_.binary(inst.opcode, inner.input, std::min<int64_t>(sum, bits - 1));
  }
  if (inst.opcode == G_SHL) {
    for (const Opcode right : {G_LSHR, G_ASHR}) {
      const WithConstant inner = match(right, lhs);
      if (!isCount(inner)) continue;
      return (inner.flags & kExact) != 0 ? inner.input
                                         : b_.binary(G_AND, inner.input, int64_t{-1} << count);
    }
    // A field that goes back to where it was.
    const WithConstant field = match(G_AND, lhs);
    if (const WithConstant lowered = field ? match(G_LSHR, field.input) : WithConstant();
        isCount(lowered))
      return b_.binary(G_AND, lowered.input, field.number << count);
    const bool joinsProduct = match(G_MUL, lhs) && hasOneUse(lhs);
    return joinsProduct && count + 1 < bits ? foldProduct(lhs, int64_t{1} << count) : Value();
  }

  const WithConstant left = match(G_SHL, lhs);
  if (inst.opcode == G_ASHR) {
    if (isCount(left) && (left.flags & kNoSignedWrap) != 0) return left.input;
    return bits_.isNonNegative(lhs) ? b_.binaryWithFlags(G_LSHR, lhs, inst.use(1), inst.flags())
                                    : Value();
  }
  if (bits_.possibleIn(lhs) >> count == 0) return b_.constant(type, 0);
  if (left && left.number > 0 && left.number < bits &&
      (isCount(left) || (bits_.possibleIn(left.input) >> (bits - left.number)) == 0)) {
    const int64_t rest = left.number - count;
    const Value shifted =
        rest >= 0 ? b_.binary(G_SHL, left.input, rest) : b_.binary(G_LSHR, left.input, -rest);
    return b_.binary(G_AND, shifted, static_cast<int64_t>(lowBits(bits - count)));
  }
  const Value simpler = withoutBitsOutside(lhs, lowBits(bits) & ~lowBits(count));
  if (simpler) return b_.binary(G_LSHR, simpler, count);
  // Two fields that were packed into a word, of which this wants the upper and those after it.
  if (opcodeOf(lhs) != G_OR || !hasOneUse(lhs)) return {};
  const Inst packed = function().defOf(lhs);
  const auto startsAbove = [&](Value part) {
    return (bits_.possibleIn(part) & lowBits(count)) == 0;
  };
  if (!match(G_SHL, packed.use(1)) || !startsAbove(packed.use(1)) ||
      opcodeOf(packed.use(0)) != G_OR)
    return {};
  const Value low = b_.binary(G_LSHR, packed.use(0), count);
  return b_.binary(G_OR, low, b_.binary(G_LSHR, packed.use(1), count));
}

/// An input of the value's definition that has the same `demanded` bits, if there is one.
Value Folder::withoutBitsOutside(Value value, uint64_t demanded) const {
  const Opcode opcode = opcodeOf(value);
  if (const WithConstant masked = match(G_AND, value))
    return (demanded & ~masked.number) == 0 ? masked.input : Value();
  if (opcode == G_ADD) {
    // A carry only goes up.
    demanded = lowBits(std::bit_width(demanded));
  } else if (opcode != G_OR && opcode != G_XOR) {
    return {};
  }
  const Inst def = function().defOf(value);
  if ((bits_.possibleIn(def.use(1)) & demanded) == 0) return def.use(0);
  return (bits_.possibleIn(def.use(0)) & demanded) == 0 ? def.use(1) : Value();
}

Value Folder::foldMask(Value lhs, int64_t number) {
  const uint64_t possible = bits_.possibleIn(lhs);
  if ((possible & ~number) == 0) return lhs;
  if ((possible & number) == 0) return b_.constant(typeOf(lhs), 0);
  if (const WithConstant inner = match(G_AND, lhs))
    return b_.binary(G_AND, inner.input, inner.number & number);
  const Value simpler = withoutBitsOutside(lhs, number & lowBits(typeOf(lhs).bits()));
  return simpler ? b_.binary(G_AND, simpler, number) : Value();
}

Value Folder::foldDivision(Inst inst, Value lhs, int64_t number) {
  const bool isSignedDivision = inst.opcode == G_SDIV || inst.opcode == G_SREM;
  const bool wantsQuotient = inst.opcode == G_SDIV || inst.opcode == G_UDIV;
  if (number <= 0) return {};
  const auto divisor = static_cast<uint64_t>(number);
  if (wantsQuotient && inst.has(kExact)) {
    // As in a difference of pointers.
    const unsigned zeros = std::countr_zero(divisor);
    const Value odd = b_.binaryWithFlags(isSignedDivision ? G_ASHR : G_LSHR, lhs,
                                         b_.constant(typeOf(lhs), zeros), kExact);
    return b_.binary(G_MUL, odd, static_cast<int64_t>(inverseOfOdd(divisor >> zeros)));
  }
  if (isSignedDivision)
    return bits_.isNonNegative(lhs) ? b_.binary(wantsQuotient ? G_UDIV : G_UREM, lhs, number)
                                    : Value();
  if (!std::has_single_bit(divisor)) return {};
  return wantsQuotient ? b_.binary(G_LSHR, lhs, std::countr_zero(divisor))
                       : b_.binary(G_AND, lhs, number - 1);
}

Value Folder::foldVariableSum(Inst inst, Value lhs, Value rhs) {
  for (const auto [first, second] : {std::pair(lhs, rhs), std::pair(rhs, lhs)}) {
    if (opcodeOf(first) == G_SUB) {
      const Inst difference = function().defOf(first);
      if (difference.use(1) == second) return difference.use(0);
      if (constantOf(difference.use(0)) == 0) return b_.binary(G_SUB, second, difference.use(1));
    }
    // A flag says more than an outer constant would gain.
    const WithConstant inner = match(G_ADD, first);
    if (inner && hasOneUse(first) && isWord(typeOf(first)) &&
        (inst.flags() == 0 || typeOf(first) == s64))
      return b_.binary(G_ADD, b_.binary(G_ADD, inner.input, second), inner.number);
  }
  return isWord(typeOf(lhs)) ? foldRotate(lhs, rhs) : Value();
}

Value Folder::foldDifference(Value lhs, Value rhs) {
  const Type type = typeOf(lhs);
  if (lhs == rhs) return b_.constant(type, 0);
  if (opcodeOf(lhs) == G_ADD) {
    const Inst sum = function().defOf(lhs);
    if (sum.use(0) == rhs) return sum.use(1);
    if (sum.use(1) == rhs) return sum.use(0);
  }
  if (opcodeOf(rhs) == G_SUB) {
    const Inst inner = function().defOf(rhs);
    if (isSame(inner.use(0), lhs)) return inner.use(1);
    if (constantOf(inner.use(0)) == 0) return b_.binary(G_ADD, lhs, inner.use(1));
  }
  const Value end = inputOf(G_PTRTOINT, lhs);
  const Value start = inputOf(G_PTRTOINT, rhs);
  if (!end || !start || type.isVector()) return {};
  if (inputOf(G_PTR_ADD, end) == start) return function().defOf(end).use(1);
  const std::optional<int64_t> distance = distanceBetween(function(), start, end);
  return distance ? b_.constant(type, *distance) : Value();
}

Value Folder::foldLogic(Opcode opcode, Value lhs, Value rhs) {
  const Type type = typeOf(lhs);
  if (lhs == rhs) return opcode == G_XOR ? b_.constant(type, 0) : lhs;
  if (!isWord(type)) return {};
  if (type == s1) {
    const bool isBoth = opcode == G_AND;
    const std::optional<RangeTest> test = asJointRangeTest(function(), lhs, isBoth, rhs, isBoth);
    return test && opcode != G_XOR ? buildRangeTest(b_, *test, isBoth) : Value();
  }
  const WithConstant leftField = match(G_AND, lhs);
  const WithConstant rightField = match(G_AND, rhs);
  if (opcode == G_OR && leftField && leftField.input == rightField.input)
    return b_.binary(G_AND, leftField.input, leftField.number | rightField.number);
  const Value left = inputOf(G_ZEXT, lhs);
  const Value right = inputOf(G_ZEXT, rhs);
  if (left && right && typeOf(left) == s1 && typeOf(right) == s1)
    return b_.cast(G_ZEXT, type, b_.binary(opcode, left, right));
  return opcode == G_AND ? Value() : foldRotate(lhs, rhs);
}

/// x << n with x >> (width - n). They have no bit in common, so it may be a sum or either "or".
Value Folder::foldRotate(Value lhs, Value rhs) {
  if (opcodeOf(lhs) != G_SHL) std::swap(lhs, rhs);
  const Value input = inputOf(G_SHL, lhs);
  if (!input || inputOf(G_LSHR, rhs) != input) return {};
  const int64_t bits = typeOf(input).bits();
  const Value left = function().defOf(lhs).use(1);
  const Value right = function().defOf(rhs).use(1);
  const int64_t count = constantOf(left).value_or(0);
  if (count > 0 && count < bits && constantOf(right) == bits - count)
    return b_.binary(G_ROTL, input, left);
  // With a count of 0 one shift is by the width, which may give anything.
  const auto isRest = [&](Value rest, Value of) {
    return opcodeOf(rest) == G_SUB && constantOf(function().defOf(rest).use(0)) == bits &&
           function().defOf(rest).use(1) == of;
  };
  if (isRest(right, left)) return b_.binary(G_ROTL, input, left);
  return isRest(left, right) ? b_.binary(G_ROTR, input, right) : Value();
}

/// It moves from a field to the word that has it, so that fields of one word can be joined again.
Value Folder::foldFreeze(Value input) {
  const Type type = typeOf(input);
  if (function().isConstant(input) || b_.isUndefined(input)) return b_.unary(G_FREEZE, input);
  if (opcodeOf(input) == G_FREEZE) return input;
  if (const Value whole = inputOf(G_TRUNC, input))
    return b_.cast(G_TRUNC, type, b_.unary(G_FREEZE, whole));
  if (const WithConstant masked = match(G_AND, input))
    return b_.binary(G_AND, b_.unary(G_FREEZE, masked.input), masked.number);
  const WithConstant shifted = match(G_LSHR, input);
  if (!shifted || shifted.number < 0 || shifted.number >= type.bits()) return {};
  return b_.binary(G_LSHR, b_.unary(G_FREEZE, shifted.input), shifted.number);
}

Value Folder::foldUnary(Inst inst) {
  const Value input = inst.use(0);
  const Type type = typeOf(input);
  if (inst.opcode == COPY) return input;
  if (inst.opcode == G_FREEZE) return foldFreeze(input);
  if (!isWord(type) || !function().isConstant(input)) return {};
  const int64_t number = *constantOf(input);
  const uint64_t bits = number & lowBits(type.bits());
  switch (inst.opcode) {
    case G_ABS: return b_.constant(type, number < 0 ? negated(number) : number);
    case G_CTPOP: return b_.constant(type, std::popcount(bits));
    case G_CTLZ:
    case G_CTLZ_ZERO_UNDEF: return b_.constant(type, type.bits() - std::bit_width(bits));
    case G_CTTZ:
    case G_CTTZ_ZERO_UNDEF:
      return b_.constant(type, std::min<int64_t>(std::countr_zero(bits), type.bits()));
    case G_BSWAP:
      return b_.constant(type, static_cast<int64_t>(__builtin_bswap64(bits) >> (64 - type.bits())));
    default: return {};
  }
}

}  // namespace lathe::opt
