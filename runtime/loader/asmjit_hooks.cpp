// Debian's libasmjit.a has these three functions in its one object that is not
// position-independent. Defining them keeps that object out of the link, so that a client can be a
// shared library. They are weak, to give way to a client's own asmjit.

#include "runtime/loader/asmjit_hooks.h"

#include <cstdlib>

#include "runtime/loader/asmjit_versions.h"

void lathe::runtime::keepAsmjitHooks() {}

namespace asmjit {

[[gnu::weak]] const char* DebugUtils::LATHE_ASMJIT(errorAsString,
                                                   error_as_string)(Error /*err*/) noexcept {
  return "asmjit error";
}

[[gnu::weak]] void DebugUtils::LATHE_ASMJIT(debugOutput,
                                            debug_output)(const char* /*str*/) noexcept {}

/// Only a build with assertions calls it.
[[gnu::weak]] void DebugUtils::LATHE_ASMJIT(assertionFailed,
                                            assertion_failure)(const char* /*file*/, int /*line*/,
                                                               const char* /*msg*/) noexcept {
  std::abort();
}

}  // namespace asmjit
