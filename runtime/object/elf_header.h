// The file header of every ELF image that Lathe writes: objects, code objects, and what the loader
// shows to the dynamic linker and to a debugger.
#pragma once

#include <elf.h>

#include <cstdint>

namespace lathe::runtime {

/// What differs between them. All are 64-bit and little-endian.
struct ElfHeader {
  /// Program headers, if there are any, follow the file header.
  constexpr Elf64_Ehdr encode() const {
    const bool hasSegments = segmentCount != 0;
    return {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT,
                        osAbi, abiVersion},
            .e_type = type,
            .e_machine = machine,
            .e_version = EV_CURRENT,
            .e_phoff = hasSegments ? sizeof(Elf64_Ehdr) : 0,
            .e_shoff = sectionsOffset,
            .e_flags = flags,
            .e_ehsize = sizeof(Elf64_Ehdr),
            .e_phentsize = static_cast<Elf64_Half>(hasSegments ? sizeof(Elf64_Phdr) : 0),
            .e_phnum = static_cast<Elf64_Half>(segmentCount),
            .e_shentsize = sizeof(Elf64_Shdr),
            .e_shnum = static_cast<Elf64_Half>(sectionCount),
            .e_shstrndx = static_cast<Elf64_Half>(sectionOfNames)};
  }

  Elf64_Half type = ET_REL;
  Elf64_Half machine = EM_NONE;
  uint8_t osAbi = ELFOSABI_NONE;
  uint8_t abiVersion = 0;
  Elf64_Word flags = 0;
  uint64_t segmentCount = 0;
  uint64_t sectionsOffset = 0;
  uint64_t sectionCount = 0;
  uint64_t sectionOfNames = 0;
};

}  // namespace lathe::runtime
