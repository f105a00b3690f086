// How each kind of memory is addressed: by a scalar base, a vector index and a constant, of which
// each has its own choice.
#pragma once

#include "isel/amdgpu/select/sources.h"

namespace lathe::amdgpu {

struct Address {
  /// A scalar pair for global memory, a slot for private memory, a symbol for LDS; or none.
  mir::Operand base;
  /// A vector register, or a pair if there is no base in flat or global memory; or none.
  mir::Operand index;
  int32_t offset = 0;

  operator isel::Operands() const { return {mir::Operand::ofAddress(offset, 1), base, index}; }
};

/// For a vector instruction, in the pointer's own address space.
Address addressOf(Selector& s, mir::Value pointer);
/// Of a buffer intrinsic.
Address bufferAddressOf(Selector& s, mir::Inst inst);
Segment segmentFor(const Selector& s, mir::Type pointer);
Address scalarAddressOf(Selector& s, mir::Value whole);

}  // namespace lathe::amdgpu
