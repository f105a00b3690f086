// RDNA stalls by itself until an ALU's result is there, but for a few cases. For those, this places
// `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`, or a `v_nop`.
#pragma once

#include "isel/amdgpu/emit/listing.h"

namespace lathe::amdgpu {

/// Does nothing on a GPU that needs none.
void awaitDependencies(const Gpu& gpu, bool isEntryPoint, Listing& listing);
/// For all that the scalar unit has yet to write.
Op waitForScalarResults();

}  // namespace lathe::amdgpu
