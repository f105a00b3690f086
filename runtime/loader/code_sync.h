// Makes cores see code that has just been written. On AArch64 the caches are not coherent for it,
// and on both CPUs a core may go on with instructions that it fetched before.
#pragma once

#include <cstdint>
#include <span>

namespace lathe::runtime {

/// `code` is at the addresses where it runs.
inline void flushCaches(std::span<uint8_t> code) {
  char* const first = reinterpret_cast<char*>(code.data());
  __builtin___clear_cache(first, first + code.size());
}

/// Has every core that runs a thread of this process drop the instructions that it has fetched.
void synchronizeCores();

}  // namespace lathe::runtime
