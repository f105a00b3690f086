// Names loaded functions in /tmp/perf-PID.map, where `perf report` looks for code that has no file.
#pragma once

#include "runtime/debug/loaded_code.h"

namespace lathe::runtime {

/// Whether the environment has LATHE_PERF_MAP=1.
bool isPerfMapRequested();

void addToPerfMap(const LoadedCode& loaded);

}  // namespace lathe::runtime
