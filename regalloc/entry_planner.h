// Chooses which values a block starts with in registers, and gives its phis theirs.
//
// A block with one predecessor and no phis starts as that ended. A merge starts as its likeliest
// predecessor ended, less the values that too many other edges would have to reload. One that only
// leads back to a loop's header, as after an interpreter's handlers, starts as the header does. A
// loop header takes in the values that the loop uses most, as far as its register pressure allows,
// and leaves the rest in memory. That moves spills and reloads out of the loop: a value that is
// only needed after a crowded loop is spilled before it, and a constant that the loop uses is
// rematerialised once, on the way in.
#pragma once

#include "regalloc/heuristics.h"
#include "support/vector.h"

namespace lathe::regalloc {

class EntryPlanner {
 public:
  EntryPlanner(const Liveness& liveness, RegisterFile& file, Heuristics& heuristics, Plan& plan)
      : liveness_(liveness), file_(file), heuristics_(heuristics), plan_(plan) {}

  void reset(const mir::Function& function);
  /// The file must be as the block before this one left it.
  void enter(mir::BlockId block);

 private:
  struct Presence {
    /// The latest visit to a block that the value was found to be live into.
    uint64_t liveInto = 0;
    /// Of the edges into that block that bring it in a register.
    float frequency = 0;
    uint32_t edges = 0;
  };

  /// A value that could be in a register where edges meet.
  struct Candidate {
    mir::Value value;
    /// Where the value, or a phi's likeliest input, is on the way in.
    mir::Reg arrivesIn = mir::Reg::None;
    float spillWeight = 0;
    bool isPhi = false;
    bool isDirty = false;
    bool wantsCalleeSaved = false;
  };

  bool isLiveIn(mir::Value value) const {
    return presence_[value].liveInto == visit_ || heuristics_.isHoisted(value);
  }
  float frequencyOf(const mir::Edge& incoming) const;
  uint32_t likeliestPredecessor() const;
  void continueFrom(mir::BlockId predecessor);
  void continueWithLiveValuesOf(mir::BlockId predecessor);
  void dropDeadValues();
  void listPhis(uint32_t predecessor);
  void settlePhi(mir::Value phi, mir::Reg reg);

  void planMerge(uint32_t likeliest);
  bool isPhiOf(mir::BlockId block, mir::Value value) const;
  bool onlyLeadsBack() const;
  void planLatch(uint32_t likeliest);
  void placeMergePhis(uint32_t likeliest);
  void reconcilePredecessors();
  mir::Reg regOfInputElsewhere(mir::Inst phi) const;

  void planLoop(mir::LoopId id, uint32_t likeliest);
  void listLoopCandidates(const mir::Loop& loop, float entryFrequency);
  void listLoopConstants(mir::LoopId loopId, float entryFrequency);
  void admitLoopCandidates(const LoopSummary& summary);
  void placeLoopCandidates(const LoopSummary& summary);
  void placePhisOfTuples();
  void reserveLoopPhis();

  const Liveness& liveness_;
  RegisterFile& file_;
  Heuristics& heuristics_;
  Plan& plan_;
  const mir::Function* function_ = nullptr;
  mir::BlockId block_;
  /// Counts the blocks of all functions, so that `presence_` needs no clearing.
  uint64_t visit_ = 0;
  mir::LoopId reservedFor_;
  Table<mir::Value, Presence> presence_;
  Vector<Candidate> candidates_;
  /// The registers of each loop's phis.
  Table<mir::LoopId, mir::RegSet> phiRegisters_;
};

}  // namespace lathe::regalloc
