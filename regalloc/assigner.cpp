#include "regalloc/assigner.h"

#include <algorithm>

namespace lathe::regalloc {

using namespace mir;

namespace {

bool hasConstraint(Operand operand, Constraint constraint) {
  return operand.isValue() && operand.constraint() == constraint;
}

}  // namespace

void Assigner::assignBlock(const Function& function, BlockId block) {
  function_ = &function;
  frequency_ = function.blocks[block].frequency;
  position_ = liveness_.start(block);
  evictions_.clear();
  dying_.clear();
  unusedResults_.clear();
  inputs_ = results_ = {};
  std::span<DebugValue> debugValues;
  if (function.debug) debugValues = function.debug->valuesIn(block);
  for (const InstId id : function.blocks[block].insts) {
    const Inst inst = function.insts[id];
    if (inst.opcode != G_PHI) {
      if (!debugValues.empty()) placeDebugValues(debugValues, block);
      heuristics_.moveTo(position_);
      if (!assignInPlace(inst)) {
        firstTransfer_ = plan_.transfers.size();
        const bool copiesOnly = isCopyLike(inst.opcode);
        copiesOnly ? assignCopyLike(inst) : assignInst(inst);
        finishInst(copiesOnly);
      }
    }
    ++position_;
  }
}

/// Most instructions find their inputs in registers, name none, and have one result at most. That
/// takes no locks, and no move unless the result must evict something. False for any other, which
/// gets no registers yet.
[[gnu::always_inline]] inline bool Assigner::assignInPlace(Inst inst) {
  if (file_.hasTuples() || isGeneric(inst.opcode) || inst.defCount > 1 || isCall(inst))
    return false;
  for (const Operand input : inst.inputs()) {
    if (!input.isValue()) continue;
    if (input.constraint() > Constraint::RegisterOrSlot || file_.regOf(input.value()) == Reg::None)
      return false;
  }
  const Operand def = inst.defCount != 0 ? inst.first[0] : Operand();
  if (def.constraint() == Constraint::Fixed || def.constraint() == Constraint::Early) return false;
  const bool isTied = def.constraint() == Constraint::Tied;
  if (isTied) {
    chooseOperandOrder(inst);
    if (!canOverwrite(inst.first[def.tiedTo()].value())) return false;
  }

  for (Operand& input : inst.inputs()) {
    if (!input.isValue()) continue;
    const Value value = input.value();
    input = file_.regOf(value);
    if (heuristics_.diesNow(value)) dying_.push_back(value);
  }
  for (const Value value : dying_) {
    if (file_.regOf(value) != Reg::None) file_.release(value);
  }
  dying_.clear();
  if (!def.isValue()) return true;

  firstTransfer_ = plan_.transfers.size();
  const Operand source =
      def.constraint() != Constraint::Register ? inst.first[def.tiedTo()] : Operand();
  const Reg cheapest = source.is(OperandKind::Reg) ? source.reg() : Reg::None;
  const Reg reg = isTied ? cheapest : takeRegister(def.value(), cheapest);
  inst.first[0] = reg;
  noteDefinition(def.value(), reg);
  if (!evictions_.empty() || !unusedResults_.empty()) finishInst(false);
  return true;
}

/// Takes those that are due off the list. One that is in its slot stays a Value until there are
/// slots.
void Assigner::placeDebugValues(std::span<DebugValue>& pending, BlockId block) const {
  const size_t index = position_ - liveness_.start(block);
  for (; !pending.empty() && function_->debug->isDue(pending[0], index);
       pending = pending.subspan(1)) {
    DebugValue& debug = pending[0];
    debug.before = position_;
    if (!debug.place.isValue()) continue;
    const Value value = debug.place.value();
    if (file_.regOf(value) != Reg::None) {
      debug.place = file_.regOf(value);
    } else if (!plan_.spills[value].needsSlot || !liveness_.isSurelyLive(value, block, position_)) {
      debug.place = {};
    }
  }
}

void Assigner::assignInst(Inst inst) {
  bool hasFixed = isCall(inst);
  for (const Operand input : inst.inputs()) {
    if (!input.isValue()) continue;
    hasFixed |= input.constraint() == Constraint::Fixed;
    if (heuristics_.diesNow(input.value())) dying_.push_back(input.value());
  }
  Operand* tiedDef = nullptr;
  for (Operand& def : inst.defs()) {
    hasFixed |= def.constraint() == Constraint::Fixed;
    if (def.constraint() == Constraint::Tied && tiedDef == nullptr) tiedDef = &def;
  }

  if (hasFixed) makeWayForFixed(inst);
  if (tiedDef != nullptr) chooseOperandOrder(inst);
  if (isGeneric(inst.opcode) && infoOf(inst.opcode).has(kRecordsInputs)) {
    placeRecordedInputs(inst);
  } else {
    placeInputs(inst, tiedDef != nullptr ? inst.first + tiedDef->tiedTo() : nullptr);
  }
  if (tiedDef != nullptr) placeTiedResult(inst, *tiedDef);
  placeResults(inst);
}

/// The parallel move does all of a copy-like instruction's work, straight from wherever its inputs
/// are.
void Assigner::assignCopyLike(Inst inst) {
  const Value result = inst.def();
  const auto unitsOf = [&](Value value) { return file_.unitsOf(value); };
  Reg cheapest = Reg::None;
  forEachCopiedRun(inst, unitsOf, [&](Value source, unsigned from, unsigned to, unsigned units) {
    const Reg reg = file_.regOf(source);
    if (reg == Reg::None || units == 0 || numberOf(reg) + from < to) return;
    if (file_.suits(result, reg + (from - to))) cheapest = reg + (from - to);
  });
  for (const Operand input : inst.inputs()) {
    if (!input.isValue() || file_.regOf(input.value()) == Reg::None) continue;
    if (heuristics_.diesNow(input.value())) evict(input.value());
  }

  const Reg reg = takeRegister(result, cheapest);
  forEachCopiedRun(inst, unitsOf, [&](Value source, unsigned from, unsigned to, unsigned units) {
    const Reg origin = originOf(source);
    plan_.transfer(
        {source, origin == Reg::None ? origin : origin + from, static_cast<uint8_t>(from)},
        {result, reg + to, static_cast<uint8_t>(to)}, units);
  });
  define(inst.first[0], reg);
}

void Assigner::finishInst(bool keepsEmptyMove) {
  for (const Eviction& moved : evictions_) {
    if (moved.newReg == Reg::None) continue;
    plan_.transfer({moved.value, moved.origin}, {moved.value, moved.newReg},
                   file_.unitsOf(moved.value));
  }
  if (const size_t count = plan_.transfers.size() - firstTransfer_; count > 0 || keepsEmptyMove) {
    InstMove parallelMove{{static_cast<uint32_t>(firstTransfer_), static_cast<uint32_t>(count)},
                          position_};
    parallelMove.spare.fill(Reg::None);
    plan_.instMoves.push_back(parallelMove);
    if (count > 1) {
      // Only a cycle needs a spare. Inputs that are read where they lie are no longer in the file.
      RegSet busy = file_.occupied() | inputs_;
      for (const Transfer& transfer : plan_.transfersOf(parallelMove)) {
        if (transfer.from.isInRegister()) busy.insert(transfer.from.reg);
        if (transfer.to.isInRegister()) busy.insert(transfer.to.reg);
      }
      plan_.instMoves.back().spare = file_.sparesOutside(busy);
    }
  }
  for (const Value value : unusedResults_) file_.release(value);
  unusedResults_.clear();
  evictions_.clear();
  dying_.clear();
  inputs_ = results_ = {};
  file_.setLocked({});
}

/// Empties the registers that the instruction names or clobbers, and fills its fixed inputs.
void Assigner::makeWayForFixed(Inst inst) {
  RegSet named;
  RegSet staying;
  for (const Operand& operand : inst.operands()) {
    if (!hasConstraint(operand, Constraint::Fixed)) continue;
    const bool isResult = &operand < inst.first + inst.defCount;
    for (unsigned unit = 0; unit < file_.unitsOf(operand.value()); ++unit) {
      const Reg reg = operand.fixedReg() + unit;
      named.insert(reg);
      file_.noteWritten(reg);
      if (isResult) results_.insert(reg);
      if (!isResult && file_.regOf(operand.value()) == operand.fixedReg()) staying.insert(reg);
    }
  }
  RegSet destroyed = results_;
  if (isCall(inst)) {
    destroyed |= function_->machine().clobberSets[inst.operands().back().clobbers()].registers;
  }

  // Few registers are occupied, so asking about each is quicker than combining the sets.
  file_.forEachOccupied([&](Reg reg) {
    if (!destroyed.contains(reg) && (!named.contains(reg) || staying.contains(reg))) return;
    const Value holder = file_.holderOf(reg);
    if (!holder) return;
    // One that dies here may still be read where it is, unless the register is wanted by name.
    if (named.contains(reg) || !heuristics_.diesNow(holder)) evict(holder);
  });
  if (!evictions_.empty()) reassignEvicted(named | destroyed, isCall(inst));
  file_.setLocked(named);
  placeFixedInputs(inst, destroyed);
}

/// Gives each value that was just evicted another register, or spills it.
void Assigner::reassignEvicted(const RegSet& forbidden, bool acrossCall) {
  for (Eviction& evicted : evictions_) {
    const bool outlives = !heuristics_.diesNow(evicted.value);
    evicted.spillWeight = outlives ? heuristics_.spillWeight(evicted.value) : -1;
  }
  std::ranges::sort(evictions_, [](const Eviction& lhs, const Eviction& rhs) {
    return lhs.spillWeight != rhs.spillWeight ? lhs.spillWeight > rhs.spillWeight
                                              : lhs.origin < rhs.origin;
  });

  file_.setLocked(forbidden);
  // Taking a register from a victim adds to the list.
  const size_t count = evictions_.size();
  for (size_t at = 0; at < count; ++at) {
    const Eviction evicted = evictions_[at];
    const Value value = evicted.value;
    if (evicted.spillWeight < 0) continue;
    if (function_->values[value].isRematerializable && !heuristics_.isHoisted(value)) continue;
    Reg reg = acrossCall ? heuristics_.pickCalleeSaved(value, heuristics_.callFrequency(value))
                         : heuristics_.pickFree(value);
    if (reg == Reg::None && acrossCall) reg = evictFromCalleeSaved(evicted);
    if (reg == Reg::None) {
      saveIfDirty(value, evicted.origin);
      continue;
    }
    file_.put(value, reg);
    heuristics_.notePlaced(value, reg);
    evictions_[at].newReg = reg;
  }
}

/// Spills a value that is needed far less than `evicted`, and gives its register; or gives none.
Reg Assigner::evictFromCalleeSaved(const Eviction& evicted) {
  constexpr float kAdvantage = 3;
  if (file_.calleeSavedCapacity(file_.bankOf(evicted.value)) == 0) return Reg::None;
  if (file_.unitsOf(evicted.value) > 1 ||
      heuristics_.callFrequency(evicted.value) < 2 * frequency_) {
    return Reg::None;
  }
  Value victim;
  float least = evicted.spillWeight / kAdvantage;
  file_.forEachValue([&](Value value) {
    if (!file_.suits(evicted.value, file_.regOf(value)) || heuristics_.diesNow(value)) return;
    const float spillWeight = heuristics_.spillWeight(value);
    if (spillWeight >= least) return;
    victim = value;
    least = spillWeight;
  });
  if (!victim) return Reg::None;
  const Reg reg = file_.regOf(victim);
  saveIfDirty(victim, evict(victim).origin);
  return reg;
}

void Assigner::placeFixedInputs(Inst inst, const RegSet& destroyed) {
  RegSet filled;
  for (Operand& input : inst.inputs()) {
    if (!hasConstraint(input, Constraint::Fixed)) continue;
    const Value value = input.value();
    const Reg reg = input.fixedReg();
    input = reg;
    // Inline asm may ask twice for a value in one register.
    if (filled.contains(reg)) continue;
    filled.insert(reg);
    const bool becomesHome = file_.regOf(value) == Reg::None && !destroyed.contains(reg);
    becomesHome ? load(value, reg) : copyInto(reg, value);
  }
}

/// A commutative instruction overwrites whichever input is less missed.
void Assigner::chooseOperandOrder(Inst inst) {
  if (!function_->machine().info(inst.opcode).has(kCommutative)) return;
  Operand& first = inst.input(0);
  Operand& second = inst.input(1);
  if (!first.isValue() || !second.isValue()) return;
  const auto aptness = [&](Value value) {
    const Reg reg = file_.regOf(value);
    if (reg == Reg::None) return function_->values[value].isRematerializable ? 2 : 1;
    if (!heuristics_.diesNow(value)) return 0;
    return reg == heuristics_.preferredReg(inst.def()) ? 4 : 3;
  };
  const Value lhs = first.value();
  const Value rhs = second.value();
  if (aptness(rhs) <= aptness(lhs)) return;
  // The constraints stay where they are, so each must suit the other value.
  if (file_.bankOf(lhs) != file_.bankOf(rhs) || file_.unitsOf(lhs) != file_.unitsOf(rhs)) return;
  if (first.constraint() == Constraint::Part || second.constraint() == Constraint::Part) return;
  first = first.withValue(rhs);
  second = second.withValue(lhs);
}

/// All that are left but `tied`, which goes straight into its result's register.
void Assigner::placeInputs(Inst inst, const Operand* tied) {
  bool someAreAbsent = false;
  const auto settle = [&](Operand& input, Reg reg) {
    file_.lock(reg, file_.unitsOf(input.value()));
    if (&input == tied) return;
    input = input.constraint() == Constraint::Part ? reg + input.firstUnit() : reg;
  };
  for (Operand& input : inst.inputs()) {
    if (!input.isValue()) continue;
    const Reg reg = file_.regOf(input.value());
    someAreAbsent |= reg == Reg::None;
    if (reg != Reg::None) settle(input, reg);
  }
  if (!someAreAbsent) return;

  for (Operand& input : inst.inputs()) {
    if (!input.isValue() || &input == tied) continue;
    const Value value = input.value();
    if (file_.regOf(value) == Reg::None) {
      if (input.constraint() == Constraint::RegisterOrSlot && originOf(value) == Reg::None &&
          !function_->values[value].isRematerializable && heuristics_.isBestReadFromSlot(value)) {
        plan_.foldedReloads.push_back({&input, value});
        continue;
      }
      load(value, takeRegister(value));
    }
    settle(input, file_.regOf(value));
  }
}

/// Those that need a register come first, since there may be more of the others than registers.
void Assigner::placeRecordedInputs(Inst inst) {
  for (const Constraint constraint : {Constraint::Register, Constraint::RegisterOrSlot}) {
    for (Operand& input : inst.inputs()) {
      if (!hasConstraint(input, constraint)) continue;
      const Value value = input.value();
      if (file_.regOf(value) == Reg::None && constraint == Constraint::RegisterOrSlot &&
          !function_->values[value].isRematerializable) {
        if (originOf(value) != Reg::None) saveIfDirty(value, originOf(value));
        plan_.foldedReloads.push_back({&input, value});
        continue;
      }
      if (file_.regOf(value) == Reg::None) load(value, takeRegister(value));
      file_.lock(file_.regOf(value), file_.unitsOf(value));
      input = file_.regOf(value);
    }
  }
}

inline bool Assigner::canOverwrite(Value input) {
  const Reg reg = file_.regOf(input);
  return reg != Reg::None && heuristics_.diesNow(input) &&
         file_.allocatable(file_.bankOf(input)).contains(reg);
}

void Assigner::placeTiedResult(Inst inst, Operand& def) {
  Operand& input = inst.first[def.tiedTo()];
  const Value source = input.value();
  Reg reg = file_.regOf(source);
  if (canOverwrite(source)) {
    file_.release(source);
  } else {
    reg = takeRegister(def.value());
    copyInto(reg, source);
  }
  input = reg;
  define(def, reg);
}

void Assigner::placeResults(Inst inst) {
  for (Operand& def : inst.defs()) {
    if (hasConstraint(def, Constraint::Early)) define(def, takeRegister(def.value()));
  }
  inputs_ = file_.locked();
  for (const Value value : dying_) {
    if (file_.regOf(value) != Reg::None) file_.release(value);
  }
  if (isCall(inst)) releaseClobbered(inst);
  if (inst.defCount == 0) return;

  file_.setLocked(results_);
  for (Operand& def : inst.defs()) {
    if (!def.isValue()) continue;
    if (def.constraint() == Constraint::Fixed) {
      define(def, def.fixedReg());
      continue;
    }
    if (def.constraint() == Constraint::Part) {
      placePart(def, inst.input(0).reg() + def.firstUnit());
      continue;
    }
    const Operand source =
        def.constraint() == Constraint::Hinted ? inst.first[def.tiedTo()] : Operand();
    define(def, takeRegister(def.value(), source.is(OperandKind::Reg) ? source.reg() : Reg::None));
  }
}

/// A tuple that is cut into its parts has usually died. One that lives on is spilled.
void Assigner::placePart(Operand& def, Reg reg) {
  if (const Value tuple = file_.holderOf(reg)) saveIfDirty(tuple, evict(tuple).origin);
  define(def, reg);
}

/// Only a value that was fetched for the call itself is left in such a register, and it is saved.
void Assigner::releaseClobbered(Inst call) {
  const RegSet& clobbered =
      function_->machine().clobberSets[call.operands().back().clobbers()].registers;
  ((clobbered & file_.occupied()) - results_).forEach([&](Reg reg) {
    if (const Value holder = file_.holderOf(reg)) file_.release(holder);
  });
}

void Assigner::define(Operand& def, Reg reg) {
  const Value value = def.value();
  def = reg;
  file_.lock(reg, file_.unitsOf(value));
  for (unsigned unit = 0; unit < file_.unitsOf(value); ++unit) results_.insert(reg + unit);
  noteDefinition(value, reg);
}

[[gnu::always_inline]] inline void Assigner::noteDefinition(Value value, Reg reg) {
  const LiveRange& range = liveness_.rangeOf(value);
  file_.put(value, reg);
  file_.setDirty(value, !range.isAlwaysSpilled);
  plan_.spills[value].defReg = reg;
  if (range.isAlwaysSpilled) plan_.demandSlot(value);
  if (range.coalescingHint || range.liveInCount > 0) heuristics_.notePlaced(value, reg);
  if (!range.firstUse) unusedResults_.push_back(value);
}

Reg Assigner::originOf(Value value) const {
  const auto found = std::ranges::find(evictions_, value, &Eviction::value);
  return found == evictions_.end() ? file_.regOf(value) : found->origin;
}

/// The register gets a copy for this instruction only.
void Assigner::copyInto(Reg reg, Value value) {
  const Reg origin = originOf(value);
  if (origin != reg) plan_.transfer({value, origin}, {value, reg}, file_.unitsOf(value));
}

/// The register becomes the home of a value that had none. Such a value is saved, or dies here.
void Assigner::load(Value value, Reg reg) {
  copyInto(reg, value);
  if (originOf(value) == Reg::None &&
      std::ranges::count(evictions_, value, &Eviction::value) == 0) {
    evictions_.push_back({value});
  }
  file_.put(value, reg);
  file_.setDirty(value, false);
}

/// A register for the value, emptied if need be.
Reg Assigner::takeRegister(Value value, Reg cheapest) {
  if (const Reg free = heuristics_.pickFree(value, cheapest); free != Reg::None) return free;
  const Reg reg = heuristics_.pickVictim(value);
  for (unsigned unit = 0; unit < file_.unitsOf(value); ++unit) {
    const Value victim = file_.holderOf(reg + unit);
    if (!victim) continue;
    const Reg origin = evict(victim).origin;
    if (!heuristics_.diesNow(victim)) saveIfDirty(victim, origin);
  }
  return reg;
}

/// Takes a value out of its register, and remembers where the parallel move can still find it.
Assigner::Eviction& Assigner::evict(Value value) {
  auto found = std::ranges::find(evictions_, value, &Eviction::value);
  if (found == evictions_.end()) found = evictions_.insert(found, {value, file_.regOf(value)});
  // An input may have been promised in its new register, so the move there stands if that is
  // locked.
  if (found->newReg != Reg::None && !inputs_.contains(found->newReg)) found->newReg = Reg::None;
  file_.release(value);
  return *found;
}

void Assigner::saveIfDirty(Value value, Reg origin) {
  if (function_->values[value].isRematerializable || !file_.isDirty(value)) return;
  plan_.save(value, origin, file_.unitsOf(value), frequency_);
  file_.setDirty(value, false);
}

}  // namespace lathe::regalloc
