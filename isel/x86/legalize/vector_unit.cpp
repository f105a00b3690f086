// Which vector instructions are legal, and the unit's compares, blends and changes of width.
#include "isel/x86/legalize/vector_unit.h"

#include <algorithm>

namespace lathe::x86 {

using namespace mir;
using isel::Halves;
using isel::registerType;
using isel::Resize;

namespace {

bool hasInstruction(Features features, Opcode opcode, Type type) {
  if (opcode == G_INSERT_VECTOR_ELT) {
    return type.elementBits() != 8 || features.contains(Feature::Sse41);
  }
  const Opcode row = kVectorTable.find(opcode, type.elementBits());
  return row != kNoOpcode && kVectorTable[row].isThere(features, type.bits());
}

std::unique_ptr<isel::VectorUnit> makeUnit(isel::Rewriter& rewriter) {
  return std::make_unique<VectorUnit>(rewriter);
}

Opcode wideningRow(Resize resize, unsigned laneBits) {
  if (resize == Resize::Float) return Cvtps2pd;
  if (resize == Resize::IntegerAndDouble) return Cvtdq2pd;
  return forLanes(resize == Resize::Unsigned ? Pmovzxbw : Pmovsxbw, 8, laneBits);
}

}  // namespace

isel::VectorRules vectorRules(Features features) {
  return {features.contains(Feature::Avx) ? 256U : 128U, kFirstVectorIntrinsic, hasInstruction,
          isSelectableIntrinsic, makeUnit};
}

/// A row that the CPU has only for 128 bits is done on each half.
Value VectorUnit::op(Opcode row, Type type, std::span<const Value> inputs) {
  const VectorRow& info = kVectorTable[row];
  if (type.bits() <= 128 || info.isThere(r.rules().features(), type.bits())) {
    return emitIntrinsic(kVectorTable.intrinsicOf(row), type, inputs, info.hasEffect());
  }
  const std::span<Value> lows = r.scratch(inputs.size());
  const std::span<Value> highs = r.scratch(inputs.size());
  for (size_t at = 0; at < inputs.size(); ++at) {
    const Halves halves =
        isWide(inputs[at]) ? halvesOf(inputs[at]) : Halves{inputs[at], inputs[at]};
    lows[at] = halves.low;
    highs[at] = halves.high;
  }
  const Type half = registerType(128, type.elementBits());
  const Value low = op(row, half, lows);
  return join(low, op(row, half, highs));
}

std::optional<Inst> VectorUnit::match(Value value, Opcode row) const {
  const Inst def = r.function().defOf(uncast(value));
  if (def.opcode != G_INTRINSIC || def.input(0).intrinsic() != kVectorTable.intrinsicOf(row))
    return std::nullopt;
  return def;
}

Halves VectorUnit::cutInHalves(Value wide) {
  const std::optional<Inst> joined = match(wide, Vinsertf128);
  if (joined && r.function().constantOf(joined->use(3)) == 1)
    return {joined->use(1), joined->use(2)};
  const Type half = registerType(128, laneBitsOf(wide));
  const Value low = op(Vextractf128, half, {wide, number(0)});
  return {low, op(Vextractf128, half, {wide, number(1)})};
}

Value VectorUnit::joinHalves(Value low, Value high) {
  const std::optional<Inst> lower = match(low, Vextractf128);
  const std::optional<Inst> upper = match(high, Vextractf128);
  if (lower && r.function().constantOf(lower->use(2)) == 0) {
    const bool isOtherHalf =
        upper && upper->use(1) == lower->use(1) && r.function().constantOf(upper->use(2)) == 1;
    if (isOtherHalf || r.isUndefined(high)) return lower->use(1);
  }
  return op(Vinsertf128, registerType(256, laneBitsOf(low)), {low, high, number(1)});
}

Value VectorUnit::mix(Value mask, Value ifSet, Value ifClear) {
  if (has(isWide(mask) ? Level::Avx2 : Level::Avx)) return op(Vpblendvb, {ifClear, ifSet, mask});
  const Value kept = apply(G_AND, ifSet, mask);
  return apply(G_OR, kept, op(Andnps, {mask, ifClear}));
}

Value VectorUnit::compareFloats(Predicate predicate, Value lhs, Value rhs) {
  if (predicate == Predicate::FOne || predicate == Predicate::FUeq) {
    const bool isOrdered = predicate == Predicate::FOne;
    const Value order = compareFloats(isOrdered ? Predicate::FOrd : Predicate::FUno, lhs, rhs);
    return apply(isOrdered ? G_AND : G_OR, order,
                 compareFloats(isOrdered ? Predicate::FUne : Predicate::FOeq, lhs, rhs));
  }
  const std::optional<int> immediate = floatComparisonFor(predicate);
  if (!immediate) return compareFloats(swapped(predicate), rhs, lhs);
  return op(forLanes(Cmpps, 32, laneBitsOf(lhs)), {lhs, rhs, number(*immediate)});
}

Value VectorUnit::isEqual(Value lhs, Value rhs) {
  if (laneBitsOf(lhs) < 64 || has(Level::Sse41)) {
    return op(forLanes(Pcmpeqb, 8, laneBitsOf(lhs)), {lhs, rhs});
  }
  const Value words = op(Pcmpeqd, {lhs, rhs});
  return apply(G_AND, words, op(Pshufd, {words, number(picking(1, 0, 3, 2))}));
}

Value VectorUnit::isGreater(Value lhs, Value rhs) {
  if (laneBitsOf(lhs) < 64 || has(Level::Sse42)) {
    return op(forLanes(Pcmpgtb, 8, laneBitsOf(lhs)), {lhs, rhs});
  }
  const auto spreadHigh = [&](Value words) {
    return op(Pshufd, {words, number(picking(1, 1, 3, 3))});
  };
  if (splatNumberOf(lhs) == 0) return spreadHigh(op(Pcmpgtd, {lhs, rhs}));
  // Where the high words are equal, rhs - lhs borrows from them exactly if lhs is greater.
  const Value borrows = apply(G_AND, op(Pcmpeqd, {lhs, rhs}), apply(G_SUB, rhs, lhs));
  return spreadHigh(apply(G_OR, borrows, op(Pcmpgtd, {lhs, rhs})));
}

Value VectorUnit::compare(Predicate predicate, Value lhs, Value rhs) {
  if (isFloat(predicate)) return compareFloats(predicate, lhs, rhs);
  if (predicate == Predicate::Eq) return isEqual(lhs, rhs);
  if (predicate == Predicate::Sgt) return isGreater(lhs, rhs);
  if (predicate == Predicate::Slt) return isGreater(rhs, lhs);
  if (predicate == Predicate::Ne || isSigned(predicate)) {
    return invert(compare(inverted(predicate), lhs, rhs));
  }
  const bool includesEqual = holdsFor(predicate, outcome::kEqual);
  const bool isAbove = holdsFor(predicate, outcome::kGreater);
  const Opcode extreme = isAbove ? G_UMAX : G_UMIN;
  if (includesEqual &&
      hasInstruction(r.rules().features(), extreme, registerType(128, laneBitsOf(lhs)))) {
    return isEqual(apply(extreme, lhs, rhs), lhs);
  }
  if (includesEqual) return invert(compare(inverted(predicate), lhs, rhs));
  const auto sign = static_cast<int64_t>(uint64_t{1} << (laneBitsOf(lhs) - 1));
  const Value left = apply(G_XOR, lhs, sign);
  return compare(isAbove ? Predicate::Sgt : Predicate::Slt, left, apply(G_XOR, rhs, sign));
}

Value VectorUnit::widen(Resize resize, Value value, bool isHigh) {
  const unsigned bits = laneBitsOf(value);
  const Type type = registerType(128, 2 * bits);
  const bool converts = resize == Resize::Float || resize == Resize::IntegerAndDouble;
  if (converts || (!isHigh && resize != Resize::Mask && has(Level::Sse41))) {
    if (isHigh) value = op(Pshufd, {value, number(picking(2, 3, 2, 3))});
    return op(wideningRow(resize, bits), type, {value});
  }
  const Value above = resize == Resize::Mask     ? value
                      : resize == Resize::Signed ? isGreater(zeroLike(value), value)
                                                 : zeroLike(value);
  return op(forLanes(isHigh ? Punpckhbw : Punpcklbw, 8, bits), type, {value, above});
}

Value VectorUnit::widenWhole(Resize resize, Value value) {
  const Opcode row = wideningRow(resize, laneBitsOf(value));
  if (!kVectorTable[row].isThere(r.rules().features(), 256)) return {};
  return op(row, registerType(256, 2 * laneBitsOf(value)), {value});
}

Value VectorUnit::narrow(Resize resize, Value low, Value high) {
  const unsigned bits = laneBitsOf(low);
  const Type type = registerType(128, bits / 2);
  if (resize == Resize::Mask && bits < 64) {
    return op(forLanes(Packsswb, 16, bits), type, {low, r.isUndefined(high) ? low : high});
  }
  if (resize != Resize::Float && resize != Resize::IntegerAndDouble) {
    const Value packed = packClamped(low, high);
    return packed ? packed : isel::VectorUnit::narrow(resize, low, high);
  }
  const Opcode row = resize == Resize::Float ? Cvtpd2ps : Cvttpd2dq;
  if (r.isUndefined(high)) return op(row, type, {low});
  if (has(Level::Avx)) return op(row, type, {join(low, high)});
  const Value first = op(row, type, {low});
  return op(Punpcklqdq, {first, op(row, type, {high})});
}

Value VectorUnit::bitsOfMask(Value mask) {
  switch (laneBitsOf(mask)) {
    case 8: return op(Pmovmskb, s32, {mask});
    case 16: return op(Pmovmskb, s32, {op(Packsswb, {mask, zeroLike(mask)})});
    case 32: return op(Movmskps, s32, {mask});
    default: return op(Movmskpd, s32, {mask});
  }
}

}  // namespace lathe::x86
