// What is known of a vector register's lanes, for the legalizer and the selectors alike.
#pragma once

#include <array>
#include <optional>

#include "mir/function.h"

namespace lathe::isel {

/// Up to 256 bits, lowest first.
struct VectorBits {
  std::array<uint64_t, 4> words{};

  /// Zero-extended.
  uint64_t lane(unsigned laneBits, unsigned at) const {
    return words[at * laneBits / 64] >> at * laneBits % 64 & lowBits(laneBits);
  }
  /// The lane must still be zero.
  void setLane(unsigned laneBits, unsigned at, uint64_t bits) {
    words[at * laneBits / 64] |= (bits & lowBits(laneBits)) << at * laneBits % 64;
  }
  bool isZero() const { return *this == VectorBits(); }
  bool operator==(const VectorBits&) const = default;
};

/// The bits of a rematerializable value that holds no address. What is undefined is zero.
std::optional<VectorBits> constantBitsOf(const mir::Function& function, mir::Value value);
/// The scalar in every defined lane of a G_BUILD_VECTOR; none for any other value.
mir::Value splatOf(const mir::Function& function, mir::Value vector);

}  // namespace lathe::isel
