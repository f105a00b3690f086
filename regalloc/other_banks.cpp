#include "regalloc/other_banks.h"

#include "mir/edit/editor.h"
#include "regalloc/plan.h"

namespace lathe::regalloc {

using namespace mir;

void OtherBanks::hide(Function& function, Bank visible) {
  phis_.clear();
  copyLikes_.clear();
  Editor editor(function);
  for (const BlockId block : function.blocks.ids()) {
    for (const InstId id : editor.takeInsts(block)) {
      Inst& inst = function.insts[id];
      if (inst.opcode == G_PHI && function.values[inst.def()].bank != visible) {
        phis_.emplace_back(block, id);
        continue;
      }
      editor.keep(id);
      for (Operand& operand : inst.operands()) {
        if (!operand.isValue() || function.values[operand.value()].bank == visible) continue;
        operand = operand.withKind(OperandKind::Deferred);
      }
      // To the allocator, a barrier is an instruction like any other.
      if (isCopyLike(inst.opcode) && !inst.first[0].isValue()) {
        copyLikes_.emplace_back(id, std::exchange(inst.opcode, G_BARRIER));
      }
    }
  }
}

void OtherBanks::restore(Function& function) {
  for (const auto& [id, opcode] : copyLikes_) function.insts[id].opcode = opcode;
  for (const BlockId block : function.blocks.ids()) {
    for (const InstId id : function.blocks[block].insts) {
      for (Operand& operand : function.insts[id].operands()) {
        if (operand.is(OperandKind::Deferred)) operand = operand.withKind(OperandKind::Value);
      }
    }
  }
  Editor editor(function);
  for (const auto& [block, phi] : phis_) editor.insert(block, 0, phi);
  editor.commit();
}

}  // namespace lathe::regalloc
