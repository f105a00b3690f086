// The list of symbol files that gdb reads by its JIT interface. It is this copy of Lathe's alone:
// LLVM and other JITs keep theirs under the same names, with locks that Lathe cannot take.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lathe::runtime {

/// gdb's `jit_code_entry`.
struct DebuggerLink {
  DebuggerLink* next = nullptr;
  DebuggerLink* previous = nullptr;
  const uint8_t* file = nullptr;
  uint64_t fileSize = 0;
};

void addToDebuggerList(DebuggerLink& link);
void removeFromDebuggerList(DebuggerLink& link) noexcept;

size_t debuggerListLength();

}  // namespace lathe::runtime
