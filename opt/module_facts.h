// What the optimiser may assume of a module's symbols. It does not change while the functions are
// compiled, so all threads share it.
#pragma once

#include "mir/module.h"

namespace lathe::opt {

/// Who could put another definition in place of one that is neither internal nor weak.
enum class Overriding : uint8_t {
  /// Nobody, as in a JIT.
  None,
  /// A dynamic linker, unless the symbol says otherwise.
  ByLinker,
  /// The user, as in a REPL.
  Always,
};

class ModuleFacts {
 public:
  void begin(const mir::Module& module, Overriding overriding);

  /// Whether what runs, or is read, is this module's definition or one that does the same.
  bool trustsDefinition(SymbolId id) const;
  /// Null unless the symbol is a variable or constant that this module defines.
  const mir::Global* globalOf(SymbolId id) const {
    return globals_.contains(id) ? globals_[id] : nullptr;
  }
  /// The same, if its contents are known and never change.
  const mir::Global* constantOf(SymbolId id) const;

 private:
  const mir::Module* module_ = nullptr;
  Overriding overriding_ = Overriding::Always;
  Table<SymbolId, const mir::Global*> globals_;
};

}  // namespace lathe::opt
