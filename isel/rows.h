// A port numbers the rows of its instruction table from 0, and its opcodes after the generic ones.
#pragma once

#include <cstdint>

#include "mir/opcode.h"

namespace lathe::isel {

constexpr mir::Opcode opcodeOfRow(auto row) {
  return static_cast<mir::Opcode>(mir::kFirstMachineOpcode + static_cast<uint16_t>(row));
}

template <typename Row>
constexpr Row rowOfOpcode(mir::Opcode opcode) {
  return static_cast<Row>(opcode - mir::kFirstMachineOpcode);
}

}  // namespace lathe::isel
