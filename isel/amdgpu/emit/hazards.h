// Keeps apart the instructions that the hardware does not: with `s_nop` on gfx9, where each hazard
// takes a fixed number of wait states, and with `s_waitcnt_depctr` on gfx11.
#pragma once

#include "isel/amdgpu/emit/listing.h"

namespace lathe::amdgpu {

void avoidHazards(const Gpu& gpu, Listing& listing);

}  // namespace lathe::amdgpu
