#include "regalloc/heuristics.h"

#include <algorithm>
#include <limits>

#include "support/error.h"

namespace lathe::regalloc {

using namespace mir;

namespace {

// How far the heuristics look, so that each choice takes constant time.
constexpr int kUsesForEvictionCost = 4;
constexpr int kUsesForWeight = 8;
constexpr int kUsesForLoopWeight = 32;
constexpr int kHintsFollowed = 4;

/// Positions in later blocks overstate how far away a use is, since most of those blocks are
/// skipped.
constexpr Position kFarthest = 48;
/// A use this close makes a reload better than two reads of the slot.
constexpr Position kReuseDistance = 24;

}  // namespace

void Heuristics::reset(const Function& function) {
  function_ = &function;
  values_.assign(function.values.size());
}

void Heuristics::enterBlock(BlockId block) {
  block_ = block;
  loop_ = function_->blocks[block].loop;
  frequency_ = function_->blocks[block].frequency;
  now_ = liveness_.start(block);
  if (file_.hasTuples()) file_.forgetPromises();
}

bool Heuristics::isUsedInBlock(Value value) {
  const UseId id = nextUse(value);
  return id && liveness_.use(id).position < liveness_.exit(block_);
}

bool Heuristics::isBestReadFromSlot(Value value) {
  if (isHeldThroughLoop(value)) return false;
  const Use& use = liveness_.use(nextUse(value));
  if (use.isLast || !use.next) return true;
  const Use& following = liveness_.use(use.next);
  return following.position - now_ > kReuseDistance ||
         file_.findFree(value, Among::CallerSaved) == Reg::None;
}

void Heuristics::holdThrough(Value value, LoopId loop) {
  if (!isHeldThroughLoop(value)) values_[value].heldThrough = loop;
}

bool Heuristics::isHeldThroughLoop(Value value) const {
  const LoopId loop = values_[value].heldThrough;
  return loop && function_->loops[loop].contains(block_);
}

float Heuristics::roundFrequency() const {
  return function_->blocks[function_->loops[loop_].header].frequency;
}

/// The chance of reaching a use, divided by the distance to it.
float Heuristics::evictionCost(Value value) {
  const Position exit = liveness_.exit(block_);
  const auto needAt = [&](Position position, float frequency) {
    const Position distance = std::min(position, exit + kFarthest) - now_;
    return std::min(frequency / frequency_, 1.0F) / static_cast<float>(distance + 1);
  };
  const LiveRange& range = liveness_.rangeOf(value);
  const bool endsInSlot = range.coalescingHint && values_[range.coalescingHint].isPhiInSlot;

  float most = 0;
  UseId id = nextUse(value);
  for (int seen = 0; id && seen < kUsesForEvictionCost; ++seen) {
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

  if (function_->values[value].isRematerializable) return most / 2;
  const bool costsStore =
      file_.isDirty(value) && function_->blocks[range.defBlock].frequency >= frequency_ / 2;
  return costsStore ? most * 2 : most;
}

float Heuristics::spillWeight(Value value) {
  float total = isHeldThroughLoop(value) ? std::min(roundFrequency(), frequency_) : 0;
  UseId id = nextUse(value);
  for (int seen = 0; id && seen < kUsesForWeight; ++seen, id = liveness_.use(id).next) {
    const Use& use = liveness_.use(id);
    if (use.position != now_) total += std::min(frequencyOf(use), frequency_);
  }
  return total;
}

float Heuristics::spillWeightInLoop(Value value, const Loop& loop) {
  float total = 0;
  UseId id = nextUse(value);
  for (int seen = 0; id && seen < kUsesForLoopWeight; ++seen, id = liveness_.use(id).next) {
    const Use& use = liveness_.use(id);
    if (use.block > loop.last) break;
    total += std::min(frequencyOf(use), frequency_);
  }
  return total;
}

Reg Heuristics::preferredReg(Value value) const {
  Reg demanded = Reg::None;
  unsigned unit = 0;
  for (int hops = 0; value && hops <= kHintsFollowed; ++hops) {
    const LiveRange& range = liveness_.rangeOf(value);
    if (values_[value].home != Reg::None) return values_[value].home + unit;
    if (demanded == Reg::None && range.fixedHint != Reg::None) demanded = range.fixedHint + unit;
    unit += range.unitInHint;
    value = range.coalescingHint;
  }
  return demanded;
}

void Heuristics::notePlaced(Value value, Reg reg) {
  const Reg taken = values_[value].home = reg;
  for (int hops = 0; hops < kHintsFollowed; ++hops) {
    const LiveRange& range = liveness_.rangeOf(value);
    value = range.coalescingHint;
    if (!value || values_[value].home != Reg::None || numberOf(reg) < range.unitInHint) return;
    reg = static_cast<Reg>(numberOf(reg) - range.unitInHint);
    const Opcode opcode = function_->values[value].opcode;
    if (opcode == G_PHI) values_[value].home = reg;
    if (opcode != REG_SEQUENCE || !file_.fitsAt(value, reg)) continue;
    values_[value].home = reg;
    if (liveness_.rangeOf(value).defBlock == block_)
      file_.promise(reg, file_.unitsOf(value), taken);
  }
}

float Heuristics::callFrequency(Value value) const {
  float most = 0;
  for (int hops = 0; value && hops <= kHintsFollowed; ++hops) {
    most = std::max(most, liveness_.rangeOf(value).callFrequency);
    value = liveness_.rangeOf(value).coalescingHint;
  }
  return most;
}

Reg Heuristics::pickCalleeSaved(Value value, float callFrequency) const {
  const Reg preferred = preferredReg(value);
  if (file_.isFreeFor(value, preferred) && file_.isCalleeSaved(preferred)) return preferred;
  const Reg paidFor = file_.findFree(value, Among::PaidFor);
  if (paidFor != Reg::None || callFrequency < kWorthSaving) return paidFor;
  return file_.findFree(value, Among::CalleeSaved);
}

Reg Heuristics::pickUnnamed(Value value, Reg cheapest) const {
  for (const Reg reg : {preferredReg(value), cheapest}) {
    if (file_.isFreeFor(value, reg) && !liveness_.namedRegisters().contains(reg)) return reg;
  }
  const Reg reg = file_.findFree(value, Among::Unnamed);
  return reg != Reg::None ? reg : file_.findFree(value, Among::PaidFor);
}

Reg Heuristics::pickFree(Value value, Reg cheapest) const {
  const LiveRange& range = liveness_.rangeOf(value);
  if (range.coalescingHint || range.callFrequency > 0) {
    // A rare call is cheaper to spill around than to keep a scarce register for.
    const float calls = function_->values[value].isRematerializable ? 0 : callFrequency(value);
    if (calls >= std::min(kWorthSaving, frequency_ / 4)) {
      if (file_.isFreeFor(value, cheapest) && file_.isCalleeSaved(cheapest) &&
          !range.coalescingHint) {
        return cheapest;
      }
      if (const Reg saved = pickCalleeSaved(value, calls); saved != Reg::None) return saved;
    }
  }
  if (range.crossesNaming) {
    if (const Reg reg = pickUnnamed(value, cheapest); reg != Reg::None) return reg;
  }
  if (const Reg preferred = preferredReg(value); file_.isFreeFor(value, preferred))
    return preferred;
  if (file_.hasTuples()) {
    if (const Reg reg = pickInTuple(value, cheapest); reg != Reg::None) return reg;
  }
  if (file_.isFreeFor(value, cheapest)) return cheapest;
  if (const Reg reg = file_.findFree(value, Among::CallerSaved); reg != Reg::None) return reg;
  if (const Reg reg = file_.findFree(value, Among::PaidFor); reg != Reg::None) return reg;
  return file_.findFree(value, Among::CalleeSaved);
}

/// When each unit of a tuple gets its contents: where its part is defined, if that is yet to come.
void Heuristics::listArrivals(Value tuple, std::span<Position> arrivals) const {
  std::ranges::fill(arrivals, liveness_.rangeOf(tuple).defPosition);
  if (function_->values[tuple].opcode != REG_SEQUENCE) return;
  for (const Operand part : function_->defOf(tuple).inputs()) {
    const LiveRange& range = liveness_.rangeOf(part.value());
    if (range.coalescingHint == tuple && range.defPosition > now_)
      listArrivals(part.value(), arrivals.first(range.units));
    arrivals = arrivals.subspan(range.units);
  }
}

/// The first part of a tuple chooses the place for all. Each of the others needs its register only
/// when it is defined, so a tuple may take the place of the values that it is computed from.
Reg Heuristics::pickInTuple(Value value, Reg cheapest) const {
  Value tuple = value;
  unsigned first = 0;
  for (int hops = 0; hops < kHintsFollowed; ++hops) {
    const LiveRange& range = liveness_.rangeOf(tuple);
    const Value outer = range.coalescingHint;
    if (!outer || function_->values[outer].opcode != REG_SEQUENCE ||
        values_[outer].home != Reg::None || liveness_.rangeOf(outer).defPosition <= now_) {
      break;
    }
    first += range.unitInHint;
    tuple = outer;
  }
  if (tuple == value) return Reg::None;
  std::array<Position, kLargestTuple> room;
  const std::span arrivals = std::span(room).first(file_.unitsOf(tuple));
  listArrivals(tuple, arrivals);

  const auto isFreeAt = [&](Reg reg, Position arrival) {
    if (file_.isPromised(reg)) return false;
    const Value holder = file_.holderOf(reg);
    if (!holder) return true;
    const UseId last = liveness_.rangeOf(holder).finalUse;
    return !last || (liveness_.use(last).isLast && liveness_.use(last).position <= arrival);
  };
  const auto suits = [&](Reg start) {
    if (!file_.isFreeFor(value, start + first) || !file_.suits(tuple, start)) return false;
    for (unsigned unit = 0; unit < arrivals.size(); ++unit) {
      if (!isFreeAt(start + unit, arrivals[unit])) return false;
    }
    return true;
  };
  if (cheapest != Reg::None && numberOf(cheapest) >= first &&
      suits(static_cast<Reg>(numberOf(cheapest) - first))) {
    return cheapest;
  }
  for (const bool isCalleeSaved : {false, true}) {
    const Reg start = file_.findAllocatable(file_.bankOf(value), [&](Reg reg) {
      return file_.isCalleeSaved(reg) == isCalleeSaved && suits(reg);
    });
    if (start != Reg::None) return start + first;
  }
  return Reg::None;
}

Reg Heuristics::pickVictim(Value value) {
  Reg best = Reg::None;
  float least = std::numeric_limits<float>::infinity();
  file_.allocatable(file_.bankOf(value)).forEach([&](Reg reg) {
    if (!file_.suits(value, reg)) return;
    float loss = 0;
    for (unsigned unit = 0; unit < file_.unitsOf(value); ++unit) {
      if (const Value holder = file_.holderOf(reg + unit)) loss += evictionCost(holder);
    }
    if (best != Reg::None && loss >= least) return;
    best = reg;
    least = loss;
  });
  if (best == Reg::None) fail("an instruction needs more registers than the target has");
  return best;
}

}  // namespace lathe::regalloc
