// What debuggers and profilers are told of code that has been loaded.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "support/target.h"

namespace lathe::runtime {

struct LoadedCode {
  struct Function {
    std::string_view name;
    uint64_t address = 0;
    uint64_t size = 0;
  };

  struct DebugSection {
    std::string_view name;
    /// With its addresses filled in.
    std::span<const uint8_t> bytes;
  };

  Arch arch;
  std::span<const uint8_t> code;
  /// In .eh_frame's format, where it was loaded.
  std::span<const uint8_t> unwindTables;
  std::vector<Function> functions;
  std::vector<DebugSection> debugSections;
};

}  // namespace lathe::runtime
