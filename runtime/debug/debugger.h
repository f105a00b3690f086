// Tells a debugger the names, unwind tables and debug information of loaded code, through the JIT
// interface that gdb defines. The entries are kept whether or not one is attached, so that core
// dumps have them too.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/debug/debugger_list.h"
#include "runtime/debug/loaded_code.h"

namespace lathe::runtime {

/// The debugger knows the code for as long as this lives.
class DebuggerEntry {
 public:
  explicit DebuggerEntry(const LoadedCode& loaded);
  ~DebuggerEntry();
  DebuggerEntry(const DebuggerEntry&) = delete;
  DebuggerEntry& operator=(const DebuggerEntry&) = delete;

 private:
  std::vector<uint8_t> file_;
  DebuggerLink link_;
};

}  // namespace lathe::runtime
