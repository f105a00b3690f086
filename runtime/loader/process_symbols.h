// Finds what a C or C++ program expects its linker to supply, in this process.
#pragma once

#include <array>
#include <string>

namespace lathe::runtime {

/// What a linked program can count on, though its process may not have loaded them.
inline constexpr std::array kSupportLibraries = {"libm.so.6", "libgcc_s.so.1", "libatomic.so.1"};

/// A SymbolResolver over the libraries that are loaded, the maths, atomic and compiler support
/// libraries, and the few functions that only static archives hold.
void* findInProcess(const std::string& name);

/// Whether another JIT's global `__jit_debug_descriptor` is in the program, and not in a library.
bool programHasJitDescriptor();

}  // namespace lathe::runtime
