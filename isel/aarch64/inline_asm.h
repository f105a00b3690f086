// AArch64's names for registers and conditions in the constraints of inline asm, and its own codes.
#pragma once

#include "mir/inline_asm.h"

namespace lathe::aarch64 {

extern const mir::AsmSyntax kAsmSyntax;

}  // namespace lathe::aarch64
