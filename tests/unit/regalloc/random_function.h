// Random selected code for the toy machine: any control flow, every constraint, high pressure.
#pragma once

#include <cstdint>

#include "mir/function.h"

namespace lathe::toy {

/// With `withTuples`, some values take two to four registers.
void buildRandomFunction(mir::Function& function, uint32_t seed, bool withTuples);

}  // namespace lathe::toy
