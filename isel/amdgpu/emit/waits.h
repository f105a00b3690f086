// Places `s_waitcnt`. Memory instructions finish long after they start, and the hardware only
// counts how many are under way. This follows which registers await which, through the whole
// function, and waits as late and for as few as it can.
#pragma once

#include "isel/amdgpu/emit/listing.h"

namespace lathe::amdgpu {

/// Replaces every `WaitForAll` too.
void placeWaits(const Gpu& gpu, Listing& listing);

}  // namespace lathe::amdgpu
