// What NEON can do on vector registers, for the legalizer.
#pragma once

#include "isel/legalize/rules.h"

namespace lathe::aarch64 {

isel::VectorRules vectorRules();

/// Turns one of LLVM's NEON intrinsics into rows, or refuses it (vector_intrinsics.cpp).
mir::Value lowerNeonIntrinsic(isel::Rewriter& r, mir::Inst inst);

}  // namespace lathe::aarch64
