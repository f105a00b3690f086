#include "support/target.h"

#include <algorithm>
#include <array>
#include <span>

#include "support/error.h"

namespace lathe {
namespace {

constexpr auto kFeatureNames = std::to_array<std::string_view>(
    {"ssse3", "sse4.1", "sse4.2", "popcnt", "lzcnt", "bmi", "bmi2", "avx", "avx2", "avx512f", "fma",
     "lse", "f16c", "cx16", "fix-cortex-a53-835769", "lse2"});

/// Indexed by Arch. `parseTarget` reads each back.
constexpr auto kTargetNames = std::to_array<std::string_view>(
    {"x86_64", "aarch64", "arm64-apple-macosx", "gfx803", "gfx90a", "gfx942", "gfx950", "gfx1030",
     "gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1200", "gfx1201"});

/// Indexed by GpuAbi.
constexpr auto kGpuTriples = std::to_array<std::string_view>(
    {"amdgcn-amd-amdhsa", "amdgcn--amdpal", "amdgcn-mesa-mesa3d", "amdgcn--"});

/// Systems whose calling convention is none of Lathe's, or whose pointers have 32 bits.
constexpr auto kForeignSystems = std::to_array<std::string_view>(
    {"windows", "win32", "mingw", "cygwin", "uefi", "x32", "ilp32", "pauthtest"});
constexpr auto kAppleSystems = std::to_array<std::string_view>({"apple", "darwin", "macos"});

/// A feature, and one that it builds on.
constexpr auto kPrerequisites = std::to_array<std::pair<Feature, Feature>>({
    {Feature::Sse41, Feature::Ssse3},
    {Feature::Sse42, Feature::Sse41},
    {Feature::Avx, Feature::Sse42},
    {Feature::Avx2, Feature::Avx},
    {Feature::Avx512, Feature::Avx2},
});

void add(Features& features, Feature added) {
  features.insert(added);
  for (const auto& [later, earlier] : kPrerequisites) {
    if (later == added) add(features, earlier);
  }
}

void remove(Features& features, Feature removed) {
  features.erase(removed);
  // These two have only AVX's encoding, yet asking for them does not change how vectors are passed.
  if (removed == Feature::Avx) features -= {Feature::Fma, Feature::F16c};
  for (const auto& [later, earlier] : kPrerequisites) {
    if (earlier == removed) remove(features, later);
  }
}

bool namesOneOf(std::string_view triple, std::span<const std::string_view> systems) {
  return std::ranges::any_of(systems, [&](std::string_view system) {
    return triple.find(system) != std::string_view::npos;
  });
}

Arch parseGpu(std::string_view name) {
  const auto gpus = std::span(kTargetNames).subspan(static_cast<size_t>(Arch::Gfx803));
  // The code runs with page faults and error correction on or off, so their flags do not matter.
  const auto found = std::ranges::find(gpus, name.substr(0, name.find(':')));
  if (found != gpus.end()) return static_cast<Arch>(std::to_address(found) - kTargetNames.data());
  std::string known;
  for (const std::string_view gpu : gpus) known += concat(known.empty() ? "" : ", ", gpu);
  if (name.empty()) fail("no GPU is named; Lathe compiles for ", known);
  fail("unknown GPU '", name, "': Lathe compiles for ", known);
}

}  // namespace

std::string_view nameOf(Arch arch) { return kTargetNames[static_cast<size_t>(arch)]; }

std::string_view nameOf(Feature feature) { return kFeatureNames[static_cast<size_t>(feature)]; }

Arch parseTarget(std::string_view name, std::string_view cpu) {
  if (name.starts_with("gfx")) return parseGpu(name);
  if (name.starts_with("amdgcn")) {
    parseGpuAbi(name);
    const size_t gpu = name.find("gfx");
    return parseGpu(gpu == std::string_view::npos ? cpu : name.substr(gpu));
  }
  const std::string_view arch = name.substr(0, name.find('-'));
  if (!namesOneOf(name, kForeignSystems)) {
    const bool isApple = namesOneOf(name, kAppleSystems);
    if (arch == "aarch64" || arch == "arm64") return isApple ? Arch::AppleArm64 : Arch::AArch64;
    if (!isApple && (arch == "x86_64" || arch == "amd64" || name == "x86-64")) return Arch::X86_64;
  }
  fail("unsupported target '", name,
       "': Lathe compiles for x86_64 with the System V ABI, for aarch64 with AAPCS64, and for "
       "AMD's GPUs");
}

std::optional<GpuAbi> parseGpuAbi(std::string_view name) {
  if (!name.starts_with("amdgcn-")) return std::nullopt;
  const size_t vendorEnd = name.find('-', name.find('-') + 1);
  std::string_view system = vendorEnd == std::string_view::npos ? "" : name.substr(vendorEnd + 1);
  system = system.substr(0, system.find('-'));
  if (system == "amdhsa") return GpuAbi::Hsa;
  if (system == "amdpal") return GpuAbi::Pal;
  if (system == "mesa3d") return GpuAbi::Mesa;
  if (system.empty() || system == "unknown") return GpuAbi::Bare;
  fail("unsupported target '", name, "': a GPU's system is amdhsa, amdpal, mesa3d or none");
}

std::string_view tripleOf(GpuAbi abi) { return kGpuTriples[static_cast<size_t>(abi)]; }

std::optional<Feature> featureNamed(std::string_view name) {
  const auto* found = std::ranges::find(kFeatureNames, name);
  if (found == kFeatureNames.end()) return std::nullopt;
  return static_cast<Feature>(found - kFeatureNames.begin());
}

Features applyFeatureList(Features features, std::string_view list) {
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), item.size() + 1));
    if (item.empty()) continue;
    const std::optional<Feature> feature = featureNamed(item.substr(1));
    if (feature && item[0] == '+') add(features, *feature);
    if (feature && item[0] == '-') remove(features, *feature);
  }
  return features;
}

}  // namespace lathe
