#include "tools/postgres/aggregates.h"

#include "tools/postgres/operators.h"

namespace lathe::postgres {
namespace {

constexpr int64_t kStateValue = offsetof(AggStatePerGroupData, transValue);

/// Any transition. Its arguments after the state are in their places.
template <ExprEvalOp kOpcode>
void advance(AggState* node, const ExprEvalStep* step, AggStatePerGroup group) {
  constexpr bool kIsByReference = kOpcode >= EEOP_AGG_PLAIN_TRANS_INIT_STRICT_BYREF;
  constexpr bool kStartsFromInput = kOpcode == EEOP_AGG_PLAIN_TRANS_INIT_STRICT_BYVAL ||
                                    kOpcode == EEOP_AGG_PLAIN_TRANS_INIT_STRICT_BYREF;
  constexpr bool kIsStrict =
      kOpcode != EEOP_AGG_PLAIN_TRANS_BYVAL && kOpcode != EEOP_AGG_PLAIN_TRANS_BYREF;
  const auto& transition = step->d.agg_trans;
  if (kStartsFromInput && group->noTransValue)
    return ExecAggInitGroup(node, transition.pertrans, group, transition.aggcontext);
  if (kIsStrict && group->transValueIsNull) return;

  // The function may ask for any of these.
  node->curaggcontext = transition.aggcontext;
  node->current_set = transition.setno;
  node->curpertrans = transition.pertrans;
  FunctionCallInfoBaseData& call = *transition.pertrans->transfn_fcinfo;
  call.args[0] = {group->transValue, group->transValueIsNull};
  call.isnull = false;
  MemoryContext outer = MemoryContextSwitchTo(node->tmpcontext->ecxt_per_tuple_memory);
  Datum next = FunctionCallInvoke(&call);
  if (kIsByReference && next != group->transValue)
    next = kKeepTransitionValue(node, transition.pertrans, next, call.isnull, group->transValue,
                                group->transValueIsNull);
  group->transValue = next;
  group->transValueIsNull = call.isnull;
  MemoryContextSwitchTo(outer);
}

/// In the order of their opcodes.
constexpr std::array kAdvances = {advance<EEOP_AGG_PLAIN_TRANS_INIT_STRICT_BYVAL>,
                                  advance<EEOP_AGG_PLAIN_TRANS_STRICT_BYVAL>,
                                  advance<EEOP_AGG_PLAIN_TRANS_BYVAL>,
                                  advance<EEOP_AGG_PLAIN_TRANS_INIT_STRICT_BYREF>,
                                  advance<EEOP_AGG_PLAIN_TRANS_STRICT_BYREF>,
                                  advance<EEOP_AGG_PLAIN_TRANS_BYREF>};

/// The state of an average of integers is an array of their count and their sum, and is changed in
/// place.
void addToAverage(Emitter& e, Value state, Value term, Block unusual) {
  constexpr int64_t kCount = ARR_OVERHEAD_NONULLS(1);
  constexpr int64_t kSum = kCount + sizeof(int64_t);
  uint32_t usualHeader = 0;
  SET_VARSIZE(&usualHeader, kSum + sizeof(int64_t));
  const Value array = e.convert(Type::Ptr, state);
  e.exitIf(e.load(Type::U8, array) != (usualHeader & 0xff), unusual, Emitter::kRarely);
  e.exitIf((e.load(Type::U32, array) != usualHeader) |
               (e.load(Type::I32, array, offsetof(ArrayType, dataoffset)) != 0),
           unusual, Emitter::kRarely);
  e.store(e.load(Type::I64, array, kCount) + 1, array, kCount);
  e.store(e.load(Type::I64, array, kSum) + term, array, kSum);
}

/// The usual case, for the transitions that have one. False if nothing was emitted.
bool emitInline(Emitter& e, const AggStatePerTransData& transition, Value group, Block unusual) {
  FunctionCallInfoBaseData& call = *transition.transfn_fcinfo;
  const std::string_view name = builtInNameOf(*call.flinfo);
  const bool sums = name == "int2_sum" || name == "int4_sum";
  const bool averages = name == "int2_avg_accum" || name == "int4_avg_accum";
  const std::optional<Operator> what = transition.transtypeByVal ? operatorOf(call) : std::nullopt;
  if (!sums && !averages && !what) return false;

  e.exitIf(e.load(Type::Bool, group, offsetof(AggStatePerGroupData, transValueIsNull)), unusual,
           0.01);
  const Value state = e.load(kDatum, group, kStateValue);
  const Value input = call.nargs > 1 ? e.valueOf(&call.args[1].value) : state;
  if (what) {
    e.store(emitOperator(e, *what, state, input, unusual), group, kStateValue);
    return true;
  }
  e.exitIf(e.isNull(&call.args[1].isnull), unusual, 0.01);
  const Value term =
      e.convert(kDatum, e.convert(name.starts_with("int2") ? Type::I16 : Type::I32, input));
  sums ? e.store(state + term, group, kStateValue) : addToAverage(e, state, term, unusual);
  return true;
}

}  // namespace

Value groupOf(Emitter& e, const AggState& node, int set) {
  return e.load(Type::Ptr,
                e.load(Type::Ptr, e.pointer(static_cast<const void*>(&node.all_pergroups))),
                set * int64_t{sizeof(AggStatePerGroup)});
}

void emitTransition(Emitter& e, AggState& node, const ExprEvalStep& step, ExprEvalOp opcode) {
  const auto& transition = step.d.agg_trans;
  const Value group =
      groupOf(e, node, transition.setoff) + transition.transno * sizeof(AggStatePerGroupData);
  const Block unusual = e.block();
  const Block done = e.block();
  e.jump(emitInline(e, *transition.pertrans, group, unusual) ? done : unusual);
  e.setBlock(unusual);
  FunctionCallInfoBaseData& call = *transition.pertrans->transfn_fcinfo;
  for (int at = 1; at < call.nargs; ++at) e.spill(cellOf(call.args[at]));
  e.callHost(kAdvances[opcode - EEOP_AGG_PLAIN_TRANS_INIT_STRICT_BYVAL],
             {e.pointer(&node), e.pointer(&step), group});
  e.continueAt(done);
}

}  // namespace lathe::postgres
