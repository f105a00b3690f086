#include "support/table_memory.h"

#include <sys/mman.h>

#include <new>

namespace lathe {
namespace {

/// Linux aligns a mapping for huge pages only if it is a whole number of them.
size_t inWholePages(size_t bytes) { return (bytes + kHugePageBytes - 1) & ~(kHugePageBytes - 1); }

}  // namespace

void* allocateTableMemory(size_t bytes) {
  if (bytes < kHugePageBytes) return operator new(bytes);
  void* const memory = mmap(nullptr, inWholePages(bytes), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  // Only a hint, so it may fail.
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void freeTableMemory(void* memory, size_t bytes) noexcept {
  if (bytes < kHugePageBytes) return operator delete(memory);
  munmap(memory, inWholePages(bytes));
}

}  // namespace lathe
