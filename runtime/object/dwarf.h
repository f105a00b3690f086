// The encodings of numbers and pointers that unwind tables and tables of call sites share.
#pragma once

#include <cstdint>
#include <vector>

#include "support/bits.h"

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

/// ULEB128
inline void putUnsigned(std::vector<uint8_t>& bytes, uint32_t number) {
  for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<uint8_t>(number | 0x80));
  bytes.push_back(static_cast<uint8_t>(number));
}

/// SLEB128
inline void putSigned(std::vector<uint8_t>& bytes, int32_t number) {
  for (; !fitsSigned(number, 7); number >>= 7) bytes.push_back(static_cast<uint8_t>(number | 0x80));
  bytes.push_back(static_cast<uint8_t>(number & 0x7f));
}

}  // namespace lathe::runtime::dwarf
