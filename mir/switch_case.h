// One case of a switch, and the order of the constants that cases match.
#pragma once

#include <compare>

#include "mir/function.h"

namespace lathe::mir {

/// Weights are relative to the others of one branch. Where all are 0, the builder guesses.
struct SwitchCase {
  /// A constant of the type that is switched on.
  Value match;
  BlockId target;
  uint32_t weight = 0;
};

/// As signed numbers. Both are constants of one type.
inline std::strong_ordering compareConstants(const Function& function, Value lhs, Value rhs) {
  size_t word = (function.typeOf(lhs).bits() - 1) / 64;
  std::strong_ordering order = static_cast<int64_t>(function.constantWord(lhs, word)) <=>
                               static_cast<int64_t>(function.constantWord(rhs, word));
  while (std::is_eq(order) && word-- > 0) {
    order = function.constantWord(lhs, word) <=> function.constantWord(rhs, word);
  }
  return order;
}

/// Where a G_BRCOND or G_SWITCH goes if its input is this constant.
inline uint32_t successorFor(const Function& function, Inst terminator, Value constant) {
  if (terminator.opcode == G_BRCOND) return function.constantOf(constant) != 0 ? 0 : 1;
  for (size_t at = 2; at < terminator.operandCount; at += 2) {
    if (std::is_eq(compareConstants(function, terminator.use(at), constant)))
      return terminator.input(at + 1).imm();
  }
  return terminator.input(1).imm();
}

}  // namespace lathe::mir
