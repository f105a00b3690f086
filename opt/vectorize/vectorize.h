// Loop vectorisation. A loop that `VectorPlanner` accepts gets a copy that does several rounds at a
// time, and stays behind that for the rounds that are left:
//
//   preheader -> checks -> vector loop -> middle ---------------------+-> exit
//       |          |                        |                         |
//       +----------+------------------------+-> the original loop ----+
//
// The vector loop runs for a number of rounds that the original is sure to reach. The middle block
// then asks the original's own test whether any are left, so no case of a wrapping counter needs
// its own proof.
#pragma once

#include "opt/vectorize/plan.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class Vectorizer {
 public:
  Vectorizer(mir::GraphEditor& editor, mir::Cloner& cloner, LoopNest& nest,
             const TargetCosts& costs)
      : editor_(editor),
        starts_(cloner),
        nest_(nest),
        evolutions_(nest),
        planner_(nest, evolutions_, costs) {}

  void run(mir::Function& function, const ModuleFacts& facts);

 private:
  using Value = mir::Value;

  /// A phi of the vector loop.
  struct Carried {
    mir::InstId phi;
    Value start;
  };

  mir::Function& function() const { return editor_.function(); }
  mir::Type vectorOf(mir::Type element) const { return mir::Type::vector(plan_->lanes, element); }
  Value asInteger(Value value) {
    return editor_.castBits(mir::Type::scalar(editor_.typeOf(value).bits()), value);
  }
  /// What an affine value is after so many rounds.
  Value valueAfter(Value affine, Value rounds);

  void vectorize();
  Value buildRoundCount();
  Value buildChecks(Value rounds);
  Value areApart(const VectorPlan::Overlap& pair, Value rounds);
  void buildLoop(Value rounds);
  void addPhis();
  void buildLanes(mir::Inst inst, Value round);
  Value lanesOf(Value scalar, unsigned bits);
  void buildMiddle(Value rounds, mir::BlockId remainder);
  Value reduce(const VectorPlan::Reduction& reduction);

  mir::GraphEditor& editor_;
  mir::Cloner& starts_;
  LoopNest& nest_;
  Evolutions evolutions_;
  VectorPlanner planner_;
  AliasAnalysis aliases_;

  const VectorPlan* plan_ = nullptr;
  /// Just before the vector loop.
  mir::BlockId setup_;
  Table<Value, Value> vectors_;
  Vector<std::pair<Value, Carried>> carried_;
  /// For each phi of the original loop, one that says where it starts.
  Vector<mir::InstId> resumed_;
};

}  // namespace lathe::opt
