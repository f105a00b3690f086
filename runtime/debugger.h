// Tells a debugger the names, unwind tables and debug information of loaded code, through the JIT
// interface that gdb defines. The entries are kept whether or not one is attached, so that core
// dumps have them too.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/loaded_code.h"

namespace lathe::runtime {

/// The debugger knows the code for as long as this lives.
class DebuggerEntry {
 public:
  /// gdb's `jit_code_entry`.
  struct Link {
    Link* next = nullptr;
    Link* previous = nullptr;
    const uint8_t* file = nullptr;
    uint64_t fileSize = 0;
  };

  explicit DebuggerEntry(const LoadedCode& loaded);
  ~DebuggerEntry();
  DebuggerEntry(const DebuggerEntry&) = delete;
  DebuggerEntry& operator=(const DebuggerEntry&) = delete;

 private:
  std::vector<uint8_t> file_;
  Link link_;
};

bool isDebuggerAttached();

}  // namespace lathe::runtime
