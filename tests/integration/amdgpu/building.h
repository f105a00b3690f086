// Makes a GPU's object from IR text, with Lathe and with llc.
#pragma once

#include <string>
#include <string_view>

#include "support/target.h"

namespace lathe::amdgpu {

std::string buildWithLathe(std::string_view ir, Arch gpu, GpuAbi abi = GpuAbi::Hsa);
/// At -O2. Under HSA's ABI, it is linked too.
std::string buildWithLlc(std::string_view ir, Arch gpu, GpuAbi abi = GpuAbi::Hsa);

/// Puts `by` wherever `mark` is.
std::string filledIn(std::string text, std::string_view mark, std::string_view by);

}  // namespace lathe::amdgpu
