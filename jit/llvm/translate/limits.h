// The largest values that LLVM's IR and MIR may have. Past these a few bytes of input would cost
// seconds or gigabytes, so they are refused before any work goes into them.
#pragma once

#include "mir/limits.h"

namespace lathe::jit::translate {

/// LLVM reads a number's digits in quadratic time. The widest integer has fewer than this.
inline constexpr size_t kLongestNumber = 10'000;

/// A scalar counts as one lane.
constexpr bool isWithinLimits(uint64_t lanes, uint64_t elementBits) {
  return lanes <= mir::Type::kMaxLanes && elementBits <= mir::kMaxIntegerBits &&
         lanes * elementBits <= mir::kMaxVectorBits;
}

}  // namespace lathe::jit::translate
