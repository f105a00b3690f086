// The legality rules that both CPUs have: 64-bit words, 128-bit vector registers that only move
// bits, and a C library for what the hardware lacks.
#pragma once

#include "isel/legalize/rules.h"

namespace lathe::isel {

/// A port states the rules of all the other opcodes.
void addCpuRules(LegalityRules& rules);

}  // namespace lathe::isel
