#include "isel/object_builder.h"

#include <algorithm>
#include <cstring>

#include "runtime/architecture.h"
#include "support/error.h"

namespace lathe::isel {

using namespace runtime;

namespace {

uint64_t grow(Section& section, Align align, uint64_t size, uint8_t filler = 0) {
  section.align = std::max(section.align, align);
  const uint64_t offset = align.roundUp(section.size());
  if (section.kind == SectionKind::Zeroed) {
    section.zeroedSize = offset + size;
  } else {
    section.bytes.resize(offset + size, filler);
  }
  return offset;
}

}  // namespace

void ObjectBuilder::begin(mir::Module& module) {
  module_ = &module;
  object_ = {.arch = module.machine().arch};
  pool_ = {};
  text_ = {};
  constants_.clear();
}

SectionId ObjectBuilder::startFunction(SymbolId symbol, Align align, uint8_t filler) {
  const mir::Symbol& info = module_->symbol(symbol);
  align = std::max(align, info.align);
  // A linker can put the stubs for far calls only between sections, so none may grow too large.
  const uint64_t limit = infoOf(object_.arch).callReach / 2;
  if (info.section.empty() && (!text_ || align.roundUp(object_.sections[text_].size()) > limit)) {
    const std::string name = text_ ? concat(".text.", object_.sections.size()) : ".text";
    text_ = object_.sectionNamed(name, SectionKind::Code);
  }
  const SectionId id =
      info.section.empty() ? text_ : object_.sectionNamed(info.section, SectionKind::Code);
  grow(object_.sections[id], align, 0, filler);
  return id;
}

void ObjectBuilder::define(SymbolId symbol, SectionId section, uint64_t offset, uint64_t size) {
  if (!object_.symbols.contains(symbol)) object_.symbols.resize(module_->symbols().size());
  Symbol& entry = object_.symbols[symbol];
  entry.section = section;
  entry.offset = offset;
  entry.size = size;
}

ObjectBuilder::Constant ObjectBuilder::constant(std::span<const uint64_t> words) {
  std::array<uint64_t, 4> padded{};
  if (words.size() > padded.size() || !std::has_single_bit(words.size())) {
    fail("a literal in memory has 1, 2 or 4 words");
  }
  std::ranges::copy(words, padded.begin());
  const auto [entry, isNew] = constants_.try_emplace({words.size(), padded});
  if (isNew) {
    const Constant place = reserveConstant(words.size_bytes(), Align(words.size_bytes()));
    std::memcpy(bytesOf(place), words.data(), words.size_bytes());
    entry->second = place.offset;
  }
  return {pool_, entry->second};
}

ObjectBuilder::Constant ObjectBuilder::reserveConstant(uint64_t size, Align align) {
  if (!pool_) {
    pool_ = module_->addSymbol(
        {.kind = SymbolKind::Data, .linkage = Linkage::Internal, .isDefined = true});
    define(pool_, object_.sectionNamed(".rodata", SectionKind::ReadOnly), 0, 0);
  }
  Section& section = object_.sections[object_.symbols[pool_].section];
  return {pool_, static_cast<int64_t>(grow(section, align, size))};
}

uint8_t* ObjectBuilder::bytesOf(Constant constant) {
  return object_.sections[object_.symbols[constant.pool].section].bytes.data() + constant.offset;
}

Object ObjectBuilder::finish() {
  object_.symbols.resize(module_->symbols().size());
  for (const mir::Global& global : module_->globals) addGlobal(global);
  for (const mir::Alias& alias : module_->aliases) {
    const Symbol target = object_.symbols[alias.target];
    define(alias.symbol, target.section, target.offset + alias.offset,
           alias.offset == 0 ? target.size : 0);
  }
  for (const mir::Global& global : module_->globals) {
    for (const mir::DataReference& reference : global.references) addReference(global, reference);
  }
  addInitializers(module_->constructors, ".init_array", SectionKind::Constructors);
  addInitializers(module_->destructors, ".fini_array", SectionKind::Destructors);
  describeSymbols();
  return std::move(object_);
}

SectionId ObjectBuilder::sectionFor(const mir::Global& global) {
  const std::string_view name = module_->symbol(global.symbol).section;
  if (name.starts_with(".init_array")) return object_.sectionNamed(name, SectionKind::Constructors);
  if (name.starts_with(".fini_array")) return object_.sectionNamed(name, SectionKind::Destructors);
  // Constants and variables may share a named section, which must stay in one piece.
  if (!name.empty()) return object_.sectionNamed(name, SectionKind::Writable);

  if (global.isConstant) {
    const bool holdsAddress = std::ranges::any_of(
        global.references,
        [](const mir::DataReference& reference) { return !reference.relativeTo; });
    return holdsAddress ? object_.sectionNamed(".data.rel.ro", SectionKind::ReadOnlyAfterLoad)
                        : object_.sectionNamed(".rodata", SectionKind::ReadOnly);
  }
  const bool isZero = global.references.empty() &&
                      std::ranges::all_of(global.bytes, [](uint8_t byte) { return byte == 0; });
  return isZero ? object_.sectionNamed(".bss", SectionKind::Zeroed)
                : object_.sectionNamed(".data", SectionKind::Writable);
}

void ObjectBuilder::addGlobal(const mir::Global& global) {
  constexpr uint64_t kReach = uint64_t{1} << 31;
  const mir::Symbol& symbol = module_->symbol(global.symbol);
  const SectionId id = sectionFor(global);
  Section& section = object_.sections[id];
  if (global.size >= kReach || section.size() + global.size >= kReach) {
    fail("global '", symbol.name, "' takes the module's data past 2 GiB");
  }
  // Distinct globals have distinct addresses, even empty ones.
  const uint64_t size = symbol.section.empty() ? std::max<uint64_t>(global.size, 1) : global.size;
  const uint64_t offset = grow(section, symbol.align, size);
  if (section.kind != SectionKind::Zeroed)
    std::ranges::copy(global.bytes, section.bytes.data() + offset);
  define(global.symbol, id, offset, global.size);
}

void ObjectBuilder::addReference(const mir::Global& global, const mir::DataReference& reference) {
  const Symbol& owner = object_.symbols[global.symbol];
  Section& section = object_.sections[owner.section];
  const uint64_t field = owner.offset + reference.offset;
  const bool isWord = reference.size == 8;
  const auto refuse = [&] {
    fail("global '", module_->symbol(global.symbol).name, "' holds at offset ", reference.offset,
         " an expression over addresses that no relocation can express");
  };

  Relocation relocation = {field, reference.addend, reference.symbol,
                           isWord ? RelocationKind::Absolute64 : RelocationKind::Absolute32};
  if (reference.relativeTo) {
    const Symbol& target = object_.symbols[reference.symbol];
    const Symbol& origin = object_.symbols[reference.relativeTo];
    if (origin.section && origin.section == target.section &&
        module_->symbol(reference.symbol).linkage != Linkage::Weak) {
      const uint64_t distance = target.offset - origin.offset + reference.addend;
      std::memcpy(section.bytes.data() + field, &distance, reference.size);
      return;
    }
    if (origin.section != owner.section) refuse();
    relocation.kind = isWord ? RelocationKind::Relative64 : RelocationKind::Relative32;
    relocation.addend += static_cast<int64_t>(field - origin.offset);
  }
  if (!isWord && reference.size != 4) refuse();
  section.relocations.push_back(relocation);
}

void ObjectBuilder::addInitializers(std::span<const mir::Initializer> initializers,
                                    std::string_view name, SectionKind kind) {
  for (const mir::Initializer& initializer : initializers) {
    std::string sectionName(name);
    if (initializer.priority != mir::Initializer::kDefaultPriority) {
      // Linkers sort these sections by name, so the priority takes five digits.
      const std::string digits = std::to_string(initializer.priority);
      sectionName += concat('.', std::string(5 - std::min<size_t>(digits.size(), 5), '0'), digits);
    }
    Section& section = object_.sections[object_.sectionNamed(sectionName, kind)];
    section.relocations.push_back({grow(section, Align(8), 8), 0, initializer.function});
  }
}

void ObjectBuilder::describeSymbols() {
  for (const SymbolId id : object_.symbols.ids()) {
    const mir::Symbol& source = module_->symbol(id);
    Symbol& symbol = object_.symbols[id];
    if (source.isDefined && !symbol.section)
      fail("'", source.name, "' was never given its definition");
    symbol.name = source.name;
    symbol.kind = source.kind;
    symbol.linkage = source.linkage;
    symbol.visibility = source.visibility;
  }
}

}  // namespace lathe::isel
