// Arithmetic on the bits of 64-bit words, and alignments.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>

namespace lathe {

/// A word with its low `count` bits set, for `count` from 0 up.
constexpr uint64_t lowBits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// Reads the low `bits` bits of `word` as a signed number, for `bits` from 1 up.
constexpr int64_t signExtend(uint64_t word, unsigned bits) {
  const unsigned spare = bits >= 64 ? 0 : 64 - bits;
  return static_cast<int64_t>(word << spare) >> spare;
}

constexpr bool fitsSigned(int64_t number, unsigned bits) {
  return signExtend(static_cast<uint64_t>(number), bits) == number;
}

constexpr bool fitsInt32(int64_t number) { return fitsSigned(number, 32); }

/// A power of two, in bytes.
class Align {
 public:
  constexpr Align() = default;
  constexpr explicit Align(uint64_t bytes) : log2_(static_cast<uint8_t>(std::countr_zero(bytes))) {}

  constexpr uint64_t bytes() const { return uint64_t{1} << log2_; }
  constexpr unsigned log2() const { return log2_; }
  constexpr uint64_t roundUp(uint64_t size) const { return (size + bytes() - 1) & ~(bytes() - 1); }
  /// What is left of this alignment `offset` bytes further on.
  constexpr Align atOffset(uint64_t offset) const { return Align(bytes() | offset); }
  constexpr auto operator<=>(const Align&) const = default;

 private:
  uint8_t log2_ = 0;
};

/// Modulo the type's range, by Newton's method: each step doubles the low bits that are right.
template <typename Unsigned>
constexpr Unsigned inverseOfOdd(Unsigned number) {
  static_assert(Unsigned(-1) > 0);
  Unsigned inverse = number;
  while (number * inverse != 1) inverse *= 2 - number * inverse;
  return inverse;
}

}  // namespace lathe
