#include "tools/postgres/expression.h"

#include "tools/postgres/aggregates.h"
#include "tools/postgres/functions.h"

namespace lathe::postgres {
namespace {

/// In the order in which each family of steps names them.
constexpr std::array kSlots = {&ExprContext::ecxt_innertuple, &ExprContext::ecxt_outertuple,
                               &ExprContext::ecxt_scantuple};
constexpr std::array<int64_t, 3> kSlotOffsets = {offsetof(ExprContext, ecxt_innertuple),
                                                 offsetof(ExprContext, ecxt_outertuple),
                                                 offsetof(ExprContext, ecxt_scantuple)};

/// Compiling a longer one could not be cancelled for a noticeable time.
constexpr int kMostSteps = 10'000;

class ExpressionBuilder {
 public:
  ExpressionBuilder(Function function, ExprState& state, DeformOptions deforming,
                    std::deque<InterpretedStep>& interpreted)
      : e_(function),
        state_(state),
        deforming_(deforming),
        interpreted_(interpreted),
        own_{&state.resvalue, &state.resnull} {}

  bool build() {
    for (int at = 0; at < state_.steps_len; ++at) {
      const ExprEvalOp opcode = opcodes_.emplace_back(ExecEvalStepOp(&state_, &state_.steps[at]));
      // Where it jumps is not in the step.
      SINCE_17(if (opcode == EEOP_JSONEXPR_PATH) return false;)
      for (const int* const target : jumpsOf(state_.steps[at], opcode)) {
        if (!targets_.contains(*target)) targets_[*target] = e_.block();
      }
    }
    chooseVariables();
    // As the interpreter does, it reads these once. Those that it does not need are dropped.
    for (size_t at = 0; at < slots_.size(); ++at)
      slots_[at] = e_.load(Type::Ptr, context(), kSlotOffsets[at]);
    for (int at = 0; at < state_.steps_len; ++at) {
      if (const auto target = targets_.find(at); target != targets_.end()) {
        e_.continueAt(target->second);
      } else if (e_.hasEnded()) {
        e_.setBlock(e_.block());
      }
      ExprEvalStep& step = state_.steps[at];
      const ExprEvalOp opcode = opcodes_[at];
      if (!emitAccess(step, opcode) && !emitLogic(step, opcode) && !emitComputation(at) &&
          !emitHash(step, opcode))
        interpret(step, opcode);
    }
    return true;
  }

 private:
  Value context() const { return e_.parameter(1); }
  AggState& aggregate() const { return *reinterpret_cast<AggState*>(state_.parent); }

  /// The arguments of a function are read by its step alone. No step writes a constant one.
  void chooseVariables() {
    std::set<const Datum*> written;
    for (int at = 0; at < state_.steps_len; ++at) written.insert(state_.steps[at].resvalue);
    const bool readsTransitionArguments = std::ranges::any_of(
        opcodes_, [](ExprEvalOp opcode) { return opcode > EEOP_AGG_PLAIN_TRANS_BYREF; });
    e_.keepInVariables(own_);
    for (int at = 0; at < state_.steps_len; ++at) {
      const ExprEvalStep& step = state_.steps[at];
      const bool isCall = isFunctionCall(opcodes_[at]);
      if (!isCall && (!isTransition(opcodes_[at]) || readsTransitionArguments)) continue;
      FunctionCallInfo call =
          isCall ? step.d.func.fcinfo_data : step.d.agg_trans.pertrans->transfn_fcinfo;
      for (int argument = isCall ? 0 : 1; argument < call->nargs; ++argument) {
        const Cell cell = cellOf(call->args[argument]);
        if (written.contains(cell.value)) {
          e_.keepInVariables(cell);
        } else if (isCall) {
          e_.treatAsConstant(cell);
        }
      }
    }
  }

  void interpret(ExprEvalStep& step, ExprEvalOp opcode) {
    e_.spill(own_);
    e_.spill(resultOf(step));
    const Value way =
        e_.callHost(InterpretedStep::run,
                    {e_.pointer(&interpreted_.emplace_back(state_, step, opcode)), context()});
    e_.reload(resultOf(step));
    for (int number = 1; const int* const target : jumpsOf(step, opcode))
      e_.exitIf(way == number++, targets_[*target]);
  }

  Nullable elementOf(Value owner, int64_t values, int64_t nulls, int index) {
    const Value value =
        e_.load(kDatum, e_.load(Type::Ptr, owner, values), index * int64_t{sizeof(Datum)});
    return {value, e_.load(Type::Bool, e_.load(Type::Ptr, owner, nulls), index)};
  }

  Nullable columnOf(Value slot, int column) {
    return elementOf(slot, offsetof(TupleTableSlot, tts_values),
                     offsetof(TupleTableSlot, tts_isnull), column);
  }

  void assign(int column, Nullable what) {
    const Value slot = e_.load(Type::Ptr, e_.pointer(static_cast<const void*>(&state_.resultslot)));
    const Value values = e_.load(Type::Ptr, slot, offsetof(TupleTableSlot, tts_values));
    const Value nulls = e_.load(Type::Ptr, slot, offsetof(TupleTableSlot, tts_isnull));
    e_.store(what.value, values, column * int64_t{sizeof(Datum)});
    e_.store(what.isNull, nulls, column);
  }

  Nullable readOnly(Nullable what) {
    const Variable value = e_.variable(kDatum);
    e_.set(value, what.value);
    e_.when(!what.isNull,
            [&] { e_.set(value, e_.callHost(MakeExpandedObjectReadOnlyInternal, {what.value})); });
    return {e_.get(value), what.isNull};
  }

  bool give(const ExprEvalStep& step, Nullable what) {
    e_.write(resultOf(step), what.value, what.isNull);
    return true;
  }

  /// A parameter whose plan has yet to run is left to the interpreter.
  void emitParameter(ExprEvalStep& step) {
    const Value parameter =
        e_.load(Type::Ptr, context(), offsetof(ExprContext, ecxt_param_exec_vals)) +
        step.d.param.paramid * sizeof(ParamExecData);
    e_.when(
        e_.load(Type::Ptr, parameter, offsetof(ParamExecData, execPlan)) != nullptr,
        [&] { interpret(step, EEOP_PARAM_EXEC); }, Emitter::kRarely);
    give(step, {e_.load(kDatum, parameter, offsetof(ParamExecData, value)),
                e_.load(Type::Bool, parameter, offsetof(ParamExecData, isnull))});
  }

  // Each of the following gives false for a step that is not its own.

  bool emitAccess(ExprEvalStep& step, ExprEvalOp opcode) {
    switch (opcode) {
      case EEOP_INNER_FETCHSOME:
      case EEOP_OUTER_FETCHSOME:
      case EEOP_SCAN_FETCHSOME:
        emitFetch(e_, step, slots_[opcode - EEOP_INNER_FETCHSOME], deforming_);
        return true;
      case EEOP_INNER_VAR:
      case EEOP_OUTER_VAR:
      case EEOP_SCAN_VAR:
        return give(step, columnOf(slots_[opcode - EEOP_INNER_VAR], step.d.var.attnum));
      case EEOP_ASSIGN_INNER_VAR:
      case EEOP_ASSIGN_OUTER_VAR:
      case EEOP_ASSIGN_SCAN_VAR:
        assign(step.d.assign_var.resultnum,
               columnOf(slots_[opcode - EEOP_ASSIGN_INNER_VAR], step.d.assign_var.attnum));
        return true;
      case EEOP_ASSIGN_TMP: assign(step.d.assign_tmp.resultnum, e_.read(own_)); return true;
      case EEOP_ASSIGN_TMP_MAKE_RO:
        assign(step.d.assign_tmp.resultnum, readOnly(e_.read(own_)));
        return true;
      case EEOP_CONST:
        return give(step, {e_.datum(step.d.constval.value), e_.flag(step.d.constval.isnull)});
      case EEOP_PARAM_EXEC: emitParameter(step); return true;
      case EEOP_PARAM_EXTERN:
        e_.callHost(ExecEvalParamExtern, {e_.pointer(&state_), e_.pointer(&step), context()});
        e_.reload(resultOf(step));
        return true;
      case EEOP_CASE_TESTVAL:
      case EEOP_DOMAIN_TESTVAL:
        return step.d.casetest.value != nullptr &&
               give(step, e_.read({step.d.casetest.value, step.d.casetest.isnull}));
      case EEOP_MAKE_READONLY:
        return give(step,
                    readOnly(e_.read({step.d.make_readonly.value, step.d.make_readonly.isnull})));
      case EEOP_AGGREF:
        return give(step, elementOf(context(), offsetof(ExprContext, ecxt_aggvalues),
                                    offsetof(ExprContext, ecxt_aggnulls), step.d.aggref.aggno));
      case EEOP_WINDOW_FUNC:
        return give(step, elementOf(context(), offsetof(ExprContext, ecxt_aggvalues),
                                    offsetof(ExprContext, ecxt_aggnulls),
                                    step.d.window_func.wfstate->wfuncno));
      default: return false;
    }
  }

  /// One operand of an AND, or of an OR. The first that has the `decisive` value ends it.
  void emitConnective(const ExprEvalStep& step, ExprEvalOp first, ExprEvalOp opcode,
                      bool decisive) {
    const bool isLast = opcode == first + 2;
    bool* const anyNull = step.d.boolexpr.anynull;
    if (opcode == first) e_.set(anyNull_[anyNull] = e_.variable(Type::Bool), false);
    const Variable sawNull = anyNull_[anyNull];
    const auto [value, isNull] = e_.read(resultOf(step));
    const Block next = e_.block();
    e_.when(
        isNull,
        [&] {
          e_.set(sawNull, true);
          e_.jump(next);
        },
        0.05);
    e_.exitIf(decisive ? value != 0 : value == 0,
              isLast ? next : targets_[step.d.boolexpr.jumpdone]);
    if (isLast) e_.setNull(step.resnull, sawNull);
    e_.continueAt(next);
  }

  bool emitLogic(const ExprEvalStep& step, ExprEvalOp opcode) {
    const Cell cell = resultOf(step);
    const auto isNull = [&] { return e_.isNull(cell.isNull); };
    const auto isFalse = [&] { return e_.valueOf(cell.value) == 0; };
    const auto test = [&](Value holds) { return give(step, {holds, e_.flag(false)}); };
    switch (opcode) {
      case EEOP_BOOL_AND_STEP_FIRST:
      case EEOP_BOOL_AND_STEP:
      case EEOP_BOOL_AND_STEP_LAST:
        emitConnective(step, EEOP_BOOL_AND_STEP_FIRST, opcode, false);
        return true;
      case EEOP_BOOL_OR_STEP_FIRST:
      case EEOP_BOOL_OR_STEP:
      case EEOP_BOOL_OR_STEP_LAST:
        emitConnective(step, EEOP_BOOL_OR_STEP_FIRST, opcode, true);
        return true;
      case EEOP_BOOL_NOT_STEP: e_.setValue(cell.value, isFalse()); return true;
      case EEOP_QUAL: {
        const Block fails = e_.block();
        const Block holds = e_.block();
        e_.exitIf(isNull(), fails, 0.05);
        e_.branch(isFalse(), fails, holds);
        e_.setBlock(fails);
        test(e_.flag(false));
        e_.jump(targets_[step.d.qualexpr.jumpdone]);
        e_.setBlock(holds);
        return true;
      }
      case EEOP_JUMP: e_.jump(targets_[step.d.jump.jumpdone]); return true;
      case EEOP_JUMP_IF_NULL: e_.exitIf(isNull(), targets_[step.d.jump.jumpdone]); return true;
      case EEOP_JUMP_IF_NOT_NULL: e_.exitIf(!isNull(), targets_[step.d.jump.jumpdone]); return true;
      case EEOP_JUMP_IF_NOT_TRUE:
        e_.exitIf(isNull(), targets_[step.d.jump.jumpdone], 0.05);
        e_.exitIf(isFalse(), targets_[step.d.jump.jumpdone]);
        return true;
      case EEOP_NULLTEST_ISNULL: return test(isNull());
      case EEOP_NULLTEST_ISNOTNULL: return test(!isNull());
      case EEOP_BOOLTEST_IS_TRUE: return test(!(isNull() | isFalse()));
      case EEOP_BOOLTEST_IS_NOT_TRUE: return test(isNull() | isFalse());
      case EEOP_BOOLTEST_IS_FALSE: return test((!isNull()) & isFalse());
      case EEOP_BOOLTEST_IS_NOT_FALSE: return test(isNull() | (!isFalse()));
      case kReturnStep:
        e_.store(e_.isNull(own_.isNull), e_.parameter(2));
        e_.ret(e_.valueOf(own_.value));
        return true;
      default: SINCE_18(if (opcode == EEOP_DONE_NO_RETURN) e_.ret(0);) return e_.hasEnded();
    }
  }

  bool emitComputation(int at) {
    const ExprEvalStep& step = state_.steps[at];
    const ExprEvalOp opcode = opcodes_[at];
    const auto& check = step.d.agg_strict_input_check;
    if (isFunctionCall(opcode)) {
      emitFunctionCall(e_, step, opcode);
    } else if (isTransition(opcode)) {
      emitTransition(e_, aggregate(), step, opcode);
    } else if (opcode == EEOP_DISTINCT || opcode == EEOP_NOT_DISTINCT) {
      emitDistinct(e_, step, opcode == EEOP_NOT_DISTINCT);
    } else if (opcode >= EEOP_AGG_STRICT_INPUT_CHECK_ARGS &&
               opcode <= EEOP_AGG_STRICT_INPUT_CHECK_NULLS) {
      for (int each = 0; each < check.nargs; ++each) {
        const bool* const isNull = opcode == EEOP_AGG_STRICT_INPUT_CHECK_NULLS
                                       ? &check.nulls[each]
                                       : &check.args[each].isnull;
        e_.exitIf(e_.isNull(isNull), targets_[check.jumpnull], 0.05);
      }
    } else if (opcode == EEOP_AGG_PLAIN_PERGROUP_NULLCHECK) {
      const auto& group = step.d.agg_plain_pergroup_nullcheck;
      e_.exitIf(groupOf(e_, aggregate(), group.setoff) == nullptr, targets_[group.jumpnull]);
    } else if (opcode == EEOP_SCALARARRAYOP && opcodes_[at - 1] == EEOP_CONST &&
               !targets_.contains(at)) {
      const ExprEvalStep& array = state_.steps[at - 1];
      return array.resvalue == step.resvalue && !array.d.constval.isnull &&
             emitArrayComparison(e_, step, array.d.constval.value);
    } else {
      return false;
    }
    return true;
  }

  /// The hash of a join's or a group's keys, one key at a time.
  bool emitHash([[maybe_unused]] const ExprEvalStep& step, [[maybe_unused]] ExprEvalOp opcode) {
#if PG_VERSION_NUM >= 180000
    if (opcode == EEOP_HASHDATUM_SET_INITVAL)
      return give(step, {e_.datum(step.d.hashdatum_initvalue.init_value), e_.flag(false)});
    if (opcode < EEOP_HASHDATUM_FIRST || opcode > EEOP_HASHDATUM_NEXT32_STRICT) return false;
    const auto& hash = step.d.hashdatum;
    const bool isStrict =
        opcode == EEOP_HASHDATUM_FIRST_STRICT || opcode == EEOP_HASHDATUM_NEXT32_STRICT;
    const Value earlier =
        opcode < EEOP_HASHDATUM_NEXT32
            ? e_.constant(Type::U32, 0)
            : e_.binary(Op::RotL, e_.convert(Type::U32, e_.valueOf(&hash.iresult->value)), 1);
    const Block done = e_.block();
    e_.when(
        e_.isNull(&hash.fcinfo_data->args[0].isnull),
        [&] {
          e_.write(resultOf(step), earlier, isStrict);
          e_.jump(isStrict ? targets_[hash.jumpdone] : done);
        },
        0.05);
    e_.write(resultOf(step), earlier ^ e_.convert(Type::U32, emitCall(e_, hash.fcinfo_data).value),
             false);
    e_.continueAt(done);
    return true;
#else
    return false;
#endif
  }

  Emitter e_;
  ExprState& state_;
  DeformOptions deforming_;
  std::deque<InterpretedStep>& interpreted_;
  /// Where the expression's result goes.
  Cell own_;
  std::vector<ExprEvalOp> opcodes_;
  /// The blocks of the steps that are jumped to.
  std::map<int, Block> targets_;
  std::map<const bool*, Variable> anyNull_;
  std::array<Value, kSlots.size()> slots_;
};

}  // namespace

bool buildExpression(Module& module, ExprState& state, DeformOptions deforming,
                     std::deque<InterpretedStep>& interpreted) {
  return state.steps_len <= kMostSteps &&
         ExpressionBuilder(module.define<int64_t(ExprState*, ExprContext*, bool*)>(kEntryName),
                           state, deforming, interpreted)
             .build();
}

bool hasReadNulls(ExprState& state, const ExprContext& context) {
  for (ExprEvalStep* step = state.steps; step != state.steps + state.steps_len; ++step) {
    const ExprEvalOp opcode = ExecEvalStepOp(&state, step);
    if (opcode < EEOP_INNER_FETCHSOME || opcode > EEOP_SCAN_FETCHSOME) break;
    if (holdsNulls(context.*kSlots[opcode - EEOP_INNER_FETCHSOME], step->d.fetch.last_var))
      return true;
  }
  return false;
}

}  // namespace lathe::postgres
