#include "jit/api/context.h"

#include "jit/api/flags.h"
#include "runtime/loader/asmjit_hooks.h"
#include "runtime/loader/host_features.h"
#include "support/error.h"

namespace lathe::api {

// Counting up from its own address, shifted, keeps one context away from the identities of another.
Context::Context(uint64_t flags)
    : hostFeatures(runtime::hostFeatures()),
      nextIdentity_(reinterpret_cast<uintptr_t>(this) << 16) {
  pipelineOptions.threads = jit::takeThreadCount(flags);
  if (flags >= 2 * LATHE_BACK_END_ONLY) fail("the JIT was made with unknown flags");
  runtime::keepAsmjitHooks();
  pipelineOptions.level = jit::levelIn(flags);
  pipelineOptions.verify = (flags & LATHE_VERIFY) != 0;
  loadOptions.registersUnwindTables = (flags & LATHE_NO_UNWIND_TABLES) == 0;
  loadOptions.tellsDebugger = (flags & LATHE_NO_DEBUGGER) == 0;
  loadOptions.writesPerfMap |= (flags & LATHE_PERF_MAP) != 0;
  loadOptions.packsSmallModules = true;
}

}  // namespace lathe::api
