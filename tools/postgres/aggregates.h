// Compiles an aggregate's *transition*: the step that adds one row to its group's state.
#pragma once

#include "tools/postgres/emitter.h"

namespace lathe::postgres {

constexpr bool isTransition(ExprEvalOp opcode) {
  return opcode >= EEOP_AGG_PLAIN_TRANS_INIT_STRICT_BYVAL && opcode <= EEOP_AGG_PLAIN_TRANS_BYREF;
}

/// The states of the current group in one grouping set, or null if the row goes to none.
Value groupOf(Emitter& e, const AggState& node, int set);

void emitTransition(Emitter& e, AggState& node, const ExprEvalStep& step, ExprEvalOp opcode);

}  // namespace lathe::postgres
