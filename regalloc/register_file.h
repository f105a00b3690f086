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
  /// Caller-saved, and named by no instruction but calls and returns.
  Unnamed,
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
  bool hasTuples() const { return hasTuples_; }
  unsigned unitsOf(mir::Value value) const {
    return hasTuples_ ? liveness_.rangeOf(value).units : 1;
  }
  mir::Bank bankOf(mir::Value value) const { return function_->values[value].bank; }
  bool isDirty(mir::Value value) const { return values_[value].isDirty; }
  void setDirty(mir::Value value, bool isDirty) { values_[value].isDirty = isDirty; }

  void put(mir::Value value, mir::Reg reg) {
    values_[value].reg = reg;
    occupy(reg, value);
    if (hasTuples_) [[unlikely]]
      occupyTuple(reg, value);
  }
  void release(mir::Value value) {
    const mir::Reg reg = std::exchange(values_[value].reg, mir::Reg::None);
    vacate(reg);
    if (hasTuples_) [[unlikely]]
      vacateOtherUnits(reg, value);
  }
  template <typename Visit>
  void forEachOccupied(Visit visit) const {
    for (unsigned word = 0; word < wordCount_; ++word) {
      for (uint64_t rest = occupied_.word(word); rest != 0; rest &= rest - 1)
        visit(static_cast<mir::Reg>(word * 64 + std::countr_zero(rest)));
    }
  }
  /// `visit(value)` may release the value that it is given.
  template <typename Visit>
  void forEachValue(Visit visit) const {
    forEachOccupied([&](mir::Reg reg) {
      const mir::Value value = holderOf(reg);
      if (!hasTuples_ || (value && regOf(value) == reg)) visit(value);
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
  /// Sets a tuple's registers aside for its parts, but for those of the one that is at `taken`. A
  /// promise ends when the register is next taken.
  void promise(mir::Reg first, unsigned units, mir::Reg taken);
  bool isPromised(mir::Reg reg) const { return promised_.contains(reg); }
  void forgetPromises() { promised_ = {}; }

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
  /// The same, even if the current instruction has locked some of the registers.
  bool fitsAt(mir::Value value, mir::Reg reg) const;
  /// The lowest of a bank's registers that `accepts`, or none.
  template <typename Predicate>
  mir::Reg findAllocatable(mir::Bank which, Predicate accepts) const {
    const BankRegisters& bank = banks_.of(which);
    for (unsigned word = bank.firstWord; word < bank.endWord; ++word) {
      for (uint64_t rest = bank.allocatable.word(word); rest != 0; rest &= rest - 1) {
        const auto reg = static_cast<mir::Reg>(word * 64 + std::countr_zero(rest));
        if (accepts(reg)) return reg;
      }
    }
    return mir::Reg::None;
  }
  bool isFreeFor(mir::Value value, mir::Reg reg) const {
    return reg != mir::Reg::None && !occupied_.contains(reg) && suits(value, reg) &&
           (!hasTuples_ || areOtherUnitsFree(reg, value));
  }
  /// Inlined, since `among` is mostly a constant.
  [[gnu::always_inline]] mir::Reg findFree(mir::Value value, Among among) const {
    const BankRegisters& bank = banks_.of(bankOf(value));
    mir::Reg lastResort = mir::Reg::None;
    for (unsigned word = bank.firstWord; word < bank.endWord; ++word) {
      uint64_t free = bank.allocatable.word(word) & ~occupied_.word(word) & ~locked_.word(word);
      free &= among <= Among::Unnamed ? ~calleeSaved_.word(word) : calleeSaved_.word(word);
      if (among == Among::Unnamed) free &= ~liveness_.namedRegisters().word(word);
      if (among == Among::PaidFor) free &= written_.word(word);
      for (; free != 0; free &= free - 1) {
        const auto reg = static_cast<mir::Reg>(word * 64 + std::countr_zero(free));
        if (unitsOf(value) > 1 && !isFreeFor(value, reg)) continue;
        if (!reserved_.contains(reg) && !(hasTuples_ && takesPromised(value, reg))) return reg;
        lastResort = reg;
      }
    }
    return lastResort;
  }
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
  void occupy(mir::Reg reg, mir::Value value) {
    holders_[mir::numberOf(reg)] = value;
    occupied_.insert(reg);
    written_.insert(reg);
  }
  void vacate(mir::Reg reg) {
    holders_[mir::numberOf(reg)] = {};
    occupied_.erase(reg);
  }
  void occupyTuple(mir::Reg first, mir::Value value);
  void vacateOtherUnits(mir::Reg first, mir::Value value);
  bool takesPromised(mir::Value value, mir::Reg first) const;
  bool areOtherUnitsFree(mir::Reg first, mir::Value value) const;

  const Liveness& liveness_;
  const mir::Function* function_ = nullptr;
  bool hasTuples_ = false;
  /// The words of a RegSet that the machine has registers in.
  unsigned wordCount_ = 0;
  PerBank<BankRegisters> banks_{};
  mir::RegSet calleeSaved_;
  /// It only grows: once the registers are released, it holds nothing of the last function.
  Table<mir::Value, Residence> values_;
  std::array<mir::Value, mir::kMaxRegisters> holders_;
  mir::RegSet occupied_;
  mir::RegSet locked_;
  mir::RegSet reserved_;
  mir::RegSet promised_;
  mir::RegSet written_;
};

}  // namespace lathe::regalloc
