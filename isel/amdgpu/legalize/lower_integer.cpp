// Division, which the hardware lacks, and the casts and accesses that it does not have as they
// come.

#include <array>

#include "isel/amdgpu/legalize/lowerings.h"
#include "isel/legalize/actions.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

struct Division {
  Value quotient;
  Value remainder;
};

/// Mends a quotient that may be one too small.
Division corrected(Rewriter& r, Division division, Value divisor) {
  const Value isShort = r.compare(Predicate::Uge, division.remainder, divisor);
  const Value more = r.binary(G_ADD, division.quotient, 1);
  const Value quotient = r.select(isShort, more, division.quotient);
  const Value less = r.binary(G_SUB, division.remainder, divisor);
  return {quotient, r.select(isShort, less, division.remainder)};
}

// The float reciprocal gives 2^32 / d a little too small, and one Newton step in integers leaves a
// quotient that is short by two at most (Rodeheffer, "Software Integer Division", 2008).
Division divideWords(Rewriter& r, Value dividend, Value divisor) {
  const Value estimate = buildIntrinsic(r, Intrinsic::Reciprocal, r.cast(G_UITOFP, s32, divisor));
  const Value scaled = r.binary(G_FMUL, estimate, realConstant(r, s32, 0x1p32 - 512));
  Value inverse = r.cast(G_FPTOUI, s32, scaled);
  const Value error = r.binary(G_MUL, r.negate(divisor), inverse);
  inverse = r.binary(G_ADD, inverse, r.binary(G_UMULH, inverse, error));
  const Value quotient = r.binary(G_UMULH, dividend, inverse);
  const Value remainder = r.binary(G_SUB, dividend, r.binary(G_MUL, quotient, divisor));
  return corrected(r, corrected(r, {quotient, remainder}, divisor), divisor);
}

// With a double that is below 1 / d by a part in 2^48, all roundings together cannot make a product
// too large. The first quotient is then short by under 2^18, and the second by one at most.
Division divideLongs(Rewriter& r, Value dividend, Value divisor) {
  const Value real = r.cast(G_UITOFP, s64, divisor);
  const Value negated = r.unary(G_FNEG, real);
  Value inverse = buildIntrinsic(r, Intrinsic::Reciprocal, real);
  for (const double target : {1.0, 1 - 0x1p-48}) {
    const Value error = r.ternary(G_FMA, negated, inverse, realConstant(r, s64, target));
    inverse = r.ternary(G_FMA, error, inverse, inverse);
  }
  Division division = {r.constant(s64, 0), dividend};
  for (const Type digit : {s64, s32}) {
    const Value ratio = r.binary(G_FMUL, r.cast(G_UITOFP, s64, division.remainder), inverse);
    const Value part = r.resize(G_ZEXT, s64, r.cast(G_FPTOUI, digit, ratio));
    division.quotient = r.binary(G_ADD, part, division.quotient);
    division.remainder = r.binary(G_SUB, division.remainder, r.binary(G_MUL, part, divisor));
  }
  return corrected(r, division, divisor);
}

/// The value if `sign` is 0, and its negative if that is -1.
Value withSign(Rewriter& r, Value value, Value sign) {
  return r.binary(G_SUB, r.binary(G_XOR, value, sign), sign);
}

Value asInteger(Rewriter& r, Value pointer) {
  return r.cast(G_PTRTOINT, Type::scalar(r.typeOf(pointer).bits()), pointer);
}

}  // namespace

Value lowerDivision(Rewriter& r, Inst inst) {
  const bool isSigned = inst.opcode == G_SDIV || inst.opcode == G_SREM;
  const Type type = r.typeOf(inst.def());
  const Value dividendSign = isSigned ? r.signOf(inst.use(0)) : r.constant(type, 0);
  const Value divisorSign = isSigned ? r.signOf(inst.use(1)) : r.constant(type, 0);
  const Value dividend = withSign(r, inst.use(0), dividendSign);
  const Value divisor = withSign(r, inst.use(1), divisorSign);
  const Division division = (type == s32 ? divideWords : divideLongs)(r, dividend, divisor);
  if (inst.opcode == G_SREM || inst.opcode == G_UREM) {
    return withSign(r, division.remainder, dividendSign);
  }
  return withSign(r, division.quotient, r.binary(G_XOR, dividendSign, divisorSign));
}

// A sum overflows if it differs in sign from both its terms.
Value lowerSignedOverflow(Rewriter& r, Inst inst) {
  const bool subtracts = isel::Addition::of(inst.opcode).subtracts;
  const Opcode plain = subtracts ? G_SUB : G_ADD;
  Value result = r.binary(plain, inst.use(0), inst.use(1));
  if (const Value carry = isel::carryInto(inst)) {
    result = r.binary(plain, result, r.resize(G_ZEXT, r.typeOf(result), carry));
  }
  const Value first = r.binary(G_XOR, inst.use(0), result);
  const Value second = r.binary(G_XOR, inst.use(1), subtracts ? inst.use(0) : result);
  r.replace(inst.def(1), r.compare(Predicate::Slt, r.binary(G_AND, first, second), 0));
  return result;
}

Value lowerLeftFunnel(Rewriter& r, Inst inst) {
  const Value high = inst.use(0);
  if (inst.opcode == G_ROTL) return r.binary(G_ROTR, high, r.negate(inst.use(1)));
  const std::optional<int64_t> count = r.function().constantOf(inst.use(2));
  if (!count || *count % 32 == 0) return isel::lowerInteger(r, inst).value;
  return r.ternary(G_FSHR, high, inst.use(1), r.constant(s32, -*count & 31));
}

Value lowerLongFunnel(Rewriter& r, Inst inst) {
  const bool rotates = inst.opcode == G_ROTL || inst.opcode == G_ROTR;
  const bool goesLeft = inst.opcode == G_ROTL || inst.opcode == G_FSHL;
  const uint64_t count = *r.function().constantOf(inst.inputs().back().value()) & 63;
  const isel::Halves high = r.halvesOf(inst.use(0));
  const isel::Halves low = rotates ? high : r.halvesOf(inst.use(1));
  const std::array words = {low.low, low.high, high.low, high.high};
  const uint64_t first = goesLeft ? 64 - count : count;
  const auto wordAt = [&](uint64_t bit) {
    if (bit % 32 == 0) return words[bit / 32];
    return r.ternary(G_FSHR, words[bit / 32 + 1], words[bit / 32], r.constant(s32, bit % 32));
  };
  const Value lower = wordAt(first);
  return r.join(lower, wordAt(first + 32));
}

Value lowerFlagExtension(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.def());
  const Value ifSet = r.constant(type, inst.opcode == G_SEXT ? -1 : 1);
  return r.select(inst.use(0), ifSet, r.constant(type, 0));
}

Value lowerTruncationToFlag(Rewriter& r, Inst inst) {
  return r.compare(Predicate::Ne, r.binary(G_AND, r.resize(G_ANYEXT, s32, inst.use(0)), 1), 0);
}

// In LDS and private memory, 0 is an address like any other, and -1 is null.
Value lowerSpaceCast(Rewriter& r, Inst inst) {
  const Type from = r.typeOf(inst.use(0));
  const Type to = r.typeOf(inst.def());
  Value bits = asInteger(r, inst.use(0));
  if (from.bits() == 64 && to.bits() == 32) {
    if (from != p0) r.refuse("only flat addresses can become LDS and private ones");
    const Value low = r.truncate(s32, bits);
    bits = r.select(r.compare(Predicate::Eq, bits, 0), r.constant(s32, -1), low);
  } else if (from.bits() == 32) {
    if (to != p0) r.refuse("LDS and private addresses can only become flat ones");
    const Operand base = operandFor(from == p3 ? Intrinsic::SharedBase : Intrinsic::PrivateBase);
    const Value flat = r.join(bits, r.build(G_INTRINSIC, s32, {&base, 1}).value);
    const Opcode source = r.function().values[inst.use(0)].opcode;
    const bool mayBeNull = source != G_FRAME_INDEX && source != G_GLOBAL_VALUE;
    bits =
        mayBeNull ? r.select(r.compare(Predicate::Eq, bits, -1), r.constant(s64, 0), flat) : flat;
  }
  return r.cast(G_INTTOPTR, to, bits);
}

Value lowerPointerMask(Rewriter& r, Inst inst) {
  const Value masked = r.binary(G_AND, asInteger(r, inst.use(0)), inst.use(1));
  return r.cast(G_INTTOPTR, r.typeOf(inst.def()), masked);
}

Value lowerAccessAsBits(Rewriter& r, Inst inst) {
  const Value value = inst.first[0].value();
  const Type bits = Type::scalar(r.typeOf(value).bits());
  if (inst.opcode == G_LOAD)
    return r.reinterpret(r.typeOf(value), r.load(bits, inst.use(0), inst.access()));
  r.store(r.reinterpret(bits, value), inst.use(1), inst.access());
  return {};
}

Value lowerAsBits(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.use(1));
  const Value first = r.reinterpret(Type::scalar(type.bits()), inst.use(1));
  const Value second = r.reinterpret(Type::scalar(type.bits()), inst.use(2));
  if (inst.opcode == G_ICMP) return r.compare(inst.input(0).predicate(), first, second);
  return r.reinterpret(type, r.select(inst.use(0), first, second));
}

}  // namespace lathe::amdgpu
