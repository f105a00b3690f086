#include "tools/postgres/functions.h"

#include "tools/postgres/operators.h"

namespace lathe::postgres {
namespace {

/// None unless it is short, has no nulls, and can be read where it lies.
std::vector<Datum> elementsOf(Datum datum, Kind kind) {
  constexpr int kMostElements = 16;
  auto* const array = reinterpret_cast<ArrayType*>(DatumGetPointer(datum));
  if (VARATT_IS_EXTENDED(array) || ARR_NDIM(array) != 1 || ARR_HASNULL(array) ||
      ARR_DIMS(array)[0] > kMostElements)
    return {};
  constexpr std::array kSizes = {1, 2, 4, 8, 4, 4, 8};
  const int size = kind >= Kind::Numeric ? -1 : kSizes[static_cast<size_t>(kind)];
  std::vector<Datum> elements;
  const char* next = ARR_DATA_PTR(array);
  for (int left = ARR_DIMS(array)[0]; left > 0; --left) {
    elements.push_back(fetch_att(next, size > 0, size));
    next += size > 0 ? size : INTALIGN(VARSIZE_ANY(next));
  }
  return elements;
}

/// The arguments are not null, if the function is strict.
Nullable emitInlineOrCall(Emitter& e, FunctionCallInfo call) {
  const std::optional<Operator> what = operatorOf(*call);
  if (!what) return emitCall(e, call);
  const Value lhs = e.valueOf(&call->args[0].value);
  const Value rhs = call->nargs > 1 ? e.valueOf(&call->args[1].value) : lhs;
  return {emitOperatorOrCall(e, *what, call, lhs, rhs), e.flag(false)};
}

}  // namespace

bool isFunctionCall(ExprEvalOp opcode) {
  return opcode >= EEOP_FUNCEXPR && opcode < EEOP_FUNCEXPR_FUSAGE;
}

Nullable emitCall(Emitter& e, FunctionCallInfo call) {
  for (int at = 0; at < call->nargs; ++at) e.spill(cellOf(call->args[at]));
  e.setNull(&call->isnull, false);
  const Value result = e.callHost(call->flinfo->fn_addr, {e.pointer(call)});
  return {result, e.isNull(&call->isnull)};
}

void emitFunctionCall(Emitter& e, const ExprEvalStep& step, ExprEvalOp opcode) {
  FunctionCallInfo call = step.d.func.fcinfo_data;
  const bool isStrict = opcode != EEOP_FUNCEXPR;
  const Block onNull = e.block();
  const Block done = e.block();
  for (int at = 0; isStrict && at < call->nargs; ++at)
    e.exitIf(e.isNull(&call->args[at].isnull), onNull, 0.05);
  const auto [value, isNull] = isStrict ? emitInlineOrCall(e, call) : emitCall(e, call);
  e.write(resultOf(step), value, isNull);
  e.jump(done);
  e.setBlock(onNull);
  e.write(resultOf(step), 0, true);
  e.continueAt(done);
}

void emitDistinct(Emitter& e, const ExprEvalStep& step, bool isNegated) {
  FunctionCallInfo call = step.d.func.fcinfo_data;
  const Value lacksLeft = e.isNull(&call->args[0].isnull);
  const Value lacksRight = e.isNull(&call->args[1].isnull);
  const Block done = e.block();
  e.when(
      lacksLeft | lacksRight,
      [&] {
        e.write(resultOf(step), isNegated ? lacksLeft == lacksRight : lacksLeft != lacksRight,
                false);
        e.jump(done);
      },
      0.05);
  const auto [isEqual, isNull] = emitInlineOrCall(e, call);
  e.write(resultOf(step), isNegated ? isEqual != 0 : isEqual == 0, isNull);
  e.continueAt(done);
}

bool emitArrayComparison(Emitter& e, const ExprEvalStep& step, Datum array) {
  FunctionCallInfo call = step.d.scalararrayop.fcinfo_data;
  const std::optional<Operator> what = operatorOf(*call);
  if (!what || !what->isComparison()) return false;
  const std::vector<Datum> elements = elementsOf(array, what->right);
  if (elements.empty()) return false;

  const bool isAny = step.d.scalararrayop.useOr;
  const auto [scalar, isNull] = e.read(cellOf(call->args[0]));
  const Block decided = e.block();
  const Block done = e.block();
  e.write(resultOf(step), 0, isNull);
  e.exitIf(isNull, done, 0.05);
  for (const Datum element : elements) {
    const Value holds = emitOperatorOrCall(e, *what, call, scalar, e.datum(element));
    e.exitIf(isAny ? holds != 0 : holds == 0, decided);
  }
  e.setValue(step.resvalue, !isAny);
  e.jump(done);
  e.setBlock(decided);
  e.setValue(step.resvalue, isAny);
  e.continueAt(done);
  return true;
}

}  // namespace lathe::postgres
