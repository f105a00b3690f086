// The part of the ObjectBuilder that gives compiled functions their places.
#include <algorithm>
#include <cstring>

#include "isel/emit/debug/dwarf_writer.h"
#include "isel/emit/object_builder.h"
#include "support/error.h"

namespace lathe::isel {

using namespace runtime;

namespace {

/// What refers to a place in the function would outlive a group that the linker drops.
bool isPointedInto(const CompiledFunction& function) {
  const auto hasLabels = [](const CompiledFunction::AssembledAsm& statement) {
    return std::ranges::any_of(statement.object.symbols, [&](const Symbol& symbol) {
      return symbol.section && statement.object.sections[symbol.section].name == ".text";
    });
  };
  return !function.labels.empty() || !function.stackMaps.empty() ||
         std::ranges::any_of(function.asms, hasLabels);
}

}  // namespace

void ObjectBuilder::add(const CompiledFunction& function) {
  locals_.clear();
  for (const CompiledFunction::Local& local : function.locals)
    locals_.push_back(std::visit([&](const auto& each) { return place(each); }, local));
  if (isPointedInto(function)) sections_.pinComdatOf(function.symbol);

  const Place start = addCode(function);
  define(function.symbol, start.section, start.offset, function.size);
  for (const auto [label, offset] : function.labels)
    define(label, start.section, start.offset + offset, 0);
  if (function.gpu) {
    for (GpuReference& reference : object_.gpuFunctions.emplace_back(*function.gpu).references)
      reference.symbol = resolve(reference.symbol).symbol;
    return;
  }

  for (StackMap map : function.stackMaps) {
    map.unwindEntry = object_.unwindEntries.size();
    object_.stackMaps.push_back(std::move(map));
  }
  addUnwindEntry(function, start);
  if (!function.debug) return;
  if (!dwarf_) dwarf_ = std::make_shared<DwarfWriter>();
  dwarf_->addFunction(*function.debug, object_.unwindEntries.back(),
                      module_->symbol(function.symbol).linkage);
}

Place ObjectBuilder::addCode(const CompiledFunction& function) {
  const SectionId id = startFunction(function.symbol, function.align, function.filler);
  std::vector<uint8_t>& bytes = object_.sections[id].bytes;
  const uint64_t start = bytes.size();
  if (start + function.code.size() >= INT32_MAX - function.align.bytes())
    fail("the module's code is 2 GiB or larger");
  bytes.insert(bytes.end(), function.code.begin(), function.code.end());

  object_.needsExecutableStack |= function.needsExecutableStack;

  const auto firstRelocation = std::ssize(object_.sections[id].relocations);
  for (const Relocation& each : function.relocations) {
    const auto [symbol, offset] = resolve(each.symbol);
    object_.sections[id].relocations.push_back(
        {start + each.offset, each.addend + offset, symbol, each.kind});
  }
  if (function.asms.empty()) return {id, start};
  for (const auto& [offset, object] : function.asms) absorb(object, {id, start + offset});
  std::vector<Relocation>& all = object_.sections[id].relocations;
  std::ranges::sort(all.begin() + firstRelocation, all.end(), {}, &Relocation::offset);
  return {id, start};
}

void ObjectBuilder::addUnwindEntry(const CompiledFunction& function, Place start) {
  UnwindEntry entry = {.section = start.section,
                       .offset = start.offset,
                       .size = function.size,
                       .firstStep = static_cast<uint32_t>(object_.unwindSteps.size()),
                       .stepCount = static_cast<uint32_t>(function.unwindSteps.size()),
                       .signsWithBKey = function.signsWithBKey};
  object_.unwindSteps.insert(object_.unwindSteps.end(), function.unwindSteps.begin(),
                             function.unwindSteps.end());
  if (const std::optional<CompiledFunction::Handlers>& handlers = function.handlers) {
    const SectionId id = object_.sectionNamed(".gcc_except_table", SectionKind::ReadOnly);
    std::vector<uint8_t>& bytes = object_.sections[id].bytes;
    entry.handlers = {id, bytes.size()};
    bytes.insert(bytes.end(), handlers->bytes.begin(), handlers->bytes.end());
    for (const auto [type, field] : handlers->types) {
      const SymbolId target = gotEntryFor(type).symbol;
      object_.sections[id].relocations.push_back(
          {entry.handlers.offset + field, 0, target, RelocationKind::Relative32});
    }
    entry.personality = gotEntryFor(handlers->personality).place;
  }
  object_.unwindEntries.push_back(entry);
}

ObjectBuilder::Target ObjectBuilder::resolve(SymbolId symbol) const {
  if (!symbol || !mir::isLocal(symbol)) return {symbol};
  return locals_[symbol.index() - mir::kFirstLocalIndex];
}

ObjectBuilder::Target ObjectBuilder::place(const CompiledFunction::LibrarySymbol& symbol) {
  return {module_->librarySymbol(symbol.name, symbol.kind)};
}

ObjectBuilder::Target ObjectBuilder::place(const CompiledFunction::Constant& constant) {
  const auto words = std::as_bytes(std::span(constant.words).first(constant.count));
  const auto [entry, isNew] = constants_.try_emplace(constant);
  if (isNew) entry->second = addToPool(words, Align(words.size()));
  return entry->second;
}

ObjectBuilder::Target ObjectBuilder::place(const CompiledFunction::JumpTable& table) {
  return addToPool(std::as_bytes(std::span(table.entries)), Align(4));
}

}  // namespace lathe::isel
