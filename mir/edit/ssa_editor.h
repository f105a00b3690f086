// An Editor that also has mutable variables, and may change the control flow freely: `finish` puts
// the blocks in order, finds the loops and frequencies again, and turns the variables into SSA
// form.
#pragma once

#include "mir/analysis/control_flow.h"
#include "mir/build/variables.h"
#include "mir/edit/editor.h"

namespace lathe::mir {

class SsaEditor : public Editor {
 public:
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): it adds to the Editor's.
  void begin(Function& function);
  /// See `ControlFlowOptions`.
  void finish(bool knowsProbabilities = false) {
    finishWith({.keepsValidOrder = false, .knowsProbabilities = knowsProbabilities});
  }

  Variable addVariable(Type type) { return variables_.add(type); }
  /// A new variable that has this value from here on.
  Variable startWith(Value value);
  /// See `Variables::read`.
  Value read(Variable variable, Value spare = {}) {
    return variables_.read(variable, block(), spare);
  }
  void write(Variable variable, Value value) { variables_.write(variable, block(), value); }

  /// Jumps to a new block, and goes on there.
  BlockId enterNewBlock();
  /// Goes on in a new block if the condition holds, and gives the new block for if it does not.
  BlockId goOnIf(Value condition);
  /// Goes back to `header` unless the condition holds, and else on in a new block.
  void repeatUntil(Value condition, BlockId header, double probabilityOfEnding = 0);

 protected:
  void finishWith(const ControlFlowOptions& options);
  bool hasChangedGraph() const { return function().graphVersion() != firstVersion_; }
  /// After a `finish` that followed a change of the graph.
  BlockId renumbered(BlockId old) const { return controlFlow_.renumbered(old); }

 private:
  Variables variables_;
  ControlFlowAnalysis controlFlow_;
  uint32_t firstVersion_ = 0;
};

}  // namespace lathe::mir
