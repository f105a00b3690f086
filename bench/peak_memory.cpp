#include "bench/peak_memory.h"

#include <malloc.h>

#include <algorithm>
#include <string>

#include "runtime/loader/mapping.h"
#include "tools/common/files.h"

namespace lathe::bench {
namespace {

int64_t peakResidentBytes() {
  constexpr std::string_view kField = "VmHWM:";
  constexpr int64_t kUnit = 1024;
  const std::string status = tools::readFile("/proc/self/status");
  return std::stoll(status.substr(status.find(kField) + kField.size())) * kUnit;
}

/// See clear_refs in proc(5).
void resetPeak() { tools::writeFile("/proc/self/clear_refs", "5"); }

}  // namespace

uint64_t peakBytesOf(const std::function<void()>& work) {
  // Free memory that is still resident would serve `work` unseen.
  malloc_trim(0);
  resetPeak();
  const int64_t before = peakResidentBytes();
  work();
  return std::max<int64_t>(peakResidentBytes() - before, runtime::Mapping::pageAlign().bytes());
}

}  // namespace lathe::bench
