#include "jit/llvm/assembler/object_reader.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "runtime/object/architecture.h"
#include "support/error.h"

namespace lathe::jit {

using namespace runtime;

namespace {

std::optional<SectionKind> kindOf(const Elf64_Shdr& header, std::string_view name) {
  if ((header.sh_flags & SHF_TLS) != 0)
    fail("the thread-local section ", name, " is not supported");
  if (header.sh_type == SHT_INIT_ARRAY) return SectionKind::Constructors;
  if (header.sh_type == SHT_FINI_ARRAY) return SectionKind::Destructors;
  if (header.sh_type == SHT_NOBITS) return SectionKind::Zeroed;
  if (name == ".note.GNU-stack" && (header.sh_flags & SHF_EXECINSTR) != 0)
    fail("an executable stack is not supported");
  const bool hasContents = header.sh_type == SHT_PROGBITS || header.sh_type == SHT_NOTE ||
                           (header.sh_flags & SHF_ALLOC) != 0;
  if (!hasContents || name == ".note.GNU-stack" || name == ".comment") return std::nullopt;
  if ((header.sh_flags & SHF_ALLOC) == 0) return SectionKind::Debug;
  if ((header.sh_flags & SHF_EXECINSTR) != 0) return SectionKind::Code;
  return (header.sh_flags & SHF_WRITE) != 0 ? SectionKind::Writable : SectionKind::ReadOnly;
}

RelocationKind relocationOf(Arch arch, uint32_t type) {
  if (arch == Arch::X86_64 && (type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX)) {
    return RelocationKind::X86GotLoad;
  }
  const std::span<const uint32_t> types = infoOf(arch).elfRelocationTypes;
  const auto found = std::ranges::find(types, type);
  const auto kind = static_cast<RelocationKind>(found - types.begin());
  if (type == 0 || found == types.end() || infoOf(kind).via == RelocationInfo::Via::Thread) {
    fail("a relocation of ELF type ", type, " is not supported");
  }
  return kind;
}

class Reader {
 public:
  Reader(Arch arch, std::string_view file) : file_(file), object_{.arch = arch} {
    const auto header = recordsAt<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr))[0];
    if (header.e_shnum == 0) fail("there are too many sections");
    headers_ = recordsAt<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr& each : headers_)
      sections_.push_back(addSection(each, stringAt(header.e_shstrndx, each.sh_name)));
  }

  Object read() && {
    for (const Elf64_Shdr& header : headers_) {
      if (header.sh_type != SHT_SYMTAB) continue;
      for (const Elf64_Sym& each : recordsIn<Elf64_Sym>(header)) {
        symbols_.push_back(addSymbol(each, stringAt(header.sh_link, each.st_name)));
      }
    }
    for (const Elf64_Shdr& header : headers_) {
      if (header.sh_type != SHT_RELA || !sections_[header.sh_info]) continue;
      for (const Elf64_Rela& each : recordsIn<Elf64_Rela>(header)) {
        const SymbolId symbol = symbols_[ELF64_R_SYM(each.r_info)];
        if (!symbol) fail("a relocation against no symbol is not supported");
        object_.sections[sections_[header.sh_info]].relocations.push_back(
            {each.r_offset, each.r_addend, symbol,
             relocationOf(object_.arch, ELF64_R_TYPE(each.r_info))});
      }
    }
    return std::move(object_);
  }

 private:
  template <typename Record>
  std::vector<Record> recordsAt(size_t offset, size_t bytes) const {
    std::vector<Record> records(bytes / sizeof(Record));
    if (bytes != 0) std::memcpy(records.data(), file_.data() + offset, bytes);
    return records;
  }
  template <typename Record>
  std::vector<Record> recordsIn(const Elf64_Shdr& header) const {
    return recordsAt<Record>(header.sh_offset, header.sh_size);
  }
  std::string_view stringAt(size_t table, size_t offset) const {
    return file_.data() + headers_[table].sh_offset + offset;
  }

  SectionId addSection(const Elf64_Shdr& header, std::string_view name) {
    const std::optional<SectionKind> kind = kindOf(header, name);
    if (!kind) return {};
    Section section = {std::string(name), *kind, Align(std::max<uint64_t>(header.sh_addralign, 1))};
    // Asm's groups and link orders are not kept, so what they would keep alive must stay.
    section.isRetained = (header.sh_flags & (SHF_GNU_RETAIN | SHF_LINK_ORDER)) != 0;
    section.isExcluded = (header.sh_flags & SHF_EXCLUDE) != 0;
    if (section.isZeroed()) {
      section.zeroedSize = header.sh_size;
    } else {
      section.bytes = recordsIn<uint8_t>(header);
    }
    return object_.sections.add(section);
  }

  SymbolId addSymbol(const Elf64_Sym& entry, std::string_view name) {
    const unsigned type = ELF64_ST_TYPE(entry.st_info);
    const unsigned binding = ELF64_ST_BIND(entry.st_info);
    // AArch64 marks where code and data start with names that begin so.
    if (binding == STB_LOCAL && name.starts_with('$')) return {};
    if (type == STT_GNU_IFUNC) fail("the ifunc '", name, "' is not supported");
    if (entry.st_shndx == SHN_ABS && binding != STB_LOCAL)
      fail("the absolute symbol '", name, "' is not supported");
    Symbol symbol = {.name = std::string(name), .offset = entry.st_value, .size = entry.st_size};
    symbol.linkage = binding == STB_LOCAL    ? Linkage::Internal
                     : binding == STB_GLOBAL ? Linkage::External
                                             : Linkage::Weak;
    if (ELF64_ST_VISIBILITY(entry.st_other) == STV_HIDDEN) symbol.visibility = Visibility::Hidden;
    if (ELF64_ST_VISIBILITY(entry.st_other) == STV_PROTECTED)
      symbol.visibility = Visibility::Protected;
    if (entry.st_shndx == SHN_COMMON) {
      symbol.section = object_.sections.add(
          {".bss", SectionKind::Zeroed, Align(entry.st_value), {}, entry.st_size});
      symbol.offset = 0;
      symbol.linkage = Linkage::Weak;
    } else if (entry.st_shndx < sections_.size()) {
      symbol.section = sections_[entry.st_shndx];
    }
    if (!symbol.section && (entry.st_shndx != SHN_UNDEF || name.empty())) return {};
    if (symbol.section && object_.sections[symbol.section].kind != SectionKind::Code)
      symbol.kind = SymbolKind::Data;
    return object_.symbols.add(symbol);
  }

  std::string_view file_;
  Object object_;
  std::vector<Elf64_Shdr> headers_;
  /// These two are by the file's numbers, and none for what is left out.
  std::vector<SectionId> sections_;
  std::vector<SymbolId> symbols_;
};

}  // namespace

Object readObject(Arch arch, std::string_view file) { return Reader(arch, file).read(); }

}  // namespace lathe::jit
