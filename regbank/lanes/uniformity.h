// Finds which values are the same in all the lanes that run together, and which of those scalar
// instructions can compute. Lanes differ through their inputs, through phis where their paths join,
// and through values that they take out of a loop in different rounds.
#pragma once

#include "regbank/lanes/wave_schedule.h"
#include "support/vector.h"

namespace lathe::regbank {

/// Each includes the one before it.
enum class ValueUniformity : uint8_t {
  Scalar,
  /// The same in every lane, but made by a vector instruction.
  Uniform,
  Divergent,
};

/// How the results of an instruction follow from its inputs.
enum class InstUniformity : uint8_t {
  /// There is a scalar instruction for it, and a vector one.
  FollowsInputs,
  VectorOnly,
  /// Vector only, but a uniform result is worth bringing back to a scalar register.
  ReturnsToScalar,
  AlwaysScalar,
  AlwaysDivergent,
};

struct LaneRules {
  /// `isMemoryUnclobbered` says that since the kernel began, nothing has run that
  /// `mayChangeMemory`.
  InstUniformity (*uniformityOf)(const mir::Function&, mir::Inst,
                                 bool isMemoryUnclobbered) = nullptr;
  bool (*mayChangeMemory)(const mir::Function&, mir::Inst) = nullptr;
};

class UniformityAnalysis {
 public:
  void analyze(const mir::Function& function, const LaneRules& rules);

  ValueUniformity uniformityOf(mir::Value value) const { return values_[value].uniformity; }
  /// Whether lanes in `use` may each need the value of another round of a loop.
  bool isTemporallyDivergent(mir::Value value, mir::BlockId use) const {
    const mir::BlockId def = values_.contains(value) ? values_[value].block : mir::BlockId();
    return def && def != use && schedule_.leavesDivergentLoop(def, use);
  }
  bool isDivergent(mir::BlockId block) const { return schedule_.isDivergent(block); }
  bool isJoin(mir::BlockId block) const { return schedule_.isJoin(block); }

 private:
  struct Facts {
    /// None for a floating value.
    mir::BlockId block;
    ValueUniformity uniformity = ValueUniformity::Scalar;
  };

  void classify(const LaneRules& rules);
  ValueUniformity uniformityAt(mir::Value value, mir::BlockId use) const {
    return isTemporallyDivergent(value, use) ? ValueUniformity::Divergent : uniformityOf(value);
  }
  ValueUniformity uniformityOfInputs(mir::Inst inst, mir::BlockId block) const;
  bool sweep();

  const mir::Function* function_ = nullptr;
  WaveSchedule schedule_;
  Vector<mir::BlockId> order_;
  Table<mir::Value, Facts> values_;
  Table<mir::InstId, InstUniformity> insts_;
};

}  // namespace lathe::regbank
