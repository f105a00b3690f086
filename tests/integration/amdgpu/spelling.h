// Writes an instruction in the syntax of LLVM's assembler. It goes by the row's name and operand
// letters alone, and knows none of its numbers.
#pragma once

#include <string>

#include "isel/amdgpu/emit/listing.h"

namespace lathe::amdgpu {

std::string spell(Op op, const Gpu& gpu);

}  // namespace lathe::amdgpu
