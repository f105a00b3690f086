// Assembles the text of inline and module-level asm with LLVM's MC layer.
#pragma once

#include "isel/emit/assembler.h"

namespace lathe::jit {

/// It has no state, and any number of threads may use it.
const isel::Assembler& llvmAssembler();

}  // namespace lathe::jit
