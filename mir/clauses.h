// What a landing pad handles, as the Imm operands of an invoke. A catch is its type's selector, a
// cleanup is 0, and a filter of N types is -1 - N followed by their selectors.
#pragma once

#include <algorithm>
#include <span>

#include "mir/instruction.h"

namespace lathe::mir {

struct Clause {
  enum class Kind : uint8_t { Catch, Filter, Cleanup };

  static constexpr Operand kCleanup = Operand::ofImm(0);
  static constexpr Operand filterOf(size_t typeCount) {
    return Operand::ofImm(-1 - static_cast<int32_t>(typeCount));
  }

  Kind kind = Kind::Cleanup;
  /// The one type that it catches, or those that it lets pass.
  std::span<const Operand> selectors;
};

/// Calls `visit` with each clause. False if the last is a filter that lacks some of its types.
template <typename Visit>
bool forEachClause(std::span<const Operand> operands, Visit visit) {
  while (!operands.empty()) {
    const int32_t head = operands[0].imm();
    const size_t listed = head < 0 ? -1 - head : 0;
    if (listed >= operands.size()) return false;
    if (head > 0) {
      visit(Clause{Clause::Kind::Catch, operands.first(1)});
    } else {
      visit(Clause{head == 0 ? Clause::Kind::Cleanup : Clause::Kind::Filter,
                   operands.subspan(1, listed)});
    }
    operands = operands.subspan(1 + listed);
  }
  return true;
}

}  // namespace lathe::mir
