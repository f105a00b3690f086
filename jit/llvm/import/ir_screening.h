// LLVM's IR parser trusts its text. It recurses without a limit, expands vector constants of any
// length, and ends the process over a malformed intrinsic that it tries to upgrade.
#pragma once

#include "jit/llvm/import/documents.h"

namespace lathe::jit::llvm_mir {

/// Fails for IR that is not safe to parse, and for an intrinsic that is not declared and called
/// just as this LLVM defines it.
void screenIr(const TextBlock& ir);

}  // namespace lathe::jit::llvm_mir
