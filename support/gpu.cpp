#include "support/gpu.h"

#include <algorithm>
#include <array>
#include <bit>

namespace lathe {
namespace {

using enum GpuTrait;

constexpr unsigned kAddressableVectors = 256;

constexpr GpuTraits kSinceGfx9 = {ApertureRegisters, GlobalAccesses, UnalignedAccesses};
constexpr GpuTraits kCdna = kSinceGfx9 | GpuTraits{PackedItemIds, AccumulationRegisters, NanModes,
                                                   WaitStates, ReplaysFaults};
constexpr GpuTraits kRdna = kSinceGfx9 | GpuTraits{WorkgroupProcessors, WideConstantBus};
constexpr GpuTraits kSinceGfx11 =
    kRdna | GpuTraits{PackedItemIds, SwapsCompareExchange, NamesHalves};

constexpr Gpu kGcn3 = {
    .isa = GpuIsa::Gcn3,
    .traits = {NanModes, LimitsLdsByM0, BarrierNeedsWait, NarrowSineRange, WaitStates},
    .flatScratch = FlatScratch::SizeAndOffset,
    .vectorRegistersPerSimd = 256,
    .vectorRegisterBlock = 4,
    .mostWavesPerSimd = 10,
    .privateBytesPerLane = 131'056};
constexpr Gpu kCdna2 = {.isa = GpuIsa::Cdna2,
                        .traits = kCdna | GpuTraits{EarlyFloatAtomics, ShiftReadsNextRegister},
                        .flatScratch = FlatScratch::Registers,
                        .vectorRegistersPerSimd = 512,
                        .mostWavesPerSimd = 8,
                        .privateBytesPerLane = 131'056};
constexpr Gpu kCdna3 = {.isa = GpuIsa::Cdna3,
                        .traits = kCdna | GpuTraits{RemoteAtomicsInAgent, OverlapsVectorWork},
                        .vectorRegistersPerSimd = 512,
                        .mostWavesPerSimd = 8,
                        .privateBytesPerLane = 131'056};
constexpr Gpu kCdna4 = [] {
  Gpu gpu = kCdna3;
  gpu.isa = GpuIsa::Cdna4;
  gpu.sharedBytes = 160 << 10;
  gpu.sharedBlockBytes = 1280;
  return gpu;
}();
constexpr Gpu kRdna2 = {.isa = GpuIsa::Rdna2,
                        .traits = kRdna | GpuTraits{NanModes},
                        .flatScratch = FlatScratch::HardwareRegisters,
                        .waveSize = 32,
                        .vectorRegistersPerSimd = 1024,
                        .vectorRegisterBlock = 16,
                        .mostWavesPerSimd = 16,
                        .privateBytesPerLane = 262'112};
constexpr Gpu kRdna3 = {.isa = GpuIsa::Rdna3,
                        .traits = kSinceGfx11 | GpuTraits{NanModes, RereadsFactors},
                        .waveSize = 32,
                        .vectorRegistersPerSimd = 1024,
                        .vectorRegisterBlock = 16,
                        .mostWavesPerSimd = 16,
                        .privateBytesPerLane = 262'136,
                        .privateBlockBytes = 256};
constexpr Gpu kRdna4 = {
    .isa = GpuIsa::Rdna4,
    .traits = kSinceGfx11 | GpuTraits{GroupIdsInTrapRegisters, RemoteAtomicsInAgent,
                                      SystemStoresOvertake, ZeroExtendsPc, StaleScalars},
    .waveSize = 32,
    .vectorRegistersPerSimd = 1024,
    .vectorRegisterBlock = 16,
    .mostWavesPerSimd = 16,
    .privateBytesPerLane = 2'097'144,
    .privateBlockBytes = 256};

/// What sets a chip apart from others of its generation.
struct Chip {
  GpuTraits faults;
  bool hasLargeRegisterFile = false;
  uint8_t leastInitialScalars = 0;
};

constexpr Gpu row(Arch arch, uint16_t elfFlags, Gpu gpu, Chip chip = {}) {
  gpu.arch = arch;
  gpu.elfFlags = elfFlags;
  gpu.traits |= chip.faults;
  gpu.leastInitialScalars = chip.leastInitialScalars;
  if (chip.hasLargeRegisterFile) {
    gpu.vectorRegistersPerSimd += gpu.vectorRegistersPerSimd / 2;
    gpu.vectorRegisterBlock += gpu.vectorRegisterBlock / 2;
  }
  return gpu;
}

constexpr GpuTraits kGfx110 = {StaleTranscendentals, IgnoresTraps};

constexpr std::array kGpus = {
    row(Arch::Gfx803, 0x2a, kGcn3),
    row(Arch::Gfx90a, 0x53f, kCdna2),
    row(Arch::Gfx942, 0x54c, kCdna3),
    row(Arch::Gfx950, 0x54f, kCdna4),
    row(Arch::Gfx1030, 0x36, kRdna2),
    row(Arch::Gfx1100, 0x41, kRdna3,
        {.faults = kGfx110, .hasLargeRegisterFile = true, .leastInitialScalars = 16}),
    row(Arch::Gfx1101, 0x46, kRdna3, {.faults = kGfx110, .hasLargeRegisterFile = true}),
    row(Arch::Gfx1102, 0x47, kRdna3, {.faults = kGfx110, .leastInitialScalars = 16}),
    row(Arch::Gfx1103, 0x44, kRdna3, {.faults = kGfx110}),
    row(Arch::Gfx1150, 0x43, kRdna3),
    row(Arch::Gfx1151, 0x4a, kRdna3, {.hasLargeRegisterFile = true}),
    row(Arch::Gfx1200, 0x48, kRdna4, {.hasLargeRegisterFile = true}),
    row(Arch::Gfx1201, 0x4e, kRdna4, {.hasLargeRegisterFile = true})};

}  // namespace

unsigned Gpu::vectorRegisterLimit(unsigned groupSize) const {
  const unsigned waves = std::bit_ceil((groupSize + waveSize - 1) / waveSize);
  return std::min(4U * vectorRegistersPerSimd / waves, kAddressableVectors);
}

unsigned Gpu::vectorRegistersAtOccupancyOf(unsigned needed) const {
  const unsigned blocks = vectorRegistersPerSimd / vectorRegisterBlock;
  const unsigned taken = std::max((needed + vectorRegisterBlock - 1) / vectorRegisterBlock, 1U);
  const unsigned waves = std::clamp<unsigned>(blocks / taken, 1, mostWavesPerSimd);
  return std::min(blocks / waves * vectorRegisterBlock, kAddressableVectors);
}

std::span<const Gpu> allGpus() { return kGpus; }

const Gpu* gpuOf(Arch arch) {
  return isGpu(arch) ? &kGpus[static_cast<size_t>(arch) - static_cast<size_t>(kGpus[0].arch)]
                     : nullptr;
}

}  // namespace lathe
