#include "tools/simulator/numbers.h"

#include <algorithm>
#include <array>
#include <cfenv>
#include <charconv>
#include <cmath>

#include "support/bits.h"

namespace lathe::tools::gpu {
namespace {

constexpr uint64_t kHalfSign = 0x8000;
constexpr uint64_t kHalfInfinity = 0x7c00;
constexpr int kHalfToDoubleShift = fractionBits(kF64) - fractionBits(kF16);

double halfToReal(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const uint64_t fraction = bits & 1023;
  const double magnitude =
      exponent == 31 ? std::bit_cast<double>(uint64_t{0x7ff} << 52 | fraction << kHalfToDoubleShift)
      : exponent == 0 ? std::ldexp(fraction, -24)
                      : std::ldexp(fraction + 1024, exponent - 25);
  return bits & kHalfSign ? -magnitude : magnitude;
}

uint64_t toHalf(double real) {
  const uint64_t sign = std::signbit(real) ? kHalfSign : 0;
  if (std::isnan(real)) {
    return sign | kHalfInfinity | 512 | (std::bit_cast<uint64_t>(real) >> kHalfToDoubleShift & 511);
  }
  if (std::isinf(real)) return sign | kHalfInfinity;
  // Anything larger rounds as this does: to infinity, or to the largest half.
  constexpr double kOverflow = 65535;
  real = std::clamp(real, -kOverflow, kOverflow);
  const int exponent = std::max(std::ilogb(real), -14);
  const double units = std::fabs(std::nearbyint(std::ldexp(real, 10 - exponent)));
  return sign | (((exponent + 14) << 10) + static_cast<uint64_t>(units));
}

}  // namespace

std::optional<Type> typeNamed(std::string_view word) {
  uint8_t bits = 0;
  if (word.size() < 2 || std::from_chars(&word[1], word.end(), bits).ptr != word.end()) return {};
  switch (word[0]) {
    case 'b':
    case 'u': return Type{Type::Unsigned, bits};
    case 'i': return Type{Type::Signed, bits};
    case 'f': return Type{Type::Float, bits};
    default: return {};
  }
}

double toReal(uint64_t bits, Type type) {
  if (type.bits == 32) return __builtin_bit_cast(float, static_cast<uint32_t>(bits));
  return type.bits == 64 ? __builtin_bit_cast(double, bits) : halfToReal(bits);
}

uint64_t toBits(double real, Type type) {
  if (type.bits == 32) return __builtin_bit_cast(uint32_t, static_cast<float>(real));
  return type.bits == 64 ? __builtin_bit_cast(uint64_t, real) : toHalf(real);
}

uint64_t flushed(uint64_t bits, Type type) {
  const uint64_t magnitude = bits & lowBits(type.bits - 1);
  return magnitude >> fractionBits(type) == 0 ? bits ^ magnitude : bits;
}

int64_t saturated(int64_t number, Type type) {
  if (type.bits == 64) return number;
  const bool isSigned = type.kind == Type::Signed;
  const auto most = static_cast<int64_t>(lowBits(type.bits - isSigned));
  return std::clamp(number, isSigned ? -most - 1 : 0, most);
}

double bfloatToReal(uint64_t bits) { return toReal(bits << 16, kF32); }

uint64_t toBfloat(double real) {
  const uint64_t bits = toBits(real, kF32);
  return (std::isnan(real) ? bits : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

Rounding::Rounding(Mode mode) {
  if (mode == Nearest) return;
  previous_ = std::fegetround();
  std::fesetround(mode == Up ? FE_UPWARD : mode == Down ? FE_DOWNWARD : FE_TOWARDZERO);
}

Rounding::~Rounding() {
  if (previous_) std::fesetround(*previous_);
}

std::string hex(uint64_t number) {
  std::array<char, 16> digits{};
  return "0x" +
         std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr);
}

}  // namespace lathe::tools::gpu
