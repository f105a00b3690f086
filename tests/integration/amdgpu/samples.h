// Instructions that exercise an encoding: for one row of instructions.def, low and high registers
// in every field, and then each other kind of operand, modifier and address that the GPU allows.
#pragma once

#include <vector>

#include "isel/amdgpu/emit/listing.h"

namespace lathe::amdgpu {

inline constexpr std::array kGpus = {Arch::Gfx1100, Arch::Gfx942, Arch::Gfx90a};

/// All but the pseudo-instructions.
std::vector<mir::Opcode> realOpcodes();

/// None if the GPU does not have the instruction.
std::vector<Op> samplesOf(mir::Opcode opcode, const Gpu& gpu);

}  // namespace lathe::amdgpu
