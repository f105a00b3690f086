// Sequentialises a parallel move: turns moves that happen at once into instructions that happen in
// turn, in linear time.
//
// A move can be made once no other still reads its target. What is left after those are cycles, and
// a temporary breaks each: {a = b, b = a, c = a} becomes c = a, t = b, b = a, a = t. The temporary
// is a spare register or else a stack slot, so no register is reserved.
#pragma once

#include "regalloc/liveness.h"
#include "support/vector.h"

namespace lathe::regalloc {

struct Move {
  /// A Reg or a Slot.
  mir::Operand to;
  /// A Reg, a Slot, or a rematerializable Value to compute.
  mir::Operand from;
  mir::Bank bank = mir::Bank::None;
  /// What a move between registers must keep, and what a slot takes.
  uint8_t registerBytes = 0;
  uint8_t slotBytes = 0;
};

class ParallelMoveResolver {
 public:
  void reset(mir::Function& function);
  /// No two of the moves before the next `emit` may write one place.
  void add(const Move& move) {
    if (move.to != move.from) moves_.push_back(move);
  }
  bool empty() const { return moves_.empty(); }
  /// Appends the instructions to `out`, and forgets the moves.
  void emit(const PerBank<mir::Reg>& spares, Vector<mir::InstId>& out);

 private:
  static constexpr uint32_t kNoMove = UINT32_MAX;

  struct Traffic {
    uint32_t readers = 0;
    uint32_t writer = kNoMove;
  };

  Traffic& trafficAt(mir::Operand place);
  void emitChain(uint32_t move);
  void emitCycle(uint32_t first);
  void emitMove(const Move& move);
  void emitInst(mir::Operand to, mir::Operand from, unsigned bytes);
  mir::SlotId scratchSlot(mir::SlotId& slot);

  mir::Function* function_ = nullptr;
  Vector<mir::InstId>* out_ = nullptr;
  PerBank<mir::Reg> spares_{};
  Vector<Move> moves_;
  /// Registers, then slots. Back to its defaults after each `emit`.
  Vector<Traffic> traffic_;
  mir::SlotId cycleSlot_;
  mir::SlotId borrowSlot_;
};

}  // namespace lathe::regalloc
