#include "mir/module.h"

#include "mir/inline_asm.h"

namespace lathe::mir {
namespace {

uint64_t hashOf(const Signature& signature) {
  uint64_t hash = signature.fixedCount.value_or(0);
  for (const auto* list : {&signature.parameters, &signature.results}) {
    for (const Parameter& parameter : *list) {
      hash = hash * 1000003 + parameter.type.raw() + parameter.size + (parameter.isFloat ? 1 : 0);
    }
    hash *= 31;
  }
  return hash;
}

}  // namespace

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

SymbolId Module::libraryFunction(std::string_view name) {
  const SymbolId known = findSymbol(name);
  return known ? known : addSymbol({.name = name});
}

SignatureId Module::addSignature(const Signature& signature) {
  const uint64_t hash = hashOf(signature);
  for (auto [at, end] = signaturesByHash_.equal_range(hash); at != end; ++at) {
    if (this->signature(at->second) == signature) return at->second;
  }
  const SignatureId id(signatures_.size());
  signatures_.push_back(signature);
  signaturesByHash_.emplace(hash, id);
  return id;
}

AsmId Module::addInlineAsm(const InlineAsm& assembly) {
  return asms_.add(std::make_shared<const InlineAsm>(assembly));
}

}  // namespace lathe::mir
