#include "support/target.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace lathe {
namespace {

constexpr std::array<std::string_view, 7> kFeatureNames = {"sse4.1", "popcnt", "lzcnt", "bmi",
                                                           "bmi2",   "avx",    "fma"};

/// Systems whose calling convention or object format is not System V's with 64-bit pointers.
constexpr std::array<std::string_view, 9> kForeignSystems = {
    "windows", "win32", "mingw", "cygwin", "uefi", "apple", "darwin", "macos", "x32"};

}  // namespace

std::string_view nameOf(Arch arch) {
  switch (arch) {
    case Arch::X86_64: return "x86_64";
  }
  return {};
}

std::string_view nameOf(Feature feature) { return kFeatureNames[static_cast<size_t>(feature)]; }

Arch parseTarget(std::string_view name) {
  const std::string_view arch = name.substr(0, name.find('-'));
  const bool isForeign = std::ranges::any_of(kForeignSystems, [&](std::string_view system) {
    return name.find(system) != std::string_view::npos;
  });
  if (!isForeign && (arch == "x86_64" || arch == "amd64" || name == "x86-64")) return Arch::X86_64;
  fail("unsupported target '", name, "': Lathe compiles for x86_64 with the System V ABI and ELF");
}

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
    if (feature && item[0] == '+') features.insert(*feature);
    if (feature && item[0] == '-') features.erase(*feature);
  }
  return features;
}

}  // namespace lathe
