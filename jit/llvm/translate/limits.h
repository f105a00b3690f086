// The largest values that LLVM's IR and MIR may have. Past these a few bytes of input would cost
// seconds or gigabytes, so they are refused before any work goes into them.
#pragma once

#include "mir/type.h"

namespace lathe::jit::translate {

/// The legalizer takes nothing wider apart.
inline constexpr unsigned kMaxIntegerBits = 32768;
inline constexpr unsigned kMaxVectorBits = mir::Type::kMaxLanes * 128;

/// LLVM reads a number's digits in quadratic time. The widest integer has fewer than this.
inline constexpr size_t kLongestNumber = 10'000;

/// A scalar counts as one lane.
constexpr bool isWithinLimits(uint64_t lanes, uint64_t elementBits) {
  return lanes <= mir::Type::kMaxLanes && elementBits <= kMaxIntegerBits &&
         lanes * elementBits <= kMaxVectorBits;
}

/// Whether the legalizer would take too long to spell out a product or quotient of this type.
constexpr bool isHuge(mir::Type type) { return type.elementBits() > 1024; }

}  // namespace lathe::jit::translate
