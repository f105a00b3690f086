// How an entry point is described to the drivers other than HSA's: PAL's note, and Mesa's register
// list and kernel header.
#pragma once

#include <span>
#include <string>

#include "runtime/gpu/code_object/needs.h"

namespace lathe::runtime {

/// The whole note, for a pipeline whose compute stage is `entry`.
std::string palNoteOf(const Gpu& gpu, std::string_view name, const KernelNeeds& entry);
/// The contents of `.AMDGPU.config`: pairs of a register and its value, for each entry in turn.
std::string registerListOf(const Gpu& gpu, std::span<const KernelNeeds> entries);
/// The `amd_kernel_code_t` before a kernel's code.
std::string mesaHeaderOf(const Gpu& gpu, const KernelNeeds& kernel);

}  // namespace lathe::runtime
