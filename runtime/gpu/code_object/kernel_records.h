// The two descriptions of a kernel in a code object of version 5: the descriptor, which the
// hardware reads, and the metadata, which the runtime does.
#pragma once

#include <array>
#include <span>
#include <string>

#include "runtime/gpu/code_object/needs.h"

namespace lathe::runtime {

using KernelDescriptor = std::array<uint32_t, 16>;
inline constexpr std::string_view kDescriptorSuffix = ".kd";

/// `entry` is the distance from the descriptor to the code.
KernelDescriptor descriptorOf(const Gpu& gpu, const KernelNeeds& needs, int64_t entry);
/// The whole note, with its header.
std::string metadataNoteOf(const Gpu& gpu, const Object& object,
                           std::span<const KernelNeeds> kernels);

}  // namespace lathe::runtime
