#include "jit/pipeline/call_graph.h"

#include <algorithm>

#include "jit/pipeline/cycles.h"
#include "mir/text/spelling.h"

namespace lathe::jit {

using namespace mir;

namespace {

bool isDiscardable(const Symbol& symbol, bool keepsLinkOnce) {
  if (symbol.isAvailableExternally) return true;
  // A linker keeps or drops a comdat as a whole, and may gather a named section for its own sake.
  return symbol.isDiscardable() && (symbol.linkage == Linkage::Internal || !keepsLinkOnce) &&
         !symbol.isRetained && symbol.section.empty() &&
         (symbol.comdat.empty() || symbol.comdat == symbol.name);
}

}  // namespace

void CallGraph::build(Module& module, FunctionSource& source, const opt::ModuleFacts& facts,
                      Options options) {
  const std::span<const Definition> definitions = source.definitions();
  const bool optimizes =
      options.optimizes && std::ranges::any_of(definitions, &Definition::isNaive);
  const bool findsCycles = optimizes && definitions.size() > 1;
  nodes_.assign(definitions.size(), {});
  droppable_.clear();
  users_.clear();
  firstUsers_.clear();
  for (uint32_t index = 0; index < definitions.size(); ++index) {
    const Definition& definition = definitions[index];
    const Symbol& symbol = module.symbol(definition.symbol);
    const bool isAlwaysInlined = definition.inlining == Inlining::Always;
    Node& node = nodes_[index];
    node.mayBeInlined =
        definitions.size() > 1 &&
        (isAlwaysInlined || (optimizes && definition.inlining != Inlining::Never)) &&
        facts.trustsDefinition(definition.symbol);
    node.mayBeDropped = options.drops &&
                        (optimizes || isAlwaysInlined || symbol.isAvailableExternally) &&
                        isDiscardable(symbol, options.keepsLinkOnce);
    firstUsers_.push_back(users_.size());
    if (!node.mayBeInlined && !node.mayBeDropped && !findsCycles) continue;

    node.mayBeDropped &= source.listUsers(index, users_) || symbol.isAvailableExternally;
    if (!node.mayBeInlined && !node.mayBeDropped) continue;
    const std::span<const uint32_t> users = std::span(users_).subspan(firstUsers_.back());
    node.useCount = users.size();
    node.mayBeInlined &= !users.empty();
    if (symbol.isAvailableExternally && !node.mayBeInlined) continue;
    for (const uint32_t user : users) nodes_[user].references.push_back(index);
    if (!node.mayBeDropped || symbol.isAvailableExternally) continue;
    droppable_.resize(module.symbols().size());
    droppable_[definition.symbol] = index;
  }
  if (hasDroppable()) pinWhatDataNeeds(module);
  if (!findsCycles) return;
  firstUsers_.push_back(users_.size());
  const std::vector<bool> isOnCycle = findNodesOnCycles(firstUsers_, users_);
  for (size_t index = 0; index < nodes_.size(); ++index)
    nodes_[index].isRecursive = isOnCycle[index];
}

void CallGraph::pinWhatDataNeeds(Module& module) {
  const auto pin = [&](SymbolId symbol) {
    if (const std::optional<uint32_t> index = droppable(symbol)) {
      nodes_[*index].mayBeDropped = false;
      droppable_[symbol].reset();
    }
  };
  for (const Global& global : module.globals) {
    for (const DataReference& reference : global.references) {
      pin(reference.symbol);
      pin(reference.relativeTo);
    }
  }
  for (const Alias& alias : module.aliases) pin(alias.target);
  for (const auto* const list : {&module.constructors, &module.destructors}) {
    for (const Initializer& initializer : *list) {
      pin(initializer.function);
      pin(initializer.key);
    }
  }
  for (const SymbolId id : module.symbols().ids()) {
    const Symbol& symbol = module.symbol(id);
    pin(symbol.associated);
    if (!symbol.comdat.empty() && symbol.comdat != symbol.name)
      pin(module.findSymbol(symbol.comdat));
  }
  forEachSymbolIn(module, module.assembly, pin);
}

void CallGraph::forEachSymbolIn(Module& module, std::string_view assembly,
                                const std::function<void(SymbolId)>& visit) {
  for (auto at = assembly.begin(); at != assembly.end();) {
    const auto start = std::find_if(at, assembly.end(), text::isNameByte);
    at = std::find_if_not(start, assembly.end(), text::isNameByte);
    std::string_view word(start, at);
    // In AT&T's syntax a dollar sign makes an immediate.
    word.remove_prefix(std::min(word.find_first_not_of('$'), word.size()));
    if (!word.empty()) visit(module.findSymbol(word));
  }
}

}  // namespace lathe::jit
