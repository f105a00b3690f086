#include "mir/build/phi_inputs.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::mir {

void PhiInputs::clear() {
  inputs_.clear();
  blocks_.clear();
  blocksWithPhis_.clear();
  lacksInputs_ = false;
}

// Until `attach`, the only input of a phi is the number of its block.
Value PhiInputs::addPhi(Function& function, BlockId block, Type type) {
  const List<InstId>& insts = function.blocks[block].insts;
  if (insts.empty()) {
    blocksWithPhis_.push_back(block);
  } else if (function.insts[insts.back()].opcode != G_PHI) {
    fail("a phi comes after another kind of instruction in bb.", block.index());
  }
  const Value phi = function.addValue(type);
  const std::array<Operand, 2> operands = {phi,
                                           Operand::ofImm(static_cast<int32_t>(block.index()))};
  function.append(block, function.addInst(G_PHI, 1, operands));
  return phi;
}

void PhiInputs::add(const Function& function, Value phi, BlockId from, Value input) {
  if (function.values[phi].opcode != G_PHI || !function.values[phi].def) {
    fail("an input is given for a value that is not a phi");
  }
  InputId& last = infoFor(BlockId(function.defOf(phi).input(0).imm())).lastInput;
  last = inputs_.add({phi, from, input, last});
}

void PhiInputs::attach(Function& function) {
  if (blocksWithPhis_.empty()) return;
  blocks_.resize(function.blocks.size());
  for (const BlockId block : blocksWithPhis_) attachIn(function, block);
}

void PhiInputs::attachIn(Function& function, BlockId block) {
  const List<Edge>& predecessors = function.blocks[block].predecessors;
  for (uint32_t at = predecessors.size(); at-- > 0;) {
    BlockInfo& origin = blocks_[predecessors[at].block];
    origin.place = at;
    origin.placeIsFor = block;
  }

  const std::span<const InstId> phis = function.phisOf(block);
  for (const InstId id : phis) {
    if (predecessors.size() >= Inst::kMaxOperands) fail("a phi has too many inputs");
    Inst& phi = function.insts[id];
    const Value result = phi.def();
    phi.operandCount = predecessors.size() + 1;
    phi.first = function.arena().allocate<Operand>(phi.operandCount);
    std::uninitialized_fill_n(phi.first, phi.operands().size(), Operand());
    phi.defs()[0] = result;
  }
  // From last to first, so that the first input for an edge is the one that stays.
  for (InputId id = blocks_[block].lastInput; id; id = inputs_[id].previous) {
    const Input& input = inputs_[id];
    const BlockInfo& from = blocks_[input.from];
    if (from.placeIsFor == block) function.defOf(input.phi).input(from.place) = input.value;
  }
  for (const InstId id : phis) {
    const Inst phi = function.insts[id];
    lacksInputs_ |= !std::ranges::all_of(phi.inputs(), &Operand::isValue);
    function.link(id);
  }
}

void PhiInputs::checkComplete(const Function& function) const {
  if (!lacksInputs_) return;
  for (const BlockId block : function.blocks.ids()) {
    for (const InstId id : function.phisOf(block)) {
      const Inst phi = function.insts[id];
      if (!std::ranges::all_of(phi.inputs(), &Operand::isValue)) {
        fail("the phi %", phi.def().index(), " lacks an input for one of its block's predecessors");
      }
    }
  }
}

}  // namespace lathe::mir
