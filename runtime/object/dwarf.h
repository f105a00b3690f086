// The encodings of pointers that unwind tables and tables of call sites share.
#pragma once

#include <cstdint>

namespace lathe::runtime::dwarf {

/// The DW_EH_PE values of the Linux Standard Base, section 10.5.1.
enum PointerEncoding : uint8_t {
  kUleb128 = 0x01,
  /// A signed 32-bit distance from the field.
  kRelative32 = 0x1b,
  /// The same, to a GOT entry that holds the pointer.
  kIndirect32 = 0x9b,
  kOmitted = 0xff,
};

}  // namespace lathe::runtime::dwarf
