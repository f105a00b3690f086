// In tailcc the callee pops its stack arguments, so a tail call may pass more or fewer than it got.
// The selector notes each change of the stack pointer on the call, return or jump that makes it.
//
// A function whose jumps pass more than it got first moves its entry state down by the difference,
// its *reserve*. From then on every way out only gives stack back.
#pragma once

#include <algorithm>

#include "mir/function.h"

namespace lathe::isel {

/// The bytes that a call's callee or a return pops. For a tail call, how much higher its stack
/// arguments start than the function's own.
inline int32_t stackChangeOf(mir::Inst inst) {
  std::span<const mir::Operand> operands = inst.inputs();
  if (!operands.empty() && operands.back().is(mir::OperandKind::Clobbers))
    operands = operands.first(operands.size() - 1);
  return !operands.empty() && operands.back().is(mir::OperandKind::Imm) ? operands.back().imm() : 0;
}

inline int32_t tailCallReserveOf(const mir::Function& function, mir::Opcode tailCall) {
  int32_t reserve = 0;
  if (function.ownSignature().convention != mir::CallingConvention::Tail) return reserve;
  for (const mir::BlockId block : function.blocks.ids()) {
    if (function.blocks[block].insts.empty()) continue;
    const mir::Inst exit = function.terminatorOf(block);
    if (exit.opcode == tailCall) reserve = std::max(reserve, -stackChangeOf(exit));
  }
  return reserve;
}

}  // namespace lathe::isel
