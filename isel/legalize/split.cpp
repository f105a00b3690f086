// Doing an integer operation on the two halves of its type. Halves that are still too wide are
// split in turn.
#include <array>
#include <utility>

#include "isel/legalize/actions.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// For the opcodes in which no bit depends on another.
Value splitBitwise(Rewriter& r, Inst inst) {
  const Type half = Type::scalar(r.typeOf(inst.def()).bits() / 2);
  std::array<Operand, 3> low;
  std::array<Operand, 3> high;
  const size_t count = inst.opcode == G_PHI ? 0 : inst.inputs().size();
  for (size_t at = 0; at < count; ++at) {
    const bool isCondition = inst.opcode == G_SELECT && at == 0;
    const Value input = inst.use(at);
    const Halves halves = isCondition ? Halves{input, input} : r.halvesOf(input);
    low[at] = halves.low;
    high[at] = halves.high;
  }
  const Value lowResult = r.build(inst.opcode, half, low).value;
  return r.join(lowResult, r.build(inst.opcode, half, high).value);
}

/// Nothing comes between the two links, so that the carry can stay in the flags.
Outcome carryChain(Rewriter& r, Addition addition, Halves lhs, Halves rhs, Value carry = {}) {
  const Opcode unsignedLink = addition.subtracts ? G_USUBE : G_UADDE;
  const Opcode signedLink = addition.subtracts ? G_SSUBE : G_SADDE;
  const Opcode start = addition.subtracts ? G_USUBO : G_UADDO;
  const Outcome low = r.withOverflow(carry ? unsignedLink : start, lhs.low, rhs.low, carry);
  const Outcome high =
      r.withOverflow(addition.isSigned ? signedLink : unsignedLink, lhs.high, rhs.high, low.flag);
  return {r.join(low.value, high.value), high.flag};
}

Outcome splitAddition(Rewriter& r, Inst inst) {
  const Halves lhs = r.halvesOf(inst.use(0));
  const Halves rhs = r.halvesOf(inst.use(1));
  const Outcome sum = carryChain(r, Addition::of(inst.opcode), lhs, rhs, carryInto(inst));
  return inst.defCount == 2 ? sum : sum.value;
}

bool isSignExtended(const Function& function, Halves value) {
  const unsigned top = function.typeOf(value.low).bits() - 1;
  if (function.isConstant(value.low)) {
    const auto sign = static_cast<int64_t>(function.constantWord(value.low, top / 64)) >> 63;
    return function.constantOf(value.high) == sign;
  }
  const Inst high = function.defOf(value.high);
  return high.opcode == G_ASHR && high.use(0) == value.low &&
         function.constantOf(high.use(1)) == top;
}

/// The high half comes right before the low, which makes them one instruction where there is one.
Halves fullProduct(Rewriter& r, Opcode highOpcode, Value lhs, Value rhs) {
  const Value high = r.binary(highOpcode, lhs, rhs);
  return {r.binary(G_MUL, lhs, rhs), high};
}

Value splitMultiplication(Rewriter& r, Halves lhs, Halves rhs) {
  const bool isSigned = isSignExtended(r.function(), lhs) && isSignExtended(r.function(), rhs);
  auto [low, high] = fullProduct(r, isSigned ? G_SMULH : G_UMULH, lhs.low, rhs.low);
  if (!isSigned) {
    high = r.binary(G_ADD, high, r.binary(G_MUL, lhs.low, rhs.high));
    high = r.binary(G_ADD, high, r.binary(G_MUL, lhs.high, rhs.low));
  }
  return r.join(low, high);
}

/// Long multiplication. A product of two halves plus two more halves cannot overflow.
Halves longProduct(Rewriter& r, Halves lhs, Halves rhs) {
  const Value zero = r.constant(r.typeOf(lhs.low), 0);
  const auto plus = [&](Value sum, Value half) { return r.binary(G_ADD, sum, r.join(half, zero)); };
  const auto product = [&](Value first, Value second) {
    const Halves halves = fullProduct(r, G_UMULH, first, second);
    return r.join(halves.low, halves.high);
  };
  const Halves lowest = fullProduct(r, G_UMULH, lhs.low, rhs.low);
  const Halves first = r.halvesOf(plus(product(lhs.high, rhs.low), lowest.high));
  const Halves second = r.halvesOf(plus(product(lhs.low, rhs.high), first.low));
  return {r.join(lowest.low, second.low),
          plus(plus(product(lhs.high, rhs.high), first.high), second.high)};
}

/// The product of the high halves is never needed: it overflows unless it is zero.
Outcome splitUnsignedChecked(Rewriter& r, Halves lhs, Halves rhs) {
  const Value lhsIsWide = r.compare(Predicate::Ne, lhs.high, 0);
  Value overflows = r.binary(G_AND, lhsIsWide, r.compare(Predicate::Ne, rhs.high, 0));
  const auto checked = [&](Opcode opcode, Value first, Value second) {
    const Outcome outcome = r.withOverflow(opcode, first, second);
    overflows = r.binary(G_OR, overflows, outcome.flag);
    return outcome.value;
  };
  const Value first = checked(G_UMULO, lhs.high, rhs.low);
  const Value cross = r.binary(G_ADD, first, checked(G_UMULO, lhs.low, rhs.high));
  const Halves product = fullProduct(r, G_UMULH, lhs.low, rhs.low);
  const Value high = checked(G_UADDO, product.high, cross);
  return {r.join(product.low, high), overflows};
}

Outcome splitCheckedProduct(Rewriter& r, Inst inst) {
  const Halves lhs = r.halvesOf(inst.use(0));
  const Halves rhs = r.halvesOf(inst.use(1));
  if (inst.opcode == G_UMULO) return splitUnsignedChecked(r, lhs, rhs);
  const Halves product = longProduct(r, lhs, rhs);
  const Value high = signedHighProduct(r, product.high, inst.use(0), inst.use(1));
  return {product.low, r.compare(Predicate::Ne, high, r.signOf(product.low))};
}

/// Whether a shift count is plainly less than `limit`, which is a power of two.
bool isMaskedBelow(const Function& function, Value count, unsigned limit) {
  if (function.values[count].opcode == G_ZEXT) count = function.defOf(count).use(0);
  if (function.values[count].opcode != G_AND) return false;
  return static_cast<uint64_t>(function.constantOf(function.defOf(count).use(1)).value_or(-1)) <
         limit;
}

/// The half that takes bits from both, in a shift by less than a half.
Value shiftAcross(Rewriter& r, bool isLeft, Halves value, Value count) {
  const Function& function = r.function();
  const std::optional<int64_t> known = function.constantOf(count);
  if (known == 0) return isLeft ? value.high : value.low;
  if (known && (r.isConstantOrUndefined(value.low) || r.isConstantOrUndefined(value.high))) {
    const int64_t bits = r.typeOf(count).bits();
    const int64_t left = isLeft ? *known : bits - *known;
    const Value upper = r.binary(G_SHL, value.high, left);
    return r.binary(G_OR, upper, r.binary(G_LSHR, value.low, bits - left));
  }
  return r.ternary(isLeft ? G_FSHL : G_FSHR, value.high, value.low, count);
}

Value splitShift(Rewriter& r, Inst inst) {
  const bool isLeft = inst.opcode == G_SHL;
  const Halves value = r.halvesOf(inst.use(0));
  const Value count = r.halvesOf(inst.use(1)).low;
  const Type half = r.typeOf(count);
  const Value within = r.binary(G_AND, count, half.bits() - 1);
  const Value crosses = isMaskedBelow(r.function(), count, half.bits())
                            ? r.constant(s1, 0)
                            : r.compare(Predicate::Ne, r.binary(G_AND, count, half.bits()), 0);
  const std::optional<int64_t> known = r.function().constantOf(crosses);

  // Bits leave the `source` half for the `sink` half, and `fill` takes their place.
  const Value shifted = r.binary(inst.opcode, isLeft ? value.low : value.high, within);
  Value fill = r.constant(half, 0);
  if (inst.opcode == G_ASHR && known != 0) {
    fill = r.function().constantOf(within) == half.bits() - 1 ? shifted : r.signOf(value.high);
  }
  const Value across = known == -1 ? shifted : shiftAcross(r, isLeft, value, within);
  const Value sink = r.select(crosses, shifted, across);
  const Value source = r.select(crosses, fill, shifted);
  return isLeft ? r.join(source, sink) : r.join(sink, source);
}

Value splitCompare(Rewriter& r, Predicate predicate, Halves lhs, Halves rhs) {
  const std::optional<int64_t> low = r.function().constantOf(rhs.low);
  if (isEquality(predicate)) {
    const Value lows = r.binary(G_XOR, lhs.low, rhs.low);
    return r.compare(predicate, r.binary(G_OR, lows, r.binary(G_XOR, lhs.high, rhs.high)), 0);
  }
  // Against the least or the greatest low half, the low halves cannot change the answer.
  const bool asksLess = holdsFor(predicate, outcome::kLess) != holdsFor(predicate, outcome::kEqual);
  if (low == (asksLess ? 0 : -1)) return r.compare(predicate, lhs.high, rhs.high);

  if (isSigned(predicate)) {
    const Value sign = r.signBit(r.typeOf(lhs.high));
    lhs.high = r.binary(G_XOR, lhs.high, sign);
    rhs.high = r.binary(G_XOR, rhs.high, sign);
  }
  if (!asksLess) std::swap(lhs, rhs);
  const Value borrow = carryChain(r, {.subtracts = true}, lhs, rhs).flag;
  return holdsFor(predicate, outcome::kEqual) ? r.binary(G_XOR, borrow, -1) : borrow;
}

Value splitBitCount(Rewriter& r, Opcode opcode, Halves value) {
  if (opcode == G_CTPOP) {
    const Value low = r.unary(G_CTPOP, value.low);
    return r.binary(G_ADD, low, r.unary(G_CTPOP, value.high));
  }
  const bool isLeading = opcode == G_CTLZ || opcode == G_CTLZ_ZERO_UNDEF;
  const Value near = isLeading ? value.high : value.low;
  const Value far = isLeading ? value.low : value.high;
  const Value inNear = r.unary(isLeading ? G_CTLZ_ZERO_UNDEF : G_CTTZ_ZERO_UNDEF, near);
  const Value inFar = r.binary(G_ADD, r.unary(opcode, far), r.typeOf(far).bits());
  return r.select(r.compare(Predicate::Ne, near, 0), inNear, inFar);
}

}  // namespace

Outcome split(Rewriter& r, Inst inst) {
  switch (inst.opcode) {
    case G_AND:
    case G_OR:
    case G_XOR:
    case G_SELECT:
    case G_FREEZE:
    case G_PHI: return splitBitwise(r, inst);
    case G_ADD:
    case G_SUB:
    case G_SADDO:
    case G_UADDO:
    case G_SSUBO:
    case G_USUBO:
    case G_SADDE:
    case G_UADDE:
    case G_SSUBE:
    case G_USUBE: return splitAddition(r, inst);
    case G_MUL:
    case G_UMULH: {
      const Halves lhs = r.halvesOf(inst.use(0));
      const Halves rhs = r.halvesOf(inst.use(1));
      return inst.opcode == G_MUL ? splitMultiplication(r, lhs, rhs)
                                  : longProduct(r, lhs, rhs).high;
    }
    case G_SMULO:
    case G_UMULO: return splitCheckedProduct(r, inst);
    case G_SHL:
    case G_LSHR:
    case G_ASHR: return splitShift(r, inst);
    case G_ICMP: {
      const Halves lhs = r.halvesOf(inst.use(1));
      return splitCompare(r, inst.input(0).predicate(), lhs, r.halvesOf(inst.use(2)));
    }
    case G_CTPOP:
    case G_CTLZ:
    case G_CTTZ:
    case G_CTLZ_ZERO_UNDEF:
    case G_CTTZ_ZERO_UNDEF: {
      const Value count = splitBitCount(r, inst.opcode, r.halvesOf(inst.use(0)));
      return r.resize(G_ZEXT, r.typeOf(inst.def()), count);
    }
    case G_BSWAP:
    case G_BITREVERSE: {
      const Halves value = r.halvesOf(inst.use(0));
      const Value low = r.unary(inst.opcode, value.high);
      return r.join(low, r.unary(inst.opcode, value.low));
    }
    default: r.refuse();
  }
}

}  // namespace lathe::isel
