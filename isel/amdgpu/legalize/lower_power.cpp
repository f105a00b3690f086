// `pow` of floats, with C's special cases. The error of a logarithm grows with the exponent, so
// that is taken in doubles, unless the instruction allows approximation.

#include <limits>
#include <numbers>

#include "isel/amdgpu/legalize/lowerings.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Of a positive, finite float, as a double that is good to 38 bits. With the mantissa m near 1 and
/// t = (m - 1) / (m + 1), ln m is 2 (t + t^3 / 3 + t^5 / 5 + ...).
Value longLogarithm(Rewriter& r, Value number) {
  constexpr int kLastPower = 15;
  const auto real = [&](double value) { return realConstant(r, s64, value); };
  const Value wide = r.cast(G_FPEXT, s64, number);
  const Value scaledUp = r.binary(G_FMUL, wide, real(std::numbers::sqrt2 / 2));
  const Value exponent =
      r.build(G_INTRINSIC, s32, std::array<Operand, 2>{operandFor(Intrinsic::Exponent), scaledUp})
          .value;
  const Value mantissa = scaled(r, wide, r.negate(exponent));
  const Value below = r.binary(G_FSUB, mantissa, real(1));
  const Value ratio = r.binary(G_FDIV, below, r.binary(G_FADD, mantissa, real(1)));
  const Value square = r.binary(G_FMUL, ratio, ratio);
  Value series = real(2 * std::numbers::log2e / kLastPower);
  for (int power = kLastPower - 2; power > 0; power -= 2)
    series = r.ternary(G_FMA, series, square, real(2 * std::numbers::log2e / power));
  return r.ternary(G_FMA, series, ratio, r.cast(G_SITOFP, s64, exponent));
}

/// Of a base that is not negative. `exponent` is a float or a double.
Value powerOfMagnitude(Rewriter& r, Value base, Value exponent, bool isApproximate) {
  constexpr double kBeyondRange = 200;
  constexpr int kPositiveFinite = 0x180;
  const Value narrow = r.cast(G_FPTRUNC, s32, exponent);
  const Value rough = r.unary(G_FEXP2, r.binary(G_FMUL, narrow, r.unary(G_FLOG2, base)));
  if (isApproximate) return rough;
  const Value wide = r.cast(G_FPEXT, s64, exponent);
  const Value power = r.binary(G_FMUL, wide, longLogarithm(r, base));
  const Value whole = r.unary(G_INTRINSIC_ROUNDEVEN, power);
  const Value factor =
      buildIntrinsic(r, Intrinsic::Exp2, r.cast(G_FPTRUNC, s32, r.binary(G_FSUB, power, whole)));
  const Value exact = scaled(r, factor, r.cast(G_FPTOSI, s32, whole));
  // Everything else ends in zero, infinity or NaN, which the rough one gets right.
  const Value isUsual = hasClass(r, base, kPositiveFinite);
  const Value isInRange =
      r.compare(Predicate::FOlt, r.unary(G_FABS, power), realConstant(r, s64, kBeyondRange));
  return r.select(r.binary(G_AND, isUsual, isInRange), exact, rough);
}

Value power(Rewriter& r, Value base, Value exponent, bool isApproximate) {
  const Type type = r.typeOf(exponent);
  const auto isWhole = [&](Value number) {
    return r.compare(Predicate::FOeq, r.unary(G_INTRINSIC_TRUNC, number), number);
  };
  const auto equals = [&](Value number, double constant) {
    return r.compare(Predicate::FOeq, number, realConstant(r, r.typeOf(number), constant));
  };
  const Value one = realConstant(r, s32, 1);
  const Value magnitude = r.unary(G_FABS, base);
  Value result = powerOfMagnitude(r, magnitude, exponent, isApproximate);
  const Value hasWholeExponent = isWhole(exponent);
  // Among these is -1 to an infinite power.
  result = r.select(r.binary(G_AND, equals(magnitude, 1), hasWholeExponent), one, result);
  const Value isEven = isWhole(r.binary(G_FMUL, exponent, realConstant(r, type, 0.5)));
  const Value isOdd = r.binary(G_AND, hasWholeExponent, r.binary(G_XOR, isEven, 1));
  result = r.select(isOdd, r.binary(G_FCOPYSIGN, result, base), result);
  const Value isNegative = r.compare(Predicate::FOlt, base, realConstant(r, s32, 0));
  const Value hasRoot = r.binary(G_OR, hasWholeExponent, equals(magnitude, kInfinity));
  const Value isInvalid = r.binary(G_AND, isNegative, r.binary(G_XOR, hasRoot, 1));
  result =
      r.select(isInvalid, realConstant(r, s32, std::numeric_limits<double>::quiet_NaN()), result);
  const Value isBaseOne = equals(base, 1);
  return r.select(r.binary(G_OR, isBaseOne, equals(exponent, 0)), one, result);
}

Value asFloats(Rewriter& r, Inst inst, Value exponent) {
  const Value base = r.cast(G_FPEXT, s32, inst.use(0));
  return r.cast(G_FPTRUNC, r.typeOf(inst.def()),
                power(r, base, exponent, inst.has(kAllowsApproximation)));
}

}  // namespace

Value lowerPower(Rewriter& r, Inst inst) {
  return asFloats(r, inst, r.cast(G_FPEXT, s32, inst.use(1)));
}

Value lowerIntegerPower(Rewriter& r, Inst inst) {
  return asFloats(r, inst, r.cast(G_SITOFP, s64, inst.use(1)));
}

}  // namespace lathe::amdgpu
