// Measures one kernel on one GPU. The back ends take turns in each round, and each time is the
// least of the rounds. There are figures only for code that gives the host build's result.
#pragma once

#include <filesystem>
#include <vector>

#include "bench/backend.h"

namespace lathe::bench::gpu {

inline constexpr std::array kGpus = {Arch::Gfx1100, Arch::Gfx942, Arch::Gfx90a};

struct Cost {
  /// As the code object's metadata counts them.
  uint32_t vgprs = 0;
  /// Executed in the simulator, summed over the waves.
  uint64_t instructions = 0;
};

struct Figures {
  /// From IR in memory to Lathe's finished code object, or to LLVM's object before linking.
  PerBackend<std::chrono::nanoseconds> compileTimes{};
  /// Lathe's, from rounds of their own.
  jit::StageTimes stageTimes{};
  Cost lathe;
  /// At -O2.
  Cost llvm;
};

/// `source` follows bench/kernels/kernel.h, and `expected` is its result on the host.
Figures measure(const std::filesystem::path& source, Arch gpu,
                const std::vector<uint32_t>& expected, unsigned rounds);

}  // namespace lathe::bench::gpu
