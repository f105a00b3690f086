// The vector unit's floating point. Rows compute in double, which is wide enough that rounding the
// sum or product of narrower floats a second time does no harm.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "support/bits.h"
#include "tools/simulator/operation.h"

namespace lathe::tools::gpu {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// What an invalid operation gives.
constexpr double kInvalid = -std::numeric_limits<double>::quiet_NaN();

bool isSignalling(const Input& input, Type type) {
  return std::isnan(input.f) && !(input.u >> (fractionBits(type) - 1) & 1);
}

double smallestNormal(Type type) { return std::ldexp(1, 1 - exponentBias(type)); }
bool isDenormal(double real, Type type) {
  return real != 0 && std::fabs(real) < smallestNormal(type);
}

int exponentField(const Input& input, Type type) {
  return static_cast<int>((input.u & lowBits(type.bits - 1)) >> fractionBits(type));
}

/// The bit that stands for the input in the mask of `v_cmp_class`.
unsigned classOf(const Input& input, Type type) {
  if (std::isnan(input.f)) return isSignalling(input, type) ? 0 : 1;
  const unsigned size = std::isinf(input.f)         ? 3
                        : input.f == 0              ? 0
                        : isDenormal(input.f, type) ? 1
                                                    : 2;
  return std::signbit(input.f) ? 5 - size : 6 + size;
}

double extreme(bool wantsLess, const Input& a, const Input& b, const Lane& lane) {
  if (lane.isIeee && isSignalling(a, lane.type)) return a.f + a.f;
  if (lane.isIeee && isSignalling(b, lane.type)) return b.f + b.f;
  if (std::isnan(a.f)) return b.f;
  if (std::isnan(b.f)) return a.f;
  const bool isLess = a.f == b.f ? std::signbit(a.f) : a.f < b.f;
  return isLess == wantsLess ? a.f : b.f;
}

/// Makes one step's result the input of the next.
Input then(double real, const Lane& lane) { return inputOf(toBits(real, lane.type), lane.type); }

double median(const Input& a, const Input& b, const Input& c, const Lane& lane) {
  const Input low = then(minimum(a, b, lane), lane);
  if (std::isnan(a.f) || std::isnan(b.f) || std::isnan(c.f)) return minimum(low, c, lane);
  return maximum(low, then(minimum(then(maximum(a, b, lane), lane), c, lane), lane), lane);
}

double fused(double a, double b, double c, Type type) {
  return type.bits == 32 ? std::fmaf(a, b, c) : std::fma(a, b, c);
}

double unfused(double a, double b, double c, Type type) {
  return toReal(flushed(toBits(a * b, type), type), type) + c;
}

double dotOfHalves(const Input& a, const Input& b) {
  return toReal(a.u & 0xffff, kF16) * toReal(b.u & 0xffff, kF16) +
         toReal(a.u >> 16, kF16) * toReal(b.u >> 16, kF16);
}

double dotOfBfloats(const Input& a, const Input& b) {
  return bfloatToReal(a.u & 0xffff) * bfloatToReal(b.u & 0xffff) +
         bfloatToReal(a.u >> 16) * bfloatToReal(b.u >> 16);
}

/// IEEE 754's `minimum` and `maximum`, which pass a NaN on.
double strictExtreme(bool wantsLess, double a, double b) {
  if (std::isunordered(a, b)) return a + b;
  return (a == b ? std::signbit(a) : a < b) == wantsLess ? a : b;
}

double nearestEven(double real) {
  return std::isfinite(real) ? std::copysign(real - std::remainder(real, 1), real) : real;
}

double fraction(double real, Type type) {
  const double belowOne = 1 - std::ldexp(1, -1 - fractionBits(type));
  const double part = real - std::floor(real);
  return part > belowOne ? belowOne : part;
}

int exponentOf(double real) { return std::isfinite(real) && real != 0 ? std::ilogb(real) + 1 : 0; }

int64_t toInteger(double real, Type type) {
  constexpr double kBeyondAnyResult = 0x1p40;
  if (std::isnan(real)) return 0;
  return saturated(static_cast<int64_t>(std::clamp(real, -kBeyondAnyResult, kBeyondAnyResult)),
                   type);
}

uint64_t pair(uint64_t low, uint64_t high) { return (low & 0xffff) | high << 16; }

uint64_t truncatedHalves(double low, double high) {
  const Rounding rounding(Rounding::ToZero);
  return pair(toBits(low, kF16), toBits(high, kF16));
}

int64_t normalized(double real, Type::Kind kind) {
  const double scale = kind == Type::Signed ? 32767 : 65535;
  return toInteger(nearestEven(std::clamp(real, -1.0, 1.0) * scale), {kind, 16});
}

uint64_t withByte(uint64_t word, uint64_t index, uint64_t byte) {
  const unsigned shift = 8 * (index & 3);
  return (word & ~(uint64_t{255} << shift)) | byte << shift;
}

/// The GPU promises one unit in the last place for f32, and no more than that precision for f64, so
/// the rest is cut off. Just above a power of two it must do better, or its own division sequence
/// would round wrongly.
double approximate(double exact, Type type) {
  if (type.bits == 16 || !std::isnormal(exact)) return exact;
  const uint64_t cut = toBits(exact, kF64) & ~lowBits(fractionBits(kF64) - fractionBits(kF32));
  return (cut & lowBits(fractionBits(kF64))) == 0 ? exact : toReal(cut, kF64);
}

double sineOfTurns(double turns) {
  const double part = std::remainder(turns, 1);
  return std::fabs(part) == 0.5 ? 0 : std::sin(2 * std::numbers::pi * part);
}

/// The binary fraction of 2/pi.
constexpr uint64_t kTwoOverPi[] = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

/// The `segment`th 53 bits of 2/pi, counted from those that matter in reducing `angle`.
double segmentOfTwoOverPi(const Input& angle, uint64_t segment) {
  constexpr int kKnownBits = 1201;
  const int exponent = exponentField(angle, kF64);
  const int first = 53 * static_cast<int>(segment & 31) + std::max(exponent - 1077, 0);
  uint64_t bits = 0;
  for (int at = first; at < first + 53; ++at) {
    bits = bits << 1 | (at < kKnownBits ? kTwoOverPi[at / 64] >> (63 - at % 64) & 1 : 0);
  }
  return std::ldexp(bits, (exponent >= 1968 ? 128 : 0) - 53 - first);
}

/// The power of two by which a division's operands are moved away from the ends of the range.
int divisionScale(Type type) { return type.bits == 32 ? 64 : 128; }

/// Scales `value`, which is the numerator or the denominator, so that no step of a division meets a
/// denormal. The flag says that only one of them is scaled, which `v_div_fmas` must then undo.
double scaleForDivision(double value, const Input& denominator, const Input& numerator,
                        Lane& lane) {
  const Type type = lane.type;
  const int scale = divisionScale(type);
  const auto scaleOnly = [&](const Input& which, int power) {
    lane.flag = true;
    return value == which.f ? std::ldexp(value, power) : value;
  };
  lane.flag = false;
  if (numerator.f == 0 || denominator.f == 0) return kInvalid;
  const int gap = exponentField(numerator, type) - exponentField(denominator, type);
  if (gap >= (type.bits == 32 ? 96 : 768)) return scaleOnly(denominator, scale);
  if (isDenormal(denominator.f, type)) return std::ldexp(value, scale);
  const bool hasTinyQuotient = std::fabs(numerator.f / denominator.f) < smallestNormal(type);
  if (isDenormal(1 / denominator.f, type)) {
    return hasTinyQuotient ? scaleOnly(denominator, -scale) : std::ldexp(value, -scale);
  }
  if (hasTinyQuotient) return scaleOnly(numerator, scale);
  return exponentField(numerator, type) <= fractionBits(type) + 1 ? std::ldexp(value, scale)
                                                                  : value;
}

/// The last step of a division: `a * b + quotient`, scaled back and rounded only once.
double finishDivision(double a, double b, double quotient, const Lane& lane) {
  const Type type = lane.type;
  const int scale = divisionScale(type);
  const double sum = fused(a, b, quotient, type);
  if (!lane.flag) return sum;
  if (std::fabs(quotient) >= 2) return std::ldexp(sum, scale);
  const double rounded = roundTo(type, std::ldexp(sum, -scale));
  const double halfStep = std::ldexp(smallestNormal(type), scale - fractionBits(type) - 1);
  const double lost = std::fma(a, b, quotient - sum);
  const bool isFalseTie = std::fabs(sum - std::ldexp(rounded, scale)) == halfStep && lost != 0;
  return isFalseTie ? std::ldexp(sum + std::copysign(halfStep, lost), -scale) : rounded;
}

double fixUpDivision(double quotient, const Input& denominator, const Input& numerator, Type type) {
  const auto isSpecial = [](double real) { return real == 0 || !std::isfinite(real); };
  if (isSpecial(numerator.f) || isSpecial(denominator.f)) return numerator.f / denominator.f;
  const double sign = std::signbit(numerator.f) == std::signbit(denominator.f) ? 1 : -1;
  const int gap = exponentField(numerator, type) - exponentField(denominator, type);
  if (gap < -exponentBias(type) - fractionBits(type)) return sign * 0;
  return std::copysign(std::isfinite(quotient) ? quotient : kInfinity, sign);
}

constexpr Row kRows[] = {
    {"v_add_f{16,32,64}", REAL(a.f + b.f)},
    {"v_sub_f{16,32}", REAL(a.f - b.f)},
    {"v_subrev_f{16,32}", REAL(b.f - a.f)},
    {"v_mul_f{16,32,64}", REAL(a.f * b.f)},
    {"v_mul_{legacy,dx9_zero}_f32", REAL(a.f == 0 || b.f == 0 ? 0 : a.f * b.f)},
    {"v_{fma,fmaak,fmamk}_f{16,32,64}", REAL(fused(a.f, b.f, c.f, lane.type)), KeepsOtherHalf},
    {"v_fma_legacy_f16", REAL(fused(a.f, b.f, c.f, lane.type))},
    {"v_fmac_f{16,32,64}", REAL(fused(a.f, b.f, c.f, lane.type)), Accumulates},
    {"v_fma_dx9_zero_f32", REAL(a.f == 0 || b.f == 0 ? c.f : fused(a.f, b.f, c.f, kF32))},
    {"v_fmac_dx9_zero_f32", REAL(a.f == 0 || b.f == 0 ? c.f : fused(a.f, b.f, c.f, kF32)),
     Accumulates},
    {"v_{mad,madak,madmk}_f{16,32}", REAL(unfused(a.f, b.f, c.f, lane.type)),
     FlushesF32 | KeepsOtherHalf},
    {"v_mad_legacy_f16", REAL(unfused(a.f, b.f, c.f, lane.type))},
    {"v_mad_legacy_f32", REAL(a.f == 0 || b.f == 0 ? c.f : unfused(a.f, b.f, c.f, kF32)),
     FlushesF32},
    {"v_mac_f{16,32}", REAL(unfused(a.f, b.f, c.f, lane.type)), FlushesF32 | Accumulates},
    {"v_dot2_f32_f16", REAL(dotOfHalves(a, b) + c.f), FlushesF32, "- u32 u32 f32"},
    {"v_dot2{c,acc}_f32_f16", REAL(dotOfHalves(a, b) + c.f), FlushesF32 | Accumulates,
     "- u32 u32 f32"},
    {"v_dot2_f16_f16", REAL(dotOfHalves(a, b) + c.f), 0, "- u32 u32 f16"},
    {"v_dot2_f32_bf16", REAL(dotOfBfloats(a, b) + c.f), FlushesF32, "- u32 u32 f32"},
    {"v_dot2{c,acc}_f32_bf16", REAL(dotOfBfloats(a, b) + c.f), FlushesF32 | Accumulates,
     "- u32 u32 f32"},
    {"v_dot2_bf16_bf16", BITS(toBfloat(dotOfBfloats(a, b) + bfloatToReal(c.u))), 0,
     "u16 u32 u32 u16"},

    {"v_minimum_f{16,32,64}", REAL(strictExtreme(true, a.f, b.f))},
    {"v_maximum_f{16,32,64}", REAL(strictExtreme(false, a.f, b.f))},
    {"v_minimum3_f{16,32}", REAL(strictExtreme(true, strictExtreme(true, a.f, b.f), c.f))},
    {"v_maximum3_f{16,32}", REAL(strictExtreme(false, strictExtreme(false, a.f, b.f), c.f))},
    {"v_minimummaximum_f{16,32}", REAL(strictExtreme(false, strictExtreme(true, a.f, b.f), c.f))},
    {"v_maximumminimum_f{16,32}", REAL(strictExtreme(true, strictExtreme(false, a.f, b.f), c.f))},
    {"v_min_f{16,32,64}", REAL(minimum(a, b, lane))},
    {"v_max_f{16,32,64}", REAL(maximum(a, b, lane))},
    {"v_min3_f{16,32}", REAL(minimum(then(minimum(a, b, lane), lane), c, lane)), KeepsOtherHalf},
    {"v_max3_f{16,32}", REAL(maximum(then(maximum(a, b, lane), lane), c, lane)), KeepsOtherHalf},
    {"v_minmax_f{16,32}", REAL(maximum(then(minimum(a, b, lane), lane), c, lane))},
    {"v_maxmin_f{16,32}", REAL(minimum(then(maximum(a, b, lane), lane), c, lane))},
    {"v_med3_f{16,32}", REAL(median(a, b, c, lane)), KeepsOtherHalf},
    {"v_cmp_class_f{16,32,64}", BITS(b.u >> classOf(a, lane.type) & 1),
     Compares | KeepsDenormalInputs, "- - u32"},

    {"v_trunc_f{16,32,64}", REAL(std::trunc(a.f))},
    {"v_floor_f{16,32,64}", REAL(std::floor(a.f))},
    {"v_ceil_f{16,32,64}", REAL(std::ceil(a.f))},
    {"v_rndne_f{16,32,64}", REAL(nearestEven(a.f))},
    {"v_fract_f{16,32,64}", REAL(fraction(a.f, lane.type))},
    {"v_ldexp_f16", REAL(std::ldexp(a.f, std::clamp<int>(b.i, -512, 512))), 0, "- - i16"},
    {"v_ldexp_f{32,64}", REAL(std::ldexp(a.f, b.i)), 0, "- - i32"},
    {"v_frexp_mant_f{16,32,64}", REAL(std::ldexp(a.f, -exponentOf(a.f)))},
    {"v_frexp_exp_{i16_f16,i32_f32,i32_f64}", BITS(exponentOf(a.f))},

    {"v_rcp_{f16,f32,iflag_f32,f64}", REAL(approximate(1 / a.f, lane.type)), FlushesF32},
    {"v_rsq_f{16,32,64}", REAL(approximate(1 / std::sqrt(a.f), lane.type)), FlushesF32},
    {"v_sqrt_f{16,32,64}", REAL(approximate(std::sqrt(a.f), lane.type)), FlushesF32},
    {"v_exp_{f16,f32,legacy_f32}", REAL(approximate(std::exp2(a.f), lane.type)), FlushesF32},
    {"v_log_{f16,f32,legacy_f32}", REAL(approximate(std::log2(a.f), lane.type)), FlushesF32},
    {"v_sin_f{16,32}", REAL(approximate(sineOfTurns(a.f), lane.type))},
    {"v_cos_f{16,32}", REAL(approximate(sineOfTurns(std::remainder(a.f, 1) + 0.25), lane.type))},
    {"v_trig_preop_f64", REAL(segmentOfTwoOverPi(a, b.u)), 0, "- - u32"},
    {"v_div_scale_f{32,64}", REAL(scaleForDivision(a.f, b, c, lane)), WritesFlag},
    {"v_div_fmas_f{32,64}", REAL(finishDivision(a.f, b.f, c.f, lane)),
     ReadsVcc | KeepsDenormalInputs},
    {"v_div_fixup_f{16,32,64}", REAL(fixUpDivision(a.f, b, c, lane.type)), KeepsOtherHalf},
    {"v_div_fixup_legacy_f16", REAL(fixUpDivision(a.f, b, c, lane.type))},

    {"v_cvt_{f16_f32,f32_f16,f32_f64,f64_f32}", REAL(a.f)},
    {"v_cvt_f{32,64}_{i,u}32 v_cvt_f16_{i,u}16", REAL(a.i)},
    {"v_cvt_{i,u}32_f{32,64} v_cvt_{i,u}16_f16", BITS(toInteger(a.f, lane.resultType))},
    {"v_cvt_{flr,floor}_i32_f32", BITS(toInteger(std::floor(a.f), lane.resultType))},
    {"v_cvt_{rpi,nearest}_i32_f32", BITS(toInteger(std::floor(a.f + 0.5), lane.resultType))},
    {"v_cvt_f32_ubyte0", REAL(a.u & 255), 0, "- u32"},
    {"v_cvt_f32_ubyte1", REAL(a.u >> 8 & 255), 0, "- u32"},
    {"v_cvt_f32_ubyte2", REAL(a.u >> 16 & 255), 0, "- u32"},
    {"v_cvt_f32_ubyte3", REAL(a.u >> 24), 0, "- u32"},
    {"v_cvt_off_f32_i4", REAL(a.i / 16.0)},
    {"v_cvt_norm_{i,u}16_f16", BITS(normalized(a.f, lane.resultType.kind))},
    {"v_cvt_f32_bf16", REAL(bfloatToReal(a.u)), 0, "- u16"},
    {"v_cvt_pk_f16_f32", BITS(pair(toBits(a.f, kF16), toBits(b.f, kF16))), 0, "u32"},
    {"v_cvt_pk_bf16_f32", BITS(pair(toBfloat(a.f), toBfloat(b.f))), 0, "u32"},
    {"v_pack_b32_f16", BITS(pair(a.u, b.u))},
    {"v_cvt_pk{,_}rtz_f16_f32", BITS(truncatedHalves(a.f, b.f)), 0, "u32"},
    {"v_cvt_pk{,_}norm_i16_f{16,32}",
     BITS(pair(normalized(a.f, Type::Signed), normalized(b.f, Type::Signed))), 0, "u32"},
    {"v_cvt_pk{,_}norm_u16_f{16,32}",
     BITS(pair(normalized(a.f, Type::Unsigned), normalized(b.f, Type::Unsigned))), 0, "u32"},
    {"v_cvt_pk_i16_f32",
     BITS(pair(toInteger(a.f, {Type::Signed, 16}), toInteger(b.f, {Type::Signed, 16}))), 0, "u32"},
    {"v_cvt_pk_u16_f32", BITS(pair(toInteger(a.f, kU16), toInteger(b.f, kU16))), 0, "u32"},
    {"v_cvt_pk_u8_f32", BITS(withByte(c.u, b.u, toInteger(nearestEven(a.f), {Type::Unsigned, 8}))),
     0, "u32 - u32 u32"},
};

}  // namespace

double minimum(const Input& a, const Input& b, const Lane& lane) {
  return extreme(true, a, b, lane);
}
double maximum(const Input& a, const Input& b, const Lane& lane) {
  return extreme(false, a, b, lane);
}

std::span<const Row> floatRows() { return kRows; }

}  // namespace lathe::tools::gpu
