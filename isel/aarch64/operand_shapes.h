// The operands that the AArch64 emitter reads of each row.
#pragma once

#include "isel/operand_checks.h"

namespace lathe::aarch64 {

isel::OperandShape operandShapeOf(mir::Inst inst);

}  // namespace lathe::aarch64
