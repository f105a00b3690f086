// Integer operations spelled out with simpler ones of the same type, at any width.
#include <bit>

#include "isel/legalize/actions.h"

namespace lathe::isel {

using namespace mir;

namespace {

Value pick(Rewriter& r, Predicate predicate, Value lhs, Value rhs) {
  return r.select(r.compare(predicate, lhs, rhs), lhs, rhs);
}

/// The signed limit on the side of `value`: the least number if it is negative, else the greatest.
Value limitOnSideOf(Rewriter& r, Value value) {
  const Type type = r.typeOf(value);
  return r.binary(G_XOR, r.signOf(value), r.bitRun(type, 0, type.bits() - 1));
}

Value saturate(Rewriter& r, Opcode checked, Value lhs, Value rhs) {
  const auto [subtracts, isSigned] = Addition::of(checked);
  // A signed sum or difference can only overflow to the side of its first operand.
  const Value limit =
      isSigned ? limitOnSideOf(r, lhs) : r.constant(r.typeOf(lhs), subtracts ? 0 : -1);
  const Outcome result = r.withOverflow(checked, lhs, rhs);
  return r.select(result.flag, limit, result.value);
}

Value saturateShift(Rewriter& r, bool isSigned, Value value, Value count) {
  const Value limit = isSigned ? limitOnSideOf(r, value) : r.constant(r.typeOf(value), -1);
  const Value shifted = r.binary(G_SHL, value, count);
  const Value back = r.binary(isSigned ? G_ASHR : G_LSHR, shifted, count);
  return r.select(r.compare(Predicate::Ne, back, value), limit, shifted);
}

/// `count` modulo the width of its type.
Value reduceCount(Rewriter& r, Value count) {
  const Type type = r.typeOf(count);
  const unsigned bits = type.bits();
  if (std::has_single_bit(bits)) return r.binary(G_AND, count, bits - 1);
  if (bits <= 64) return r.binary(G_UREM, count, bits);

  // Horner's rule over 32-bit digits needs no division of a wide type.
  const std::span<Value> digits = r.scratch((bits + 31) / 32);
  const Value whole = r.resize(G_ZEXT, Type::scalar(32 * digits.size()), count);
  r.recut({&whole, 1}, s32, digits);
  Value rest = r.constant(s64, 0);
  for (size_t at = digits.size(); at-- > 0;) {
    const Value digit = r.resize(G_ZEXT, s64, digits[at]);
    rest = r.binary(G_UREM, r.binary(G_OR, r.binary(G_SHL, rest, 32), digit), bits);
  }
  return r.resize(G_ZEXT, type, rest);
}

Value funnelShift(Rewriter& r, bool isLeft, Value high, Value low, Value anyCount) {
  const Type type = r.typeOf(high);
  const Opcode rotate = isLeft ? G_ROTL : G_ROTR;
  if (high == low && r.rules().isLegal(rotate, type)) return r.binary(rotate, high, anyCount);

  const Value count = reduceCount(r, anyCount);
  const std::optional<int64_t> known = r.function().constantOf(count);
  const Value kept = isLeft ? high : low;
  if (known == 0 || type == s1) return kept;

  const Opcode back = isLeft ? G_LSHR : G_SHL;
  Value entering = isLeft ? low : high;
  if (known) {
    entering = r.binary(back, entering, type.bits() - *known);
  } else {
    // Two steps, as one by the whole width would not give zero.
    const Value rest = std::has_single_bit(type.bits())
                           ? reduceCount(r, r.binary(G_XOR, anyCount, -1))
                           : r.binary(G_SUB, r.constant(type, type.bits() - 1), count);
    entering = r.binary(back, r.binary(back, entering, 1), rest);
  }
  return r.binary(G_OR, r.binary(isLeft ? G_SHL : G_LSHR, kept, count), entering);
}

/// Runs of `size` bits, set and clear in turn from the lowest.
int64_t alternating(unsigned size) { return ~uint64_t{0} / ((uint64_t{1} << size) + 1); }

/// Swaps neighbouring runs of `largest` bits, then of half that, down to `smallest`.
Value swapRuns(Rewriter& r, Value value, unsigned largest, unsigned smallest) {
  for (unsigned size = largest; size >= smallest; size /= 2) {
    if (2 * size == r.typeOf(value).bits()) {
      value = r.binary(G_ROTL, value, size);
      continue;
    }
    const Value up = r.binary(G_SHL, r.binary(G_AND, value, alternating(size)), size);
    value = r.binary(G_OR, up, r.binary(G_AND, r.binary(G_LSHR, value, size), alternating(size)));
  }
  return value;
}

/// Sums the bits in pairs, nibbles and bytes; a multiplication then sums the bytes in the top one.
Value countOnes(Rewriter& r, Value value) {
  const auto down = [&](unsigned size) { return r.binary(G_LSHR, value, size); };
  value = r.binary(G_SUB, value, r.binary(G_AND, down(1), alternating(1)));
  const Value odd = r.binary(G_AND, down(2), alternating(2));
  value = r.binary(G_ADD, r.binary(G_AND, value, alternating(2)), odd);
  value = r.binary(G_AND, r.binary(G_ADD, value, down(4)), alternating(4));
  value = r.binary(G_MUL, value, ~uint64_t{0} / 0xff);
  return down(r.typeOf(value).bits() - 8);
}

Value countZeros(Rewriter& r, Opcode unlessZero, Value value) {
  const Type type = r.typeOf(value);
  const Value count = r.unary(unlessZero, value);
  return r.select(r.compare(Predicate::Eq, value, 0), r.constant(type, type.bits()), count);
}

Outcome checkedProduct(Rewriter& r, bool isSigned, Value lhs, Value rhs) {
  const Value high = r.binary(isSigned ? G_SMULH : G_UMULH, lhs, rhs);
  const Value low = r.binary(G_MUL, lhs, rhs);
  const Value expected = isSigned ? r.signOf(low) : r.constant(r.typeOf(low), 0);
  return {low, r.compare(Predicate::Ne, high, expected)};
}

Value threeWay(Rewriter& r, Predicate greater, Type type, Value lhs, Value rhs) {
  const Value above = r.resize(G_ZEXT, type, r.compare(greater, lhs, rhs));
  return r.binary(G_SUB, above, r.resize(G_ZEXT, type, r.compare(swapped(greater), lhs, rhs)));
}

}  // namespace

// Read as unsigned, a negative factor is too large by 2^width, so by the other in the high half.
Value signedHighProduct(Rewriter& r, Value unsignedHigh, Value lhs, Value rhs) {
  const Value high = r.binary(G_SUB, unsignedHigh, r.binary(G_AND, r.signOf(lhs), rhs));
  return r.binary(G_SUB, high, r.binary(G_AND, r.signOf(rhs), lhs));
}

Outcome lowerInteger(Rewriter& r, Inst inst) {
  const Value lhs = inst.use(0);
  const Value rhs = inst.inputs().size() > 1 ? inst.use(1) : Value();
  const unsigned bits = r.typeOf(lhs).bits();
  switch (inst.opcode) {
    case G_SMIN: return pick(r, Predicate::Slt, lhs, rhs);
    case G_SMAX: return pick(r, Predicate::Sgt, lhs, rhs);
    case G_UMIN: return pick(r, Predicate::Ult, lhs, rhs);
    case G_UMAX: return pick(r, Predicate::Ugt, lhs, rhs);
    case G_ABS: {
      const Value sign = r.signOf(lhs);
      return r.binary(G_SUB, r.binary(G_XOR, lhs, sign), sign);
    }
    case G_SADDSAT: return saturate(r, G_SADDO, lhs, rhs);
    case G_UADDSAT: return saturate(r, G_UADDO, lhs, rhs);
    case G_SSUBSAT: return saturate(r, G_SSUBO, lhs, rhs);
    case G_USUBSAT: return saturate(r, G_USUBO, lhs, rhs);
    case G_SSHLSAT:
    case G_USHLSAT: return saturateShift(r, inst.opcode == G_SSHLSAT, lhs, rhs);
    case G_ROTL:
    case G_ROTR: return funnelShift(r, inst.opcode == G_ROTL, lhs, lhs, rhs);
    case G_FSHL:
    case G_FSHR: return funnelShift(r, inst.opcode == G_FSHL, lhs, rhs, inst.use(2));
    // These three are for 8, 16, 32 and 64 bits; other widths must be widened or split first.
    case G_BSWAP: return swapRuns(r, lhs, bits / 2, 8);
    case G_BITREVERSE: return swapRuns(r, bits > 8 ? r.unary(G_BSWAP, lhs) : lhs, 4, 1);
    case G_CTPOP: return countOnes(r, lhs);
    case G_CTLZ: return countZeros(r, G_CTLZ_ZERO_UNDEF, lhs);
    case G_CTTZ: return countZeros(r, G_CTTZ_ZERO_UNDEF, lhs);
    case G_SMULH: return signedHighProduct(r, r.binary(G_UMULH, lhs, rhs), lhs, rhs);
    case G_SMULO:
    case G_UMULO: return checkedProduct(r, inst.opcode == G_SMULO, lhs, rhs);
    case G_SCMP: return threeWay(r, Predicate::Sgt, r.typeOf(inst.def()), lhs, rhs);
    case G_UCMP: return threeWay(r, Predicate::Ugt, r.typeOf(inst.def()), lhs, rhs);
    default: r.refuse();
  }
}

}  // namespace lathe::isel
