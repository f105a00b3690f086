// Has LLVM's own passes place waits and avoid hazards in code that is supposed to need no more of
// either. The simulator cannot see a missing nop, and sees a missing wait only on a path it takes.
#pragma once

#include <span>

#include "tests/integration/amdgpu/llvm_mir.h"

namespace lathe::amdgpu {

/// The first instruction that LLVM adds or tightens in each function, with the code before it.
/// Empty if there is none. Fails if the code breaks a rule of LLVM's machine verifier.
std::string whatLlvmAddsTo(std::span<const LlvmFunction> functions, Arch gpu);

}  // namespace lathe::amdgpu
