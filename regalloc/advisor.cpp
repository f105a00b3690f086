#include "regalloc/advisor.h"

#include <algorithm>
#include <limits>

#include "support/error.h"

namespace lathe::regalloc {

using namespace mir;

namespace {

// How far the advice looks, so that each piece of it takes constant time.
constexpr int kUsesForUrgency = 4;
constexpr int kUsesForDemand = 8;
constexpr int kUsesForLoopDemand = 32;
constexpr int kHeirsFollowed = 4;

/// Positions in later blocks overstate how far away a use is, since most of those blocks are
/// skipped.
constexpr Position kFarthest = 48;
/// A use this close makes a reload better than two reads of the slot.
constexpr Position kReuseDistance = 24;

}  // namespace

void Advisor::reset(const Function& function) {
  function_ = &function;
  values_.assign(function.values.size());
}

void Advisor::enterBlock(BlockId block) {
  block_ = block;
  loop_ = function_->blocks[block].loop;
  frequency_ = function_->blocks[block].frequency;
  now_ = liveness_.start(block);
}

bool Advisor::isUsedInBlock(Value value) {
  const UseId id = nextUse(value);
  return id && liveness_.use(id).position < liveness_.exit(block_);
}

bool Advisor::isBestReadFromSlot(Value value) {
  if (isHeldThroughLoop(value)) return false;
  const Use& use = liveness_.use(nextUse(value));
  if (use.isLast || !use.next) return true;
  const Use& following = liveness_.use(use.next);
  return following.position - now_ > kReuseDistance ||
         file_.findFree(value, Among::CallerSaved) == Reg::None;
}

void Advisor::holdThrough(Value value, LoopId loop) {
  if (!isHeldThroughLoop(value)) values_[value].heldThrough = loop;
}

bool Advisor::isHeldThroughLoop(Value value) const {
  const LoopId loop = values_[value].heldThrough;
  return loop && function_->loops[loop].contains(block_);
}

float Advisor::roundFrequency() const {
  return function_->blocks[function_->loops[loop_].header].frequency;
}

/// The chance of needing the value again over the distance to that need: Belady's rule, with odds.
float Advisor::urgency(Value value) {
  const Position exit = liveness_.exit(block_);
  const auto needAt = [&](Position position, float frequency) {
    const Position distance = std::min(position, exit + kFarthest) - now_;
    return std::min(frequency / frequency_, 1.0F) / static_cast<float>(distance + 1);
  };
  const Life& life = liveness_.life(value);
  const bool endsInSlot = life.heir && values_[life.heir].isPhiInSlot;

  float most = 0;
  UseId id = nextUse(value);
  for (int seen = 0; id && seen < kUsesForUrgency; ++seen) {
    const Use& use = liveness_.use(id);
    if (!endsInSlot || use.position != liveness_.exit(use.block)) {
      most = std::max(most, needAt(use.position, frequencyOf(use)));
      if (use.block == block_) break;
    }
    id = use.next;
  }
  if (isHeldThroughLoop(value)) {
    const Position loopEnd = liveness_.exit(function_->loops[loop_].last);
    most = std::max(most, needAt(loopEnd, roundFrequency()));
  }

  if (function_->values[value].isFloating) return most / 2;
  const bool costsStore =
      file_.isDirty(value) && function_->blocks[life.defBlock].frequency >= frequency_ / 2;
  return costsStore ? most * 2 : most;
}

float Advisor::demand(Value value) {
  float total = isHeldThroughLoop(value) ? std::min(roundFrequency(), frequency_) : 0;
  UseId id = nextUse(value);
  for (int seen = 0; id && seen < kUsesForDemand; ++seen, id = liveness_.use(id).next) {
    const Use& use = liveness_.use(id);
    if (use.position != now_) total += std::min(frequencyOf(use), frequency_);
  }
  return total;
}

float Advisor::demandInLoop(Value value, const Loop& loop) {
  float total = 0;
  UseId id = nextUse(value);
  for (int seen = 0; id && seen < kUsesForLoopDemand; ++seen, id = liveness_.use(id).next) {
    const Use& use = liveness_.use(id);
    if (use.block > loop.last) break;
    total += std::min(frequencyOf(use), frequency_);
  }
  return total;
}

Reg Advisor::preferredReg(Value value) const {
  Reg demanded = Reg::None;
  unsigned unit = 0;
  for (int hops = 0; value && hops <= kHeirsFollowed; ++hops) {
    const Life& life = liveness_.life(value);
    if (values_[value].home != Reg::None) return values_[value].home + unit;
    if (demanded == Reg::None && life.hint != Reg::None) demanded = life.hint + unit;
    unit += life.unitInHeir;
    value = life.heir;
  }
  return demanded;
}

void Advisor::notePlaced(Value value, Reg reg) {
  values_[value].home = reg;
  for (int hops = 0; hops < kHeirsFollowed; ++hops) {
    const Life& life = liveness_.life(value);
    value = life.heir;
    if (!value || values_[value].home != Reg::None || numberOf(reg) < life.unitInHeir) return;
    reg = static_cast<Reg>(numberOf(reg) - life.unitInHeir);
    const Opcode opcode = function_->values[value].opcode;
    if (opcode == G_PHI || (opcode == REG_SEQUENCE && file_.suits(value, reg))) {
      values_[value].home = reg;
    }
  }
}

float Advisor::callFrequency(Value value) const {
  float most = 0;
  for (int hops = 0; value && hops <= kHeirsFollowed; ++hops) {
    most = std::max(most, liveness_.life(value).callFrequency);
    value = liveness_.life(value).heir;
  }
  return most;
}

Reg Advisor::pickCalleeSaved(Value value, float callFrequency) const {
  const Reg preferred = preferredReg(value);
  if (file_.isFreeFor(value, preferred) && file_.isCalleeSaved(preferred)) return preferred;
  const Reg paidFor = file_.findFree(value, Among::PaidFor);
  if (paidFor != Reg::None || callFrequency < kWorthSaving) return paidFor;
  return file_.findFree(value, Among::CalleeSaved);
}

Reg Advisor::pickFree(Value value, Reg cheapest) const {
  const Life& life = liveness_.life(value);
  if (life.heir || life.callFrequency > 0) {
    // A rare call is cheaper to spill around than to keep a scarce register for.
    const float calls = function_->values[value].isFloating ? 0 : callFrequency(value);
    if (calls >= std::min(kWorthSaving, frequency_ / 4)) {
      if (file_.isFreeFor(value, cheapest) && file_.isCalleeSaved(cheapest) && !life.heir) {
        return cheapest;
      }
      if (const Reg saved = pickCalleeSaved(value, calls); saved != Reg::None) return saved;
    }
  }
  if (const Reg preferred = preferredReg(value); file_.isFreeFor(value, preferred))
    return preferred;
  if (file_.isFreeFor(value, cheapest)) return cheapest;
  if (life.heir && file_.unitsOf(life.heir) > life.units) {
    const Reg tuple = file_.findFree(life.heir, Among::CallerSaved);
    if (tuple != Reg::None && file_.isFreeFor(value, tuple + life.unitInHeir)) {
      return tuple + life.unitInHeir;
    }
  }
  for (const Among among : {Among::CallerSaved, Among::PaidFor, Among::CalleeSaved}) {
    if (const Reg reg = file_.findFree(value, among); reg != Reg::None) return reg;
  }
  return Reg::None;
}

Reg Advisor::pickVictim(Value value) {
  Reg best = Reg::None;
  float least = std::numeric_limits<float>::infinity();
  file_.allocatable(file_.bankOf(value)).forEach([&](Reg reg) {
    if (!file_.suits(value, reg)) return;
    float loss = 0;
    for (unsigned unit = 0; unit < file_.unitsOf(value); ++unit) {
      if (const Value holder = file_.holderOf(reg + unit)) loss += urgency(holder);
    }
    if (best != Reg::None && loss >= least) return;
    best = reg;
    least = loss;
  });
  if (best == Reg::None) fail("an instruction needs more registers than the target has");
  return best;
}

}  // namespace lathe::regalloc
