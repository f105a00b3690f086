// The numbers that test functions are run on. No NaN among them signals, since targets differ on
// what the minimum of such a one is.
#pragma once

#include <string_view>

#include "tests/fuzz/batch.h"
#include "tests/fuzz/data_type.h"

namespace lathe::fuzz {

/// 0, 1, -1, the extremes and their neighbours; of floats also -0, subnormals, ties and NaNs.
std::vector<test::Bits> edgesOf(DataType type);

void appendLane(std::string& bytes, DataType type, test::Bits lane);

/// For random functions: a table of integers and one for each size of float.
const Inputs& randomInputs();

struct InputPlace {
  std::string_view base;
  unsigned offset = 0;
};

/// Where `randomInputs` has a value of this type, which must have no padding bits.
InputPlace randomInputPlace(Random& random, DataType type, unsigned align);

}  // namespace lathe::fuzz
