// The codes of DWARF 4 that Lathe writes (section 7 of the standard).
#pragma once

#include <cstdint>

namespace lathe::isel::dwarf {

enum class Tag : uint8_t {
  Array = 0x01,
  Enumeration = 0x04,
  Parameter = 0x05,
  Block = 0x0b,
  Member = 0x0d,
  Pointer = 0x0f,
  Reference = 0x10,
  Unit = 0x11,
  Structure = 0x13,
  Typedef = 0x16,
  Union = 0x17,
  Inheritance = 0x1c,
  InlinedFunction = 0x1d,
  Subrange = 0x21,
  BaseType = 0x24,
  Constant = 0x26,
  Enumerator = 0x28,
  Function = 0x2e,
  Variable = 0x34,
};

enum class Attribute : uint8_t {
  Location = 0x02,
  Name = 0x03,
  ByteSize = 0x0b,
  BitSize = 0x0d,
  Lines = 0x10,
  LowPc = 0x11,
  HighPc = 0x12,
  Language = 0x13,
  ConstantValue = 0x1c,
  Producer = 0x25,
  Count = 0x37,
  MemberOffset = 0x38,
  DeclaredFile = 0x3a,
  DeclaredLine = 0x3b,
  IsDeclaration = 0x3c,
  Encoding = 0x3e,
  IsExternal = 0x3f,
  Type = 0x49,
  Ranges = 0x55,
  CallFile = 0x58,
  CallLine = 0x59,
  BitOffset = 0x6b,
};

enum class Form : uint8_t {
  Address = 0x01,
  String = 0x08,
  Signed = 0x0d,
  Unsigned = 0x0f,
  Reference = 0x13,
  SectionOffset = 0x17,
  Expression = 0x18,
  Present = 0x19,
};

inline constexpr uint8_t kOpAddr = 0x03, kOpDeref = 0x06, kOpConsts = 0x11, kOpRegx = 0x90,
                         kOpBregx = 0x92, kOpStackValue = 0x9f;

inline constexpr uint8_t kLineCopy = 1, kLineAdvancePc = 2, kLineAdvanceLine = 3, kLineSetFile = 4,
                         kLineSetColumn = 5, kLinePrologueEnd = 10;
/// These follow a zero and their length.
inline constexpr uint8_t kLineEndSequence = 1, kLineSetAddress = 2;

inline constexpr uint8_t kLanguageCxx = 0x04, kLanguageC99 = 0x0c;

}  // namespace lathe::isel::dwarf
