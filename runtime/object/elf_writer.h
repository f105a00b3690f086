// Writes an Object as an ELF64 relocatable file, for the system's linker or ORC's. The bytes depend
// on nothing but the Object and Lathe's version.
#pragma once

#include <span>
#include <string>

#include "runtime/object/elf_header.h"
#include "runtime/object/object.h"

namespace lathe::runtime {

/// What differs between the relocatable files of machines and systems.
struct ElfFlavor {
  /// Only the machine, flags and ABI count.
  ElfHeader header;
  /// Indexed by RelocationKind.
  std::span<const uint32_t> relocationTypes;
  /// An addend is in the field, and not in the relocation table.
  bool hasImplicitAddends = false;
};
std::string writeRelocatable(const Object& object, const ElfFlavor& flavor);

}  // namespace lathe::runtime
