#include "runtime/object/elf_writer.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/object/architecture.h"
#include "runtime/object/elf_header.h"
#include "runtime/unwind/unwind_table.h"
#include "support/error.h"
#include "support/version.h"

namespace lathe::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "records are copied as they are");

struct SectionType {
  uint32_t type;
  uint64_t flags;
};

/// Indexed by SectionKind.
constexpr auto kSectionTypes = std::to_array<SectionType>({
    {SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR},
    {SHT_PROGBITS, SHF_ALLOC},
    {SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
    {SHT_PROGBITS, SHF_ALLOC | SHF_WRITE},
    {SHT_NOBITS, SHF_ALLOC | SHF_WRITE},
    {SHT_INIT_ARRAY, SHF_ALLOC | SHF_WRITE},
    {SHT_FINI_ARRAY, SHF_ALLOC | SHF_WRITE},
    {SHT_PROGBITS, SHF_ALLOC | SHF_WRITE | SHF_TLS},
    {SHT_NOBITS, SHF_ALLOC | SHF_WRITE | SHF_TLS},
    {SHT_PROGBITS, 0},
});
constexpr uint32_t kDependentLibrariesType = 0x6fff4c04;

/// Linkers and tools know some sections by a type or flags that only the name tells.
SectionType typeOf(const Section& section) {
  SectionType known = kSectionTypes[static_cast<size_t>(section.kind)];
  if (section.isRetained) known.flags |= SHF_GNU_RETAIN;
  if (section.isExcluded) known.flags |= SHF_EXCLUDE;
  if (section.associated) known.flags |= SHF_LINK_ORDER;
  if (known.type != SHT_PROGBITS) return known;
  if (section.name.starts_with(".note")) known.type = SHT_NOTE;
  if (isInFamily(section.name, ".preinit_array")) known.type = SHT_PREINIT_ARRAY;
  if (section.name == kDependentLibrariesSection) known.type = kDependentLibrariesType;
  return known;
}

/// Indexed by Linkage, Visibility and SymbolKind.
constexpr auto kBindings = std::to_array<uint8_t>({STB_LOCAL, STB_GLOBAL, STB_WEAK});
constexpr auto kVisibilities = std::to_array<uint8_t>({STV_DEFAULT, STV_PROTECTED, STV_HIDDEN});
constexpr auto kSymbolTypes = std::to_array<uint8_t>({STT_FUNC, STT_OBJECT});

/// Of everything in the file. A section's own alignment matters only once it is in memory.
constexpr Align kFileAlign{8};

/// Plans the whole file first, so that it is written once into a buffer of the right size.
///
/// Groups come first among the sections, as ELF asks, and then the object's own. Each of those has
/// a section symbol, and those come first among the symbols. Section names and symbol names share
/// one string table.
class ElfWriter {
 public:
  ElfWriter(const Object& object, const ElfFlavor& flavor)
      : object_(object), flavor_(flavor), unwind_(encodeUnwindTable(object)) {}

  std::string write() && {
    numberSymbols();
    planSections();
    file_.resize(planFile());
    writeFileHeader();
    writeGroups();
    writeSections();
    writeUnwindTable();
    writeSymbols();
    copyTo(comment_, kProducer);
    put(headersOffset_, std::span(headers_));
    return std::move(file_);
  }

 private:
  /// How relocations refer to a symbol.
  enum class Use : uint8_t { None, Address, GotEntry };

  static uint32_t indexOf(GroupId group) { return group.index() + 1; }
  uint32_t indexOf(SectionId section) const { return object_.groups.size() + section.index() + 1; }
  static uint32_t entryOf(SectionId section) { return section.index() + 1; }
  /// What a field of 16 bits holds for a section. A larger index has a place of its own.
  static uint16_t shortIndex(uint32_t index) { return index < SHN_LORESERVE ? index : SHN_XINDEX; }

  struct Membership {
    uint32_t group;
    size_t row;
    Elf64_Word section;
  };

  static bool needsEntry(const Symbol& symbol, Use use) {
    if (!symbol.section) return use != Use::None || symbol.commonAlign;
    // An addend moves the place in the GOT entry, not the address in it, so a section symbol is no
    // use.
    return !symbol.name.empty() || use == Use::GotEntry;
  }

  Table<SymbolId, Use> findUses() const {
    Table<SymbolId, Use> uses;
    uses.assign(object_.symbols.size(), Use::None);
    for (const Section& section : object_.sections) {
      for (const Relocation& relocation : section.relocations) {
        const bool viaGotEntry = infoOf(relocation.kind).via >= RelocationInfo::Via::GotEntry;
        Use& use = uses[relocation.symbol];
        use = std::max(use, viaGotEntry ? Use::GotEntry : Use::Address);
      }
    }
    return uses;
  }

  void numberSymbols() {
    const Table<SymbolId, Use> uses = findUses();
    entries_.assign(object_.symbols.size(), STN_UNDEF);
    entryCount_ = 1 + object_.sections.size();
    const auto number = [&](bool locals) {
      for (const SymbolId id : object_.symbols.ids()) {
        const Symbol& symbol = object_.symbols[id];
        if ((symbol.linkage == Linkage::Internal) != locals || !needsEntry(symbol, uses[id]))
          continue;
        if (locals && !symbol.section) fail("internal symbol '", symbol.name, "' is not defined");
        if (symbol.name.find('\0') != std::string::npos) fail("a symbol's name holds a zero byte");
        entries_[id] = entryCount_++;
        symbolNameBytes_ += symbol.name.size() + 1;
      }
    };
    number(true);
    for (const Group& group : object_.groups) {
      groupEntries_.add(group.key ? STN_UNDEF : entryCount_++);
      if (!group.key) symbolNameBytes_ += group.name.size() + 1;
    }
    firstGlobal_ = entryCount_;
    number(false);
    for (const GroupId id : object_.groups.ids()) {
      if (const SymbolId key = object_.groups[id].key) groupEntries_[id] = entries_[key];
    }
  }

  uint32_t addSection(std::string_view name, Elf64_Shdr header, std::string_view prefix = "") {
    header.sh_name = sectionNames_.size();
    sectionNames_.append(prefix).append(name).push_back('\0');
    headers_.push_back(header);
    return headers_.size() - 1;
  }

  /// The size of a group's list grows with each member.
  void join(GroupId group, uint32_t section) {
    if (!group) return;
    headers_[section].sh_flags |= SHF_GROUP;
    memberships_.push_back(
        {indexOf(group), headers_[indexOf(group)].sh_size / sizeof(Elf64_Word), section});
    headers_[indexOf(group)].sh_size += sizeof(Elf64_Word);
  }

  uint32_t addRelocations(std::string_view name, uint32_t target, size_t count) {
    const bool isShort = flavor_.hasImplicitAddends;
    const size_t rowBytes = isShort ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    return addSection(name,
                      {.sh_type = static_cast<Elf64_Word>(isShort ? SHT_REL : SHT_RELA),
                       .sh_flags = SHF_INFO_LINK,
                       .sh_size = count * rowBytes,
                       .sh_link = symbolTable_,
                       .sh_info = target,
                       .sh_addralign = alignof(Elf64_Rela),
                       .sh_entsize = rowBytes},
                      isShort ? ".rel" : ".rela");
  }

  void planContents() {
    for (const uint32_t entry : groupEntries_) {
      addSection(".group", {.sh_type = SHT_GROUP,
                            .sh_size = sizeof(Elf64_Word),
                            .sh_info = entry,
                            .sh_addralign = alignof(Elf64_Word),
                            .sh_entsize = sizeof(Elf64_Word)});
    }
    for (const Section& section : object_.sections) {
      const auto [type, flags] = runtime::typeOf(section);
      const uint32_t link = section.associated ? indexOf(section.associated) : SHN_UNDEF;
      join(section.group, addSection(section.name, {.sh_type = type,
                                                    .sh_flags = flags,
                                                    .sh_size = section.size(),
                                                    .sh_link = link,
                                                    .sh_addralign = section.align.bytes()}));
    }
  }

  void planSymbols() {
    stringTable_ = addSection(".strtab", {.sh_type = SHT_STRTAB, .sh_addralign = 1});
    symbolTable_ = addSection(".symtab", {.sh_type = SHT_SYMTAB,
                                          .sh_size = entryCount_ * sizeof(Elf64_Sym),
                                          .sh_link = stringTable_,
                                          .sh_info = firstGlobal_,
                                          .sh_addralign = alignof(Elf64_Sym),
                                          .sh_entsize = sizeof(Elf64_Sym)});
    for (const GroupId id : object_.groups.ids()) headers_[indexOf(id)].sh_link = symbolTable_;
    if (stringTable_ < SHN_LORESERVE) return;
    longIndices_ = addSection(".symtab_shndx", {.sh_type = SHT_SYMTAB_SHNDX,
                                                .sh_size = entryCount_ * sizeof(Elf64_Word),
                                                .sh_link = symbolTable_,
                                                .sh_addralign = alignof(Elf64_Word),
                                                .sh_entsize = sizeof(Elf64_Word)});
  }

  void planSections() {
    constexpr size_t kMostOtherSections = 8;
    headers_.reserve(object_.groups.size() + 2 * object_.sections.size() + kMostOtherSections);
    addSection("", {});
    planContents();
    planSymbols();
    relocationTables_.assign(object_.sections.size(), SHN_UNDEF);
    for (const SectionId id : object_.sections.ids()) {
      const Section& section = object_.sections[id];
      if (section.relocations.empty()) continue;
      relocationTables_[id] = addRelocations(section.name, indexOf(id), section.relocations.size());
      join(section.group, relocationTables_[id]);
    }
    if (!unwind_.bytes.empty()) {
      unwindSection_ =
          addSection(".eh_frame", {.sh_type = infoOf(object_.arch).elfUnwindSectionType,
                                   .sh_flags = SHF_ALLOC,
                                   .sh_size = unwind_.bytes.size(),
                                   .sh_addralign = UnwindTable::kAlign.bytes()});
      unwindRelocations_ = addRelocations(".eh_frame", unwindSection_, unwind_.fields.size());
    }
    comment_ = addSection(".comment", {.sh_type = SHT_PROGBITS,
                                       .sh_flags = SHF_MERGE | SHF_STRINGS,
                                       .sh_size = kProducer.size() + 1,
                                       .sh_addralign = 1,
                                       .sh_entsize = 1});
    // Without this empty section, the linker would make the stack executable.
    addSection(".note.GNU-stack",
               {.sh_type = SHT_PROGBITS,
                .sh_flags = object_.needsExecutableStack ? uint64_t{SHF_EXECINSTR} : 0,
                .sh_addralign = 1});
    headers_[stringTable_].sh_size = sectionNames_.size() + symbolNameBytes_;
    if (headers_.size() >= SHN_LORESERVE) headers_[0].sh_size = headers_.size();
    if (stringTable_ >= SHN_LORESERVE) headers_[0].sh_link = stringTable_;
  }

  /// Gives everything its offset, and returns the size of the file.
  size_t planFile() {
    size_t size = sizeof(Elf64_Ehdr);
    for (Elf64_Shdr& header : std::span(headers_).subspan(1)) {
      header.sh_offset = size;
      if (header.sh_type != SHT_NOBITS) size = kFileAlign.roundUp(size + header.sh_size);
    }
    headersOffset_ = size;
    return size + headers_.size() * sizeof(Elf64_Shdr);
  }

  void writeFileHeader() {
    ElfHeader fields = flavor_.header;
    fields.sectionsOffset = headersOffset_;
    fields.sectionCount = headers_[0].sh_size == 0 ? headers_.size() : 0;
    fields.sectionOfNames = shortIndex(stringTable_);
    const Elf64_Ehdr header = fields.encode();
    put(0, std::span(&header, 1));
  }

  void writeGroups() {
    for (const GroupId id : object_.groups.ids()) {
      setRow(indexOf(id), 0, Elf64_Word{object_.groups[id].isDeduplicated ? GRP_COMDAT : 0U});
    }
    for (const auto& [group, row, section] : memberships_) setRow(group, row, section);
  }

  void writeSections() {
    for (const SectionId id : object_.sections.ids()) {
      const Section& section = object_.sections[id];
      copyTo(indexOf(id), section.bytes);
      size_t row = 0;
      for (const Relocation& relocation : section.relocations) {
        const Symbol& symbol = object_.symbols[relocation.symbol];
        const uint32_t entry = entries_[relocation.symbol];
        const Elf64_Rela encoded =
            entry != STN_UNDEF
                ? encode(relocation.offset, relocation.kind, entry, relocation.addend)
                : encode(relocation.offset, relocation.kind, entryOf(symbol.section),
                         relocation.addend + symbol.offset);
        if (!flavor_.hasImplicitAddends) {
          setRow(relocationTables_[id], row++, encoded);
          continue;
        }
        setRow(relocationTables_[id], row++, Elf64_Rel{encoded.r_offset, encoded.r_info});
        put(headers_[indexOf(id)].sh_offset + relocation.offset,
            std::as_bytes(std::span(&encoded.r_addend, 1))
                .first(infoOf(relocation.kind).fieldBytes));
      }
    }
  }

  void writeUnwindTable() {
    copyTo(unwindSection_, unwind_.bytes);
    size_t row = 0;
    for (const auto& [offset, target] : unwind_.fields) {
      setRow(unwindRelocations_, row++,
             encode(offset, UnwindTable::kFieldKind, entryOf(target.section), target.offset));
    }
  }

  Elf64_Rela encode(uint64_t offset, RelocationKind kind, uint32_t entry, int64_t addend) const {
    return {offset, ELF64_R_INFO(entry, flavor_.relocationTypes[static_cast<size_t>(kind)]),
            addend};
  }

  void writeSymbols() {
    for (const SectionId id : object_.sections.ids()) {
      setSymbol(entryOf(id), {.st_info = ELF64_ST_INFO(STB_LOCAL, STT_SECTION)}, indexOf(id));
    }
    copyTo(stringTable_, sectionNames_);
    nextName_ = static_cast<uint32_t>(sectionNames_.size());
    for (const GroupId id : object_.groups.ids()) {
      const Group& group = object_.groups[id];
      if (!group.key) setSymbol(groupEntries_[id], {.st_name = addName(group.name)}, indexOf(id));
    }
    for (const SymbolId id : object_.symbols.ids()) {
      if (entries_[id] != STN_UNDEF) writeSymbol(entries_[id], object_.symbols[id]);
    }
  }

  uint32_t addName(const std::string& name) {
    put(headers_[stringTable_].sh_offset + nextName_, std::span(name));
    return std::exchange(nextName_, nextName_ + name.size() + 1);
  }

  static uint8_t typeOf(const Symbol& symbol) {
    if (symbol.isThreadLocal) return STT_TLS;
    if (!symbol.section && !symbol.commonAlign) return STT_NOTYPE;
    return symbol.isIndirect ? STT_GNU_IFUNC : kSymbolTypes[static_cast<size_t>(symbol.kind)];
  }

  void writeSymbol(uint32_t entry, const Symbol& symbol) {
    const bool isCommon = symbol.commonAlign && !symbol.section;
    const uint8_t binding = isCommon ? STB_GLOBAL : kBindings[static_cast<size_t>(symbol.linkage)];
    const Elf64_Sym row = {.st_name = addName(symbol.name),
                           .st_info = static_cast<uint8_t>(ELF64_ST_INFO(binding, typeOf(symbol))),
                           .st_other = kVisibilities[static_cast<size_t>(symbol.visibility)],
                           .st_shndx = static_cast<uint16_t>(isCommon ? SHN_COMMON : SHN_UNDEF),
                           .st_value = isCommon ? symbol.commonAlign->bytes() : symbol.offset,
                           .st_size = symbol.size};
    symbol.section ? setSymbol(entry, row, indexOf(symbol.section))
                   : setRow(symbolTable_, entry, row);
  }

  void setSymbol(uint32_t entry, Elf64_Sym row, Elf64_Word section) {
    row.st_shndx = shortIndex(section);
    setRow(symbolTable_, entry, row);
    if (row.st_shndx == SHN_XINDEX) setRow(longIndices_, entry, section);
  }

  template <typename T, size_t kExtent>
  void put(size_t offset, std::span<T, kExtent> items) {
    if (!items.empty()) std::memcpy(&file_[offset], items.data(), items.size_bytes());
  }
  void copyTo(uint32_t section, const auto& items) {
    put(headers_[section].sh_offset, std::span(items));
  }
  template <typename Row>
  void setRow(uint32_t section, size_t index, const Row& row) {
    put(headers_[section].sh_offset + index * sizeof(Row), std::span(&row, 1));
  }

  const Object& object_;
  const ElfFlavor& flavor_;
  const UnwindTable unwind_;

  /// Each symbol's row in the symbol table, if it has one.
  Table<SymbolId, uint32_t> entries_;
  Table<GroupId, uint32_t> groupEntries_;
  uint32_t entryCount_ = 0;
  uint32_t firstGlobal_ = 0;
  size_t symbolNameBytes_ = 0;

  std::vector<Elf64_Shdr> headers_;
  size_t headersOffset_ = 0;
  std::string sectionNames_;
  uint32_t nextName_ = 0;
  std::vector<Membership> memberships_;
  // These are indices into `headers_`.
  Table<SectionId, uint32_t> relocationTables_;
  uint32_t stringTable_ = SHN_UNDEF;
  uint32_t symbolTable_ = SHN_UNDEF;
  uint32_t longIndices_ = SHN_UNDEF;
  uint32_t unwindSection_ = SHN_UNDEF;
  uint32_t unwindRelocations_ = SHN_UNDEF;
  uint32_t comment_ = SHN_UNDEF;

  std::string file_;
};

}  // namespace

std::string writeRelocatable(const Object& object, const ElfFlavor& flavor) {
  return ElfWriter(object, flavor).write();
}

}  // namespace lathe::runtime
