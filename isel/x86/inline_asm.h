// x86-64's names for registers and conditions in the constraints of inline asm, and its own codes.
#pragma once

#include "mir/inline_asm.h"

namespace lathe::x86 {

extern const mir::AsmSyntax kAsmSyntax;

/// What AT&T syntax calls so many low bytes of a register, without the '%'.
std::string registerName(mir::Reg reg, unsigned bytes);

}  // namespace lathe::x86
