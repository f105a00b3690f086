#include "runtime/gpu/hsa/library.h"

#include <dlfcn.h>

#include "support/error.h"

namespace lathe::runtime::hsa {
namespace {

void* open() {
  // The runtime leaves threads and exit handlers behind, so it must stay mapped.
  constexpr int kMode = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
  for (const char* name : {"libhsa-runtime64.so.1", "/opt/rocm/lib/libhsa-runtime64.so.1"}) {
    if (void* handle = dlopen(name, kMode)) return handle;
  }
  fail("ROCm's HSA runtime, libhsa-runtime64.so.1, cannot be loaded");
}

template <typename Function>
void bind(Function*& function, void* library, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  if (!function) fail("the HSA runtime lacks '", name, "'");
}

}  // namespace

Library::Library() : handle_(open(), dlclose) {
#define LATHE_BIND(member, symbol, ...) bind(member, handle_.get(), #symbol);
  LATHE_HSA_FUNCTIONS(LATHE_BIND)
#undef LATHE_BIND
  if (init() != kSuccess)
    fail("the HSA runtime does not start, for want of a GPU or of access to it");
}

Library::~Library() { shutDown(); }

void Library::check(StatusCode status, std::string_view what) const {
  if (status == kSuccess) return;
  const char* text = nullptr;
  if (describeStatus(status, &text) != kSuccess || !text)
    fail("cannot ", what, ": HSA status ", status);
  fail("cannot ", what, ": ", text);
}

}  // namespace lathe::runtime::hsa
