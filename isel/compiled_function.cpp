#include "isel/compiled_function.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::isel {

void CompiledFunction::adoptLibrarySymbols(const mir::Function& function) {
  assert(locals.empty());
  for (const mir::Symbol& each : function.librarySymbols())
    addLocal(LibrarySymbol{std::string(each.name), each.kind});
}

SymbolId CompiledFunction::addLocal(Local local) {
  locals.push_back(std::move(local));
  return SymbolId(mir::kFirstLocalIndex + locals.size() - 1);
}

SymbolId CompiledFunction::addConstant(std::span<const uint64_t> words) {
  Constant constant = {.count = words.size()};
  if (words.size() > constant.words.size() || !std::has_single_bit(words.size())) {
    fail("a literal in memory has 1, 2 or 4 words");
  }
  std::ranges::copy(words, constant.words.begin());
  return addLocal(constant);
}

}  // namespace lathe::isel
