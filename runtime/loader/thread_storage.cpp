#include "runtime/loader/thread_storage.h"

#include <dlfcn.h>
#include <link.h>

#include <span>

#include "runtime/loader/code_heap.h"
#include "runtime/loader/thread_copies.h"
#include "support/error.h"

// A host that is built with emulated thread-local storage has it.
extern "C" [[gnu::weak]] void* emulatedAddressOf(void* record) __asm__("__emutls_get_address");

namespace lathe::runtime {
namespace {

/// Which library's block of thread-local variables holds an address of this thread, and where.
struct BlockSearch {
  uintptr_t address = 0;
  /// The dynamic linker counts them from 1.
  uint64_t module = 0;
  uint64_t offset = 0;

  static int visit(dl_phdr_info* library, size_t /*size*/, void* search) {
    auto& self = *static_cast<BlockSearch*>(search);
    self.offset = self.address - reinterpret_cast<uintptr_t>(library->dlpi_tls_data);
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type == PT_TLS && self.offset < segment.p_memsz) {
        self.module = library->dlpi_tls_modid;
      }
    }
    return self.module != 0 ? 1 : 0;
  }
};

}  // namespace

bool ThreadStorage::supplies(const std::string& name) {
  return name == kThreadGetter || name.starts_with(kThreadRecordPrefix);
}

void* ThreadStorage::find(const std::string& name, const SymbolResolver& resolve) {
  if (name == kThreadGetter) return reinterpret_cast<void*>(&addressInThisThread);
  if (void* const record = resolve(name)) {
    if (isInCodeHeap(record)) return record;
    if (!emulatedAddressOf) fail("symbol '", name, "' needs '", kThreadGetter, "' in the process");
    return &hostVariables_.emplace_back(HostVariable{0, emulatedAddressOf, record});
  }

  const std::string variable = name.substr(kThreadRecordPrefix.size());
  BlockSearch search = {reinterpret_cast<uintptr_t>(resolve(variable))};
  if (search.address == 0) return nullptr;
  dl_iterate_phdr(BlockSearch::visit, &search);
  if (search.module == 0) fail("symbol '", variable, "' is not thread-local in this process");
  const auto locate =
      reinterpret_cast<decltype(HostVariable::locate)>(dlsym(RTLD_DEFAULT, "__tls_get_addr"));
  if (!locate) fail("the thread-local '", variable, "' needs a dynamically linked process");
  HostVariable& added =
      hostVariables_.emplace_back(HostVariable{0, locate, nullptr, search.module, search.offset});
  added.argument = &added.module;
  return &added;
}

/// A weak variable that nothing defines has no record.
void* ThreadStorage::addressInThisThread(void* record) {
  if (!record) return nullptr;
  if (*static_cast<const uint64_t*>(record) != 0)
    return copyInThisThread(*static_cast<ThreadRecord*>(record));
  const auto& variable = *static_cast<const HostVariable*>(record);
  return variable.locate(variable.argument);
}

}  // namespace lathe::runtime
