#include "isel/emit/section_chooser.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/object/architecture.h"
#include "support/error.h"

namespace lathe::isel {

using namespace runtime;
using enum SectionKind;

namespace {

/// Tools read these from the file, and no program has them in memory.
constexpr auto kUnloadedSections = std::to_array<std::string_view>(
    {"__llvm_covmap", "__llvm_covfun", "__llvm_covdata", "__llvm_covnames", ".llvmbc", ".llvmcmd",
     kDependentLibrariesSection, kCommandLineSection});

/// Only the start-up code of a linked program calls what these list.
constexpr auto kStartUpSections =
    std::to_array<std::string_view>({".preinit_array", ".ctors", ".dtors"});

/// Indexed by SectionKind, for the kinds that a global without a section can have.
constexpr auto kUsualNames = std::to_array<std::string_view>(
    {".text", ".rodata", ".data.rel.ro", ".data", ".bss", "", "", ".tdata", ".tbss", ""});

bool isData(SectionKind kind) { return kind >= ReadOnly && kind <= Writable; }

bool isForZeros(std::string_view section) {
  return isInFamily(section, ".bss") || isInFamily(section, ".sbss") ||
         section.starts_with(".gnu.linkonce.b.");
}

}  // namespace

bool isZero(const mir::Global& global) {
  return global.references.empty() &&
         std::ranges::all_of(global.bytes, [](uint8_t byte) { return byte == 0; });
}

void SectionChooser::begin(const mir::Module& module, const ObjectOptions& options,
                           Object& object) {
  module_ = &module;
  object_ = &object;
  options_ = options.sections;
  emulatesThreadLocals_ = options.emulatesThreadLocals;
  hasSystemLinker_ = !options.forJit && !isGpu(object.arch);
  groups_.clear();
  sharedKinds_.clear();
  associations_.clear();
}

SectionId SectionChooser::forFunction(SymbolId function) {
  const mir::Symbol& symbol = module_->symbol(function);
  const bool standsApart = !symbol.comdat.empty() || symbol.isRetained || symbol.associated ||
                           options_.separatesFunctions;
  if (symbol.section.empty() && !(standsApart && hasSystemLinker_)) return {};
  return sectionFor(function, ".text", Code, options_.separatesFunctions);
}

SectionKind SectionChooser::kindOf(const mir::Global& global) const {
  const mir::Symbol& symbol = module_->symbol(global.symbol);
  const std::string_view name = symbol.section;
  const bool mayOmitZeros = name.empty() && !options_.fillsZeros;
  if (symbol.isThreadLocal() && !emulatesThreadLocals_) {
    return (mayOmitZeros || isInFamily(name, ".tbss")) && isZero(global) ? ThreadZeroed
                                                                         : ThreadData;
  }
  if (!name.empty()) {
    if (isInFamily(name, ".init_array")) return Constructors;
    if (isInFamily(name, ".fini_array")) return Destructors;
    if (symbol.isExcluded || std::ranges::count(kUnloadedSections, name) != 0) return Debug;
    if (isForZeros(name)) return isZero(global) ? Zeroed : Writable;
    if (isInFamily(name, ".preinit_array")) return Writable;
  }
  if (!global.isConstant) return mayOmitZeros && isZero(global) ? Zeroed : Writable;
  const bool holdsAddress = std::ranges::any_of(
      global.references, [](const mir::DataReference& reference) { return !reference.relativeTo; });
  if (holdsAddress || isInFamily(name, ".data.rel.ro")) return ReadOnlyAfterLoad;
  if (isInFamily(name, ".data")) return Writable;
  return name == ".text" && !isGpu(object_->arch) ? Code : ReadOnly;
}

void SectionChooser::survey(const mir::Global& global) {
  const std::string_view name = module_->symbol(global.symbol).section;
  if (name.empty()) return;
  const auto isItsFamily = [&](std::string_view family) { return isInFamily(name, family); };
  if (!hasSystemLinker_ && std::ranges::any_of(kStartUpSections, isItsFamily)) {
    fail("only a linked program runs what is in the section '", name, "'");
  }
  const SectionKind kind = kindOf(global);
  if (!isData(kind)) return;
  SectionKind& shared = sharedKinds_.try_emplace(name, kind).first->second;
  shared = std::max(shared, kind);
}

SectionId SectionChooser::forGlobal(const mir::Global& global) {
  const std::string_view name = module_->symbol(global.symbol).section;
  SectionKind kind = kindOf(global);
  if (!name.empty() && isData(kind)) kind = sharedKinds_.at(name);
  return sectionFor(global.symbol, kUsualNames[static_cast<size_t>(kind)], kind,
                    options_.separatesData);
}

SectionId SectionChooser::sectionFor(SymbolId symbol, std::string_view usualName, SectionKind kind,
                                     bool isSeparate) {
  const mir::Symbol& info = module_->symbol(symbol);
  const std::string_view name = info.section.empty() ? usualName : info.section;
  isSeparate = isSeparate && info.section.empty();
  if (!hasSystemLinker_ || !(isSeparate || !info.comdat.empty() || info.isRetained ||
                             info.isExcluded || info.associated)) {
    return object_->sectionNamed(name, kind);
  }
  const SectionId id = object_->sections.add(
      {.name = isSeparate && !info.name.empty() ? concat(name, '.', info.name) : std::string(name),
       .kind = kind,
       .group = groupOf(symbol),
       .isRetained = info.isRetained && !info.isExcluded,
       .isExcluded = info.isExcluded});
  if (info.associated) associations_.emplace_back(id, info.associated);
  return id;
}

GroupId SectionChooser::groupNamed(std::string_view name) {
  GroupId& group = groups_[name];
  if (!group) group = object_->groups.add({.name = std::string(name)});
  return group;
}

GroupId SectionChooser::groupOf(SymbolId symbol) {
  const mir::Symbol& info = module_->symbol(symbol);
  if (info.comdat.empty()) return {};
  const GroupId id = groupNamed(info.comdat);
  Group& group = object_->groups[id];
  if (info.comdat == info.name) group.key = symbol;
  if (info.isNeverDeduplicated) group.isDeduplicated = false;
  return id;
}

void SectionChooser::pinComdatOf(SymbolId symbol) {
  if (!hasSystemLinker_) return;
  if (const GroupId group = groupOf(symbol)) object_->groups[group].isDeduplicated = false;
}

SectionId SectionChooser::forInitializer(const mir::Initializer& initializer, SectionKind kind) {
  std::string name = kind == Constructors ? ".init_array" : ".fini_array";
  if (initializer.priority != mir::Initializer::kDefaultPriority) {
    // Linkers sort these sections by name, so the priority takes five digits.
    const std::string digits = std::to_string(initializer.priority);
    name += concat('.', std::string(5 - std::min<size_t>(digits.size(), 5), '0'), digits);
  }
  // An entry must not outlive an internal function that it points at.
  const bool followsFunction = module_->symbol(initializer.function).linkage == Linkage::Internal;
  GroupId group;
  if (hasSystemLinker_ && initializer.key) {
    group = groupOf(initializer.key);
    const mir::Symbol& key = module_->symbol(initializer.key);
    if (!group && key.linkage == Linkage::Weak) group = groupNamed(key.name);
  } else if (hasSystemLinker_ && followsFunction) {
    group = groupOf(initializer.function);
  }
  // Entries run in the order of their sections, so only neighbours can share one.
  if (!object_->sections.empty()) {
    const SectionId last(object_->sections.size() - 1);
    const Section& section = object_->sections[last];
    if (section.kind == kind && section.name == name && section.group == group &&
        section.key == initializer.key && !section.associated) {
      return last;
    }
  }
  return object_->sections.add(
      {.name = std::move(name), .kind = kind, .group = group, .key = initializer.key});
}

/// The Linux extensions to the generic ABI give the note's layout, and each psABI its bits.
void SectionChooser::addPropertyNote() {
  const ArchInfo& arch = infoOf(object_->arch);
  uint32_t bits = 0;
  module_->protections.forEach(
      [&](mir::Protection each) { bits |= arch.protectionBits[static_cast<size_t>(each)]; });
  const struct {
    Elf64_Nhdr header;
    std::array<char, 4> owner;
    std::array<uint32_t, 4> property;
  } note = {{4, 16, NT_GNU_PROPERTY_TYPE_0}, {"GNU"}, {arch.protectionProperty, sizeof bits, bits}};
  Section section = {.name = ".note.gnu.property", .kind = ReadOnly, .align = Align(8)};
  section.bytes.resize(sizeof note);
  std::memcpy(section.bytes.data(), &note, sizeof note);
  object_->sections.add(std::move(section));
}

void SectionChooser::finish() {
  for (const auto& [section, symbol] : associations_) {
    const SectionId home = object_->symbols[symbol].section;
    if (home != section) object_->sections[section].associated = home;
  }
  if (hasSystemLinker_ && !module_->protections.empty()) addPropertyNote();
}

}  // namespace lathe::isel
