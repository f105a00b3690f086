// What a linker needs to know of a symbol. Both a MIR module and the Object made from it use these
// terms, and a symbol has the same index in both.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/index.h"

namespace lathe {

using SymbolId = Index<struct SymbolTag>;

enum class SymbolKind : uint8_t { Function, Data };

enum class Linkage : uint8_t {
  /// Seen by this module only.
  Internal,
  External,
  /// A definition that gives way to another, or a reference that may stay null.
  Weak,
};

enum class Visibility : uint8_t { Default, Protected, Hidden };

/// It lists libraries for the linker to add, each name followed by a zero byte.
inline constexpr std::string_view kDependentLibrariesSection = ".deplibs";
/// It holds the compiler's command lines, in the same way.
inline constexpr std::string_view kCommandLineSection = ".GCC.command.line";

/// Whether a section is `family` itself or one of its parts, as ".bss.x" is of ".bss".
constexpr bool isInFamily(std::string_view section, std::string_view family) {
  return section.starts_with(family) &&
         (section.size() == family.size() || section[family.size()] == '.');
}

}  // namespace lathe
