#include "opt/module_facts.h"

namespace lathe::opt {

using namespace mir;

void ModuleFacts::begin(const Module& module, Overriding overriding) {
  module_ = &module;
  overriding_ = overriding;
  globals_.assign(module.globals.empty() ? 0 : module.symbols().size());
  for (const Global& global : module.globals) globals_[global.symbol] = &global;
}

bool ModuleFacts::trustsDefinition(SymbolId id) const {
  const Symbol& symbol = module_->symbol(id);
  if (symbol.linkage == Linkage::Internal || symbol.isAvailableExternally) return true;
  if (symbol.linkage == Linkage::Weak) return symbol.isOdr;
  if (overriding_ != Overriding::ByLinker) return overriding_ == Overriding::None;
  return symbol.isOdr || symbol.isFinal || symbol.visibility != Visibility::Default ||
         module_->isProgram;
}

const Global* ModuleFacts::constantOf(SymbolId id) const {
  const Global* const global = globalOf(id);
  const bool isKnown = global != nullptr && global->isConstant &&
                       !module_->symbol(id).isExternallyInitialized && trustsDefinition(id);
  return isKnown ? global : nullptr;
}

}  // namespace lathe::opt
