#include "tools/postgres/interpreted_step.h"

namespace lathe::postgres {
namespace {

constexpr unsigned kInterpretersFlags = EEO_FLAG_INTERPRETER_INITIALIZED | EEO_FLAG_DIRECT_THREADED;

}  // namespace

std::vector<int*> jumpsOf(ExprEvalStep& step, ExprEvalOp opcode) {
  // clang-format off
  switch (opcode) {
    case EEOP_BOOL_AND_STEP_FIRST:
    case EEOP_BOOL_AND_STEP:
    case EEOP_BOOL_OR_STEP_FIRST:
    case EEOP_BOOL_OR_STEP: return {&step.d.boolexpr.jumpdone};
    case EEOP_QUAL: return {&step.d.qualexpr.jumpdone};
    case EEOP_JUMP:
    case EEOP_JUMP_IF_NULL:
    case EEOP_JUMP_IF_NOT_NULL:
    case EEOP_JUMP_IF_NOT_TRUE: return {&step.d.jump.jumpdone};
    case EEOP_ROWCOMPARE_STEP:
      return {&step.d.rowcompare_step.jumpnull, &step.d.rowcompare_step.jumpdone};
    case EEOP_SBSREF_SUBSCRIPTS: return {&step.d.sbsref_subscript.jumpdone};
    case EEOP_AGG_STRICT_DESERIALIZE: return {&step.d.agg_deserialize.jumpnull};
    SINCE_18(case EEOP_AGG_STRICT_INPUT_CHECK_ARGS_1:)
    case EEOP_AGG_STRICT_INPUT_CHECK_ARGS:
    case EEOP_AGG_STRICT_INPUT_CHECK_NULLS: return {&step.d.agg_strict_input_check.jumpnull};
    case EEOP_AGG_PLAIN_PERGROUP_NULLCHECK: return {&step.d.agg_plain_pergroup_nullcheck.jumpnull};
    SINCE_16(case EEOP_AGG_PRESORTED_DISTINCT_SINGLE:
             case EEOP_AGG_PRESORTED_DISTINCT_MULTI:
               return {&step.d.agg_presorted_distinctcheck.jumpdistinct};)
    SINCE_18(case EEOP_RETURNINGEXPR: return {&step.d.returningexpr.jumpdone};
             case EEOP_HASHDATUM_FIRST_STRICT:
             case EEOP_HASHDATUM_NEXT32_STRICT: return {&step.d.hashdatum.jumpdone};)
    default: return {};
  }
  // clang-format on
}

InterpretedStep::InterpretedStep(ExprState& whole, const ExprEvalStep& step, ExprEvalOp opcode)
    : whole_(&whole), state_(whole) {
  ExprEvalStep own = step;
  own.opcode = opcode;
  const std::vector<int*> jumps = jumpsOf(own, opcode);
  steps_.resize(1);
  for (size_t way = 0; way <= jumps.size(); ++way) {
    if (way > 0) *jumps[way - 1] = static_cast<int>(steps_.size());
    steps_.push_back({EEOP_CONST, &state_.resvalue, &state_.resnull});
    steps_.back().d.constval = {way, false};
    steps_.push_back({kReturnStep});
  }
  steps_[0] = own;
  state_.steps = steps_.data();
  state_.steps_len = state_.steps_alloc = static_cast<int>(steps_.size());
  state_.flags &= ~kInterpretersFlags;
  ExecReadyInterpretedExpr(&state_);
}

int InterpretedStep::run(InterpretedStep* self, ExprContext* context) {
  ExprState& state = self->state_;
  // The executor may change these two from one row to the next.
  state.flags = (state.flags & kInterpretersFlags) | (self->whole_->flags & ~kInterpretersFlags);
  state.resultslot = self->whole_->resultslot;
  bool isNull = false;
  return static_cast<int>(
      reinterpret_cast<ExprStateEvalFunc>(state.evalfunc_private)(&state, context, &isNull));
}

}  // namespace lathe::postgres
