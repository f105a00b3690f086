// Puts sections together as an ELF shared object with three segments: constants, code and data. It
// has the tables that a dynamic loader looks for, and a plain symbol table besides.
#pragma once

#include <elf.h>

#include <array>
#include <string>
#include <vector>

#include "runtime/object/elf_header.h"
#include "support/bits.h"

namespace lathe::runtime {

class SharedObject {
 public:
  /// In the order of the file, and numbered as there.
  enum Part : uint8_t {
    // clang-format off
    kNote = 1, kDynamicSymbols, kHash, kDynamicNames, kRelocations, kConstants,
    kCode,
    kDynamic, kData, kZeroed,
    kComment, kSymbols, kSectionNames, kNames,
    kPartCount,
    // clang-format on
  };

  struct Place {
    Part part = kCode;
    uint64_t offset = 0;
  };

  SharedObject();

  // Before `layOut`.

  /// Adds zeros to a part, and gives where they start.
  Place reserve(Part part, uint64_t size, Align align);
  Place append(Part part, std::string_view bytes, Align align);
  /// Only the name, place and size are left to fill in `symbol`. One that is not local is exported.
  void addSymbol(std::string_view name, Place place, uint64_t size, Elf64_Sym symbol);
  /// Has the loader write the address of `target` at `field`.
  void addPointer(Place field, Place target, uint32_t relocationType);

  void layOut();

  // After it.

  uint64_t addressOf(Place place) const { return headers_[place.part].sh_addr + place.offset; }
  char* bytesAt(Place place) { return contents_[place.part].data() + place.offset; }
  /// Only the machine, flags and ABI are taken from `identity`.
  std::string write(ElfHeader identity) &&;

 private:
  struct Entry {
    Elf64_Sym symbol;
    uint32_t dynamicName = 0;
    Place place;
  };

  struct Pointer {
    Place field;
    Place target;
    uint32_t type = 0;
  };

  void fillTables();
  std::vector<Elf64_Phdr> segments() const;
  template <typename Row>
  void addRow(Part part, const Row& row) {
    contents_[part].append(reinterpret_cast<const char*>(&row), sizeof row);
  }

  std::array<Elf64_Shdr, kPartCount> headers_{};
  std::array<std::string, kPartCount> contents_;
  std::vector<Entry> locals_;
  std::vector<Entry> exports_;
  std::vector<Pointer> pointers_;
  uint64_t fileSize_ = 0;
};

}  // namespace lathe::runtime
