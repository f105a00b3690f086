// The shifts, products and conversions for which SSE and AVX need several instructions.
#include "isel/x86/legalize/vector_unit.h"

namespace lathe::x86 {

using namespace mir;
using isel::registerType;
using isel::VectorBits;

namespace {

constexpr int64_t kLowWord = 0xffff'ffff;

/// The row that shifts all lanes by one count.
Opcode uniformShiftRow(Opcode opcode, unsigned laneBits) {
  return forLanes(opcode == G_SHL ? Psllw : opcode == G_LSHR ? Psrlw : Psraw, 16, laneBits);
}

}  // namespace

Value VectorUnit::shiftBytes(Opcode opcode, Value value, unsigned count) {
  const Value pairs = op(opcode == G_SHL ? Psllw : Psrlw, {value, number(count)});
  return apply(G_AND, pairs, opcode == G_SHL ? 0xff << count : 0xff >> count);
}

Value VectorUnit::shiftByLane(Opcode opcode, Value value, Value counts) {
  const unsigned bits = laneBitsOf(value);
  if (bits >= 32 && has(Level::Avx2)) {
    const Opcode first = opcode == G_SHL ? Vpsllvd : opcode == G_LSHR ? Vpsrlvd : Vpsravd;
    return op(forLanes(first, 32, bits), {value, counts});
  }
  if (const std::optional<VectorBits> known = bitsOf(counts);
      known && opcode == G_SHL && bits < 64) {
    return apply(G_MUL, value, constantByLane(typeOf(value), [&](unsigned at) {
                   return uint64_t{1} << known->lane(bits, at) % bits;
                 }));
  }
  if (bits < 32) return {};
  if (isWide(value)) return applyToHalves(opcode, value, counts, {});

  // The count of a uniform shift is the low 64 bits of a register.
  const int size = static_cast<int>(128 / bits);
  Value result;
  for (int lane = 0; lane < size; ++lane) {
    const Pattern alone(size, [&](int at) {
      return at == 0 ? lane : at < size / 2 ? size + lane : Pattern::kAny;
    });
    const Value shifted =
        op(uniformShiftRow(opcode, bits), {value, shuffle(counts, zeroLike(counts), alone)});
    const Pattern withLane(size, [&](int at) {
      return at < lane ? at : at == lane ? size + lane : Pattern::kAny;
    });
    result = lane == 0 ? shifted : shuffle(result, shifted, withLane);
  }
  return result;
}

Value VectorUnit::shift(Opcode opcode, Value value, Value counts) {
  const unsigned bits = laneBitsOf(value);
  const std::optional<int64_t> known = splatNumberOf(counts);
  const unsigned count = static_cast<uint64_t>(known.value_or(0)) % bits;
  if (known && count == 0) return value;
  if (opcode == G_ASHR && (bits == 8 || bits == 64)) {
    if (count == bits - 1) return isGreater(zeroLike(value), value);
    // Flipping the shifted sign bit and taking it off again copies it upwards.
    const uint64_t top = uint64_t{1} << (bits - 1);
    const Value shiftedTop = constant(typeOf(value), static_cast<int64_t>(top >> count));
    const Value sign = known ? shiftedTop : shift(G_LSHR, shiftedTop, counts);
    return apply(G_SUB, apply(G_XOR, shift(G_LSHR, value, counts), sign), sign);
  }
  if (bits == 8 && known) return shiftBytes(opcode, value, count);
  if (known) return op(uniformShiftRow(opcode, bits), {value, number(count)});
  const Value uniform = bits == 8 ? Value() : splatOf(counts);
  if (!uniform) return shiftByLane(opcode, value, counts);
  const Value inRegister = build(registerType(128, 64), std::array{r.resize(G_ZEXT, s64, uniform)});
  return op(uniformShiftRow(opcode, bits), {value, inRegister});
}

/// The low (0) or high (1) words of the 64-bit products of 32-bit lanes.
Value VectorUnit::multiplyWords(Value lhs, Value rhs, int half) {
  const auto odd = [&](Value words) {
    return splatOf(words) ? words : op(Pshufd, {words, number(picking(1, 1, 3, 3))});
  };
  const Value ofEven = op(Pmuludq, {lhs, rhs});
  const Value ofOdd = op(Pmuludq, {odd(lhs), odd(rhs)});
  return shuffle(ofEven, ofOdd, Pattern(4, [&](int at) { return (at & 2) + half + at % 2 * 4; }));
}

/// If the 32-bit lanes are known to fit 16 signed bits, those with zeros above them; else none.
Value VectorUnit::asSignedHalfWords(Value value) {
  if (const std::optional<VectorBits> bits = bitsOf(value)) {
    for (unsigned at = 0; at < typeOf(value).lanes(); ++at) {
      if (!fitsSigned(signExtend(bits->lane(32, at), 32), 16)) return {};
    }
    return apply(G_AND, value, 0xffff);
  }
  if (const std::optional<Inst> down = match(value, Psrad))
    return r.function().constantOf(down->use(2)).value_or(0) >= 16 ? apply(G_AND, value, 0xffff)
                                                                   : Value();
  for (const Opcode row : {Punpcklwd, Punpckhwd}) {
    const std::optional<Inst> mixed = match(value, row);
    if (!mixed) continue;
    const Value halves = mixed->use(1);
    const std::optional<Inst> signs = match(mixed->use(2), Pcmpgtw);
    if (signs && splatNumberOf(signs->use(1)) == 0 && signs->use(2) == halves)
      return op(row, typeOf(value), {halves, zeroLike(halves)});
    for (const Opcode ofBytes : {Punpcklbw, Punpckhbw}) {
      const std::optional<Inst> bytes = match(halves, ofBytes);
      if (bytes && splatNumberOf(bytes->use(2)) == 0 && splatNumberOf(mixed->use(2)) == 0)
        return value;
    }
  }
  return {};
}

/// The product of 32-bit lanes that were extended from 16 bits; none for others.
Value VectorUnit::multiplyExtended(Value lhs, Value rhs) {
  const Value left = asSignedHalfWords(lhs);
  if (const Value right = left ? asSignedHalfWords(rhs) : Value())
    return op(Pmaddwd, {left, right});
  for (const Opcode row : {Punpcklwd, Punpckhwd}) {
    const std::optional<Inst> one = match(lhs, row);
    const std::optional<Inst> other = match(rhs, row);
    if (!one || !other || splatNumberOf(one->use(2)) != 0 || splatNumberOf(other->use(2)) != 0)
      continue;
    const Value first = as(16, one->use(1));
    const Value second = as(16, other->use(1));
    const Value low = apply(G_MUL, first, second);
    return op(row, typeOf(lhs), {low, apply(G_UMULH, first, second)});
  }
  return {};
}

bool VectorUnit::hasZeroHighHalves(Value value) {
  const Function& function = r.function();
  value = uncast(value);
  if (const std::optional<VectorBits> bits = bitsOf(value)) {
    return std::ranges::all_of(bits->words, [](uint64_t word) { return word >> 32 == 0; });
  }
  if (const Inst def = function.defOf(value); def.opcode == G_AND) {
    return bitsOf(def.use(1)) && hasZeroHighHalves(def.use(1));
  }
  if (const std::optional<Inst> down = match(value, Psrlq)) {
    return function.constantOf(down->use(2)).value_or(0) >= 32;
  }
  for (const Opcode row : {Punpckldq, Punpckhdq}) {
    if (const std::optional<Inst> mixed = match(value, row))
      return splatNumberOf(mixed->use(2)) == 0;
  }
  return match(value, Pmovzxdq).has_value();
}

Value VectorUnit::multiplyDoubleWords(Value lhs, Value rhs) {
  const auto lowWordsOf = [&](Value value) {
    const Inst def = r.function().defOf(value);
    return def.opcode == G_AND && splatNumberOf(def.use(1)) == kLowWord ? def.use(0) : value;
  };
  Value crossed;
  for (const auto& [one, other] : {std::pair(lhs, rhs), std::pair(rhs, lhs)}) {
    if (hasZeroHighHalves(one)) continue;
    const Value product = op(Pmuludq, {apply(G_LSHR, one, 32), lowWordsOf(other)});
    crossed = crossed ? apply(G_ADD, crossed, product) : product;
  }
  const Value low = op(Pmuludq, {lowWordsOf(lhs), lowWordsOf(rhs)});
  return crossed ? apply(G_ADD, low, apply(G_SHL, crossed, 32)) : low;
}

Value VectorUnit::multiply(Value lhs, Value rhs) {
  if (laneBitsOf(lhs) == 64) return multiplyDoubleWords(lhs, rhs);
  if (laneBitsOf(lhs) == 32) {
    const Value product = multiplyExtended(lhs, rhs);
    return product ? product : multiplyWords(lhs, rhs, 0);
  }
  lhs = as(16, lhs);
  rhs = as(16, rhs);
  const Value even = apply(G_AND, apply(G_MUL, lhs, rhs), 0x00ff);
  const Value high = apply(G_LSHR, lhs, 8);
  return as(8, apply(G_OR, even, apply(G_MUL, high, apply(G_AND, rhs, 0xff00))));
}

/// The same as `clampOf`, also for one half of a 256-bit register.
VectorUnit::Clamp VectorUnit::clampOfHalf(Value value) {
  const std::optional<Inst> half = match(value, Vextractf128);
  if (!half || laneBitsOf(half->use(1)) != laneBitsOf(value)) return clampOf(value);
  Clamp clamp = clampOf(half->use(1));
  if (clamp.source == half->use(1)) return clampOf(value);
  const isel::Halves halves = halvesOf(clamp.source);
  clamp.source = r.function().constantOf(half->use(2)) == 0 ? halves.low : halves.high;
  return clamp;
}

/// Truncates lanes that were clamped to what the narrower ones hold, by a pack, which saturates
/// anyway. None for other lanes.
Value VectorUnit::packClamped(Value low, Value high) {
  const unsigned bits = laneBitsOf(low);
  if (bits == 64) return {};
  const Clamp first = clampOfHalf(low);
  const Clamp second = r.isUndefined(high) ? first : clampOfHalf(high);
  if (first.least != second.least || first.most != second.most) return {};
  const auto largest = static_cast<int64_t>(lowBits(bits / 2));
  const bool isSigned = fitsSigned(first.least, bits / 2) && fitsSigned(first.most, bits / 2);
  if (!isSigned && (first.least < 0 || first.most > largest || (bits == 32 && !has(Level::Sse41))))
    return {};
  Value packed = op(forLanes(isSigned ? Packsswb : Packuswb, 16, bits), registerType(128, bits / 2),
                    {first.source, second.source});
  if (first.least != (isSigned ? ~(largest / 2) : 0))
    packed = apply(isSigned ? G_SMAX : G_UMAX, packed, first.least);
  if (first.most != (isSigned ? largest / 2 : largest))
    packed = apply(isSigned ? G_SMIN : G_UMIN, packed, first.most);
  return packed;
}

Value VectorUnit::orderedExtreme(bool isLesser, Value lhs, Value rhs) {
  if (laneBitsOf(lhs) < 32) return {};
  return op(forLanes(isLesser ? Minps : Maxps, 32, laneBitsOf(lhs)), {lhs, rhs});
}

Value VectorUnit::round(Value value, int mode) {
  if (!has(Level::Sse41) || laneBitsOf(value) < 32) return {};
  return op(forLanes(Roundps, 32, laneBitsOf(value)), {value, number(mode)});
}

/// Between floats and unsigned words, by way of the signed conversions.
Value VectorUnit::convertUnsigned(Opcode opcode, Value value) {
  if (laneBitsOf(value) != 32) return {};
  if (opcode == G_UITOFP) {
    // Both parts are exact, so only their sum rounds.
    const Value high =
        apply(G_FMUL, apply(G_SITOFP, apply(G_LSHR, value, 16)), std::bit_cast<int32_t>(65536.0F));
    return apply(G_FADD, high, apply(G_SITOFP, apply(G_AND, value, 0xffff)));
  }
  // What is too large for a signed word converts to the sign bit alone.
  const Value small = apply(G_FPTOSI, value);
  const Value rest = apply(G_FPTOSI, apply(G_FSUB, value, std::bit_cast<int32_t>(2147483648.0F)));
  return apply(G_OR, small, apply(G_AND, rest, apply(G_ASHR, small, 31)));
}

Value VectorUnit::expand(Opcode opcode, Value first, Value second) {
  switch (opcode) {
    case G_SHL:
    case G_LSHR:
    case G_ASHR: return shift(opcode, first, second);
    case G_MUL: return multiply(first, second);
    case G_UMULH:
    case G_SMULH: {
      if (laneBitsOf(first) != 32 || isWide(first)) return {};
      Value high = multiplyWords(first, second, 1);
      if (opcode == G_UMULH) return high;
      // Read as unsigned, a negative factor is too large by the other in the high half.
      high = apply(G_SUB, high, apply(G_AND, apply(G_ASHR, first, 31), second));
      if (const std::optional<int64_t> factor = splatNumberOf(second))
        return signExtend(*factor, 32) < 0 ? apply(G_SUB, high, first) : high;
      return apply(G_SUB, high, apply(G_AND, apply(G_ASHR, second, 31), first));
    }
    case G_UITOFP:
    case G_FPTOUI: return convertUnsigned(opcode, first);
    default: {
      const std::optional<int> mode = roundingModeFor(opcode);
      return mode ? round(first, *mode) : Value();
    }
  }
}

}  // namespace lathe::x86
