#include "mir/dead_code.h"

#include <algorithm>

namespace lathe::mir {

void removeDeadCode(Function& function) {
  for (uint32_t index = function.blocks.size(); index-- > 0;) {
    List<InstId>& insts = function.blocks[BlockId(index)].insts;
    size_t firstKept = insts.size();
    for (size_t at = insts.size(); at-- > 0;) {
      const Inst inst = function.insts[insts[at]];
      const auto isUsed = [&](Operand result) { return function.values[result.value()].uses != 0; };
      if (std::ranges::any_of(inst.defs(), isUsed) || Function::hasEffect(inst)) {
        insts[--firstKept] = insts[at];
      } else {
        function.dropUses(inst);
      }
    }
    if (firstKept != 0) insts = List(insts.span().subspan(firstKept));
  }
}

}  // namespace lathe::mir
