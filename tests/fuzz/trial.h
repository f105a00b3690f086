// Compares what Lathe's code computes with the reference, and reduces a function that fails.
#pragma once

#include <span>

#include "tests/fuzz/ways.h"

namespace lathe::fuzz {

/// Prints a line for each function that fails, writes what is left of it after reducing to
/// NAME.ll or NAME.mir, and says how many there were.
unsigned countFailures(const Batch& batch, std::span<const Way> ways);

}  // namespace lathe::fuzz
