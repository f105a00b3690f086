// The largest code that Lathe takes, so that a short input cannot ask for hours of work.
// docs/limits.md lists these with all the others.
#pragma once

#include "mir/function.h"
#include "support/error.h"

namespace lathe::mir {

inline constexpr unsigned kMaxIntegerBits = 32768;
/// In all the lanes of a vector.
inline constexpr unsigned kMaxVectorBits = 1 << 17;
/// In a function, with those that legalizing adds.
inline constexpr unsigned kMaxInstructions = 1 << 24;

/// On a CPU, a plain G_MEMCPY or G_MEMSET of a constant size up to this never becomes a call.
inline constexpr unsigned kMaxInlineBytes = 128;

/// Whether spelling out a product or quotient, which takes the square of the width, costs much.
constexpr bool isHuge(Type type) { return type.elementBits() > 1024; }
/// In all the lanes of such a one.
inline constexpr unsigned kMaxHugeProductBits = 8192;

inline void checkSizeOf(const Function& function) {
  if (function.insts.size() <= kMaxInstructions) return;
  fail("the function has, or legalizes to, more than ", kMaxInstructions, " instructions");
}

}  // namespace lathe::mir
