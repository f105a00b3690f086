// Selects inline asm on a CPU. An INLINEASM has the results that are in registers and then one for
// each clobber. Its inputs are the Asm, the size of each operand, and the operands that are
// arguments.
#pragma once

#include "isel/select/selector.h"

namespace lathe::isel {

/// Defines `result` as 1 if the flags meet the condition with this keyword, and else as 0.
using EmitFlag = void (*)(Selector&, mir::Value result, unsigned keyword);

/// The register that an operand names though it is never allocated, or none. The allocator then
/// gives the operand any register, and moves around the text go between the two.
mir::Reg borrowedRegisterOf(const mir::Machine& machine, const mir::InlineAsm& assembly,
                            size_t operand);
/// It has neither text nor a callback, and is there for its constraints.
bool isEmpty(const mir::InlineAsm& assembly);

void selectInlineAsm(Selector& s, mir::Inst inst, EmitFlag emitFlag);

}  // namespace lathe::isel
