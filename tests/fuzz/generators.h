// The sources of test functions. Each function has one right result, and in one build a seed
// always gives the same one.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/fuzz/batch.h"

namespace lathe::fuzz {

// These take branches at random, so that loops have several entries, until their fuel is spent.
// They read `randomInputs`.
TestFunction randomIrFunction(uint64_t seed);
TestFunction randomMirFunction(uint64_t seed);
/// For the optimiser: structured code with callees, aggregates and counted loops.
TestFunction randomCFunction(uint64_t seed);

/// Every opcode that computes a value, at every type, on every pair of edge operands.
std::vector<Batch> edgeBatches();

}  // namespace lathe::fuzz
