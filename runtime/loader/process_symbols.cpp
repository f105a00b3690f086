#include "runtime/loader/process_symbols.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unwind.h>

#include <array>
#include <bit>
#include <cstdlib>
#include <string_view>

#include "runtime/loader/process_locks.h"

extern "C" {
[[gnu::weak]] extern char jitDescriptor __asm__("__jit_debug_descriptor");
}

#ifdef __x86_64__
// What `__builtin_cpu_supports` reads.
extern "C" {
extern char cpuModel __asm__("__cpu_model");
extern char cpuFeatures __asm__("__cpu_features2");
int detectCpu() __asm__("__cpu_indicator_init");
}
#endif

namespace lathe::runtime {
namespace {

/// These are in libc_nonshared.a and libgcc.a, so `dlsym` cannot find them.
void* findInStaticArchives(std::string_view name) {
  if (name == "atexit") return reinterpret_cast<void*>(&atexit);
  if (name == "at_quick_exit") return reinterpret_cast<void*>(&at_quick_exit);
  if (name == "pthread_atfork") return reinterpret_cast<void*>(&pthread_atfork);
#ifdef __x86_64__
  if (name == "__cpu_model") return &cpuModel;
  if (name == "__cpu_features2") return &cpuFeatures;
  if (name == "__cpu_indicator_init") return reinterpret_cast<void*>(&detectCpu);
#endif
  return nullptr;
}

void* findInLibrary(const char* library, const std::string& name) {
  const ForkDelay delay;
  // The library stays loaded once its handle is closed, since code now points into it.
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_NODELETE);
  if (!handle) return nullptr;
  void* const address = dlsym(handle, name.c_str());
  dlclose(handle);
  return address;
}

}  // namespace

void* findInProcess(const std::string& name) {
  if (void* address = findInStaticArchives(name)) return address;
  if (void* address = dlsym(RTLD_DEFAULT, name.c_str())) return address;
  // A program with its unwinder linked in may not export it, and no other can resume for it.
  if (name == "_Unwind_Resume") return reinterpret_cast<void*>(&_Unwind_Resume);
  for (const char* library : kSupportLibraries) {
    if (void* address = findInLibrary(library, name)) return address;
  }
  return nullptr;
}

bool programHasJitDescriptor() {
  Dl_info owner = {};
  Dl_info program = {};
  return &jitDescriptor != nullptr && dladdr(&jitDescriptor, &owner) != 0 &&
         dladdr(std::bit_cast<const void*>(getauxval(AT_PHDR)), &program) != 0 &&
         owner.dli_fbase == program.dli_fbase;
}

}  // namespace lathe::runtime
