// The generic casts that may take no instruction.
#pragma once

#include "mir/opcode.h"

namespace lathe::isel {

/// Each use may walk a chain of casts that is no longer than this.
inline constexpr unsigned kShortChain = 16;

inline bool keepsBits(mir::Opcode opcode) {
  using namespace mir;
  return opcode == COPY || opcode == G_FREEZE || opcode == G_BITCAST || opcode == G_PTRTOINT ||
         opcode == G_INTTOPTR;
}

inline bool mayBeFreeCast(mir::Opcode opcode) {
  return (opcode >= mir::G_ZEXT && opcode <= mir::G_FREEZE) || opcode == mir::G_EXTRACT_VECTOR_ELT;
}

}  // namespace lathe::isel
