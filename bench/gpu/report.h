// The GPU benchmark's results, as tables and as JSON, with geometric means for each GPU and for
// all. A kernel that failed is named with its error, and is in no mean.
#pragma once

#include <span>
#include <string>

#include "bench/gpu/measure.h"
#include "support/error.h"

namespace lathe::bench::gpu {

struct Measurement {
  std::string kernel;
  Arch gpu;
  Result<Figures> figures;
};

std::string tablesOf(std::span<const Measurement> measurements);
std::string jsonOf(std::span<const Measurement> measurements, unsigned rounds);

}  // namespace lathe::bench::gpu
