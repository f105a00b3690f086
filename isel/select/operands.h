// Shorthands for the operands of a CPU's machine instructions.
#pragma once

#include <array>
#include <span>

#include "mir/instruction.h"

namespace lathe::isel {

/// The operands of an instruction under construction, where one entry may stand for several.
class Operands {
 public:
  Operands(mir::Operand only) : items_{only}, count_(1) {}
  template <std::convertible_to<mir::Operand> T>
  Operands(T only) : Operands(mir::Operand(only)) {}
  /// The fourth is left out if it is none.
  Operands(mir::Operand first, mir::Operand second, mir::Operand third, mir::Operand fourth = {})
      : items_{first, second, third, fourth}, count_(fourth.is(mir::OperandKind::None) ? 3 : 4) {}

  std::span<const mir::Operand> items() const { return {items_.data(), count_}; }

 private:
  std::array<mir::Operand, 4> items_;
  uint32_t count_;
};

/// base + index * scale + displacement. Each port says which of these it can encode.
struct Address {
  /// A value, a slot, or (relative to the code, with no index) a symbol or literal; or none.
  mir::Operand base;
  mir::Value index;
  unsigned scale = 1;
  int32_t displacement = 0;
  /// The keyword that tells how a 32-bit index is widened, if it is one.
  mir::Operand extension;

  operator Operands() const {
    return {mir::Operand::ofAddress(displacement, scale), base, index ? index : mir::Operand(),
            extension};
  }
  Address plus(int32_t offset) const {
    return {base, index, scale, displacement + offset, extension};
  }
};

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
inline mir::Operand early(mir::Value result) {
  return mir::Operand::constrained(result, mir::Constraint::Early);
}
inline mir::Operand registerOrSlot(mir::Value value) {
  return mir::Operand::constrained(value, mir::Constraint::RegisterOrSlot);
}

}  // namespace lathe::isel
