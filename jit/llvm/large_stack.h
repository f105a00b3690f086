// LLVM's verifier and printer recurse as deep as a chain of metadata or types is long, which is
// more than the stack of a host's thread need hold.
#pragma once

#include <functional>

namespace lathe::jit {

/// Runs `work` on a thread of its own with a stack of 256 MiB, waits, and throws what it threw.
void onLargeStack(const std::function<void()>& work);

}  // namespace lathe::jit
