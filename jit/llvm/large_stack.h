// LLVM's verifier and printer recurse as deep as a chain of metadata or types is long, which is
// more than the stack of a host's thread need hold.
#pragma once

#include <cstddef>
#include <functional>

namespace lathe::jit {

/// Runs `work` on a thread of its own with a stack of this size, waits, and throws what it threw.
void onStackOf(size_t bytes, const std::function<void()>& work);

/// Only the pages that are touched take memory.
inline void onLargeStack(const std::function<void()>& work) { onStackOf(size_t{256} << 20, work); }

}  // namespace lathe::jit
