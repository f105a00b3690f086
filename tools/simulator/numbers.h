// The types that mnemonics name, such as `u16` or `f32`, and conversions between their bits and the
// host's numbers. Rounding follows the host's current mode.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lathe::tools::gpu {

struct Type {
  enum Kind : uint8_t { Unsigned, Signed, Float };
  Kind kind = Unsigned;
  uint8_t bits = 32;

  bool operator==(const Type&) const = default;
};

inline constexpr Type kU16 = {Type::Unsigned, 16};
inline constexpr Type kU32 = {Type::Unsigned, 32};
inline constexpr Type kU64 = {Type::Unsigned, 64};
inline constexpr Type kF16 = {Type::Float, 16};
inline constexpr Type kF32 = {Type::Float, 32};
inline constexpr Type kF64 = {Type::Float, 64};

/// Reads a word such as "i24". Plain bits, as in "b32", are unsigned.
std::optional<Type> typeNamed(std::string_view word);

/// Without the hidden bit.
constexpr int fractionBits(Type type) { return type.bits == 16 ? 10 : type.bits == 32 ? 23 : 52; }
constexpr int exponentBias(Type type) {
  return type.bits == 16 ? 15 : type.bits == 32 ? 127 : 1023;
}

double toReal(uint64_t bits, Type type);
uint64_t toBits(double real, Type type);
inline double roundTo(Type type, double real) { return toReal(toBits(real, type), type); }
/// Makes a denormal a zero of the same sign.
uint64_t flushed(uint64_t bits, Type type);
/// The nearest integer that `type` holds.
int64_t saturated(int64_t number, Type type);

double bfloatToReal(uint64_t bits);
uint64_t toBfloat(double real);

/// Has the host round as the GPU's MODE register says, for as long as it lives.
class Rounding {
 public:
  enum Mode : uint8_t { Nearest, Up, Down, ToZero };

  explicit Rounding(Mode mode);
  ~Rounding();
  Rounding(const Rounding&) = delete;
  Rounding& operator=(const Rounding&) = delete;

 private:
  std::optional<int> previous_;
};

std::string hex(uint64_t number);

}  // namespace lathe::tools::gpu
