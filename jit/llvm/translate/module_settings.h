// Reads what a module's flags and named metadata ask of its object as a whole.
#pragma once

#include "jit/llvm/translate/symbols.h"

namespace lathe::jit::translate {

/// After the module's own data, since it may add some. Fails for what Lathe refuses.
void translateSettings(const llvm::Module& source, bool forJit, Symbols& symbols,
                       mir::Module& module);

/// Zero if the module has no such flag.
uint64_t numberOfFlag(const llvm::Module& source, std::string_view name);

}  // namespace lathe::jit::translate
