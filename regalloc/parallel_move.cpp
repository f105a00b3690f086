#include "regalloc/parallel_move.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::regalloc {

using namespace mir;

void ParallelMoveResolver::reset(Function& function) {
  function_ = &function;
  cycleSlot_ = borrowSlot_ = {};
  // A function that failed half way may have left traffic behind.
  if (!moves_.empty()) traffic_.clear();
  moves_.clear();
}

ParallelMoveResolver::Traffic& ParallelMoveResolver::trafficAt(Operand place) {
  return traffic_[place.is(OperandKind::Reg) ? numberOf(place.reg())
                                             : kMaxRegisters + place.slot().index()];
}

void ParallelMoveResolver::emit(const PerBank<Reg>& spares, Vector<InstId>& out) {
  out_ = &out;
  spares_ = spares;
  if (moves_.size() == 1) {
    emitMove(moves_[0]);
    moves_.clear();
    return;
  }

  traffic_.resize(std::max(traffic_.size(), kMaxRegisters + function_->slots.size()));
  for (uint32_t at = 0; at < moves_.size(); ++at) {
    if (std::exchange(trafficAt(moves_[at].to).writer, at) != kNoMove) {
      fail("the register allocator planned two moves into one place");
    }
    if (!moves_[at].from.isValue()) ++trafficAt(moves_[at].from).readers;
  }
  for (uint32_t at = 0; at < moves_.size(); ++at) {
    const Traffic& target = trafficAt(moves_[at].to);
    if (target.writer == at && target.readers == 0) emitChain(at);
  }
  for (uint32_t at = 0; at < moves_.size(); ++at) {
    if (trafficAt(moves_[at].to).writer == at) emitCycle(at);
  }
  moves_.clear();
}

/// Emits a move whose target nobody still reads, and then each move that this sets free.
void ParallelMoveResolver::emitChain(uint32_t move) {
  while (move != kNoMove) {
    const Move& current = moves_[move];
    emitMove(current);
    trafficAt(current.to).writer = kNoMove;
    if (current.from.isValue()) return;
    Traffic& source = trafficAt(current.from);
    move = --source.readers == 0 ? source.writer : kNoMove;
  }
}

void ParallelMoveResolver::emitCycle(uint32_t first) {
  const Move closing = moves_[first];
  const Reg spare = std::exchange(spares_.of(closing.bank), Reg::None);
  const Operand temporary = spare != Reg::None ? Operand(spare) : Operand(scratchSlot(cycleSlot_));
  emitMove({temporary, closing.from, closing.bank, closing.registerBytes, closing.slotBytes});

  trafficAt(closing.to).writer = kNoMove;
  Traffic& source = trafficAt(closing.from);
  source.readers = 0;
  emitChain(source.writer);

  emitMove({closing.to, temporary, closing.bank, closing.registerBytes, closing.slotBytes});
  spares_.of(closing.bank) = spare;
}

void ParallelMoveResolver::emitMove(const Move& move) {
  const bool toRegister = move.to.is(OperandKind::Reg);
  const bool fromRegister = move.from.is(OperandKind::Reg);
  if (toRegister || fromRegister) {
    return emitInst(move.to, move.from,
                    toRegister && fromRegister ? move.registerBytes : move.slotBytes);
  }

  const BankInfo& bank = function_->machine().bank(move.bank);
  Reg via = spares_.of(move.bank);
  const bool borrows = via == Reg::None;
  if (borrows) {
    (bank.allocatable - function_->machine().calleeSaved - function_->attributes.reservedRegisters)
        .forEach([&](Reg reg) { via = std::min(via, reg); });
    emitInst(scratchSlot(borrowSlot_), via, bank.unitBits / 8);
  }
  emitInst(via, move.from, move.slotBytes);
  emitInst(move.to, via, move.slotBytes);
  if (borrows) emitInst(via, borrowSlot_, bank.unitBits / 8);
}

void ParallelMoveResolver::emitInst(Operand to, Operand from, unsigned bytes) {
  if (!from.isValue()) {
    const InstId id = function_->allocateInst(COPY, 1, 2, bytes);
    std::construct_at(function_->insts[id].first, to);
    std::construct_at(function_->insts[id].first + 1, from);
    out_->push_back(id);
    return;
  }
  const Inst recipe = function_->defOf(from.value());
  const InstId id = function_->allocateInst(recipe.opcode, 1, recipe.operandCount, recipe.variant);
  std::ranges::uninitialized_copy(recipe.operands(), function_->insts[id].operands());
  function_->insts[id].first[0] = to;
  out_->push_back(id);
}

SlotId ParallelMoveResolver::scratchSlot(SlotId& slot) {
  if (slot) return slot;
  unsigned bytes = 0;
  for (const BankInfo& bank : function_->machine().banks)
    bytes = std::max(bytes, bank.unitBits / 8);
  return slot = function_->slots.add({bytes, Align(std::min(bytes, 16U)), StackSlot::Kind::Spill});
}

}  // namespace lathe::regalloc
