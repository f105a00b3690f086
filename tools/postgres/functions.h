// Compiles the steps that call a function through PostgreSQL's function manager.
#pragma once

#include "tools/postgres/emitter.h"

namespace lathe::postgres {

/// Whether it is a plain call, strict or not.
bool isFunctionCall(ExprEvalOp opcode);
void emitFunctionCall(Emitter& e, const ExprEvalStep& step, ExprEvalOp opcode);

/// `IS [NOT] DISTINCT FROM`.
void emitDistinct(Emitter& e, const ExprEvalStep& step, bool isNegated);

/// `x IN (...)` and its kin, as a comparison with each element. False, with nothing emitted, unless
/// the array is short and the operator inline.
bool emitArrayComparison(Emitter& e, const ExprEvalStep& step, Datum array);

/// Runs the function on the arguments that their cells hold.
Nullable emitCall(Emitter& e, FunctionCallInfo call);

}  // namespace lathe::postgres
