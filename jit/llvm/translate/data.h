// Translates all of a module but its function bodies: the bytes and relocations of its variables,
// its aliases, and its constructors and destructors.
#pragma once

#include "jit/llvm/translate/layouts.h"
#include "jit/llvm/translate/symbols.h"

namespace lathe::jit::translate {

void translateData(const llvm::Module& source, Layouts& layouts, Symbols& symbols,
                   mir::Module& module);

}  // namespace lathe::jit::translate
