#include "regalloc/register_file.h"

#include <algorithm>

namespace lathe::regalloc {

using namespace mir;

void RegisterFile::reset(const Function& function, const AllocatorOptions& options) {
  // A function that failed half way may have left anything behind.
  if (!occupied_.empty()) {
    values_.clear();
    holders_ = {};
  }
  function_ = &function;
  hasTuples_ = liveness_.hasTuples();
  wordCount_ = (function.machine().registerNames.size() + 63) / 64;
  describeBanks(options);
  if (values_.size() < function.values.size()) values_.resize(function.values.size());
  occupied_ = locked_ = reserved_ = written_ = {};
}

void RegisterFile::describeBanks(const AllocatorOptions& options) {
  const Machine& machine = function_->machine();
  const RegSet calleeSaved = options.hasCalleeSaved ? machine.calleeSaved : RegSet();
  for (size_t index = 0; index < kBankCount; ++index) {
    RegSet usable = machine.banks[index].allocatable - options.allocatorLimits.withheld -
                    function_->attributes.reservedRegisters;
    if (function_->attributes.keepsFramePointer) usable.erase(machine.framePointer);
    if (function_->attributes.isPatchable && machine.patchScratch != Reg::None)
      usable.erase(machine.patchScratch);
    BankRegisters& bank = banks_[index];
    if (bank.allocatable == usable && calleeSaved_ == calleeSaved) continue;
    bank = {usable, static_cast<int>(usable.size()),
            static_cast<int>((usable & calleeSaved).size())};
    for (unsigned word = 0; word < RegSet::kWords; ++word) {
      if (usable.word(word) == 0) continue;
      if (bank.endWord == 0) bank.firstWord = word;
      bank.endWord = word + 1;
    }
  }
  calleeSaved_ = calleeSaved;
}

void RegisterFile::releaseAll() {
  forEachOccupied(
      [&](Reg reg) { values_[std::exchange(holders_[numberOf(reg)], {})].reg = Reg::None; });
  occupied_ = {};
}

Plan::Snapshot RegisterFile::record(Plan& plan) const {
  const auto first = static_cast<uint32_t>(plan.occupants.size());
  forEachValue([&](Value value) {
    const Residence residence = values_[value];
    plan.occupants.push_back({value, residence.reg, residence.isDirty});
  });
  return {first, static_cast<uint32_t>(plan.occupants.size()) - first};
}

bool RegisterFile::fitsAt(Value value, Reg reg) const {
  const RegSet& usable = allocatable(bankOf(value));
  const unsigned units = unitsOf(value);
  const unsigned alignment = function_->machine().bank(bankOf(value)).alignmentOf(units);
  if (numberOf(reg) % alignment != 0 || numberOf(reg) + units > kMaxRegisters) return false;
  for (unsigned unit = 0; unit < units; ++unit) {
    if (!usable.contains(reg + unit)) return false;
  }
  return true;
}

bool RegisterFile::suitsTuple(Value value, Reg reg) const {
  if (!fitsAt(value, reg)) return false;
  for (unsigned unit = 0; unit < unitsOf(value); ++unit) {
    if (locked_.contains(reg + unit)) return false;
  }
  return true;
}

void RegisterFile::promise(Reg first, unsigned units, Reg taken) {
  for (unsigned unit = 0; unit < units; ++unit) {
    if (holderOf(first + unit) != holderOf(taken)) promised_.insert(first + unit);
  }
}

bool RegisterFile::takesPromised(Value value, Reg first) const {
  for (unsigned unit = 0; unit < unitsOf(value); ++unit) {
    if (promised_.contains(first + unit)) return true;
  }
  return false;
}

void RegisterFile::occupyTuple(Reg first, Value value) {
  for (unsigned unit = 0; unit < unitsOf(value); ++unit) {
    occupy(first + unit, value);
    promised_.erase(first + unit);
  }
}

void RegisterFile::vacateOtherUnits(Reg first, Value value) {
  for (unsigned unit = 1; unit < unitsOf(value); ++unit) vacate(first + unit);
}

bool RegisterFile::areOtherUnitsFree(Reg first, Value value) const {
  for (unsigned unit = 1; unit < unitsOf(value); ++unit) {
    if (occupied_.contains(first + unit)) return false;
  }
  return true;
}

PerBank<Reg> RegisterFile::sparesOutside(const RegSet& busy) const {
  PerBank<Reg> spares{};
  for (size_t index = 0; index < kBankCount; ++index) {
    const BankRegisters& bank = banks_[index];
    spares[index] = Reg::None;
    // The lowest, since a GPU's kernel pays for every register up to the highest that it names.
    for (unsigned word = bank.endWord; word-- > bank.firstWord;) {
      const uint64_t free = bank.allocatable.word(word) & ~busy.word(word) &
                            (~calleeSaved_.word(word) | written_.word(word));
      if (free != 0) spares[index] = static_cast<Reg>(word * 64 + std::countr_zero(free));
    }
  }
  return spares;
}

}  // namespace lathe::regalloc
