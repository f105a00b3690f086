#include "tools/postgres/operators.h"

#include "tools/postgres/varlena.h"

namespace lathe::postgres {
namespace {

using enum Kind;
using Form = Operator::Form;

/// PostgreSQL names a function for its operands and then for what it does, as in "int48lt".
struct Family {
  std::string_view prefix;
  Kind left;
  Kind right;
  /// Else it is only compared.
  bool hasArithmetic = true;
};

constexpr auto kFamilies = std::to_array<Family>({
    {"int2", Int16, Int16},
    {"int24", Int16, Int32},
    {"int28", Int16, Int64},
    {"int42", Int32, Int16},
    {"int4", Int32, Int32},
    {"int48", Int32, Int64},
    {"int82", Int64, Int16},
    {"int84", Int64, Int32},
    {"int8", Int64, Int64},
    {"float4", Float32, Float32},
    {"float48", Float32, Float64},
    {"float84", Float64, Float32},
    {"float8", Float64, Float64},
    {"numeric_", Numeric, Numeric},
    {"bool", Bool, Bool, false},
    {"oid", Kind::Oid, Kind::Oid, false},
    {"date_", Int32, Int32, false},
    {"time_", Int64, Int64, false},
    {"timestamp_", Int64, Int64, false},
    {"text", Text, Text, false},
    {"bpchar", PaddedText, PaddedText, false},
});

constexpr auto kSuffixes = std::to_array<std::pair<std::string_view, Op>>({
    {"eq", Op::Eq},
    {"ne", Op::Ne},
    {"lt", Op::Lt},
    {"le", Op::Le},
    {"gt", Op::Gt},
    {"ge", Op::Ge},
    {"larger", Op::Max},
    {"smaller", Op::Min},
    {"pl", Op::Add},
    {"add", Op::Add},
    {"mi", Op::Sub},
    {"sub", Op::Sub},
    {"mul", Op::Mul},
    {"div", Op::Div},
    {"mod", Op::Rem},
    {"and", Op::And},
    {"or", Op::Or},
    {"xor", Op::Xor},
});

constexpr Operator cast(Kind from, Kind to) {
  return {.form = Form::Cast, .left = from, .right = to};
}

constexpr auto kOthers = std::to_array<std::pair<std::string_view, Operator>>({
    {"i2toi4", cast(Int16, Int32)},
    {"int28", cast(Int16, Int64)},
    {"int48", cast(Int32, Int64)},
    {"i4toi2", cast(Int32, Int16)},
    {"int82", cast(Int64, Int16)},
    {"int84", cast(Int64, Int32)},
    {"i2tod", cast(Int16, Float64)},
    {"i4tod", cast(Int32, Float64)},
    {"i8tod", cast(Int64, Float64)},
    {"i4tof", cast(Int32, Float32)},
    {"ftod", cast(Float32, Float64)},
    {"bool_int4", cast(Bool, Int32)},
    {"int4um", {.form = Form::Negate, .left = Int32}},
    {"int8um", {.form = Form::Negate, .left = Int64}},
    {"float8um", {.form = Form::Negate, .left = Float64}},
    {"int8inc", {.form = Form::Increment, .left = Int64}},
    {"int8inc_any", {.form = Form::Increment, .left = Int64}},
    {"booland_statefunc", {.op = Op::And}},
    {"boolor_statefunc", {.op = Op::Or}},
});

bool isFloat(Kind kind) { return kind == Float32 || kind == Float64; }

bool isInline(const Family& family, Op op, ::Oid collation) {
  const bool compares = op >= Op::Eq && op <= Op::Ge;
  const bool picks = op == Op::Min || op == Op::Max;
  if (family.left >= Text) {
    // Only a look-up could tell whether another is deterministic.
    return (op == Op::Eq || op == Op::Ne) &&
           (collation == DEFAULT_COLLATION_OID || collation == C_COLLATION_OID);
  }
  if (family.left == Numeric) return compares || op <= Op::Mul;
  return compares || picks || family.hasArithmetic;
}

Type typeFor(Kind kind) {
  constexpr std::array kTypes = {Type::Bool, Type::I16, Type::I32, Type::I64,
                                 Type::U32,  Type::F32, Type::F64};
  return kTypes[static_cast<size_t>(kind)];
}

Value fromDatum(Emitter& e, Kind kind, Value datum) {
  if (!isFloat(kind)) return e.convert(typeFor(kind), datum);
  return e.bitcast(typeFor(kind), kind == Float32 ? e.convert(Type::I32, datum) : datum);
}

Value toDatum(Emitter& e, Value value) {
  if (value.type() == Type::F64) return e.bitcast(kDatum, value);
  return e.convert(kDatum, value.type() == Type::F32 ? e.bitcast(Type::I32, value) : value);
}

Value onIntegers(Emitter& e, Op op, Value lhs, Value rhs, Block unusual) {
  if (op <= Op::Mul) {
    const auto [value, overflows] = e.checked(op, lhs, rhs);
    e.exitIf(overflows, unusual, Emitter::kRarely);
    return value;
  }
  if (op == Op::Div || op == Op::Rem) e.exitIf((rhs == 0) | (rhs == -1), unusual, Emitter::kRarely);
  return e.binary(op, lhs, rhs);
}

Value onFloats(Emitter& e, Op op, Value lhs, Value rhs, Block unusual) {
  if (op > Op::Div) {
    // To PostgreSQL a NaN is the largest number.
    e.exitIf((lhs != lhs) | (rhs != rhs), unusual,
             Emitter::kRarely);  // NOLINT(misc-redundant-expression)
    if (op != Op::Min && op != Op::Max) return e.binary(op, lhs, rhs);
    return e.select(op == Op::Min ? lhs < rhs : lhs > rhs, lhs, rhs);
  }
  const Value result = e.binary(op, lhs, rhs);
  e.exitIf(!(e.unary(Op::Abs, result) < std::numeric_limits<double>::infinity()), unusual,
           Emitter::kRarely);
  // A zero may be an underflow.
  if (op == Op::Mul || op == Op::Div) e.exitIf(result == 0, unusual, 0.01);
  return result;
}

Value onVarlenas(Emitter& e, const Operator& what, Value lhs, Value rhs, Block unusual) {
  const auto function = what.left == Text         ? distinguishTexts
                        : what.left == PaddedText ? distinguishPaddedTexts
                        : what.op == Op::Add      ? addNumerics
                        : what.op == Op::Sub      ? subtractNumerics
                        : what.op == Op::Mul      ? multiplyNumerics
                                                  : compareNumerics;
  const Value result = e.callHost(function, {lhs, rhs});
  e.exitIf(result == kTooHard, unusual, Emitter::kRarely);
  return what.isComparison() ? toDatum(e, e.binary(what.op, result, 0)) : result;
}

Value onOne(Emitter& e, const Operator& what, Value input, Block unusual) {
  if (what.form == Form::Increment)
    return onIntegers(e, Op::Add, input, e.constant(input.type(), 1), unusual);
  if (what.form == Form::Negate)
    return isFloat(what.left) ? -input
                              : onIntegers(e, Op::Sub, e.constant(input.type(), 0), input, unusual);
  const Value result = e.convert(typeFor(what.right), input);
  if (what.right < what.left)
    e.exitIf(e.convert(input.type(), result) != input, unusual, Emitter::kRarely);
  return result;
}

Datum callItself(FunctionCallInfo call, Datum lhs, Datum rhs) {
  call->args[0] = {lhs, false};
  if (call->nargs > 1) call->args[1] = {rhs, false};
  call->isnull = false;
  return FunctionCallInvoke(call);
}

}  // namespace

std::string_view builtInNameOf(const FmgrInfo& function) {
  if (function.fn_oid > fmgr_last_builtin_oid) return {};
  const uint16_t index = fmgr_builtin_oid_index[function.fn_oid];
  if (index == InvalidOidBuiltinMapping || fmgr_builtins[index].func != function.fn_addr) return {};
  return fmgr_builtins[index].funcName;
}

std::optional<Operator> operatorOf(const FunctionCallInfoBaseData& call) {
  const std::string_view name = builtInNameOf(*call.flinfo);
  for (const auto& [known, what] : kOthers) {
    if (known == name) return what;
  }
  for (const Family& family : kFamilies) {
    if (!name.starts_with(family.prefix)) continue;
    const auto* const suffix = std::ranges::find(kSuffixes, name.substr(family.prefix.size()),
                                                 &std::pair<std::string_view, Op>::first);
    if (suffix != kSuffixes.end() && isInline(family, suffix->second, call.fncollation))
      return Operator{Form::Binary, suffix->second, family.left, family.right};
  }
  return std::nullopt;
}

Value emitOperator(Emitter& e, const Operator& what, Value lhs, Value rhs, Block unusual) {
  if (what.left >= Numeric) return onVarlenas(e, what, lhs, rhs, unusual);
  if (what.form != Form::Binary)
    return toDatum(e, onOne(e, what, fromDatum(e, what.left, lhs), unusual));
  const Type wider = typeFor(std::max(what.left, what.right));
  const Value left = e.convert(wider, fromDatum(e, what.left, lhs));
  const Value right = e.convert(wider, fromDatum(e, what.right, rhs));
  return toDatum(e, (isFloat(what.left) ? onFloats : onIntegers)(e, what.op, left, right, unusual));
}

Value emitOperatorOrCall(Emitter& e, const Operator& what, FunctionCallInfo call, Value lhs,
                         Value rhs) {
  const Block unusual = e.block();
  const Value usual = emitOperator(e, what, lhs, rhs, unusual);
  const Variable result = e.variable(kDatum);
  const Block done = e.block();
  e.set(result, usual);
  e.jump(done);
  e.setBlock(unusual);
  e.set(result, e.callHost(callItself, {e.pointer(call), lhs, rhs}));
  e.continueAt(done);
  return e.get(result);
}

}  // namespace lathe::postgres
