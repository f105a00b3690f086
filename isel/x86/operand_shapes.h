// The operands that the x86-64 emitter reads of each row.
#pragma once

#include "isel/operand_checks.h"

namespace lathe::x86 {

isel::OperandShape operandShapeOf(mir::Inst inst);

}  // namespace lathe::x86
