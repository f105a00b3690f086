// Instructions that exercise an encoding: for one row of instructions.def, low and high registers
// in every field, and then each other kind of operand, modifier and address that the GPU allows.
#pragma once

#include <vector>

#include "isel/amdgpu/emit/listing.h"

namespace lathe::amdgpu {

/// One of each generation.
inline constexpr std::array kGpus = {Arch::Gfx803,  Arch::Gfx90a,  Arch::Gfx942, Arch::Gfx950,
                                     Arch::Gfx1030, Arch::Gfx1100, Arch::Gfx1201};

/// All but the pseudo-instructions.
std::vector<mir::Opcode> realOpcodes();

/// None if the GPU does not have the instruction.
std::vector<Op> samplesOf(mir::Opcode opcode, const Gpu& gpu);

}  // namespace lathe::amdgpu
