// Uniformity analysis, also called divergence analysis. It finds which values are the same in all
// the lanes that run together, and which of those scalar instructions can compute.
//
// It is an optimistic forward data-flow analysis. Every value starts as scalar, and sweeps over the
// function raise values towards divergent until nothing changes. Each branch that turns out
// divergent is reported to the WaveSchedule, which says where lanes then join and which loops they
// leave at different times. A value becomes divergent in one of three ways:
//
//     a = lane_id + 1                       data dependence: an input is divergent
//     if (a < 5) b = 7; else b = 9;         sync dependence: b is a phi where lanes join
//     for (i = 0; i < a; ++i) {}  use(i)    temporal divergence: i is uniform inside the loop,
//                                           but each lane leaves with that of its own last round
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
    /// None for a rematerializable value.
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
