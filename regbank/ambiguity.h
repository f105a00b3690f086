// Chooses the bank of every value. Most follow from their instruction. Loads, phis, selects,
// copies, merges and unmerges leave theirs open, and take the bank that the code around them speaks
// for.
#pragma once

#include <cstdint>
#include <utility>

#include "regbank/demands.h"
#include "regbank/group_cutter.h"
#include "regbank/groups.h"
#include "support/vector.h"

namespace lathe::regbank {

struct Resolution {
  /// Some input may be in another bank than its instruction needs.
  bool needsCopies = false;
  /// How many values are in a bank that holds them only in halves.
  uint32_t splitValues = 0;
};

class AmbiguityResolver {
 public:
  /// Sets `ValueInfo::bank`, and changes nothing else.
  Resolution run(mir::Function& function, const Demands& demands, CopySites& sites);

  // How the last run came to its result.

  /// The values whose instruction left their bank open.
  std::span<const mir::Value> openValues() const { return open_; }
  /// Those of them that a minimum cut decided.
  std::span<const mir::Value> cutValues() const { return cut_; }
  std::span<const BankPreference> preferences() const { return preferences_; }
  Groups& groups() { return groups_; }

 private:
  mir::Bank bankOf(mir::Value value) const { return function_->values[value].bank; }
  void noteResults(mir::Inst inst, float frequency);
  void noteInput(mir::Value input, Demand demand, float frequency);
  void notePhiInputs(mir::BlockId block, mir::Inst phi);
  bool isInRegister(mir::Value value) const {
    return !function_->values[value].isRematerializable && function_->values[value].uses != 0;
  }
  void preferBankOfWhole(mir::InstId id);
  void preferBankOfHalves(mir::InstId id);
  void addPreference(const BankPreference& preference);
  void decide(std::span<const mir::Value> open);

  mir::Function* function_ = nullptr;
  const Demands* demands_ = nullptr;
  CopySites* sites_ = nullptr;
  Resolution resolution_;

  Groups groups_;
  /// Of the block that defines the value.
  Table<mir::Value, float> frequencies_;
  Vector<mir::Value> open_;
  Vector<mir::Value> openSplittable_;
  Vector<std::pair<mir::BlockId, mir::Inst>> phis_;
  Vector<mir::InstId> mergesAndUnmerges_;
  Vector<BankPreference> preferences_;
  Vector<mir::Value> contested_;
  Vector<mir::Value> cut_;
  GroupCutter cutter_;
};

}  // namespace lathe::regbank
