// Finds what a C or C++ program expects its linker to supply, in this process.
#pragma once

#include <string>

namespace lathe::runtime {

/// A SymbolResolver over the libraries that are loaded, the maths, atomic and compiler support
/// libraries, and the few functions that only static archives hold.
void* findInProcess(const std::string& name);

/// Whether another JIT's global `__jit_debug_descriptor` is in the program, and not in a library.
bool programHasJitDescriptor();

}  // namespace lathe::runtime
