// What a kernel does before its first instruction, and a function before its first and last.
#pragma once

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/emit/op_writer.h"

namespace lathe::amdgpu {

/// Whether the kernel has its private memory set up.
inline bool usesScratch(const Frame& frame) {
  return frame.size() > 0 || frame.movesStackPointer();
}

void writeKernelEntry(OpWriter& out, const Frame& frame, const EntryState& entry);
void writePrologue(OpWriter& out, const Frame& frame);
void writeEpilogue(OpWriter& out, const Frame& frame);

}  // namespace lathe::amdgpu
