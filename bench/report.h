// The benchmark's results, for people and for programs. Means are geometric, over the modules that
// have the figure.
#pragma once

#include <span>
#include <string>

#include "bench/measure.h"

namespace lathe::bench {

std::string tablesOf(std::span<const Measurement> measurements);
std::string jsonOf(std::span<const Measurement> measurements, const Settings& settings);

}  // namespace lathe::bench
