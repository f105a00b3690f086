// Finds which values are the same in all the lanes that run together, and which of those scalar
// instructions can compute. Lanes differ through their inputs, through phis where their paths join,
// and through values that they take out of a loop in different rounds.
#pragma once

#include "regbank/lanes/wave_schedule.h"
#include "support/vector.h"

namespace lathe::regbank {

/// Each includes the one before it.
enum class Spread : uint8_t {
  Scalar,
  /// The same in every lane, but made by a vector instruction.
  Uniform,
  Divergent,
};

/// How the results of an instruction follow from its inputs.
enum class Nature : uint8_t {
  /// There is a scalar instruction for it, and a vector one.
  Either,
  VectorOnly,
  /// Vector only, but a uniform result is worth bringing back to a scalar register.
  ReturnsToScalar,
  AlwaysScalar,
  AlwaysDivergent,
};

struct LaneRules {
  /// `isMemoryFresh` says that since the kernel began, nothing has run that `mayChangeMemory`.
  Nature (*natureOf)(const mir::Function&, mir::Inst, bool isMemoryFresh) = nullptr;
  bool (*mayChangeMemory)(const mir::Function&, mir::Inst) = nullptr;
};

class Uniformity {
 public:
  void analyze(const mir::Function& function, const LaneRules& rules);

  Spread spreadOf(mir::Value value) const { return values_[value].spread; }
  /// Whether lanes in `use` may each need the value of another round of a loop.
  bool isOutlived(mir::Value value, mir::BlockId use) const {
    const mir::BlockId def = values_.contains(value) ? values_[value].block : mir::BlockId();
    return def && def != use && schedule_.leavesDivergentLoop(def, use);
  }
  bool isDivergent(mir::BlockId block) const { return schedule_.isDivergent(block); }
  bool isJoin(mir::BlockId block) const { return schedule_.isJoin(block); }

 private:
  struct Facts {
    /// None for a floating value.
    mir::BlockId block;
    Spread spread = Spread::Scalar;
  };

  void classify(const LaneRules& rules);
  Spread spreadAt(mir::Value value, mir::BlockId use) const {
    return isOutlived(value, use) ? Spread::Divergent : spreadOf(value);
  }
  Spread spreadOfInputs(mir::Inst inst, mir::BlockId block) const;
  bool sweep();

  const mir::Function* function_ = nullptr;
  WaveSchedule schedule_;
  Vector<mir::BlockId> order_;
  Table<mir::Value, Facts> values_;
  Table<mir::InstId, Nature> natures_;
};

}  // namespace lathe::regbank
