// What a function does before its first instruction, and before its last.
#pragma once

#include "isel/amdgpu/emit/op_writer.h"

namespace lathe::amdgpu {

void writePrologue(OpWriter& out, const Frame& frame);
void writeEpilogue(OpWriter& out, const Frame& frame);

}  // namespace lathe::amdgpu
