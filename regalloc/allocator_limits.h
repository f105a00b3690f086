// What the register allocator may spend. Tests give it very little, to force its rare paths.
#pragma once

#include "mir/machine.h"

namespace lathe::regalloc {

struct AllocatorLimits {
  /// Not to be allocated, though the machine allows it.
  mir::RegSet withheld;
  /// Bounds the work of finding where values are live.
  unsigned livenessStepsPerInstruction = 64;
};

}  // namespace lathe::regalloc
