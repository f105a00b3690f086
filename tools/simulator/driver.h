// Does what a driver does before a launch: it puts the arguments and tables into memory, and
// chooses what each wave's first scalar registers hold.
#pragma once

#include <functional>

#include "tools/simulator/group.h"

namespace lathe::tools::gpu {

/// Copies a buffer into the simulator's memory, and returns its address.
using BufferPlacer = std::function<uint64_t(const runtime::hsa::Buffer&)>;

/// `image` is where the object is loaded. Fails unless `dispatch` suits the kernel.
Launch prepareLaunch(const runtime::hsa::CodeObject& object, runtime::hsa::Kernel kernel,
                     const runtime::hsa::Dispatch& dispatch, const Model& model, uint64_t image,
                     Memory& memory, const BufferPlacer& place);

}  // namespace lathe::tools::gpu
