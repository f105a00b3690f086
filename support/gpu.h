// The GPUs that Lathe compiles for, a row each. The port and the code-object writer ask a row
// about traits and never for a GPU by name, so a new GPU of a known generation is a new row.
#pragma once

#include <cstdint>
#include <span>

#include "support/target.h"

namespace lathe {

/// The generations of the instruction set: gfx8, gfx90a, gfx942, gfx950, gfx10.3, gfx11 and gfx12.
enum class GpuIsa : uint8_t { Gcn3, Cdna2, Cdna3, Cdna4, Rdna2, Rdna3, Rdna4 };
inline constexpr size_t kGpuIsaCount = 7;

enum class GpuTrait : uint8_t {
  // What a wave starts with.
  /// The three work-item ids share v0, and else have a register each.
  PackedItemIds,
  /// Work-group ids are in the trap handler's registers, where any function can read them.
  GroupIdsInTrapRegisters,
  /// Registers tell where LDS and private memory lie among flat addresses.
  ApertureRegisters,
  /// Its descriptor has the bits for work-group processors, and no count of scalar registers.
  WorkgroupProcessors,
  /// Its descriptor says where the accumulation registers start.
  AccumulationRegisters,
  /// Its descriptor chooses how NaNs are treated.
  NanModes,

  // Memory.
  /// It has `global_` instructions, and not only `flat_` ones.
  GlobalAccesses,
  /// Accesses to LDS and private memory need no alignment, if the driver allows that.
  UnalignedAccesses,
  /// m0 holds the end of the LDS that the wave may reach.
  LimitsLdsByM0,
  /// An LDS compare-exchange takes the new value first.
  SwapsCompareExchange,
  /// An atomic among one GPU's waves works on memory that lies across PCIe too.
  RemoteAtomicsInAgent,
  /// An atomic sum of floats drops subnormal numbers, and has no flat form; nor has that of halves.
  EarlyFloatAtomics,
  /// A store that reaches the host may overtake earlier accesses.
  SystemStoresOvertake,
  /// A barrier needs all memory instructions to have ended.
  BarrierNeedsWait,

  // Arithmetic.
  /// A vector instruction can read two scalars, and a long one can have a literal.
  WideConstantBus,
  /// In a short encoding, the top bit of a half's register picks the register's upper half.
  NamesHalves,
  /// Sine and cosine take only a few turns.
  NarrowSineRange,
  /// `s_getpc` leaves the upper 16 bits zero.
  ZeroExtendsPc,

  // Hazards and faults of the hardware.
  /// Some instructions must lie a fixed number of wait states apart.
  WaitStates,
  /// A memory instruction may be run again after a page fault, so its inputs must outlast it.
  ReplaysFaults,
  /// Vector instructions overlap, and do not see all of each other's results at once.
  OverlapsVectorWork,
  /// A shift of 64 bits also reads the register after its count.
  ShiftReadsNextRegister,
  /// A multiply-add of 64 bits reads its factors again after it has written the low half.
  RereadsFactors,
  /// A vector instruction may get a stale result from a recent transcendental one.
  StaleTranscendentals,
  /// Once a vector instruction has read a scalar register, later writes to it take time to show.
  StaleScalars,
  /// A wave in privileged mode ignores `s_trap`.
  IgnoresTraps,
};
using GpuTraits = BitSet<GpuTrait, 64>;

/// How a wave learns where its private memory is, for flat accesses.
enum class FlatScratch : uint8_t {
  /// A register pair takes the size for a lane, and the wave's offset in units of 256 bytes.
  SizeAndOffset,
  /// A register pair takes the address.
  Registers,
  /// `s_setreg` takes the address.
  HardwareRegisters,
  /// The hardware sets it up, and has `scratch_` instructions that need no buffer descriptor.
  Automatic,
};

struct Gpu {
  Arch arch = Arch::Gfx803;
  uint16_t elfFlags = 0;
  GpuIsa isa = GpuIsa::Gcn3;
  GpuTraits traits;
  FlatScratch flatScratch = FlatScratch::Automatic;
  uint8_t waveSize = 64;
  /// A group's waves are spread over four SIMDs. Each has so many vector registers, hands them out
  /// in blocks, and has room for so many waves.
  uint16_t vectorRegistersPerSimd = 0;
  uint8_t vectorRegisterBlock = 8;
  uint8_t mostWavesPerSimd = 0;
  /// The hardware sets scalar registers up wrongly unless a kernel asks for this many.
  uint8_t leastInitialScalars = 0;
  uint32_t sharedBytes = 1 << 16;
  uint32_t privateBytesPerLane = 0;
  /// The units in which a driver states a group's LDS, and a wave's private memory.
  uint16_t sharedBlockBytes = 512;
  uint16_t privateBlockBytes = 1024;

  bool has(GpuTrait trait) const { return traits.contains(trait); }
  /// Private memory is reached through a buffer descriptor, which the entry point must set up, and
  /// the stack pointer counts the bytes of all lanes.
  bool hasScratchBuffer() const { return flatScratch != FlatScratch::Automatic; }
  /// The most vector registers that a wave can have if its group has `groupSize` work-items.
  unsigned vectorRegisterLimit(unsigned groupSize) const;
  /// The most that it can have with as many waves beside it as if it had only `needed`.
  unsigned vectorRegistersAtOccupancyOf(unsigned needed) const;
};

/// In the order of `Arch`.
std::span<const Gpu> allGpus();
/// Null for a CPU.
const Gpu* gpuOf(Arch arch);

}  // namespace lathe
