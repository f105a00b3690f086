// The allocator's choices: which register suits a value, and which value to evict. They look a few
// uses ahead, weighted by block frequency. A bad choice makes slow code, never wrong code.
//
// Eviction follows Belady's rule, that the value with the furthest next use goes, but also weighs
// how likely that use is to be reached. Coalescing is by biased assignment: in `i = phi(0, next)`,
// the coalescing hint of `next` is `i`, so `next` takes the register of `i` if that is free, and
// the back edge needs no move.
#pragma once

#include "regalloc/register_file.h"

namespace lathe::regalloc {

class Heuristics {
 public:
  Heuristics(const Liveness& liveness, RegisterFile& file) : liveness_(liveness), file_(file) {}

  void reset(const mir::Function& function);
  void enterBlock(mir::BlockId block);
  /// Positions only ever grow.
  void moveTo(Position position) { now_ = position; }

  /// The first use at or after the current position, or none.
  UseId nextUse(mir::Value value) {
    UseId id = values_[value].cursor ? values_[value].cursor : liveness_.rangeOf(value).firstUse;
    while (id && liveness_.use(id).position < now_) {
      values_[value].cursor = id;
      id = liveness_.use(id).next;
    }
    return id;
  }
  /// Whether the current instruction uses the value for the last time.
  bool diesNow(mir::Value value) {
    if (const Position end = liveness_.rangeOf(value).localEnd; end != 0) return end == now_;
    const UseId id = nextUse(value);
    return id && liveness_.use(id).position == now_ && liveness_.use(id).isLast &&
           !isHoisted(value);
  }
  bool isUsedInBlock(mir::Value value);
  /// Whether a value that is in memory is better read from there than brought into a register.
  bool isBestReadFromSlot(mir::Value value);

  /// Notes that the loop's header has the value in a register, so its back edges need it there.
  void holdThrough(mir::Value value, mir::LoopId loop);
  /// A rematerializable value that stays in a register for the whole of the current loop.
  bool isHoisted(mir::Value value) const {
    return loop_ && function_->values[value].isRematerializable && isHeldThroughLoop(value);
  }
  void notePhiInSlot(mir::Value phi) { values_[phi].isPhiInSlot = true; }

  /// How much it would hurt to take the value's register away now.
  float evictionCost(mir::Value value);
  /// How often its next few uses run, each at most as often as this block.
  float spillWeight(mir::Value value);
  /// How often it is read in the loop, counting a use in an inner loop once a round.
  float spillWeightInLoop(mir::Value value, const mir::Loop& loop);

  /// The register of a value along its coalescing hints, or one that a use demands, or none.
  mir::Reg preferredReg(mir::Value value) const;
  /// Tells the values that flow into the same phi where this one went.
  void notePlaced(mir::Value value, mir::Reg reg);
  /// How often calls are made while it, or a value along its coalescing hints, is live.
  float callFrequency(mir::Value value) const;
  /// The best free register, or none. `cheapest` would save a move right now.
  mir::Reg pickFree(mir::Value value, mir::Reg cheapest = mir::Reg::None) const;
  /// A free register that no instruction will evict the value from by name, if one costs nothing.
  mir::Reg pickUnnamed(mir::Value value, mir::Reg cheapest = mir::Reg::None) const;
  /// A free register that calls preserve, if one is worth its cost to the value.
  mir::Reg pickCalleeSaved(mir::Value value, float callFrequency) const;
  /// The register or tuple whose holders cost least to evict. Fails if all are locked.
  mir::Reg pickVictim(mir::Value value);

  /// Saving a register in the prologue pays for a value that crosses calls this often.
  static constexpr float kWorthSaving = 0.3F;

 private:
  struct ValueState {
    /// The last use that the walk has passed.
    UseId cursor;
    /// The outermost loop in progress whose header has it in a register.
    mir::LoopId heldThrough;
    /// The register that it last had, or that a value to be coalesced with it has taken.
    mir::Reg home = mir::Reg::None;
    bool isPhiInSlot = false;
  };

  bool isHeldThroughLoop(mir::Value value) const;
  float frequencyOf(const Use& use) const { return function_->blocks[use.block].frequency; }
  float roundFrequency() const;
  void listArrivals(mir::Value tuple, std::span<Position> arrivals) const;
  mir::Reg pickInTuple(mir::Value value, mir::Reg cheapest) const;

  const Liveness& liveness_;
  RegisterFile& file_;
  const mir::Function* function_ = nullptr;
  Table<mir::Value, ValueState> values_;
  mir::BlockId block_;
  mir::LoopId loop_;
  float frequency_ = 1;
  Position now_ = 0;
};

}  // namespace lathe::regalloc
