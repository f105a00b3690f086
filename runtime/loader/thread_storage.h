// Thread-local variables for loaded code, which knows each by a record. A thread gets its copy of a
// variable at first use, and loses it when it ends or the code is freed. A variable that the
// process defines stays where it is.
#pragma once

#include <cstdint>
#include <list>
#include <string>

#include "runtime/loader/symbol_binding.h"

namespace lathe::runtime {

/// It must outlive the code.
class ThreadStorage {
 public:
  static bool supplies(const std::string& name);
  /// The getter, or a record. For a variable that has none, `resolve` gives this thread's address.
  void* find(const std::string& name, const SymbolResolver& resolve);

 private:
  struct HostVariable {
    /// Where the records of loaded code have their size, which is never 0.
    uint64_t size = 0;
    /// `__tls_get_addr`, or the getter of the host's own emulation, and its argument.
    void* (*locate)(void*) = nullptr;
    void* argument = nullptr;
    /// The two words that `__tls_get_addr` reads.
    uint64_t module = 0;
    uint64_t offset = 0;
  };

  static void* addressInThisThread(void* record);

  std::list<HostVariable> hostVariables_;
};

}  // namespace lathe::runtime
