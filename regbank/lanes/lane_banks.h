// Bank selection for a GPU. Uniformity decides between the scalar, vector and lane-mask banks. A
// vector instruction reads scalars as they are, so copies are needed in two places only: for a
// vector phi, and for a value in a scalar register that lanes take out of a loop one by one.
#pragma once

#include <string>

#include "mir/edit/editor.h"
#include "regbank/lanes/uniformity.h"

namespace lathe::regbank {

class LaneBankSelector {
 public:
  explicit LaneBankSelector(const LaneRules& rules) : rules_(rules) {}

  /// With `explanation`, says there where the lanes part and what follows from that.
  void run(mir::Function& function, std::string* explanation = nullptr);

 private:
  mir::Function& function() const { return editor_.function(); }
  mir::Bank bankOf(mir::Value value) const { return function().values[value].bank; }

  std::string explain() const;
  void assignBanks();
  void planExitCopies();
  void planExitCopy(mir::Value value, mir::BlockId use);
  void rewrite(mir::BlockId block);
  void emitExitCopies(mir::Inst inst);
  void supplyPhisAfter(mir::BlockId block);
  mir::Value asSeenHere(mir::Value value);
  void emitCopy(mir::Value to, mir::Value from);

  LaneRules rules_;
  UniformityAnalysis analysis_;
  mir::Editor editor_;
  /// For a temporally divergent value, a vector copy made inside its loop. A lane that has left the
  /// loop is inactive, so its copy stays as it was. For an s1, the copy is 0 or 1.
  Table<mir::Value, mir::Value> exitCopies_;
  /// For the vector phi that stands in for that of an s1, the s1.
  Table<mir::InstId, mir::Value> flagsOfPhis_;
};

}  // namespace lathe::regbank
