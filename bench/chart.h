// Compile time against run time as a picture: a dot for each program and back end, and a large one
// for each back end's geometric mean.
#pragma once

#include <span>
#include <string>

#include "bench/measure.h"

namespace lathe::bench {

/// An SVG document. Fails unless at least one of the programs ran.
std::string chartOf(std::span<const Measurement> measurements);

}  // namespace lathe::bench
