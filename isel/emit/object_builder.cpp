#include "isel/emit/object_builder.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "isel/emit/debug/dwarf_writer.h"
#include "runtime/object/architecture.h"
#include "support/error.h"

namespace lathe::isel {

using namespace runtime;

namespace {

/// Of a 32-bit distance.
constexpr uint64_t kReach = uint64_t{1} << 31;

constexpr mir::Symbol kPrivateData = {
    .kind = SymbolKind::Data, .linkage = Linkage::Internal, .isDefined = true};

uint64_t grow(Section& section, Align align, uint64_t size, uint8_t filler = 0) {
  section.align = std::max(section.align, align);
  const uint64_t offset = align.roundUp(section.size());
  if (offset + size >= kReach) fail("the section '", section.name, "' is 2 GiB or larger");
  if (section.isZeroed()) {
    section.zeroedSize = offset + size;
  } else {
    section.bytes.resize(offset + size, filler);
  }
  return offset;
}

}  // namespace

void ObjectBuilder::begin(mir::Module& module, const ObjectOptions& options) {
  module_ = &module;
  options_ = options;
  object_ = {.arch = module.machine().arch, .gpuAbi = module.gpuAbi};
  pool_ = {};
  text_ = {};
  constants_.clear();
  gotEntries_.clear();
  sections_.begin(module, options, object_);
  dwarf_.reset();
}

SectionId ObjectBuilder::startFunction(SymbolId symbol, Align align, uint8_t filler) {
  const mir::Symbol& info = module_->symbol(symbol);
  align = std::max(align, info.align);
  // A linker can put the stubs for far calls only between sections, so none may grow too large.
  const uint64_t limit = isGpu(object_.arch) ? UINT64_MAX : infoOf(object_.arch).callReach / 2;
  const SectionId own = sections_.forFunction(symbol);
  if (!own && (!text_ || align.roundUp(object_.sections[text_].size()) > limit)) {
    const std::string name = text_ ? concat(".text.", object_.sections.size()) : ".text";
    text_ = object_.sectionNamed(name, SectionKind::Code);
  }
  const SectionId id = own ? own : text_;
  Section& section = object_.sections[id];
  if (!info.prefix.empty()) grow(section, Align(), info.prefix.size(), filler);
  grow(section, align, 0, filler);
  std::ranges::copy(info.prefix, section.bytes.end() - info.prefix.size());
  return id;
}

void ObjectBuilder::define(SymbolId symbol, SectionId section, uint64_t offset, uint64_t size) {
  if (!object_.symbols.contains(symbol)) object_.symbols.resize(module_->symbols().size());
  Symbol& entry = object_.symbols[symbol];
  entry.section = section;
  entry.offset = offset;
  entry.size = size;
}

ObjectBuilder::Target ObjectBuilder::addToPool(std::span<const std::byte> bytes, Align align) {
  if (!pool_) pool_ = addPrivateSymbol({object_.sectionNamed(".rodata", SectionKind::ReadOnly)});
  Section& section = object_.sections[object_.symbols[pool_].section];
  const uint64_t offset = grow(section, align, bytes.size());
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(section.bytes.data() + offset));
  return {pool_, static_cast<int64_t>(offset)};
}

Place ObjectBuilder::addWords(std::string_view name, SectionKind kind,
                              std::initializer_list<uint64_t> words) {
  const SectionId id = object_.sectionNamed(name, kind);
  const uint64_t offset = grow(object_.sections[id], Align(8), 8 * words.size());
  std::memcpy(&object_.sections[id].bytes[offset], words.begin(), 8 * words.size());
  return {id, offset};
}

ObjectBuilder::GotEntry ObjectBuilder::gotEntryFor(SymbolId target) {
  GotEntry& entry = gotEntries_[target];
  if (entry.symbol) return entry;
  if (module_->symbol(target).linkage == Linkage::Internal) sections_.pinComdatOf(target);
  entry.place = addWords(".data.rel.ro", SectionKind::ReadOnlyAfterLoad, {0});
  entry.symbol = addPrivateSymbol(entry.place);
  object_.sections[entry.place.section].relocations.push_back({entry.place.offset, 0, target});
  return entry;
}

SymbolId ObjectBuilder::addPrivateSymbol(Place place) {
  const SymbolId symbol = module_->addSymbol(kPrivateData);
  define(symbol, place.section, place.offset, 0);
  return symbol;
}

Place ObjectBuilder::append(const Section& source) {
  const SectionId id = object_.sectionNamed(source.name, source.kind);
  object_.sections[id].isRetained |= source.isRetained;
  object_.sections[id].isExcluded |= source.isExcluded;
  const uint64_t offset = grow(object_.sections[id], source.align, source.size());
  std::ranges::copy(source.bytes,
                    object_.sections[id].bytes.data() + (source.bytes.empty() ? 0 : offset));
  return {id, offset};
}

Object ObjectBuilder::finish() {
  addModuleAsm();
  if (options_.emulatesThreadLocals) emulateThreadLocals();
  object_.symbols.resize(module_->symbols().size());
  for (const mir::Global& global : module_->globals) sections_.survey(global);
  for (const mir::Global& global : module_->globals) addGlobal(global);
  for (const mir::Alias& alias : module_->aliases) addAlias(alias);
  for (const mir::Global& global : module_->globals) {
    for (const mir::DataReference& reference : global.references) addReference(global, reference);
  }
  addInitializers(module_->constructors, SectionKind::Constructors);
  addInitializers(module_->destructors, SectionKind::Destructors);
  if (!object_.stackMaps.empty()) {
    const SectionId id = object_.sectionNamed(".llvm_stackmaps", SectionKind::ReadOnlyAfterLoad);
    encodeStackMaps(object_.stackMaps, object_.sections[id]);
    define(module_->addSymbol({"__LLVM_StackMaps", SymbolKind::Data, Linkage::Internal}), id, 0, 0);
  }
  if (dwarf_) dwarf_->finish(*this);
  object_.symbols.resize(module_->symbols().size());
  sections_.finish();
  if (!options_.forJit && !module_->isProgram && !isGpu(object_.arch)) useLocalAliases();
  describeSymbols();
  return std::move(object_);
}

/// Each variable's symbol comes to stand for its record: its size, its alignment, a word for the
/// runtime library, and the address of what it starts as, unless that is zero.
void ObjectBuilder::emulateThreadLocals() {
  std::vector<mir::Global> images;
  for (mir::Global& global : module_->globals) {
    mir::Symbol& variable = module_->symbol(global.symbol);
    if (!variable.isThreadLocal()) continue;
    const std::array<uint64_t, 4> words = {std::max<uint64_t>(global.size, 1),
                                           variable.align.bytes()};
    mir::Global image = std::exchange(global, {.symbol = global.symbol, .size = sizeof words});
    global.bytes.resize(sizeof words);
    std::memcpy(global.bytes.data(), words.data(), sizeof words);
    variable.align = Align(8);
    variable.section = {};
    variable.isCommon = false;
    if (image.bytes.empty() && image.references.empty()) continue;

    const std::string name = variable.name.empty() ? "" : concat("__emutls_t.", variable.name);
    mir::Symbol symbol = variable;
    symbol.name = name;
    symbol.threadModel = mir::ThreadModel::None;
    image.symbol = module_->addSymbol(symbol);
    image.isConstant = true;
    global.references.push_back({.offset = 3 * sizeof words[0], .symbol = image.symbol});
    images.push_back(std::move(image));
  }
  std::ranges::move(images, std::back_inserter(module_->globals));
  for (const mir::Alias& alias : module_->aliases) {
    const mir::Symbol& symbol = module_->symbol(alias.symbol);
    if (!symbol.isThreadLocal() || alias.offset == 0) continue;
    fail("'", symbol.name,
         "' is an alias of a part of a thread-local variable, which a JIT cannot emulate");
  }
}

void ObjectBuilder::addGlobal(const mir::Global& global) {
  const mir::Symbol& symbol = module_->symbol(global.symbol);
  if (symbol.isCommon) {
    if (!isZero(global)) fail("the common global '", symbol.name, "' is not all zero");
    object_.symbols[global.symbol].commonAlign = symbol.align;
    object_.symbols[global.symbol].size = global.size;
    if (!options_.forJit && !isGpu(object_.arch)) return;
  }
  const SectionId id = sections_.forGlobal(global);
  Section& section = object_.sections[id];
  if (global.size >= kReach || symbol.align.roundUp(section.size()) + global.size >= kReach) {
    fail("global '", symbol.name, "' takes the module's data past 2 GiB");
  }
  // Distinct globals have distinct addresses, even empty ones.
  const uint64_t size = symbol.section.empty() ? std::max<uint64_t>(global.size, 1) : global.size;
  const uint64_t offset = grow(section, symbol.align, size);
  if (!section.isZeroed()) std::ranges::copy(global.bytes, section.bytes.data() + offset);
  define(global.symbol, id, offset, global.size);
}

void ObjectBuilder::addAlias(const mir::Alias& alias) {
  if (module_->symbol(alias.symbol).isIndirect && options_.forJit) return addIndirectStub(alias);
  const Symbol target = object_.symbols[alias.target];
  define(alias.symbol, target.section, target.offset + alias.offset,
         alias.offset == 0 ? target.size : 0);
}

void ObjectBuilder::addIndirectStub(const mir::Alias& alias) {
  const ArchInfo& arch = infoOf(object_.arch);
  const Place gotEntry = addWords(".data", SectionKind::Writable, {0});
  const SymbolId gotEntrySymbol = addPrivateSymbol(gotEntry);
  object_.indirectFunctions.push_back({gotEntry, alias.target});

  const SectionId id = startFunction(alias.symbol, Align(arch.stub.size()), 0);
  Section& code = object_.sections[id];
  define(alias.symbol, id, code.size(), arch.stub.size());
  for (const Relocation& field : arch.stubRelocations) {
    code.relocations.push_back(
        {code.size() + field.offset, field.addend, gotEntrySymbol, field.kind});
  }
  code.bytes.insert(code.bytes.end(), arch.stub.begin(), arch.stub.end());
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

  if (module_->symbol(reference.symbol).isThreadLocal()) refuse();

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
                                    SectionKind kind) {
  for (const mir::Initializer& initializer : initializers) {
    Section& section = object_.sections[sections_.forInitializer(initializer, kind)];
    section.relocations.push_back({grow(section, Align(8), 8), 0, initializer.function});
  }
}

/// To a library's linker, an exported name may come to mean another object's definition. Code that
/// was promised this one therefore refers to its place instead.
void ObjectBuilder::useLocalAliases() {
  Table<SymbolId, SymbolId> aliases;
  const auto needsAlias = [&](SymbolId id) {
    const mir::Symbol& symbol = module_->symbol(id);
    if (!symbol.isFinal || symbol.linkage != Linkage::External || symbol.isIndirect ||
        symbol.visibility != Visibility::Default || !object_.symbols[id].section) {
      return false;
    }
    const GroupId group = object_.sections[object_.symbols[id].section].group;
    return !group || !object_.groups[group].isDeduplicated;
  };
  aliases.resize(object_.symbols.size());
  for (Section& section : object_.sections) {
    if (section.kind != SectionKind::Code) continue;
    for (Relocation& relocation : section.relocations) {
      const SymbolId id = relocation.symbol;
      if (infoOf(relocation.kind).via > RelocationInfo::Via::Stub || !needsAlias(id)) continue;
      if (!aliases[id]) {
        const Symbol target = object_.symbols[id];
        aliases[id] = module_->addSymbol({concat(module_->symbol(id).name, "$local"),
                                          module_->symbol(id).kind, Linkage::Internal});
        define(aliases[id], target.section, target.offset, 0);
      }
      relocation.symbol = aliases[id];
    }
  }
}

void ObjectBuilder::describeSymbols() {
  for (const SymbolId id : object_.symbols.ids()) {
    const mir::Symbol& source = module_->symbol(id);
    Symbol& symbol = object_.symbols[id];
    if (source.isDefined && !symbol.section && !symbol.commonAlign)
      fail("'", source.name, "' was never given its definition");
    symbol.name = source.name;
    symbol.isIndirect = source.isIndirect && !options_.forJit;
    symbol.isThreadLocal = source.isThreadLocal() && !options_.emulatesThreadLocals;
    if (source.isThreadLocal() && options_.emulatesThreadLocals && !source.name.empty()) {
      symbol.name.insert(0, kThreadRecordPrefix);
    }
    symbol.kind = source.kind;
    symbol.linkage = source.linkage;
    symbol.visibility = source.visibility;
  }
}

}  // namespace lathe::isel
