// Up to gfx950, some instructions must lie a fixed number of wait states apart, and the hardware
// does not see to it. This fills the gaps with `s_nop`.
#pragma once

#include "isel/amdgpu/emit/listing.h"

namespace lathe::amdgpu {

/// Does nothing on a GPU that needs none.
void placeWaitStates(const Gpu& gpu, Listing& listing);

}  // namespace lathe::amdgpu
