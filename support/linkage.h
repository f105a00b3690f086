// What a linker needs to know of a symbol. Both a MIR module and the Object made from it use these
// terms, and a symbol has the same index in both.
#pragma once

#include <cstdint>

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

}  // namespace lathe
