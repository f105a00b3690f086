// Measures memory from outside, by Linux's count of resident pages, so that it is the same measure
// for every allocator and slows none of them down.
#pragma once

#include <cstdint>
#include <functional>

namespace lathe::bench {

/// How far `work` raises the process's resident memory at its highest. At least one page. Code that
/// runs for the first time counts too, so run it once before.
uint64_t peakBytesOf(const std::function<void()>& work);

}  // namespace lathe::bench
