#include "runtime/debug/debugger.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/loader/mapping.h"
#include "runtime/object/architecture.h"
#include "runtime/object/elf_header.h"
#include "support/bytes.h"

namespace lathe::runtime {

namespace {

enum SectionIndex : uint8_t { kText = 1, kUnwind, kSymbols, kStrings, kSectionCount };

constexpr auto kSectionNames = std::to_array("\0.text\0.eh_frame\0.symtab\0.strtab");

constexpr uint32_t nameOffset(std::string_view name) {
  return std::string_view(kSectionNames.data(), kSectionNames.size()).find(name);
}

struct Headers {
  Elf64_Ehdr file;
  std::array<Elf64_Shdr, kSectionCount> sections;
};

Headers headersFor(const LoadedCode& loaded) {
  Headers headers = {.file = ElfHeader{.machine = infoOf(loaded.arch).elfMachine,
                                       .sectionsOffset = offsetof(Headers, sections),
                                       .sectionCount = kSectionCount,
                                       .sectionOfNames = kStrings}
                                 .encode()};
  std::array<Elf64_Shdr, kSectionCount>& sections = headers.sections;
  sections[kText] = {.sh_name = nameOffset(".text"),
                     .sh_type = SHT_NOBITS,
                     .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                     .sh_addr = reinterpret_cast<uintptr_t>(loaded.code.data()),
                     .sh_size = loaded.code.size()};
  sections[kUnwind] = {.sh_name = nameOffset(".eh_frame"),
                       .sh_type = SHT_PROGBITS,
                       .sh_flags = SHF_ALLOC,
                       .sh_addr = reinterpret_cast<uintptr_t>(loaded.unwindTables.data()),
                       .sh_size = loaded.unwindTables.size()};
  sections[kSymbols] = {.sh_name = nameOffset(".symtab"),
                        .sh_type = SHT_SYMTAB,
                        .sh_size = (1 + loaded.functions.size()) * sizeof(Elf64_Sym),
                        .sh_link = kStrings,
                        .sh_info = 1,
                        .sh_entsize = sizeof(Elf64_Sym)};
  sections[kStrings] = {
      .sh_name = nameOffset(".strtab"), .sh_type = SHT_STRTAB, .sh_size = kSectionNames.size()};
  for (const LoadedCode::Function& function : loaded.functions) {
    sections[kStrings].sh_size += function.name.size() + 1;
  }
  uint64_t offset = sizeof headers;
  for (const SectionIndex index : {kSymbols, kUnwind, kStrings}) {
    sections[index].sh_offset = offset;
    offset += sections[index].sh_size;
  }
  return headers;
}

/// The strings end the file, so the names can follow them. A longer table of sections comes last.
void addDebugSections(const LoadedCode& loaded, Headers headers, std::vector<uint8_t>& file) {
  std::vector<Elf64_Shdr> sections(headers.sections.begin(), headers.sections.end());
  ByteWriter out{std::move(file)};
  for (const LoadedCode::DebugSection& section : loaded.debugSections) {
    sections.push_back(
        {static_cast<Elf64_Word>(out.size() - sections[kStrings].sh_offset), SHT_PROGBITS});
    out.putString(section.name);
  }
  sections[kStrings].sh_size = out.size() - sections[kStrings].sh_offset;
  for (size_t at = 0; at < loaded.debugSections.size(); ++at) {
    sections[kSectionCount + at].sh_offset = out.size();
    sections[kSectionCount + at].sh_size = loaded.debugSections[at].bytes.size();
    out.append(loaded.debugSections[at].bytes);
  }
  headers.file.e_shoff = out.alignTo(Align(8)).size();
  headers.file.e_shnum = sections.size();
  file = std::move(out.append({reinterpret_cast<const uint8_t*>(sections.data()),
                               sections.size() * sizeof(Elf64_Shdr)})
                       .bytes);
  std::memcpy(file.data(), &headers.file, sizeof headers.file);
}

/// An ELF file whose sections have the addresses that they were loaded at. It holds no code.
std::vector<uint8_t> symbolFileFor(const LoadedCode& loaded) {
  const Headers headers = headersFor(loaded);
  const Elf64_Shdr& strings = headers.sections[kStrings];
  std::vector<uint8_t> file(strings.sh_offset + strings.sh_size);
  const auto startOf = [&](SectionIndex index) {
    return file.data() + headers.sections[index].sh_offset;
  };
  std::memcpy(file.data(), &headers, sizeof headers);
  copyBytes(loaded.unwindTables, startOf(kUnwind));
  std::memcpy(startOf(kStrings), kSectionNames.data(), kSectionNames.size());

  uint8_t* row = startOf(kSymbols);
  uint32_t name = kSectionNames.size();
  for (const LoadedCode::Function& function : loaded.functions) {
    const Elf64_Sym symbol = {.st_name = name,
                              .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                              .st_shndx = kText,
                              .st_value = function.address - headers.sections[kText].sh_addr,
                              .st_size = function.size};
    row += sizeof symbol;
    std::memcpy(row, &symbol, sizeof symbol);
    std::ranges::copy(function.name, startOf(kStrings) + name);
    name += function.name.size() + 1;
  }
  if (!loaded.debugSections.empty()) addDebugSections(loaded, headers, file);
  return file;
}

}  // namespace

DebuggerEntry::DebuggerEntry(const LoadedCode& loaded)
    : file_(symbolFileFor(loaded)), link_{.file = file_.data(), .fileSize = file_.size()} {
  addToDebuggerList(link_);
}

DebuggerEntry::~DebuggerEntry() { removeFromDebuggerList(link_); }

}  // namespace lathe::runtime
