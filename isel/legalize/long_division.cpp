// Division of integers that are wider than the runtime's routines take. It is long division with
// two digits, each half as wide as the type, and has no branches. Its size grows as the square of
// the width, like that of a multiplication.
#include "isel/legalize/actions.h"

namespace lathe::isel {

using namespace mir;

namespace {

struct Quotient {
  Value value;
  Value remainder;
};

Quotient divideDouble(Rewriter& r, Halves dividend, Value divisor);

/// One digit of the quotient of `rest` followed by `digit`. Dividing by the divisor's top half
/// alone gives at most 2 too much (Knuth, The Art of Computer Programming, section 4.3.1).
Quotient nextDigit(Rewriter& r, Value rest, Value digit, Value divisor) {
  const Type type = r.typeOf(divisor);
  const Type half = r.typeOf(digit);
  const Halves top = r.halvesOf(rest);
  const Halves by = r.halvesOf(divisor);

  // Where the estimate would not fit, it is the largest digit.
  const Value isFull = r.compare(Predicate::Eq, top.high, by.high);
  const Quotient estimate =
      divideDouble(r, {top.low, r.select(isFull, r.constant(half, 0), top.high)}, by.high);
  const Outcome leftIfFull = r.withOverflow(G_UADDO, top.low, by.high);
  const Value left = r.select(isFull, leftIfFull.value, estimate.remainder);
  const Value hasCarry = r.binary(G_AND, isFull, leftIfFull.flag);
  Value quotient = r.select(isFull, r.constant(half, -1), estimate.value);

  const Value wideQuotient = r.resize(G_ZEXT, type, quotient);
  const Value product = r.binary(G_MUL, wideQuotient, r.resize(G_ZEXT, type, by.low));
  Outcome remainder = r.withOverflow(G_USUBO, r.join(digit, left), product);
  Value isNegative = r.binary(G_AND, remainder.flag, r.binary(G_XOR, hasCarry, -1));
  for (int round = 0; round < 2; ++round) {
    quotient = r.binary(G_SUB, quotient, r.resize(G_ZEXT, half, isNegative));
    const Value amends = r.binary(G_AND, divisor, r.resize(G_SEXT, type, isNegative));
    remainder = r.withOverflow(G_UADDO, remainder.value, amends);
    isNegative = r.binary(G_AND, isNegative, r.binary(G_XOR, remainder.flag, -1));
  }
  return {quotient, remainder.value};
}

/// The divisor has its top bit set, and is greater than the dividend's high half.
Quotient divideDouble(Rewriter& r, Halves dividend, Value divisor) {
  if (r.typeOf(divisor) == s64) {
    const Value whole = r.join(dividend.low, dividend.high);
    const Value quotient =
        r.truncate(s64, r.binary(G_UDIV, whole, r.resize(G_ZEXT, s128, divisor)));
    return {quotient, r.binary(G_SUB, dividend.low, r.binary(G_MUL, quotient, divisor))};
  }
  const Halves digits = r.halvesOf(dividend.low);
  const Quotient high = nextDigit(r, dividend.high, digits.high, divisor);
  const Quotient low = nextDigit(r, high.remainder, digits.low, divisor);
  return {r.join(low.value, high.value), low.remainder};
}

/// Negates `value` if `sign` is all ones.
Value withSign(Rewriter& r, Value value, Value sign) {
  return r.binary(G_SUB, r.binary(G_XOR, value, sign), sign);
}

}  // namespace

Value lowerLongDivision(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.def());
  const bool isSigned = inst.opcode == G_SDIV || inst.opcode == G_SREM;
  const Value dividendSign = isSigned ? r.signOf(inst.use(0)) : r.constant(type, 0);
  const Value divisorSign = isSigned ? r.signOf(inst.use(1)) : r.constant(type, 0);
  const Value dividend = withSign(r, inst.use(0), dividendSign);
  const Value divisor = withSign(r, inst.use(1), divisorSign);

  const Value shift = r.unary(G_CTLZ_ZERO_UNDEF, divisor);
  const Value high = r.ternary(G_FSHL, r.constant(type, 0), dividend, shift);
  const Value low = r.binary(G_SHL, dividend, shift);
  const Quotient result = divideDouble(r, {low, high}, r.binary(G_SHL, divisor, shift));
  if (inst.opcode == G_SREM || inst.opcode == G_UREM) {
    return withSign(r, r.binary(G_LSHR, result.remainder, shift), dividendSign);
  }
  return withSign(r, result.value, r.binary(G_XOR, dividendSign, divisorSign));
}

}  // namespace lathe::isel
