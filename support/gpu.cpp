#include "support/gpu.h"

#include <algorithm>
#include <array>
#include <bit>

namespace lathe {
namespace {

constexpr std::array kGpus = {
    Gpu{.arch = Arch::Gfx90a,
        .family = Gpu::Family::Gfx9,
        .caches = Gpu::Caches::Gfx90a,
        .elfFlags = 0x53f,
        .waveSize = 64,
        .vectorRegistersPerGroup = 4 * 512,
        .privateBytesPerLane = 131'056,
        .hasScratchBuffer = true,
        .replaysFaults = true},
    Gpu{.arch = Arch::Gfx942,
        .family = Gpu::Family::Gfx9,
        .caches = Gpu::Caches::Gfx942,
        .elfFlags = 0x54c,
        .waveSize = 64,
        .vectorRegistersPerGroup = 4 * 512,
        .privateBytesPerLane = 131'056,
        .replaysFaults = true,
        .overlapsVectorWork = true},
    Gpu{.arch = Arch::Gfx1100,
        .family = Gpu::Family::Gfx11,
        .caches = Gpu::Caches::Gfx11,
        .elfFlags = 0x41,
        .waveSize = 32,
        .vectorRegistersPerGroup = 4 * 1536,
        .privateBytesPerLane = 262'136,
        .leastInitialScalars = 16},
};

}  // namespace

unsigned Gpu::vectorRegisterLimit(unsigned groupSize) const {
  constexpr unsigned kAddressable = 256;
  const unsigned waves = std::bit_ceil((groupSize + waveSize - 1) / waveSize);
  return std::min(vectorRegistersPerGroup / waves, kAddressable);
}

const Gpu* gpuOf(Arch arch) {
  const auto* found = std::ranges::find(kGpus, arch, &Gpu::arch);
  return found == kGpus.end() ? nullptr : found;
}

}  // namespace lathe
