// What a kernel or a shader does before its first instruction: it finds its private memory.
//
// Where that is reached through a buffer, s[0:3] must hold a descriptor of the wave's own part, and
// each ABI has another source for it:
//
// - HSA, and a kernel under Mesa: it arrives there, and another pair has the base for flat scratch.
// - PAL: it is loaded from a table, whose address s0 has the low half of.
// - A shader under Mesa: s[0:1] has its base, and the rest is constant.
// - No system: the loader writes its base into the code, by two relocations.
#pragma once

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/emit/op_writer.h"

namespace lathe::amdgpu {

/// Whether an entry point has its private memory set up.
inline bool usesScratch(const Frame& frame) {
  return frame.size() > 0 || frame.movesStackPointer();
}

/// Of an entry point that has been selected.
EntryState entryStateOf(const mir::Function& function);
void writeEntry(OpWriter& out, mir::Function& function, const Frame& frame);

}  // namespace lathe::amdgpu
