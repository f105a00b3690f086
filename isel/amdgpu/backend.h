// The port for AMD's GPUs: kernels, shaders and functions. docs/amdgpu.md explains it.
#pragma once

#include <memory>

#include "isel/backend.h"

namespace lathe::amdgpu {

/// It serves any of the GPUs: each function's machine says which.
std::unique_ptr<isel::Backend> makeBackend();

}  // namespace lathe::amdgpu
