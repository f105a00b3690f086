// Floating-point operations spelled out with compares, selects and arithmetic on the bits. They
// hold for every IEEE binary format and for the x87's, in the default rounding mode.
#include <array>

#include "isel/legalize/actions.h"

namespace lathe::isel {

using namespace mir;

namespace {

class FloatFormat {
 public:
  FloatFormat(const Rewriter& r, Type type) : bits_(type.bits()) {
    switch (bits_) {
      case 16: fractionBits_ = 10; break;
      case 32: fractionBits_ = 23; break;
      case 64: fractionBits_ = 52; break;
      case 80: fractionBits_ = 63; break;
      case 128: fractionBits_ = 112; break;
      default: r.refuse();
    }
  }

  Uint128 sign() const { return Uint128{1} << (bits_ - 1); }
  /// The x87 stores the bit before the point, which the other formats leave out.
  Uint128 integerBit() const { return bits_ == 80 ? Uint128{1} << fractionBits_ : 0; }
  unsigned exponentShift() const { return bits_ == 80 ? 64 : fractionBits_; }
  unsigned largestExponent() const { return (sign() >> exponentShift()) - 1; }
  unsigned bias() const { return largestExponent() / 2; }

  Uint128 leastWith(unsigned exponent) const {
    return Uint128{exponent} << exponentShift() | integerBit();
  }
  Uint128 leastNormal() const { return leastWith(1); }
  Uint128 infinity() const { return leastWith(largestExponent()); }
  Uint128 leastQuietNan() const { return infinity() + (Uint128{1} << (fractionBits_ - 1)); }
  /// Infinity if it is too large.
  Uint128 powerOfTwo(unsigned exponent) const {
    return leastWith(std::min(bias() + exponent, largestExponent()));
  }

 private:
  unsigned bits_;
  unsigned fractionBits_ = 0;
};

Value powerOfTwo(Rewriter& r, Type type, unsigned exponent, bool isNegative = false) {
  const FloatFormat format(r, type);
  const Uint128 bits = format.powerOfTwo(exponent) | (isNegative ? format.sign() : 0);
  return r.wideConstant(type, bits, G_FCONSTANT);
}

Value magnitudeOf(Rewriter& r, Value value) {
  const Type type = r.typeOf(value);
  return r.binary(G_AND, value, r.bitRun(type, 0, type.bits() - 1));
}

/// The bits of a constant without its sign, or none.
std::optional<Uint128> knownMagnitude(const Rewriter& r, Value value) {
  const Function& function = r.function();
  if (!function.isConstant(value)) return std::nullopt;
  const Uint128 bits =
      Uint128{function.constantWord(value, 1)} << 64 | function.constantWord(value, 0);
  return bits & (FloatFormat(r, r.typeOf(value)).sign() - 1);
}

/// The lesser or greater of two floats, with -0 below +0. A NaN wins if `propagatesNan`, and
/// otherwise loses to any number.
Value extremum(Rewriter& r, bool isMaximum, bool propagatesNan, Value lhs, Value rhs) {
  if (r.function().isConstant(lhs)) std::swap(lhs, rhs);
  const std::optional<Uint128> known = knownMagnitude(r, rhs);
  const bool rhsMayBeNan = !known || *known > FloatFormat(r, r.typeOf(rhs)).infinity();

  // The compare is false for a NaN, which leaves `second`.
  const Value first = propagatesNan ? rhs : lhs;
  const Value second = propagatesNan ? lhs : rhs;
  const Predicate beats = isMaximum ? Predicate::FOgt : Predicate::FOlt;
  Value result = r.select(r.compare(beats, first, second), first, second);
  if (!known || *known == 0) {
    // A sum of equal numbers has their sign, and of unlike zeros is +0.
    const Value sign = isMaximum ? r.binary(G_FADD, lhs, rhs)
                                 : r.unary(G_FNEG, r.binary(G_FSUB, r.unary(G_FNEG, lhs), rhs));
    const Value tie = r.binary(G_FCOPYSIGN, lhs, sign);
    result = r.select(r.compare(Predicate::FOeq, lhs, rhs), tie, result);
  }
  return rhsMayBeNan ? r.select(r.compare(Predicate::FUno, rhs, rhs), first, result) : result;
}

/// Zero, subnormal, normal, infinite, signalling NaN and quiet NaN: the order of their magnitudes.
constexpr unsigned kKindCount = 6;

/// Whether `bits`, less `sign`, is a magnitude of one of the `kinds`; `result` is or-ed in.
Value testKinds(Rewriter& r, Value result, Value bits, Uint128 sign, unsigned kinds) {
  const Type type = r.typeOf(bits);
  const FloatFormat format(r, type);
  const std::array<Uint128, kKindCount + 1> starts = {0,
                                                      1,
                                                      format.leastNormal(),
                                                      format.infinity(),
                                                      format.infinity() + 1,
                                                      format.leastQuietNan(),
                                                      format.sign()};
  while (kinds != 0) {
    const unsigned first = std::countr_zero(kinds);
    const unsigned end = first + std::countr_one(kinds >> first);
    kinds &= ~lowBits(end);
    const Value start = r.wideConstant(type, sign + starts[first]);
    const Uint128 count = starts[end] - starts[first];
    const Value inRun = count == 1 ? r.compare(Predicate::Eq, bits, start)
                                   : r.compare(Predicate::Ult, r.binary(G_SUB, bits, start),
                                               r.wideConstant(type, count));
    result = r.binary(G_OR, result, inRun);
  }
  return result;
}

/// The field as it is stored, with its bias, in 32 bits.
Value exponentOf(Rewriter& r, Value value) {
  const FloatFormat format(r, r.typeOf(value));
  const Value upper = r.resize(G_ZEXT, s32, r.binary(G_LSHR, value, format.exponentShift()));
  return r.binary(G_AND, upper, format.largestExponent());
}

Value testEncodedClass(Rewriter& r, Value value, unsigned mask) {
  // The mask has the two NaNs, then the negative kinds from infinity to zero, then the positive.
  const unsigned nans = (mask & 3) << 4;
  const unsigned positive = nans | (mask >> 6 & 15);
  unsigned negative = nans;
  for (unsigned kind = 0; kind < 4; ++kind) negative |= (mask >> (5 - kind) & 1) << kind;
  const unsigned both = positive & negative;

  Value result = r.constant(s1, 0);
  if (both != 0) result = testKinds(r, result, magnitudeOf(r, value), 0, both);
  result = testKinds(r, result, value, 0, positive & ~both);
  return testKinds(r, result, value, FloatFormat(r, r.typeOf(value)).sign(), negative & ~both);
}

/// An x87 value with an exponent but no integer bit is a NaN, but neither a quiet nor a signalling
/// one. As in LLVM, it also passes a test for all classes but one of those two. One with an integer
/// bit but no exponent is a subnormal, as it is to the CPU.
Value testClass(Rewriter& r, Value value, unsigned mask) {
  constexpr unsigned kNans = 3;
  constexpr unsigned kAllClasses = 0x3ff;
  const Value byEncoding = testEncodedClass(r, value, mask);
  if (FloatFormat(r, r.typeOf(value)).integerBit() == 0) return byEncoding;
  const Value lacksBit = r.compare(Predicate::Sge, r.truncate(s64, value), 0);
  const Value isOdd = r.binary(G_AND, lacksBit, r.compare(Predicate::Ne, exponentOf(r, value), 0));
  const bool passes =
      (mask & kNans) == kNans || ((mask & kNans) != 0 && (mask | kNans) == kAllClasses);
  return passes ? r.binary(G_OR, byEncoding, isOdd)
                : r.binary(G_AND, byEncoding, r.binary(G_XOR, isOdd, -1));
}

/// Halves a number that would read as negative. Its lowest bit stays, to break ties as before; so
/// the integer must be at least two bits wider than the float's significand.
Value fromUnsigned(Rewriter& r, Type type, Value value) {
  const Value sticky = r.binary(G_AND, value, 1);
  const Value halved = r.binary(G_OR, r.binary(G_LSHR, value, 1), sticky);
  const Value fitting = r.select(r.compare(Predicate::Slt, value, 0), halved, value);
  const Value converted = r.cast(G_SITOFP, type, fitting);
  const Value doubled = r.binary(G_FADD, converted, converted);
  return r.select(r.compare(Predicate::Slt, value, 0), doubled, converted);
}

/// It converts only a number that is in range, so it raises no exception of its own.
Value toUnsigned(Rewriter& r, Type type, Value value) {
  const Type from = r.typeOf(value);
  const Value top = powerOfTwo(r, from, type.bits() - 1);
  const Value zero = r.wideConstant(from, 0, G_FCONSTANT);
  const Value excess = r.select(r.compare(Predicate::FOge, value, top), top, zero);
  const Value rest = r.cast(G_FPTOSI, type, r.binary(G_FSUB, value, excess));
  const Value isLarge = r.resize(G_ZEXT, type, r.compare(Predicate::FOge, value, top));
  return r.binary(G_XOR, rest, r.binary(G_SHL, isLarge, type.bits() - 1));
}

/// The power of two whose stored exponent is `exponent`.
Value withExponent(Rewriter& r, Type type, Value exponent) {
  const FloatFormat format(r, type);
  const Value field = r.binary(G_SHL, r.resize(G_ZEXT, type, exponent), format.exponentShift());
  return r.binary(G_OR, field, r.wideConstant(type, format.integerBit()));
}

/// More than any significand has, with two to spare; and few enough for a signed 128-bit integer.
constexpr int64_t kKeptBits = 126;

/// Converts the leading bits, the last of them set if any later one is, and scales that.
Value fromWide(Rewriter& r, bool isSigned, Type type, Value value) {
  const Type from = r.typeOf(value);
  const Value significant = isSigned ? r.binary(G_XOR, value, r.signOf(value)) : value;
  const Value zeros = r.truncate(s32, r.unary(G_CTLZ, significant));
  const Value excess =
      r.binary(G_SMAX, r.binary(G_SUB, r.constant(s32, from.bits() - kKeptBits), zeros), 0);
  const Value isInexact =
      r.compare(Predicate::Ult, r.truncate(s32, r.unary(G_CTTZ, value)), excess);
  const Value leading = r.binary(isSigned ? G_ASHR : G_LSHR, value, r.resize(G_ZEXT, from, excess));
  const Value odd = r.binary(G_OR, r.truncate(s128, leading), r.resize(G_ZEXT, s128, isInexact));

  const unsigned bias = FloatFormat(r, type).bias();
  const Value scale = withExponent(r, type, r.binary(G_ADD, r.binary(G_SMIN, excess, bias), bias));
  return r.binary(G_FMUL, r.cast(G_SITOFP, type, odd), scale);
}

/// Scales a large number down, which loses nothing, and shifts the integer back up.
Value toWide(Rewriter& r, Type type, Value value) {
  const Type from = r.typeOf(value);
  const unsigned bias = FloatFormat(r, from).bias();
  const Value excess =
      r.binary(G_SMAX, r.binary(G_SUB, exponentOf(r, value), bias + kKeptBits - 1), 0);
  const Value scale = withExponent(r, from, r.binary(G_SUB, r.constant(s32, bias), excess));
  const Value leading = r.cast(G_FPTOSI, s128, r.binary(G_FMUL, value, scale));
  const Value extended = r.resize(G_SEXT, type, leading);
  return r.binary(G_SHL, extended, r.resize(G_ZEXT, type, excess));
}

Value toSaturated(Rewriter& r, bool isSigned, Type type, Value value) {
  const Type from = r.typeOf(value);
  const unsigned bits = type.bits() - (isSigned ? 1 : 0);
  Value result = r.cast(isSigned ? G_FPTOSI : G_FPTOUI, type, value);
  const auto unless = [&](Predicate predicate, Value bound, Value instead) {
    result = r.select(r.compare(predicate, value, bound), instead, result);
  };
  unless(Predicate::FOge, powerOfTwo(r, from, bits), r.bitRun(type, 0, bits));
  if (isSigned) {
    unless(Predicate::FOle, powerOfTwo(r, from, bits, true), r.signBit(type));
    unless(Predicate::FUno, value, r.constant(type, 0));
  } else {
    unless(Predicate::FUlt, r.wideConstant(from, 0, G_FCONSTANT), r.constant(type, 0));
  }
  return result;
}

}  // namespace

Value lowerWideConversion(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.def());
  const Value value = inst.use(0);
  const auto atLeastFloat = [](Type real) { return real == s16 ? s32 : real; };
  if (infoOf(inst.opcode).has(kFloatInputs)) {
    return toWide(r, type, r.cast(G_FPEXT, atLeastFloat(r.typeOf(value)), value));
  }
  return r.cast(G_FPTRUNC, type, fromWide(r, inst.opcode == G_SITOFP, atLeastFloat(type), value));
}

std::optional<bool> asOrderedExtreme(Inst inst) {
  const Opcode opcode = inst.opcode;
  const bool isLesser = opcode == G_FMINNUM || opcode == G_FMINIMUM || opcode == G_FMINIMUMNUM;
  const bool isGreater = opcode == G_FMAXNUM || opcode == G_FMAXIMUM || opcode == G_FMAXIMUMNUM;
  if ((!isLesser && !isGreater) || !inst.has(kNoNans | kNoSignedZeros)) return std::nullopt;
  return isLesser;
}

Value lowerFloat(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.def());
  if (inst.opcode == G_FCMP && hasConstantOutcome(r.function(), inst)) {
    const std::span<Value> lanes = r.scratch(type.lanes());
    std::ranges::fill(lanes, r.constant(s1, inst.input(0).predicate() == Predicate::FTrue ? 1 : 0));
    return r.gather(lanes);
  }
  if (!inst.input(0).isValue()) r.refuse();

  const Value value = inst.use(0);
  if (const std::optional<bool> isLesser = asOrderedExtreme(inst)) {
    const Predicate beats = *isLesser ? Predicate::FOlt : Predicate::FOgt;
    return r.select(r.compare(beats, value, inst.use(1)), value, inst.use(1));
  }
  switch (inst.opcode) {
    case G_FNEG: return r.binary(G_XOR, value, r.signBit(type));
    case G_FABS: return magnitudeOf(r, value);
    case G_FCOPYSIGN: {
      const Value sign = r.binary(G_AND, inst.use(1), r.signBit(type));
      return r.binary(G_OR, magnitudeOf(r, value), sign);
    }
    case G_FMINNUM:
    case G_FMINIMUMNUM: return extremum(r, false, false, value, inst.use(1));
    case G_FMAXNUM:
    case G_FMAXIMUMNUM: return extremum(r, true, false, value, inst.use(1));
    case G_FMINIMUM: return extremum(r, false, true, value, inst.use(1));
    case G_FMAXIMUM: return extremum(r, true, true, value, inst.use(1));
    case G_IS_FPCLASS: return testClass(r, value, inst.input(1).imm());
    case G_UITOFP: return fromUnsigned(r, type, value);
    case G_FPTOUI: return toUnsigned(r, type, value);
    case G_FPTOSI_SAT:
    case G_FPTOUI_SAT: return toSaturated(r, inst.opcode == G_FPTOSI_SAT, type, value);
    default: r.refuse();
  }
}

}  // namespace lathe::isel
