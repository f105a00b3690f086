// Reads the relocatable objects of PAL, of Mesa and of no system, and links them as their drivers
// would. They describe no arguments, so a launch cannot be checked against them.
#pragma once

#include <string_view>

#include "runtime/gpu/hsa/code_object.h"

namespace lathe::tools::gpu {

/// Where PAL's table is in the image of such an object, in the same 4 GiB as its code.
inline constexpr uint64_t kPalTableOffset = 0x1000;

/// Takes HSA's code objects too.
runtime::hsa::CodeObject readGpuObject(std::string_view bytes);

}  // namespace lathe::tools::gpu
