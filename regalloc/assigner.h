// The scan within a block. It gives the operands of one instruction after another their registers,
// within their constraints, and never goes back.
//
// For each instruction it evicts what is in the registers that the instruction names or clobbers,
// reloads or rematerialises the inputs that are in no register, frees the registers of those that
// die, and places the results. All the moves, spills and reloads that this takes form one parallel
// move before the instruction. For `call f(b, a)` with a in rdi and b in rsi, it swaps the two.
#pragma once

#include "mir/debug_info.h"
#include "regalloc/heuristics.h"
#include "support/vector.h"

namespace lathe::regalloc {

class Assigner {
 public:
  Assigner(const Liveness& liveness, RegisterFile& file, Heuristics& heuristics, Plan& plan)
      : liveness_(liveness), file_(file), heuristics_(heuristics), plan_(plan) {}

  /// Turns the Value operands of the block's instructions, other than its phis, into registers.
  void assignBlock(const mir::Function& function, mir::BlockId block);

 private:
  /// A value that the current instruction has taken out of its register. One that it has reloaded
  /// is listed too, with no origin.
  struct Eviction {
    mir::Value value;
    /// Where it was before the instruction's parallel move.
    mir::Reg origin = mir::Reg::None;
    /// Where it has gone to get out of the way, unless it has had to leave there too.
    mir::Reg newReg = mir::Reg::None;
    float spillWeight = 0;
  };

  void placeDebugValues(std::span<mir::DebugValue>& pending, mir::BlockId block) const;
  void assignInst(mir::Inst inst);
  bool assignInPlace(mir::Inst inst);
  void assignCopyLike(mir::Inst inst);
  void finishInst(bool keepsEmptyMove);

  void makeWayForFixed(mir::Inst inst);
  void placeFixedInputs(mir::Inst inst, const mir::RegSet& destroyed);
  void reassignEvicted(const mir::RegSet& forbidden, bool acrossCall);
  mir::Reg evictFromCalleeSaved(const Eviction& evicted);

  void chooseOperandOrder(mir::Inst inst);
  void placeInputs(mir::Inst inst, const mir::Operand* tied);
  void placeRecordedInputs(mir::Inst inst);
  bool canOverwrite(mir::Value input);
  void placeTiedResult(mir::Inst inst, mir::Operand& def);
  void placeResults(mir::Inst inst);
  void placePart(mir::Operand& def, mir::Reg reg);
  void releaseClobbered(mir::Inst call);
  void define(mir::Operand& def, mir::Reg reg);
  void noteDefinition(mir::Value value, mir::Reg reg);

  mir::Reg originOf(mir::Value value) const;
  void copyInto(mir::Reg reg, mir::Value value);
  void load(mir::Value value, mir::Reg reg);
  mir::Reg takeRegister(mir::Value value, mir::Reg cheapest = mir::Reg::None);
  Eviction& evict(mir::Value value);
  void saveIfDirty(mir::Value value, mir::Reg origin);

  const Liveness& liveness_;
  RegisterFile& file_;
  Heuristics& heuristics_;
  Plan& plan_;
  const mir::Function* function_ = nullptr;
  float frequency_ = 1;

  // Of the current instruction.
  Position position_ = 0;
  size_t firstTransfer_ = 0;
  Vector<Eviction> evictions_;
  Vector<mir::Value> dying_;
  Vector<mir::Value> unusedResults_;
  /// The registers that it reads, once they are all known, and those that it writes.
  mir::RegSet inputs_;
  mir::RegSet results_;
};

}  // namespace lathe::regalloc
