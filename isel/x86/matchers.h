// What an x86-64 instruction can take in place of a register: an immediate, an address or memory.
// Every matcher is pure.
#pragma once

#include <optional>

#include "isel/selector.h"
#include "isel/x86/machine.h"

namespace lathe::x86 {

using isel::Operands;
using isel::Selector;

/// base + index * scale + displacement.
struct Address {
  /// A value, a slot, or (relative to rip, with no index) a symbol or literal; or none.
  mir::Operand base;
  mir::Value index;
  unsigned scale = 1;
  int32_t displacement = 0;

  operator Operands() const {
    return {mir::Operand::ofAddress(displacement, scale), base, index ? index : mir::Operand()};
  }
  Address plus(int32_t offset) const { return {base, index, scale, displacement + offset}; }
};

/// The operand size for a value. An s1 is held in a byte.
inline unsigned bytesOf(const Selector& s, mir::Value value) { return s.typeOf(value).bytes(); }
/// The same, for an operation whose low bits do not depend on higher ones. Below 32 bits
/// instructions are longer and merge into the old register.
inline unsigned wideBytesOf(const Selector& s, mir::Value value) {
  return bytesOf(s, value) == 8 ? 8 : 4;
}

inline mir::Operand imm(int64_t number) {
  return mir::Operand::ofImm(static_cast<int32_t>(number));
}
/// A result that replaces the instruction's input `input`, where there is one result.
inline mir::Operand tied(mir::Value result, unsigned input = 0) {
  return mir::Operand::constrained(result, mir::Constraint::Tied, 1 + input);
}
inline mir::Operand hinted(mir::Value result) {
  return mir::Operand::constrained(result, mir::Constraint::Hinted, 1);
}
inline mir::Operand registerOrSlot(mir::Value value) {
  return mir::Operand::constrained(value, mir::Constraint::RegisterOrSlot);
}

/// A constant as a register should hold it: an s1 is 0 or 1.
std::optional<int64_t> asNumber(const Selector& s, mir::Value value);
std::optional<mir::Operand> asImm32(const Selector& s, mir::Value value);

/// How a load or store reaches `pointer`.
Address addressOf(const Selector& s, mir::Value pointer);
/// A sum as one `lea`, if that also takes in an instruction that computes one of its terms.
std::optional<Address> asFoldedSum(const Selector& s, mir::Value lhs, mir::Value rhs);
/// The address of a load that the current instruction may do itself.
std::optional<Address> asMemory(const Selector& s, mir::Value value);
/// A float constant in read-only memory.
Address literalAddress(const Selector& s, std::span<const uint64_t> words);

/// The best operand that reads `bytes` of the value from a register or memory.
Operands registerOrMemory(const Selector& s, mir::Value value, unsigned bytes);
/// The same, or an immediate.
Operands anyInteger(const Selector& s, mir::Value value, unsigned bytes);
Operands registerOrImmediate(const Selector& s, mir::Value value);
/// A scalar float in a register or memory.
Operands anyFloat(const Selector& s, mir::Value value);

/// Whether the low byte of an s1's register is known to be 0 or 1.
bool isCleanBoolean(const Selector& s, mir::Value value);
bool hasZerosAbove(const Selector& s, mir::Value value);
/// Looks through operations that keep the bits of a shift count that the CPU reads.
mir::Value shiftCountOf(const Selector& s, mir::Value count, unsigned bytes);

}  // namespace lathe::x86
