// Finds the sections that list a program's constructors or destructors.
#pragma once

#include <span>
#include <vector>

#include "runtime/loader/symbol_binding.h"

namespace lathe::runtime {

struct FunctionList {
  size_t object = 0;
  SectionId section;
};

/// In the order that a linker gives them, and without those whose key another object defines.
std::vector<FunctionList> functionListsOf(SectionKind kind, std::span<const Object> objects,
                                          std::span<const Table<SymbolId, Binding>> bindings);

}  // namespace lathe::runtime
