// The GPUs that Lathe compiles for, a row each. The port and the code-object writer ask a row
// about traits and never for a GPU by name, so a new GPU of a known family is a new row.
#pragma once

#include <cstdint>

#include "support/target.h"

namespace lathe {

struct Gpu {
  /// Decides the encodings.
  enum class Family : uint8_t { Gfx9, Gfx11 };
  /// Which caches lie between a wave and memory, and how code writes them back or empties them.
  enum class Caches : uint8_t { Gfx90a, Gfx942, Gfx11 };

  Arch arch = Arch::Gfx1100;
  Family family = Family::Gfx9;
  Caches caches = Caches::Gfx90a;
  uint16_t elfFlags = 0;
  uint8_t waveSize = 64;
  /// The vector registers that the waves of one work-group have between them.
  uint16_t vectorRegistersPerGroup = 0;
  uint32_t sharedBytes = 1 << 16;
  uint32_t privateBytesPerLane = 0;
  /// Private memory is reached through a buffer descriptor, which the kernel must set up, and the
  /// stack pointer counts the bytes of all lanes.
  bool hasScratchBuffer = false;
  /// A memory instruction may be run again after a page fault, so its inputs must outlast it.
  bool replaysFaults = false;
  /// Vector instructions overlap, and do not see all of each other's results at once.
  bool overlapsVectorWork = false;
  /// The hardware sets scalar registers up wrongly unless a kernel asks for this many.
  uint8_t leastInitialScalars = 0;

  bool isGfx11() const { return family == Family::Gfx11; }
  /// The most vector registers that a wave can have if its group has `groupSize` work-items.
  unsigned vectorRegisterLimit(unsigned groupSize) const;
};

/// Null for a CPU.
const Gpu* gpuOf(Arch arch);

}  // namespace lathe
