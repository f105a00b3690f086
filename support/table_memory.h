// The memory behind tables and arenas. What is large is mapped apart from the host's heap, on huge
// pages where the system has them: a huge function would spend much of its time on page faults and
// on misses of the TLB.
#pragma once

#include <cstddef>

namespace lathe {

inline constexpr size_t kHugePageBytes = size_t{2} << 20;

void* allocateTableMemory(size_t bytes);
/// `bytes` is what was asked for.
void freeTableMemory(void* memory, size_t bytes) noexcept;

template <typename T>
struct TableAllocator {
  using value_type = T;

  TableAllocator() = default;
  template <typename Other>
  explicit TableAllocator(const TableAllocator<Other>&) {}

  T* allocate(size_t count) {
    static_assert(alignof(T) <= alignof(std::max_align_t));
    return static_cast<T*>(allocateTableMemory(count * sizeof(T)));
  }
  void deallocate(T* items, size_t count) noexcept { freeTableMemory(items, count * sizeof(T)); }

  bool operator==(const TableAllocator&) const = default;
};

}  // namespace lathe
