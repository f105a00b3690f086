// Each thread's copies of the thread-local variables that loaded code defines. Unlike libgcc's
// emulation, it can forget a variable, and uses its slot again.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>

namespace lathe::runtime {

/// What stands for a variable in loaded code.
struct ThreadRecord {
  uint64_t size;
  uint64_t align;
  /// Its place in each thread's table, from 1. Zero until a thread uses it.
  std::atomic<uint64_t> slot;
  /// Null for zeros.
  const void* initialBytes;
};

/// Throws std::bad_alloc if there is no memory for a first use.
void* copyInThisThread(ThreadRecord& record);

/// Of the variables whose records lie in `data`. No thread may use them again.
void freeThreadCopies(std::span<const uint8_t> data) noexcept;

}  // namespace lathe::runtime
