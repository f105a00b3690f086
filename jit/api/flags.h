// Reads the flags that the C APIs share.
#pragma once

#include <algorithm>

#include <lathe/jit_c.h>
#include <lathe/options.h>

namespace lathe::jit {

/// Takes the count out of `flags`.
inline unsigned takeThreadCount(uint64_t& flags) {
  const uint64_t field = flags & LATHE_THREADS(255);
  flags -= field;
  return std::max<unsigned>(field / LATHE_THREADS(1), 1);
}

inline OptLevel levelIn(uint64_t flags) {
  if ((flags & LATHE_NO_OPTIMIZE) != 0) return OptLevel::O0;
  return (flags & LATHE_BACK_END_ONLY) != 0 ? OptLevel::O1 : OptLevel::O2;
}

}  // namespace lathe::jit
