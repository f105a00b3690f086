// The largest code that Lathe takes, so that a short input cannot ask for hours of work.
// docs/limits.md lists these with all the others.
#pragma once

#include "mir/function.h"
#include "support/error.h"

namespace lathe::mir {

/// In all the lanes of a vector.
inline constexpr unsigned kMaxVectorBits = 1 << 17;
/// In a function, with those that legalizing adds.
inline constexpr unsigned kMaxInstructions = 1 << 24;

inline void checkSizeOf(const Function& function) {
  if (function.insts.size() <= kMaxInstructions) return;
  fail("the function has, or legalizes to, more than ", kMaxInstructions, " instructions");
}

}  // namespace lathe::mir
