// Carries the options of an LLVM TargetMachine over to Lathe's, for ORC and the clang plugin.
#pragma once

#include "jit/llvm/module_compiler.h"

namespace llvm {
class TargetOptions;
}

namespace lathe::jit {

/// Fails for an option that Lathe refuses.
void applyTargetOptions(const llvm::TargetOptions& source, CompileOptions& options);

}  // namespace lathe::jit
