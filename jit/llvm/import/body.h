// Imports one function: the order of its blocks, their terminators and phis.
#pragma once

#include "jit/llvm/import/scope.h"

namespace lathe::jit::llvm_mir {

/// Fills `function`, and verifies it. Errors about a line of the body carry its position.
void importBody(Scope& scope, const mir::FunctionAttributes& attributes, mir::Module& module,
                mir::Function& function);

}  // namespace lathe::jit::llvm_mir
