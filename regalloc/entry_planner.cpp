#include "regalloc/entry_planner.h"

#include <algorithm>

namespace lathe::regalloc {

using namespace mir;

namespace {

/// A value stays in its register at a merge if it must be fetched for no more than this share of
/// the arrivals.
constexpr float kToleratedAbsence = 0.3F;
/// In a loop that calls this often a round, the callee-saved registers are for the loop's values.
constexpr float kBusyWithCalls = 0.25F;
/// Each loop of a nest looks at the constants of those inside it.
constexpr size_t kMostLoopConstants = 256;

}  // namespace

void EntryPlanner::reset(const Function& function) {
  function_ = &function;
  reservedFor_ = {};
  if (presence_.size() < function.values.size()) presence_.resize(function.values.size());
  phiRegisters_.assign(function.loops.size());
}

void EntryPlanner::enter(BlockId block) {
  block_ = block;
  ++visit_;
  const Block& info = function_->blocks[block];
  if (info.predecessors.empty()) return;
  for (const Value value : liveness_.liveInto(block)) presence_[value].liveInto = visit_;

  if (!choosesEntry(*function_, block)) {
    continueWithLiveValuesOf(info.predecessors[0].block);
  } else {
    const uint32_t likeliest = likeliestPredecessor();
    continueFrom(info.predecessors[likeliest].block);
    listPhis(likeliest);
    dropDeadValues();
    if (info.loop && function_->loops[info.loop].header == block) {
      reconcilePredecessors();
      planLoop(info.loop, likeliest);
    } else {
      onlyLeadsBack() ? planLatch(likeliest) : planMerge(likeliest);
    }
    plan_.entries[block] = file_.record(plan_);
  }
  reserveLoopPhis();
}

float EntryPlanner::frequencyOf(const Edge& incoming) const {
  const Block& source = function_->blocks[incoming.block];
  return source.frequency * source.successors[incoming.peer].probability;
}

/// Among those that the walk has been through.
uint32_t EntryPlanner::likeliestPredecessor() const {
  const List<Edge>& predecessors = function_->blocks[block_].predecessors;
  uint32_t best = 0;
  float most = -1;
  for (uint32_t at = 0; at < predecessors.size(); ++at) {
    if (predecessors[at].block >= block_ || frequencyOf(predecessors[at]) <= most) continue;
    best = at;
    most = frequencyOf(predecessors[at]);
  }
  return best;
}

void EntryPlanner::continueFrom(BlockId predecessor) {
  if (predecessor.index() + 1 == block_.index()) return;
  file_.releaseAll();
  for (const Occupant& occupant : plan_.occupantsOf(plan_.exits[predecessor])) {
    file_.put(occupant.value, occupant.reg);
    file_.setDirty(occupant.value, occupant.isDirty);
  }
}

void EntryPlanner::continueWithLiveValuesOf(BlockId predecessor) {
  if (predecessor.index() + 1 == block_.index()) return dropDeadValues();
  file_.releaseAll();
  for (const Occupant occupant : plan_.occupantsOf(plan_.exits[predecessor])) {
    if (!isLiveIn(occupant.value)) continue;
    file_.put(occupant.value, occupant.reg);
    file_.setDirty(occupant.value, occupant.isDirty);
  }
}

void EntryPlanner::dropDeadValues() {
  file_.forEachValue([&](Value value) {
    if (!isLiveIn(value)) file_.release(value);
  });
}

void EntryPlanner::listPhis(uint32_t predecessor) {
  candidates_.clear();
  for (const InstId id : function_->phisOf(block_)) {
    const Inst phi = function_->insts[id];
    if (!liveness_.rangeOf(phi.def()).firstUse) continue;
    candidates_.push_back({.value = phi.def(),
                           .arrivesIn = file_.regOf(phi.use(predecessor)),
                           .isPhi = true,
                           .isDirty = true});
  }
}

void EntryPlanner::settlePhi(Value phi, Reg reg) {
  plan_.spills[phi].defReg = reg;
  const bool isAlwaysSpilled = liveness_.rangeOf(phi).isAlwaysSpilled;
  if (reg == Reg::None || isAlwaysSpilled) plan_.demandSlot(phi);
  if (reg == Reg::None) return heuristics_.notePhiInSlot(phi);
  file_.put(phi, reg);
  file_.setDirty(phi, !isAlwaysSpilled);
  heuristics_.notePlaced(phi, reg);
}

/// Counts the edges that bring each value in a register. A value is dirty if it is on any of them.
void EntryPlanner::reconcilePredecessors() {
  file_.forEachValue([&](Value value) { presence_[value] = {visit_}; });
  for (const Edge& edge : function_->blocks[block_].predecessors) {
    if (edge.block >= block_) continue;
    const float frequency = frequencyOf(edge);
    for (const Occupant& occupant : plan_.occupantsOf(plan_.exits[edge.block])) {
      if (file_.regOf(occupant.value) == Reg::None) continue;
      presence_[occupant.value].frequency += frequency;
      ++presence_[occupant.value].edges;
      if (occupant.isDirty) file_.setDirty(occupant.value, true);
    }
  }
}

bool EntryPlanner::isPhiOf(BlockId block, Value value) const {
  return function_->values[value].opcode == G_PHI && liveness_.rangeOf(value).defBlock == block;
}

bool EntryPlanner::onlyLeadsBack() const {
  const Block& block = function_->blocks[block_];
  return block.loop && block.successors.size() == 1 &&
         block.successors[0].block == function_->loops[block.loop].header &&
         block.insts.size() == function_->phisOf(block_).size() + 1;
}

/// Whatever else it started with, each way through it would have to move values twice.
void EntryPlanner::planLatch(uint32_t likeliest) {
  const Edge back = function_->blocks[block_].successors[0];
  file_.releaseAll();
  const auto bringIn = [&](Value value, Reg reg) {
    if (file_.regOf(value) != Reg::None || !file_.isFreeFor(value, reg)) return;
    if (isPhiOf(block_, value)) return settlePhi(value, reg);
    if (!isLiveIn(value)) return;
    file_.put(value, reg);
    file_.setDirty(value, false);
  };
  for (const Occupant occupant : plan_.occupantsOf(plan_.entries[back.block])) {
    const bool isPhi = isPhiOf(back.block, occupant.value);
    bringIn(isPhi ? function_->defOf(occupant.value).use(back.peer) : occupant.value, occupant.reg);
  }
  // What goes on into the slot of a phi should not pass through its own.
  for (const InstId id : function_->phisOf(back.block)) {
    const Value input = function_->insts[id].use(back.peer);
    if (file_.regOf(input) == Reg::None && presence_[input].liveInto == visit_)
      bringIn(input, heuristics_.pickFree(input));
  }
  reconcilePredecessors();
  placeMergePhis(likeliest);
}

void EntryPlanner::planMerge(uint32_t likeliest) {
  reconcilePredecessors();
  const Block& block = function_->blocks[block_];
  file_.forEachValue([&](Value value) {
    if (presence_[value].edges == block.predecessors.size()) return;
    const float absence = block.frequency - presence_[value].frequency;
    if (absence > kToleratedAbsence * heuristics_.spillWeight(value) &&
        !heuristics_.isUsedInBlock(value)) {
      file_.release(value);
    }
  });
  placeMergePhis(likeliest);
}

void EntryPlanner::placeMergePhis(uint32_t likeliest) {
  // Phis that can take over their input's register go first, so that no other takes it.
  for (const Candidate& phi : candidates_) {
    if (file_.regOf(phi.value) == Reg::None && file_.isFreeFor(phi.value, phi.arrivesIn))
      settlePhi(phi.value, phi.arrivesIn);
  }
  for (const Candidate& candidate : candidates_) {
    if (file_.regOf(candidate.value) != Reg::None) continue;
    const Inst phi = function_->defOf(candidate.value);
    const bool arrivesInSlot = candidate.arrivesIn == Reg::None &&
                               !function_->values[phi.use(likeliest)].isRematerializable;
    if (arrivesInSlot && !heuristics_.isUsedInBlock(phi.def())) {
      settlePhi(phi.def(), Reg::None);
    } else {
      settlePhi(phi.def(), heuristics_.pickFree(phi.def(), regOfInputElsewhere(phi)));
    }
  }
}

/// A free register in which one of the first few inputs was defined.
Reg EntryPlanner::regOfInputElsewhere(Inst phi) const {
  constexpr size_t kInputsTried = 4;
  for (const Operand input : phi.inputs().first(std::min(phi.inputs().size(), kInputsTried))) {
    const Reg reg = plan_.spills[input.value()].defReg;
    if (file_.isFreeFor(phi.def(), reg)) return reg;
  }
  return Reg::None;
}

void EntryPlanner::planLoop(LoopId id, uint32_t likeliest) {
  const Loop& loop = function_->loops[id];
  const float entryFrequency = frequencyOf(function_->blocks[block_].predecessors[likeliest]);
  listLoopCandidates(loop, entryFrequency);
  if (function_->attributes.optimize) listLoopConstants(id, entryFrequency);
  std::ranges::sort(candidates_, [](const Candidate& lhs, const Candidate& rhs) {
    return lhs.spillWeight != rhs.spillWeight ? lhs.spillWeight > rhs.spillWeight
                                              : lhs.value < rhs.value;
  });
  admitLoopCandidates(liveness_.summaryOf(id));
  placeLoopCandidates(liveness_.summaryOf(id));

  for (const Candidate& candidate : candidates_) {
    const Reg reg = file_.regOf(candidate.value);
    if (candidate.isPhi) {
      settlePhi(candidate.value, reg);
      if (reg != Reg::None) phiRegisters_[id].insert(reg);
    } else if (reg != Reg::None) {
      file_.setDirty(candidate.value, candidate.isDirty);
      heuristics_.holdThrough(candidate.value, id);
      heuristics_.notePlaced(candidate.value, reg);
    }
  }
}

void EntryPlanner::listLoopCandidates(const Loop& loop, float entryFrequency) {
  // A phi in memory costs stores as well as loads.
  for (Candidate& phi : candidates_)
    phi.spillWeight = 2 * heuristics_.spillWeightInLoop(phi.value, loop);
  for (const Value value : liveness_.liveInto(block_)) {
    const Reg reg = file_.regOf(value);
    const float spillWeight = heuristics_.spillWeightInLoop(value, loop);
    if (reg == Reg::None && spillWeight <= entryFrequency) continue;
    candidates_.push_back({.value = value,
                           .arrivesIn = reg,
                           .spillWeight = spillWeight,
                           .isDirty = reg != Reg::None && file_.isDirty(value)});
  }
}

/// Those that an outer loop holds, and those that this one reads, if only in an inner loop that
/// runs for a round or two.
void EntryPlanner::listLoopConstants(LoopId loopId, float entryFrequency) {
  const Loop& loop = function_->loops[loopId];
  const auto list = [&](Value constant) {
    // Computing a constant costs less than a load.
    const float spillWeight = heuristics_.spillWeightInLoop(constant, loop) / 2;
    const Reg reg = file_.regOf(constant);
    if (reg != Reg::None || spillWeight > entryFrequency)
      candidates_.push_back({constant, reg, spillWeight});
  };
  file_.forEachValue([&](Value value) {
    if (function_->values[value].isRematerializable) list(value);
  });
  // The header's come last.
  const std::span<const Value> constants = liveness_.constantsOf(loop);
  for (const Value constant : constants.last(std::min(constants.size(), kMostLoopConstants))) {
    if (std::exchange(presence_[constant].liveInto, visit_) != visit_) list(constant);
  }
}

/// Goes through the candidates from the most used, and marks with a negative weight those that
/// there is no room for beside the loop's own temporaries.
void EntryPlanner::admitLoopCandidates(const LoopSummary& summary) {
  PerBank<int> room{};
  PerBank<int> calleeSavedRoom{};
  for (size_t index = 0; index < kBankCount; ++index) {
    const auto bank = static_cast<Bank>(index);
    room[index] = file_.capacity(bank) - summary.ownPressure[index];
    calleeSavedRoom[index] = file_.calleeSavedCapacity(bank);
  }
  for (const Value value : liveness_.liveInto(block_))
    room.of(file_.bankOf(value)) += file_.unitsOf(value);
  for (const Candidate& candidate : candidates_) {
    if (candidate.isPhi) room.of(file_.bankOf(candidate.value)) += file_.unitsOf(candidate.value);
  }

  const float round = function_->blocks[block_].frequency;
  for (Candidate& candidate : candidates_) {
    const Bank bank = file_.bankOf(candidate.value);
    const auto units = static_cast<int>(file_.unitsOf(candidate.value));
    const float calls = candidate.isPhi ? std::min(heuristics_.callFrequency(candidate.value),
                                                   summary.callFrequency)
                                        : summary.callFrequency;
    const bool isUnused = candidate.spillWeight == 0 && !candidate.isPhi;
    const bool isMinor = isUnused || function_->values[candidate.value].isRematerializable;
    const int inner = isMinor ? summary.pressure.of(bank) - summary.ownPressure.of(bank) : 0;

    candidate.wantsCalleeSaved =
        calls >= Heuristics::kWorthSaving && calleeSavedRoom.of(bank) >= units;
    const bool survivesCalls =
        candidate.wantsCalleeSaved
            ? !isMinor || calls < round * kBusyWithCalls
            : candidate.spillWeight >= calls || calls < Heuristics::kWorthSaving;
    if (!survivesCalls || room.of(bank) < units + inner + (isMinor ? 1 : 0)) {
      candidate.spillWeight = -1;
      continue;
    }
    room.of(bank) -= units;
    if (candidate.wantsCalleeSaved) calleeSavedRoom.of(bank) -= units;
  }
}

void EntryPlanner::placeLoopCandidates(const LoopSummary& summary) {
  file_.releaseAll();
  const auto forEachUnplaced = [&](bool wantsCalleeSaved, auto chooseReg) {
    for (const Candidate& candidate : candidates_) {
      if (candidate.spillWeight < 0 || candidate.wantsCalleeSaved != wantsCalleeSaved) continue;
      if (file_.regOf(candidate.value) != Reg::None) continue;
      if (const Reg reg = chooseReg(candidate); reg != Reg::None) file_.put(candidate.value, reg);
    }
  };
  const auto whereItIs = [&](const Candidate& candidate) {
    const bool stays = file_.isFreeFor(candidate.value, candidate.arrivesIn) &&
                       (!candidate.wantsCalleeSaved || file_.isCalleeSaved(candidate.arrivesIn));
    return stays ? candidate.arrivesIn : Reg::None;
  };
  forEachUnplaced(true, whereItIs);
  forEachUnplaced(true, [&](const Candidate& candidate) {
    return heuristics_.pickCalleeSaved(candidate.value, Heuristics::kWorthSaving);
  });
  if (file_.hasTuples()) placePhisOfTuples();
  if (summary.namesRegisters) {
    forEachUnplaced(false, [&](const Candidate& candidate) {
      const Reg reg = whereItIs(candidate);
      return reg != Reg::None && liveness_.namedRegisters().contains(reg) ? Reg::None : reg;
    });
    forEachUnplaced(false, [&](const Candidate& candidate) {
      const Reg reg = heuristics_.pickUnnamed(candidate.value);
      return reg != Reg::None ? reg : file_.findFree(candidate.value, Among::CalleeSaved);
    });
  }
  forEachUnplaced(false, whereItIs);
  forEachUnplaced(
      false, [&](const Candidate& candidate) { return heuristics_.pickFree(candidate.value); });
}

/// The phis that make up a tuple, such as the sums of a matrix product, must lie side by side
/// wherever their inputs arrive.
void EntryPlanner::placePhisOfTuples() {
  for (const Candidate& candidate : candidates_) {
    const Value hint = liveness_.rangeOf(candidate.value).coalescingHint;
    if (!candidate.isPhi || candidate.spillWeight < 0 || candidate.wantsCalleeSaved || !hint ||
        function_->values[hint].opcode != REG_SEQUENCE) {
      continue;
    }
    const Reg reg = heuristics_.pickFree(candidate.value, candidate.arrivesIn);
    if (reg == Reg::None) continue;
    file_.put(candidate.value, reg);
    heuristics_.notePlaced(candidate.value, reg);
  }
}

/// A loop phi's register is free from its last use until its next input is defined.
void EntryPlanner::reserveLoopPhis() {
  const LoopId loop = function_->blocks[block_].loop;
  if (std::exchange(reservedFor_, loop) == loop) return;
  file_.setReserved(loop ? phiRegisters_[loop] : RegSet());
}

}  // namespace lathe::regalloc
