// Finds what a C or C++ program expects its linker to supply, in this process.
#pragma once

#include <string>

namespace lathe::runtime {

/// A SymbolResolver over the libraries that are loaded, the maths, atomic and compiler support
/// libraries, and the few functions that only static archives hold. Code that calls the `atexit`
/// found here must stay loaded until the process exits.
void* findInProcess(const std::string& name);

}  // namespace lathe::runtime
