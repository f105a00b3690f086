// The part of the VectorUnit that computes, and spells out what a port has no instruction for.
#include <bit>

#include "isel/legalize/vector/unit.h"

namespace lathe::isel {

using namespace mir;

namespace {

int64_t signBitOf(const VectorUnit& u, Value value) {
  return static_cast<int64_t>(uint64_t{1} << (u.laneBitsOf(value) - 1));
}

Value signOf(VectorUnit& u, Value value) {
  return u.compare(Predicate::Slt, value, u.constant(u.typeOf(value), 0));
}

Value pick(VectorUnit& u, Predicate predicate, Value lhs, Value rhs) {
  return u.blend(u.compare(predicate, lhs, rhs), lhs, rhs);
}

Value saturateSigned(VectorUnit& u, bool subtracts, Value lhs, Value rhs) {
  const Value wrapped = u.apply(subtracts ? G_SUB : G_ADD, lhs, rhs);
  const Value signsDiffer = u.apply(G_XOR, lhs, rhs);
  const Value overflows =
      u.apply(G_AND, u.apply(G_XOR, wrapped, lhs), subtracts ? signsDiffer : u.invert(signsDiffer));
  const Value limit = u.apply(G_XOR, signOf(u, wrapped), signBitOf(u, lhs));
  return u.blend(signOf(u, overflows), limit, wrapped);
}

Value funnelShift(VectorUnit& u, bool isLeft, Value high, Value low, Value anyCount) {
  const int64_t bits = u.laneBitsOf(high);
  const Opcode back = isLeft ? G_LSHR : G_SHL;
  const Value count = u.apply(G_AND, anyCount, bits - 1);
  Value entering = isLeft ? low : high;
  const std::optional<VectorBits> known = u.bitsOf(count);
  if (known && u.splatOf(count)) {
    if (known->isZero()) return isLeft ? high : low;
    entering = u.apply(back, entering, bits - static_cast<int64_t>(known->lane(bits, 0)));
  } else {
    // Two steps, as one by the whole width need not give zero.
    entering = u.apply(back, u.apply(back, entering, 1), u.apply(G_XOR, count, bits - 1));
  }
  return u.apply(G_OR, u.apply(isLeft ? G_SHL : G_LSHR, isLeft ? high : low, count), entering);
}

Value countOnes(VectorUnit& u, Value value) {
  const auto masked = [&](Value bits, uint8_t everyByte) {
    return u.apply(G_AND, bits, static_cast<int64_t>(~uint64_t{0} / 0xff * everyByte));
  };
  const auto down = [&](int64_t count) { return u.apply(G_LSHR, value, count); };
  value = u.apply(G_SUB, value, masked(down(1), 0x55));
  value = u.apply(G_ADD, masked(value, 0x33), masked(down(2), 0x33));
  value = masked(u.apply(G_ADD, value, down(4)), 0x0f);
  for (unsigned count = 8; count < u.laneBitsOf(value); count *= 2) {
    value = u.apply(G_ADD, value, down(count));
  }
  return u.apply(G_AND, value, 0x7f);
}

Value highProduct(VectorUnit& u, bool isSigned, Value lhs, Value rhs) {
  const unsigned bits = u.laneBitsOf(lhs);
  if (bits == 64) return {};
  const Resize resize = isSigned ? Resize::Signed : Resize::Unsigned;
  const auto half = [&](bool isHigh) {
    return u.apply(G_MUL, u.widen(resize, lhs, isHigh), u.widen(resize, rhs, isHigh));
  };
  const Value low = half(false);
  if (!low) return {};
  return u.shuffle(u.as(bits, low), half(true),
                   Pattern(128 / bits, [](int at) { return 2 * at + 1; }));
}

// Division by a constant with 2^(l-1) < d <= 2^l. lower_division.cpp explains the reciprocals;
// these are the ones of n + 1 bits, which serve every divisor.

Value unsignedQuotient(VectorUnit& u, Value x, uint64_t divisor) {
  const unsigned l = std::bit_width(divisor - 1);
  if (std::has_single_bit(divisor)) return u.apply(G_LSHR, x, l);
  const Uint128 multiplier = (Uint128{1} << (u.laneBitsOf(x) + l)) / divisor + 1;
  const Value high = u.apply(G_UMULH, x, static_cast<int64_t>(multiplier));
  const Value mean = u.apply(G_ADD, u.apply(G_LSHR, u.apply(G_SUB, x, high), 1), high);
  return u.apply(G_LSHR, mean, l - 1);
}

Value signedQuotient(VectorUnit& u, Value x, uint64_t magnitude) {
  const unsigned n = u.laneBitsOf(x);
  const unsigned l = std::bit_width(magnitude - 1);
  if (magnitude == 1) return x;
  if (std::has_single_bit(magnitude)) {
    return u.apply(G_ASHR, u.apply(G_ADD, x, u.apply(G_LSHR, signOf(u, x), n - l)), l);
  }
  const Uint128 multiplier = (Uint128{1} << (n + l - 1)) / magnitude + 1;
  const Value high = u.apply(G_SMULH, x, static_cast<int64_t>(multiplier));
  return u.apply(G_SUB, u.apply(G_ASHR, u.apply(G_ADD, high, x), l - 1), signOf(u, x));
}

Value divide(VectorUnit& u, Opcode opcode, Value x, int64_t divisor) {
  const bool isSigned = opcode == G_SDIV || opcode == G_SREM;
  const bool isNegative = isSigned && divisor < 0;
  const auto bits = static_cast<uint64_t>(divisor);
  const uint64_t magnitude = (isNegative ? -bits : bits) & lowBits(u.laneBitsOf(x));
  const bool isPower = std::has_single_bit(magnitude);
  if (magnitude == 0 || (u.laneBitsOf(x) == 64 && !isPower)) return {};
  if (opcode == G_UREM && isPower) return u.apply(G_AND, x, static_cast<int64_t>(magnitude - 1));

  const Value quotient =
      isSigned ? signedQuotient(u, x, magnitude) : unsignedQuotient(u, x, magnitude);
  if (opcode == G_SDIV || opcode == G_UDIV) {
    return isNegative ? u.apply(G_SUB, u.constant(u.typeOf(x), 0), quotient) : quotient;
  }
  return u.apply(G_SUB, x,
                 isPower ? u.apply(G_SHL, quotient, std::countr_zero(magnitude))
                         : u.apply(G_MUL, quotient, static_cast<int64_t>(magnitude)));
}

/// -0 is less than +0. A NaN wins, or else loses unless both are.
Value floatExtreme(VectorUnit& u, bool isMinimum, bool nanWins, Value lhs, Value rhs) {
  if (u.laneBitsOf(lhs) < 32) return {};
  const Value ordered =
      u.blend(u.compare(Predicate::FOeq, lhs, rhs), u.apply(isMinimum ? G_OR : G_AND, lhs, rhs),
              pick(u, isMinimum ? Predicate::FOlt : Predicate::FOgt, lhs, rhs));
  const Value numeric =
      nanWins ? ordered : u.blend(u.compare(Predicate::FUno, rhs, rhs), lhs, ordered);
  const Value isNan =
      nanWins ? u.compare(Predicate::FUno, lhs, rhs) : u.compare(Predicate::FUno, numeric, numeric);
  return u.blend(isNan, u.apply(G_FADD, lhs, rhs), numeric);
}

size_t inputCountOf(Opcode opcode) {
  const Shape shape = infoOf(opcode).shape;
  return shape == Shape::Ternary ? 3 : shape == Shape::Binary ? 2 : 1;
}

bool isBounding(Opcode opcode) { return opcode == G_SMIN || opcode == G_SMAX || opcode == G_UMIN; }

}  // namespace

Value VectorUnit::blend(Value mask, Value ifSet, Value ifClear) {
  for (int link = 0; link < kMostLinks; ++link) {
    if (splatNumberOf(ifClear) == 0) return apply(G_AND, ifSet, mask);
    if (splatNumberOf(ifSet) == -1) return apply(G_OR, ifClear, mask);
    const Inst def = r.function().defOf(mask);
    if (def.opcode != G_XOR || splatNumberOf(def.use(1)) != -1) break;
    mask = def.use(0);
    std::swap(ifSet, ifClear);
  }
  return mix(mask, ifSet, ifClear);
}

Value VectorUnit::apply(Opcode opcode, Value first, Value second, Value third) {
  const size_t count = inputCountOf(opcode);
  if (!first || (count > 1 && !second) || (count > 2 && !third)) return {};
  if (count == 2) {
    if (const Value folded = foldConstants(opcode, first, second)) return folded;
  }
  const Type type = typeOf(first);
  const auto isLegal = [&](Type each) {
    return r.rules().vectors.hasInstruction(r.rules().features(), opcode, each);
  };
  if (isLegal(type)) {
    const std::array<Operand, 3> inputs = {first, second, third};
    return emit(opcode, type, std::span(inputs).first(count));
  }
  if (isWide(first) && isLegal(registerType(128, type.elementBits()))) {
    return applyToHalves(opcode, first, second, third);
  }
  const Value expanded = expand(opcode, first, second);
  const Value result = expanded ? expanded : spellOut(opcode, first, second, third);
  if (result && isBounding(opcode) && splatNumberOf(second))
    bounds_.push_back({result, opcode, first, second});
  return result;
}

VectorUnit::Clamp VectorUnit::clampOf(Value value, int depth) {
  constexpr size_t kMostRecalled = 32;
  const auto largest = static_cast<int64_t>(lowBits(laneBitsOf(value) - 1));
  const Clamp none = {value, ~largest, largest};
  const auto recent = std::span(bounds_).last(std::min<size_t>(bounds_.size(), kMostRecalled));
  const auto spelled = std::ranges::find(recent, value, &Bound::result);
  const Inst def = r.function().defOf(value);
  if (depth == kMostLinks || (spelled == recent.end() && !isBounding(def.opcode))) return none;
  const Bound bound =
      spelled != recent.end() ? *spelled : Bound{value, def.opcode, def.use(0), def.use(1)};
  const std::optional<int64_t> limit = splatNumberOf(bound.limit);
  if (!limit || typeOf(bound.limit) != typeOf(value) || typeOf(bound.input) != typeOf(value))
    return none;

  const Clamp inner = clampOf(bound.input, depth + 1);
  if (bound.opcode == G_SMAX)
    return {inner.source, std::max(inner.least, *limit), std::max(inner.most, *limit)};
  if (bound.opcode == G_UMIN && (inner.least < 0 || *limit < 0)) return none;
  return {inner.source, std::min(inner.least, *limit), std::min(inner.most, *limit)};
}

Value VectorUnit::applyToHalves(Opcode opcode, Value first, Value second, Value third) {
  const auto cut = [&](Value value) { return value ? halvesOf(value) : Halves(); };
  const std::array inputs = {cut(first), cut(second), cut(third)};
  const Value low = apply(opcode, inputs[0].low, inputs[1].low, inputs[2].low);
  return join(low, apply(opcode, inputs[0].high, inputs[1].high, inputs[2].high));
}

/// Just enough for the counts and masks that expansions derive from constants.
Value VectorUnit::foldConstants(Opcode opcode, Value lhs, Value rhs) {
  if (opcode != G_AND && opcode != G_XOR) return {};
  const std::optional<VectorBits> right = bitsOf(rhs);
  std::optional<VectorBits> left = right ? bitsOf(lhs) : std::nullopt;
  if (!left) return {};
  for (size_t at = 0; at < left->words.size(); ++at) {
    uint64_t& word = left->words[at];
    word = opcode == G_AND ? word & right->words[at] : word ^ right->words[at];
  }
  return constant(typeOf(lhs), *left);
}

Value VectorUnit::spellOut(Opcode opcode, Value first, Value second, Value third) {
  VectorUnit& u = *this;
  const int64_t sign = signBitOf(u, first);
  switch (opcode) {
    case G_SMIN: return pick(u, Predicate::Slt, first, second);
    case G_SMAX: return pick(u, Predicate::Sgt, first, second);
    case G_UMIN: return pick(u, Predicate::Ult, first, second);
    case G_UMAX: return pick(u, Predicate::Ugt, first, second);
    case G_ABS: {
      const Value negative = signOf(u, first);
      return apply(G_SUB, apply(G_XOR, first, negative), negative);
    }
    case G_UADDSAT: return apply(G_ADD, first, apply(G_UMIN, second, invert(first)));
    case G_USUBSAT: return apply(G_SUB, apply(G_UMAX, first, second), second);
    case G_SADDSAT:
    case G_SSUBSAT: return saturateSigned(u, opcode == G_SSUBSAT, first, second);
    case G_ROTL:
    case G_ROTR: return funnelShift(u, opcode == G_ROTL, first, first, second);
    case G_FSHL:
    case G_FSHR: return funnelShift(u, opcode == G_FSHL, first, second, third);
    case G_CTPOP: return countOnes(u, first);
    case G_CTTZ:
    case G_CTTZ_ZERO_UNDEF:
      if (laneBitsOf(first) == 64) return {};
      return apply(G_CTPOP, apply(G_AND, invert(first), apply(G_ADD, first, -1)));
    case G_CTLZ_ZERO_UNDEF: return apply(G_CTLZ, first);
    case G_BSWAP: {
      if (isWide(first)) return applyToHalves(opcode, first, {}, {});
      const int last = static_cast<int>(laneBitsOf(first) / 8) - 1;
      return shuffle(first, first, Pattern(16, [&](int at) { return at ^ last; }));
    }
    case G_UMULH:
    case G_SMULH:
      if (isWide(first)) return applyToHalves(opcode, first, second, {});
      return highProduct(u, opcode == G_SMULH, first, second);
    case G_SDIV:
    case G_UDIV:
    case G_SREM:
    case G_UREM: {
      const std::optional<int64_t> divisor = splatNumberOf(second);
      return divisor ? divide(u, opcode, first, *divisor) : Value();
    }
    case G_FNEG: return apply(G_XOR, first, sign);
    case G_FABS: return apply(G_AND, first, ~sign);
    case G_FCOPYSIGN: return apply(G_OR, apply(G_AND, first, ~sign), apply(G_AND, second, sign));
    case G_FMINNUM:
    case G_FMINIMUMNUM:
    case G_FMINIMUM: return floatExtreme(u, true, opcode == G_FMINIMUM, first, second);
    case G_FMAXNUM:
    case G_FMAXIMUMNUM:
    case G_FMAXIMUM: return floatExtreme(u, false, opcode == G_FMAXIMUM, first, second);
    default: return {};
  }
}

}  // namespace lathe::isel
