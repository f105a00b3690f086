// What an AArch64 instruction can take in place of a plain register: zero, a number, a shifted or
// extended register, a bit field or an address. Every matcher is pure.
#pragma once

#include <optional>

#include "isel/aarch64/machine.h"
#include "isel/select/matchers.h"

namespace lathe::aarch64 {

// A port's selectors are written in the shared vocabulary.
using namespace isel;

inline unsigned bitsOf(const Selector& s, mir::Value value) { return s.typeOf(value).bits(); }

/// A constant's bits with zeros above them, which is how a register holds it.
inline std::optional<uint64_t> asUnsigned(const Selector& s, mir::Value value) {
  const std::optional<int64_t> number = s.constantOf(value);
  if (!number) return std::nullopt;
  return static_cast<uint64_t>(*number) & lowBits(bitsOf(s, value));
}
inline mir::Operand registerOrZero(const Selector& s, mir::Value value) {
  return s.constantOf(value) == 0 ? mir::Operand(xzr) : value;
}
/// An operand for all `bytes` of a number.
inline mir::Operand numberOperand(const Selector& s, uint64_t bits, unsigned bytes) {
  return s.function().number(signExtend(bits, 8 * bytes));
}

/// A register that is shifted, or extended and then shifted left.
struct Modified {
  mir::Value value;
  Modifier modifier;
  unsigned amount = 0;

  operator Operands() const { return {value, operandFor(modifier), imm(amount)}; }
};

/// The count of a shift of this opcode by a constant below its width.
std::optional<unsigned> constantShiftOf(const Selector& s, mir::Value value, mir::Opcode opcode);
/// Only logical instructions can rotate.
std::optional<Modified> asShifted(const Selector& s, mir::Value value, bool mayRotate = false);
std::optional<Modified> asExtended(const Selector& s, mir::Value value);
/// The second input of an addition, subtraction or compare.
std::optional<Modified> asShiftedOrExtended(const Selector& s, mir::Value value);

/// `width` bits of `source` from bit `first` on.
struct BitField {
  mir::Value source;
  unsigned first = 0;
  unsigned width = 0;

  /// The operand size that has room for them.
  unsigned bytes() const { return first + width > 32 ? 8 : 4; }
};

/// Where the low `width` bits of a value come from, before truncations and a shift right.
BitField lowBitsOf(const Selector& s, mir::Value value, unsigned width);

/// How a load or store of `bytes` reaches `pointer`. It has an index or a displacement, not both.
Address addressOf(const Selector& s, mir::Value pointer, unsigned bytes, bool mayIndex = true);

/// For `SelectionRules`. Selectors ask `Selector::hasZerosAbove`.
bool predictsZerosAbove(const Selector& s, mir::Value value);

}  // namespace lathe::aarch64
