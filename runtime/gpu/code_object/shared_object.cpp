#include "runtime/gpu/code_object/shared_object.h"

#include <algorithm>
#include <cstring>

#include "support/version.h"

namespace lathe::runtime {
namespace {

using enum SharedObject::Part;

constexpr uint64_t kPageSize = 0x1000;
constexpr size_t kSegmentCount = 6;

struct PartInfo {
  std::string_view name;
  uint32_t type = SHT_NULL;
  uint32_t flags = 0;
  uint8_t align = 0;
  uint8_t rowSize = 0;
  uint8_t link = 0;
};

constexpr auto kParts = std::to_array<PartInfo>({
    {},
    {".note", SHT_NOTE, SHF_ALLOC, 4},
    {".dynsym", SHT_DYNSYM, SHF_ALLOC, 8, sizeof(Elf64_Sym), kDynamicNames},
    {".hash", SHT_HASH, SHF_ALLOC, 4, 4, kDynamicSymbols},
    {".dynstr", SHT_STRTAB, SHF_ALLOC, 1},
    {".rela.dyn", SHT_RELA, SHF_ALLOC, 8, sizeof(Elf64_Rela), kDynamicSymbols},
    {".rodata", SHT_PROGBITS, SHF_ALLOC, 1},
    {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 4},
    {".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, 8, sizeof(Elf64_Dyn), kDynamicNames},
    {".data", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 1},
    {".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, 1},
    {".comment", SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, 1, 1},
    {".symtab", SHT_SYMTAB, 0, 8, sizeof(Elf64_Sym), kNames},
    {".shstrtab", SHT_STRTAB, 0, 1},
    {".strtab", SHT_STRTAB, 0, 1},
});
static_assert(kParts.size() == kPartCount);

uint32_t addName(std::string& table, std::string_view name) {
  const size_t offset = table.size();
  table.append(name).push_back('\0');
  return static_cast<uint32_t>(offset);
}

}  // namespace

SharedObject::SharedObject() {
  for (size_t at = 0; at < kParts.size(); ++at) {
    const PartInfo& info = kParts[at];
    headers_[at] = {.sh_name = addName(contents_[kSectionNames], info.name),
                    .sh_type = info.type,
                    .sh_flags = info.flags,
                    .sh_link = info.link,
                    .sh_addralign = info.align,
                    .sh_entsize = info.rowSize};
  }
  addName(contents_[kNames], "");
  addName(contents_[kDynamicNames], "");
  addName(contents_[kComment], kProducer);
}

SharedObject::Place SharedObject::reserve(Part part, uint64_t size, Align align) {
  Elf64_Shdr& header = headers_[part];
  const uint64_t offset = align.roundUp(header.sh_size);
  header.sh_size = offset + size;
  header.sh_addralign = std::max(header.sh_addralign, align.bytes());
  if (part != kZeroed) contents_[part].resize(header.sh_size);
  return {part, offset};
}

SharedObject::Place SharedObject::append(Part part, std::string_view bytes, Align align) {
  const Place place = reserve(part, bytes.size(), align);
  std::copy_n(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), bytesAt(place));
  return place;
}

void SharedObject::addSymbol(std::string_view name, Place place, uint64_t size, Elf64_Sym symbol) {
  symbol.st_name = addName(contents_[kNames], name);
  symbol.st_shndx = place.part;
  symbol.st_size = size;
  if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) return locals_.push_back({symbol, 0, place});
  exports_.push_back({symbol, addName(contents_[kDynamicNames], name), place});
}

void SharedObject::addPointer(Place field, Place target, uint32_t relocationType) {
  pointers_.push_back({field, target, relocationType});
}

// The tables hold addresses, but their sizes do not depend on them. So they are filled twice.
void SharedObject::layOut() {
  fillTables();
  uint64_t offset = sizeof(Elf64_Ehdr) + kSegmentCount * sizeof(Elf64_Phdr);
  uint64_t skew = 0;
  for (size_t part = kNote; part < kPartCount; ++part) {
    Elf64_Shdr& header = headers_[part];
    if (part != kZeroed) header.sh_size = contents_[part].size();
    // Each segment starts on a page of its own in memory, but not in the file.
    if (part == kCode || part == kDynamic) skew += kPageSize;
    const uint64_t address = Align(header.sh_addralign).roundUp(offset + skew);
    header.sh_offset = address - skew;
    if ((header.sh_flags & SHF_ALLOC) != 0) header.sh_addr = address;
    if (part != kZeroed) offset = header.sh_offset + header.sh_size;
  }
  fileSize_ = Align(8).roundUp(offset);
  fillTables();
}

void SharedObject::fillTables() {
  for (const Part part : {kDynamicSymbols, kHash, kRelocations, kDynamic, kSymbols})
    contents_[part].clear();
  addRow(kSymbols, Elf64_Sym{});
  addRow(kDynamicSymbols, Elf64_Sym{});
  for (const std::vector<Entry>* entries : {&locals_, &exports_}) {
    for (auto [symbol, dynamicName, place] : *entries) {
      symbol.st_value = addressOf(place);
      addRow(kSymbols, symbol);
      symbol.st_name = dynamicName;
      if (entries == &exports_) addRow(kDynamicSymbols, symbol);
    }
  }
  headers_[kSymbols].sh_info = locals_.size() + 1;
  headers_[kDynamicSymbols].sh_info = 1;

  // One bucket, whose chain runs from the last symbol down to the first.
  const auto last = static_cast<uint32_t>(exports_.size());
  addRow(kHash, std::array<uint32_t, 4>{1, last + 1, last, 0});
  for (uint32_t before = 0; before < last; ++before) addRow(kHash, before);

  for (const auto& [field, target, type] : pointers_) {
    addRow(kRelocations,
           Elf64_Rela{addressOf(field), type, static_cast<int64_t>(addressOf(target))});
  }
  const auto addTag = [&](int64_t tag, uint64_t value) {
    addRow(kDynamic, Elf64_Dyn{tag, {value}});
  };
  if (!pointers_.empty()) {
    addTag(DT_RELA, addressOf({kRelocations}));
    addTag(DT_RELASZ, contents_[kRelocations].size());
    addTag(DT_RELAENT, sizeof(Elf64_Rela));
  }
  addTag(DT_SYMTAB, addressOf({kDynamicSymbols}));
  addTag(DT_SYMENT, sizeof(Elf64_Sym));
  addTag(DT_STRTAB, addressOf({kDynamicNames}));
  addTag(DT_STRSZ, contents_[kDynamicNames].size());
  addTag(DT_HASH, addressOf({kHash}));
  addTag(DT_NULL, 0);
}

std::vector<Elf64_Phdr> SharedObject::segments() const {
  const auto span = [&](uint32_t type, uint32_t flags, Part first, Part last) {
    const Elf64_Shdr& from = headers_[first];
    const auto sizeUpTo = [&](Part part) {
      return headers_[part].sh_addr + headers_[part].sh_size - from.sh_addr;
    };
    return Elf64_Phdr{type,           flags,
                      from.sh_offset, from.sh_addr,
                      from.sh_addr,   sizeUpTo(last == kZeroed ? kData : last),
                      sizeUpTo(last), type == PT_LOAD ? kPageSize : from.sh_addralign};
  };
  constexpr uint64_t kAt = sizeof(Elf64_Ehdr);
  constexpr uint64_t kSize = kSegmentCount * sizeof(Elf64_Phdr);
  const uint64_t constantsEnd = headers_[kConstants].sh_addr + headers_[kConstants].sh_size;
  return {{PT_PHDR, PF_R, kAt, kAt, kAt, kSize, kSize, 8},
          {PT_LOAD, PF_R, 0, 0, 0, constantsEnd, constantsEnd, kPageSize},
          span(PT_LOAD, PF_R | PF_X, kCode, kCode),
          span(PT_LOAD, PF_R | PF_W, kDynamic, kZeroed),
          span(PT_DYNAMIC, PF_R | PF_W, kDynamic, kDynamic),
          span(PT_NOTE, PF_R, kNote, kNote)};
}

std::string SharedObject::write(ElfHeader identity) && {
  identity.type = ET_DYN;
  identity.segmentCount = kSegmentCount;
  identity.sectionsOffset = fileSize_;
  identity.sectionCount = kPartCount;
  identity.sectionOfNames = kSectionNames;
  const Elf64_Ehdr header = identity.encode();
  std::string file(fileSize_ + sizeof headers_, '\0');
  std::memcpy(file.data(), &header, sizeof header);
  std::memcpy(file.data() + sizeof header, segments().data(), kSegmentCount * sizeof(Elf64_Phdr));
  for (size_t part = kNote; part < kPartCount; ++part) {
    if (part != kZeroed) std::ranges::copy(contents_[part], file.data() + headers_[part].sh_offset);
  }
  std::memcpy(file.data() + fileSize_, headers_.data(), sizeof headers_);
  return file;
}

}  // namespace lathe::runtime
