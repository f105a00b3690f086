// The selectors compare again before each select and branch, so that flags never have to live long.
// Once registers are allocated, it shows where they have lived anyway.
#pragma once

#include <algorithm>
#include <span>

#include "isel/emit/equal_code.h"

namespace lathe::isel {

/// Whether a compare would set the flags as the instructions `before` it have left them.
/// `keepsFlags` accepts only opcodes that write nothing but their results and memory.
bool repeatsCompare(const mir::Function& function, mir::Inst compare,
                    std::span<const mir::InstId> before, auto keepsFlags) {
  using namespace mir;
  constexpr size_t kFarthest = 8;
  const auto isRead = [&](Operand result) {
    return std::ranges::find(compare.operands(), result) != compare.operands().end();
  };
  const auto isMemory = [](Operand input) {
    return input.is(OperandKind::Address) || input.is(OperandKind::Slot);
  };
  for (size_t back = 1; back <= std::min(before.size(), kFarthest); ++back) {
    const Inst earlier = function.insts[before[before.size() - back]];
    if (!keepsFlags(earlier.opcode))
      return areEqual(earlier, compare) && std::ranges::none_of(compare.operands(), isMemory);
    if (std::ranges::any_of(earlier.defs(), isRead)) break;
  }
  return false;
}

}  // namespace lathe::isel
