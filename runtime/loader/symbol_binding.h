// Decides what each symbol of a set of objects stands for, by a linker's rules: a strong definition
// beats weak ones, the first weak one beats the rest, and the host supplies what is left.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "runtime/object/object.h"

namespace lathe::runtime {

/// Gives the address of a symbol that no object defines, or null if it knows none.
using SymbolResolver = std::function<void*(const std::string& name)>;

struct Binding {
  /// The definition and the index of its object, unless the host supplies the symbol.
  const Symbol* definition = nullptr;
  uint32_t object = 0;
  /// Null for a weak reference that nothing defines, and for a symbol that nothing uses.
  void* hostAddress = nullptr;
};

/// One table for each object. Fails with every duplicate and unresolved symbol in one message.
std::vector<Table<SymbolId, Binding>> bindSymbols(std::span<const Object> objects,
                                                  const SymbolResolver& resolve);

}  // namespace lathe::runtime
