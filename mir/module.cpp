#include "mir/module.h"

namespace lathe::mir {

SymbolId Module::addSymbol(Symbol symbol) {
  symbol.name = names_.copy(symbol.name);
  symbol.section = names_.copy(symbol.section);
  symbol.comdat = symbol.comdat == symbol.name ? symbol.name : names_.copy(symbol.comdat);
  if (!symbol.prefix.empty()) symbol.prefix = names_.copy(symbol.prefix);
  if (symbol.callBan != CallBan::None) {
    symbol.callBanReason = names_.copy(symbol.callBanReason);
    bansCalls_ = true;
  }
  return symbols_.add(symbol);
}

SymbolId Module::findSymbol(std::string_view name) {
  for (; symbolsIndexed_ < symbols_.size(); ++symbolsIndexed_) {
    const SymbolId id(symbolsIndexed_);
    if (!symbols_[id].name.empty()) symbolsByName_.emplace(symbols_[id].name, id);
  }
  const auto found = symbolsByName_.find(name);
  return found == symbolsByName_.end() ? SymbolId() : found->second;
}

SymbolId Module::librarySymbol(std::string_view name, SymbolKind kind) {
  const SymbolId known = findSymbol(name);
  return known ? known : addSymbol({name, kind});
}

}  // namespace lathe::mir
