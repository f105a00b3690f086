// The stages of the pipeline, in order. A function records the last one that it has been through,
// which tells the verifier what must hold and the pipeline where to go on.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lathe::mir {

enum class Stage : uint8_t { Translate, Optimize, Legalize, RegBank, Select, RegAlloc, Emit };

inline constexpr std::array<std::string_view, 7> kStageNames = {
    "translate", "optimize", "legalize", "regbank", "select", "regalloc", "emit"};

constexpr std::string_view nameOf(Stage stage) { return kStageNames[static_cast<size_t>(stage)]; }

constexpr std::optional<Stage> stageNamed(std::string_view name) {
  for (size_t at = 0; at < kStageNames.size(); ++at) {
    if (kStageNames[at] == name) return static_cast<Stage>(at);
  }
  return std::nullopt;
}

}  // namespace lathe::mir
