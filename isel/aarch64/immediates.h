// Which numbers AArch64's instructions can hold.
#pragma once

#include <bit>
#include <cstdint>

#include "support/bits.h"

namespace lathe::aarch64 {

/// For `add`, `sub` and `cmp`: twelve bits, which may be shifted by twelve.
constexpr bool isArithmeticImmediate(uint64_t number) {
  return number >> 12 == 0 || (number & ~uint64_t{0xfff000}) == 0;
}

/// For `and`, `orr` and `eor`: a rotated run of ones, repeated every 2, 4, ... or 64 bits.
constexpr bool isLogicalImmediate(uint64_t bits, unsigned bytes) {
  if (bytes == 4) bits = (bits & 0xffff'ffff) * 0x1'0000'0001;
  if (bits == 0 || ~bits == 0) return false;
  // Turned so that a run starts at bit 0, it has a whole gap at the top.
  const uint64_t turned = std::rotr(bits, std::countr_zero(bits & (bits + 1)));
  return std::rotr(bits, std::countr_one(turned) + std::countl_zero(turned)) == bits;
}

/// For `fmov`: the bits of a double that is ±n/16 times 2^e, with n from 16 to 31 and e from -3
/// to 4.
constexpr bool isFloatImmediate(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
  return (bits & lowBits(48)) == 0 && exponent >= -3 && exponent <= 4;
}

/// For a load or store of `bytes`: nine signed bits, or twelve that count in its size.
constexpr bool isAccessOffset(int64_t offset, unsigned bytes) {
  return fitsSigned(offset, 9) ||
         (offset >= 0 && offset < int64_t{4096} * bytes && (offset & (bytes - 1)) == 0);
}

/// For a pair of them: seven signed bits that count in the size of one.
constexpr bool isPairOffset(int64_t offset, unsigned bytes) {
  return (offset & (bytes - 1)) == 0 && fitsSigned(offset >> std::countr_zero(bytes), 7);
}

}  // namespace lathe::aarch64
