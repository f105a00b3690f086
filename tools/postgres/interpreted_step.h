// Has PostgreSQL's interpreter run one step that is not compiled, as a program of its own. So no
// step needs code here but for its jumps.
#pragma once

#include "tools/postgres/server.h"

namespace lathe::postgres {

/// The fields of a step that hold the numbers of the steps that it may jump to.
std::vector<int*> jumpsOf(ExprEvalStep& step, ExprEvalOp opcode);

/// Its address is in the code, so it must stay where it is.
class InterpretedStep {
 public:
  InterpretedStep(ExprState& whole, const ExprEvalStep& step, ExprEvalOp opcode);
  InterpretedStep(const InterpretedStep&) = delete;
  InterpretedStep& operator=(const InterpretedStep&) = delete;

  /// Gives 0 to go on, or N to take the Nth of the step's jumps.
  static int run(InterpretedStep* self, ExprContext* context);

 private:
  const ExprState* whole_;
  ExprState state_;
  /// The step, and then for each way out a constant and a return.
  std::vector<ExprEvalStep> steps_;
};

}  // namespace lathe::postgres
