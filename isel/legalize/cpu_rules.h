// The legality rules that both CPUs have: 64-bit words, 128-bit vector registers that only move
// bits, and a C library for what the hardware lacks.
#pragma once

#include "isel/legalize/rules.h"

namespace lathe::isel {

/// A port states the rules of all the other opcodes.
void addCpuRules(LegalityRules& rules);

/// What those rules do with whatever is too wide for their clauses: division and float conversions
/// above 128 bits, and atomic accesses above 64. It refuses anything else.
mir::Value lowerOutsize(Rewriter& r, mir::Inst inst);

/// How a parameter or result travels, and what each of its pieces is.
struct Pieces {
  Passing passing;
  mir::Parameter piece;
};

/// For one that is not legal as it is. A vector goes in vector registers with lanes of
/// `packedLane`, or lane by lane if that is none. Integers go in 32 bits or in words.
Pieces piecesOf(const mir::Parameter& parameter, mir::Type packedLane);

/// Refuses an argument that is not one register's worth, or a 128-bit integer.
void checkVaArg(const Rewriter& r, const mir::Parameter& argument, mir::Type packedLane);
mir::Value alignedUp(Rewriter& r, mir::Value pointer, Align align);

}  // namespace lathe::isel
