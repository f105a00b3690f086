#include "runtime/loader/symbol_binding.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_map>

#include "support/error.h"

namespace lathe::runtime {
namespace {

using Names = std::set<std::string_view>;
using Exports = std::unordered_map<std::string_view, Binding>;

bool isFinal(const Symbol& symbol) { return symbol.section && symbol.linkage != Linkage::Weak; }

/// A common symbol beats a weak one, and a smaller common one.
bool outweighs(const Symbol& weak, const Symbol& earlier) {
  return weak.commonAlign && earlier.linkage == Linkage::Weak &&
         (!earlier.commonAlign || weak.size > earlier.size);
}

Exports findExports(std::span<const Object> objects, Names& duplicates) {
  Exports exports;
  for (uint32_t index = 0; index < objects.size(); ++index) {
    for (const Symbol& symbol : objects[index].symbols) {
      if (!symbol.section || symbol.linkage == Linkage::Internal) continue;
      const Binding binding = {.definition = &symbol, .object = index};
      const auto [entry, isNew] = exports.try_emplace(symbol.name, binding);
      if (isNew) continue;
      if (symbol.linkage == Linkage::Weak) {
        if (outweighs(symbol, *entry->second.definition)) entry->second = binding;
        continue;
      }
      if (entry->second.definition->linkage != Linkage::Weak) duplicates.insert(symbol.name);
      entry->second = binding;
    }
  }
  return exports;
}

std::vector<bool> findUsedSymbols(const Object& object) {
  std::vector<bool> isUsed(object.symbols.size());
  for (const Section& section : object.sections) {
    for (const Relocation& relocation : section.relocations)
      isUsed[relocation.symbol.index()] = true;
  }
  return isUsed;
}

/// Adds a clause such as "unresolved symbols 'a', 'b'".
void describe(std::string& message, std::string_view fault, const Names& names) {
  if (names.empty()) return;
  message += concat(message.empty() ? "" : "; ", fault, names.size() == 1 ? " symbol" : " symbols");
  std::string_view separator = " ";
  for (const std::string_view name : names) {
    message += concat(std::exchange(separator, ", "), '\'', name, '\'');
  }
}

}  // namespace

std::vector<Table<SymbolId, Binding>> bindSymbols(std::span<const Object> objects,
                                                  const SymbolResolver& resolve) {
  Names duplicates;
  Names unresolved;
  // Most small modules are alone and need nothing, and then no name is looked up.
  const bool isSelfContained =
      objects.size() == 1 && std::ranges::all_of(objects[0].symbols, isFinal);
  const Exports exports = isSelfContained ? Exports() : findExports(objects, duplicates);

  std::vector<Table<SymbolId, Binding>> bindings(objects.size());
  for (uint32_t index = 0; index < objects.size(); ++index) {
    const Object& object = objects[index];
    const std::vector<bool> isUsed =
        isSelfContained ? std::vector<bool>() : findUsedSymbols(object);
    bindings[index].resize(object.symbols.size());
    for (const SymbolId id : object.symbols.ids()) {
      const Symbol& symbol = object.symbols[id];
      Binding& binding = bindings[index][id];
      if (isFinal(symbol)) {
        binding = {.definition = &symbol, .object = index};
      } else if (const auto exported = exports.find(symbol.name); exported != exports.end()) {
        binding = exported->second;
      } else if (isUsed[id.index()]) {
        binding.hostAddress = resolve(symbol.name);
        if (!binding.hostAddress && symbol.linkage != Linkage::Weak) unresolved.insert(symbol.name);
      }
    }
  }

  std::string message;
  describe(message, "duplicate", duplicates);
  describe(message, "unresolved", unresolved);
  if (!message.empty()) fail(message);
  return bindings;
}

}  // namespace lathe::runtime
