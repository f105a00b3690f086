// Which value each register holds at the point that the walk has reached, and the search for free
// ones. A value is in one register or tuple at most.
#pragma once

#include <array>
#include <bit>

#include "regalloc/allocator.h"
#include "regalloc/plan.h"

namespace lathe::regalloc {

/// Which free registers a search accepts.
enum class Among : uint8_t {
  CallerSaved,
  /// Callee-saved, and saved by this function anyway.
  PaidFor,
  CalleeSaved,
};

class RegisterFile {
 public:
  explicit RegisterFile(const Liveness& liveness) : liveness_(liveness) {}

  void reset(const mir::Function& function, const AllocatorOptions& options);

  /// Reg::None if the value is in no register.
  mir::Reg regOf(mir::Value value) const { return values_[value].reg; }
  mir::Value holderOf(mir::Reg reg) const { return holders_[mir::numberOf(reg)]; }
  unsigned unitsOf(mir::Value value) const { return liveness_.rangeOf(value).units; }
  mir::Bank bankOf(mir::Value value) const { return function_->values[value].bank; }
  bool isDirty(mir::Value value) const { return values_[value].isDirty; }
  void setDirty(mir::Value value, bool isDirty) { values_[value].isDirty = isDirty; }

  void put(mir::Value value, mir::Reg reg) {
    values_[value].reg = reg;
    for (unsigned unit = 0; unit < unitsOf(value); ++unit) {
      holders_[mir::numberOf(reg + unit)] = value;
      occupied_.insert(reg + unit);
      written_.insert(reg + unit);
    }
  }
  void release(mir::Value value) {
    const mir::Reg reg = std::exchange(values_[value].reg, mir::Reg::None);
    for (unsigned unit = 0; unit < unitsOf(value); ++unit) {
      holders_[mir::numberOf(reg + unit)] = {};
      occupied_.erase(reg + unit);
    }
  }
  /// `visit(value)` may release the value that it is given.
  template <typename Visit>
  void forEachValue(Visit visit) const {
    occupied_.forEach([&](mir::Reg reg) {
      if (const mir::Value value = holderOf(reg); value && regOf(value) == reg) visit(value);
    });
  }
  void releaseAll();
  Plan::Snapshot record(Plan& plan) const;

  /// A locked register is spoken for by the current instruction: no search gives it out.
  void lock(mir::Reg reg, unsigned units) {
    for (unsigned unit = 0; unit < units; ++unit) locked_.insert(reg + unit);
  }
  void setLocked(const mir::RegSet& registers) { locked_ = registers; }
  const mir::RegSet& locked() const { return locked_; }
  /// Registers that searches leave for last, because a value that is yet to come wants them.
  void setReserved(const mir::RegSet& registers) { reserved_ = registers; }

  const mir::RegSet& allocatable(mir::Bank bank) const { return banks_.of(bank).allocatable; }
  int capacity(mir::Bank bank) const { return banks_.of(bank).capacity; }
  int calleeSavedCapacity(mir::Bank bank) const { return banks_.of(bank).calleeSavedCapacity; }
  bool isCalleeSaved(mir::Reg reg) const { return calleeSaved_.contains(reg); }
  void noteWritten(mir::Reg reg) { written_.insert(reg); }
  mir::RegSet calleeSavedInUse() const { return written_ & function_->machine().calleeSaved; }

  /// Whether the value could start at `reg`, once whatever is there has left.
  bool suits(mir::Value value, mir::Reg reg) const {
    const mir::RegSet& usable = allocatable(bankOf(value));
    if (unitsOf(value) > 1) return suitsTuple(value, reg);
    return usable.contains(reg) && !locked_.contains(reg);
  }
  bool isFreeFor(mir::Value value, mir::Reg reg) const {
    if (reg == mir::Reg::None || !suits(value, reg)) return false;
    for (unsigned unit = 0; unit < unitsOf(value); ++unit) {
      if (occupied_.contains(reg + unit)) return false;
    }
    return true;
  }
  mir::Reg findFree(mir::Value value, Among among) const;
  /// For each bank, a register outside `busy` that costs nothing to write.
  PerBank<mir::Reg> sparesOutside(const mir::RegSet& busy) const;
  const mir::RegSet& occupied() const { return occupied_; }

 private:
  struct Residence {
    mir::Reg reg = mir::Reg::None;
    bool isDirty = false;
  };

  struct BankRegisters {
    mir::RegSet allocatable;
    int capacity = 0;
    int calleeSavedCapacity = 0;
    /// The words of a RegSet that the bank has members in, so that a CPU's search reads one.
    unsigned firstWord = 0;
    unsigned endWord = 0;
  };

  void describeBanks(const AllocatorOptions& options);
  bool suitsTuple(mir::Value value, mir::Reg reg) const;

  const Liveness& liveness_;
  const mir::Function* function_ = nullptr;
  PerBank<BankRegisters> banks_{};
  mir::RegSet calleeSaved_;
  Table<mir::Value, Residence> values_;
  std::array<mir::Value, mir::kMaxRegisters> holders_;
  mir::RegSet occupied_;
  mir::RegSet locked_;
  mir::RegSet reserved_;
  mir::RegSet written_;
};

}  // namespace lathe::regalloc
