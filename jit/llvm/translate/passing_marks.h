// Marks the leaves of a parameter or result with what a convention reads from its LLVM type, and
// what MIR's flat lists of types do not show.
#pragma once

#include <span>

#include "jit/llvm/translate/layouts.h"
#include "mir/signature.h"

namespace lathe::jit::translate {

/// MIR lays results out as one flat structure, unless it is told otherwise.
void markOffsets(std::span<const Leaf> leaves, std::span<mir::Parameter> results);
/// AAPCS64 passes an array of floats, of vectors or of words in one piece.
void markArrayForAapcs(std::span<mir::Parameter> leaves, bool isAligned);
/// `isExtra` says that it comes after the "...". Fails for what has no place that Lathe can give.
void markForApple(const Layout& layout, std::span<mir::Parameter> leaves, bool isExtra);

}  // namespace lathe::jit::translate
