// Reads LATHE_THREADS out of the flags of the C APIs.
#pragma once

#include <algorithm>

#include <lathe/jit_c.h>

namespace lathe::jit {

/// Takes the count out of `flags`.
inline unsigned takeThreadCount(uint64_t& flags) {
  const uint64_t field = flags & LATHE_THREADS(255);
  flags -= field;
  return std::max<unsigned>(field / LATHE_THREADS(1), 1);
}

}  // namespace lathe::jit
