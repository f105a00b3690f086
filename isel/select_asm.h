// Selects inline asm on a CPU. An INLINEASM has the results that are in registers and then one for
// each clobber. Its inputs are the Asm, the size of each operand, and the operands that are
// arguments.
#pragma once

#include "isel/selector.h"

namespace lathe::isel {

/// Defines `result` as 1 if the flags meet the condition with this keyword, and else as 0.
using EmitFlag = void (*)(Selector&, mir::Value result, unsigned keyword);

void selectInlineAsm(Selector& s, mir::Inst inst, EmitFlag emitFlag);

}  // namespace lathe::isel
