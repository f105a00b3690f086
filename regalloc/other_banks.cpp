#include "regalloc/other_banks.h"

#include "regalloc/plan.h"

namespace lathe::regalloc {

using namespace mir;

void OtherBanks::hide(Function& function, Bank visible) {
  phis_.clear();
  gathers_.clear();
  for (const BlockId block : function.blocks.ids()) {
    List<InstId>& insts = function.blocks[block].insts;
    uint32_t kept = 0;
    for (const InstId id : insts) {
      Inst& inst = function.insts[id];
      if (inst.opcode == G_PHI && function.values[inst.def()].bank != visible) {
        phis_.emplace_back(block, id);
        continue;
      }
      insts[kept++] = id;
      for (Operand& operand : inst.operands()) {
        if (!operand.isValue() || function.values[operand.value()].bank == visible) continue;
        operand = operand.withKind(OperandKind::Deferred);
      }
      // To the allocator, a barrier is an instruction like any other.
      if (isGather(inst.opcode) && !inst.first[0].isValue()) {
        gathers_.emplace_back(id, std::exchange(inst.opcode, G_BARRIER));
      }
    }
    insts.truncate(kept);
  }
}

void OtherBanks::restore(Function& function) {
  for (const auto& [id, opcode] : gathers_) function.insts[id].opcode = opcode;
  auto phi = phis_.begin();
  for (const BlockId block : function.blocks.ids()) {
    const List<InstId> insts = function.blocks[block].insts;
    for (const InstId id : insts) {
      for (Operand& operand : function.insts[id].operands()) {
        if (operand.is(OperandKind::Deferred)) operand = operand.withKind(OperandKind::Value);
      }
    }
    if (phi == phis_.end() || phi->first != block) continue;
    function.blocks[block].insts = {};
    for (; phi != phis_.end() && phi->first == block; ++phi) function.append(block, phi->second);
    for (const InstId id : insts) function.append(block, id);
  }
}

}  // namespace lathe::regalloc
