// The names of targets and of the CPU features that Lathe makes use of.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "support/bit_set.h"

namespace lathe {

/// An instruction set together with a calling convention. Tables that this indexes have a row for
/// each CPU; the GPUs come last, and have theirs in gpu.h.
enum class Arch : uint8_t {
  // clang-format off
  X86_64, AArch64, AppleArm64,
  Gfx803, Gfx90a, Gfx942, Gfx950, Gfx1030, Gfx1100, Gfx1101, Gfx1102, Gfx1103, Gfx1150, Gfx1151,
  Gfx1200, Gfx1201,
  // clang-format on
};

/// Who loads and starts a GPU's code, as the system in its triple says.
enum class GpuAbi : uint8_t { Hsa, Pal, Mesa, Bare };

enum class Feature : uint8_t {
  Ssse3,
  Sse41,
  Sse42,
  Popcnt,
  Lzcnt,
  Bmi1,
  Bmi2,
  Avx,
  Avx2,
  Avx512,
  Fma,
  Lse,
  F16c,
  Cx16,
  /// An AArch64 multiply-add never follows a memory access directly.
  FixCortexA53,
  Lse2,
};
using Features = BitSet<Feature, 64>;

std::string_view nameOf(Arch arch);
constexpr bool isGpu(Arch arch) { return arch >= Arch::Gfx803; }
constexpr bool isArm(Arch arch) { return arch == Arch::AArch64 || arch == Arch::AppleArm64; }
/// The name that LLVM's "target-features" attribute uses, without the sign.
std::string_view nameOf(Feature feature);

/// Reads an architecture's name or a triple. Fails for a target that Lathe has no port for.
/// A GPU's triple may end in its name, as in "amdgcn-amd-amdhsa--gfx90a"; else `cpu` must name it.
Arch parseTarget(std::string_view name, std::string_view cpu = {});

/// Of a GPU's triple. None for a CPU, and for a name such as "gfx1100" that leaves the system open.
std::optional<GpuAbi> parseGpuAbi(std::string_view name);
std::string_view tripleOf(GpuAbi abi);

std::optional<Feature> featureNamed(std::string_view name);
/// Applies a list such as "+bmi2,-avx" to `features`. Those that Lathe has no use for are skipped.
Features applyFeatureList(Features features, std::string_view list);

}  // namespace lathe
