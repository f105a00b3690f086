#include "tests/fuzz/mir_writer.h"

#include <cmath>

#include "mir/text/numbers.h"
#include "mir/text/spelling.h"

namespace lathe::fuzz {
namespace {

using namespace mir;
using test::Bits;
using test::isOneOf;
using test::maskOf;
using test::Quad;

constexpr DataType kWord = {64};

MirWriter::Values several(const MirWriter::Source& next, DataType type, size_t count) {
  MirWriter::Values values(count);
  for (TypedValue& value : values) value = next(type);
  return values;
}

std::string pointerLike(DataType type) {
  return type.isVector() ? concat('<', type.lanes, " x p0>") : "p0";
}

}  // namespace

TypedValue MirWriter::literal(DataType type, Bits lane) {
  lane &= maskOf(type.bits);
  const std::array words = {static_cast<uint64_t>(lane), static_cast<uint64_t>(lane >> 64)};
  return {type, text::hexText(words, type.bits), lane};
}

TypedValue MirWriter::real(DataType type, Quad number) {
  return literal(type, test::bitsOfFloat(number, type.bits));
}

MirWriter::Values MirWriter::emitAll(Opcode opcode, const std::vector<DataType>& types,
                                     const Values& inputs, std::string_view suffix) {
  Values results;
  std::string text;
  for (const DataType type : types) {
    text += concat(text.empty() ? "" : ", ", results.emplace_back(fresh(type)).text, ':', type);
  }
  text += concat(" = ", infoOf(opcode).name);
  for (const TypedValue& input : inputs) text += concat(&input == &inputs[0] ? " " : ", ", input);
  line(text, suffix);
  return results;
}

TypedValue MirWriter::emit(Opcode opcode, DataType type, const Values& inputs,
                           std::string_view suffix) {
  return emitAll(opcode, {type}, inputs, suffix)[0];
}

TypedValue MirWriter::compare(Predicate predicate, const TypedValue& lhs, const TypedValue& rhs) {
  const std::string head = lhs.type.isFloat
                               ? concat("G_FCMP floatpred(", text::kFloatPredicates[predicate])
                               : concat("G_ICMP intpred(", text::kIntegerPredicates[predicate]);
  return define(lhs.type.flags(), head, "), ", lhs, ", ", rhs);
}

TypedValue MirWriter::select(const TypedValue& condition, const TypedValue& ifTrue,
                             const TypedValue& ifFalse) {
  return emit(G_SELECT, ifTrue.type, {condition, ifTrue, ifFalse});
}

std::string MirWriter::offsetFrom(std::string_view base, unsigned offset) {
  return define({}, "G_PTR_ADD ", base, ", ", offset).text;
}

TypedValue MirWriter::load(DataType type, InputPlace place, unsigned align) {
  if (type.isFloat && type.bits > 64) needCpu();
  const std::string address = offsetFrom(place.base, place.offset);
  const TypedValue value =
      emit(G_LOAD, type.stored(), {}, concat(' ', address, " :: (align ", align, ')'));
  return convert(value, type, false);
}

void MirWriter::observe(const TypedValue& value, unsigned align) {
  const TypedValue stored =
      value.type.isFloat ? withoutNans(value, 99) : convert(value, value.type.stored(), false);
  const std::string address = offsetFrom("%out", addOutput(stored.type.bytes()));
  line("G_STORE ", stored, ", ", address, " :: (align ", align, ')');
}

TypedValue MirWriter::withoutNans(const TypedValue& value, Quad instead) {
  return select(compare(Predicate::FUno, value, value), real(value.type, instead), value);
}

TypedValue MirWriter::below(const TypedValue& value, unsigned limit) {
  if (value.everyLane) return literal(value.type, *value.everyLane % limit);
  if (std::has_single_bit(limit)) {
    return emit(G_AND, value.type, {value, literal(value.type, limit - 1)});
  }
  return emit(G_UMIN, value.type, {value, literal(value.type, limit - 1)});
}

TypedValue MirWriter::divisorFor(const TypedValue& dividend, const TypedValue& divisor,
                                 bool isSigned) {
  const DataType type = divisor.type;
  const Bits minusOne = maskOf(type.bits);
  const Bits known = divisor.everyLane.value_or(0);
  if (known != 0 && (known != minusOne || !isSigned)) return divisor;
  TypedValue traps = compare(Predicate::Eq, divisor, literal(type, 0));
  if (isSigned) {
    const Values halves = {compare(Predicate::Eq, dividend, literal(type, minusOne / 2 + 1)),
                           compare(Predicate::Eq, divisor, literal(type, minusOne))};
    traps = emit(G_OR, traps.type, {traps, emit(G_AND, traps.type, halves)});
  }
  return select(traps, literal(type, 1), divisor);
}

TypedValue MirWriter::arithmetic(Opcode opcode, Values inputs) {
  const DataType type = inputs[0].type;
  if (isApproximate(opcode)) return roughly(opcode, inputs);
  if (isOneOf(opcode, {G_SDIV, G_UDIV, G_SREM, G_UREM})) {
    inputs[1] = divisorFor(inputs[0], inputs[1], opcode == G_SDIV || opcode == G_SREM);
  } else if (isOneOf(opcode, {G_SHL, G_LSHR, G_ASHR, G_SSHLSAT, G_USHLSAT})) {
    inputs[1] = below(inputs[1], type.bits);
  } else if (isOneOf(opcode, {G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF})) {
    inputs[0] = divisorFor(inputs[0], inputs[0], false);
  } else if (opcode == G_FCOPYSIGN) {
    inputs[1] = withoutNans(inputs[1], -1);
  }
  TypedValue result = emit(opcode, type, inputs);
  // Adding zero hides which of two zeros it was.
  if (opcode != G_FMINNUM && opcode != G_FMAXNUM) return result;
  return emit(G_FADD, type, {result, real(type, 0)});
}

/// Keeps the inputs small, and a few bits of the result.
TypedValue MirWriter::roughly(Opcode opcode, Values inputs) {
  const DataType type = inputs[0].type;
  for (TypedValue& input : inputs) {
    if (!input.type.isFloat) {
      input = emit(G_SREM, input.type, {input, literal(input.type, 4)});
      continue;
    }
    constexpr unsigned kFiniteButNotZero = 0x198;
    const TypedValue isOrdinary =
        emit(G_IS_FPCLASS, type.flags(), {input}, concat(", ", kFiniteButNotZero));
    const TypedValue size = emit(G_FABS, type, {input});
    const TypedValue clamped =
        emit(G_FMAXNUM, type, {emit(G_FMINNUM, type, {size, real(type, 2)}), real(type, 0.5)});
    input = select(isOrdinary, emit(G_FCOPYSIGN, type, {clamped, input}), input);
  }
  const TypedValue result = withoutNans(emit(opcode, type, inputs), 99);
  const TypedValue scaled = emit(G_FMUL, type, {result, real(type, 7)});
  return emit(G_FPTOSI_SAT, type.integers(32), {emit(G_FRINT, type, {scaled})});
}

TypedValue MirWriter::conversion(Opcode opcode, TypedValue value, DataType type) {
  const DataType from = value.type;
  if (needsLibrary({opcode, from, type})) needCpu();
  if (opcode == G_ANYEXT) {
    return emit(G_AND, type, {emit(opcode, type, {value}), literal(type, maskOf(from.bits))});
  }
  if (opcode == G_FPTOSI || opcode == G_FPTOUI) {
    const bool isSigned = opcode == G_FPTOSI;
    const double end = std::ldexp(1, type.bits - (isSigned ? 1 : 0));
    const Quad least = std::max<Quad>(
        -end, -test::floatFrom(test::bitsOfFloat(INFINITY, from.bits) - 1, from.bits));
    const Values bounds = {compare(Predicate::FOlt, value, real(from, end)),
                           isSigned ? compare(Predicate::FOge, value, real(from, least))
                                    : compare(Predicate::FOgt, value, real(from, -1))};
    value = select(emit(G_AND, from.flags(), bounds), value, real(from, 0.5));
  }
  return emit(opcode, type, {value});
}

TypedValue MirWriter::convert(const TypedValue& value, DataType type, bool isSigned) {
  const DataType from = value.type;
  if (from == type) return value;
  const bool narrows = type.bits < from.bits;
  if (from.isFloat && type.isFloat) return conversion(narrows ? G_FPTRUNC : G_FPEXT, value, type);
  if (from.isFloat) return conversion(isSigned ? G_FPTOSI_SAT : G_FPTOUI_SAT, value, type);
  if (type.isFloat) return conversion(isSigned ? G_SITOFP : G_UITOFP, value, type);
  return conversion(narrows ? G_TRUNC : isSigned ? G_SEXT : G_ZEXT, value, type);
}

TypedValue MirWriter::bitCast(const TypedValue& value, DataType type) {
  const TypedValue cast =
      emit(G_BITCAST, type, {value.type.isFloat ? withoutNans(value, 3) : value});
  return type.isFloat ? withoutNans(cast, NAN) : cast;
}

TypedValue MirWriter::shuffle(const Operation& operation, const Values& inputs) {
  const unsigned lanes = operation.type.lanes;
  Random random(operation.detail);
  std::string mask;
  for (unsigned at = 0; at < operation.other.lanes; ++at) {
    const std::array patterns = {lanes - 1, lanes - 1 - at % lanes,  at + 1,
                                 2 * at,    at / 2 + at % 2 * lanes, at + at % 2 * lanes,
                                 at ^ 1,    random.below(lanes),     random.below(2 * lanes)};
    const unsigned lane = patterns[std::min<size_t>(operation.detail, patterns.size() - 1)];
    mask += concat(at == 0 ? "" : ", ", lane % (2 * lanes));
  }
  return emit(G_SHUFFLE_VECTOR, operation.other, inputs, concat(", shufflemask(", mask, ')'));
}

TypedValue MirWriter::acrossLanes(const Operation& operation, const Source& next) {
  const auto& [opcode, type, other, lane] = operation;
  Values inputs = {next(type)};
  const Shape shape = infoOf(opcode).shape;
  if (shape == Shape::Shuffle) return shuffle(operation, {inputs[0], next(type)});
  if (shape == Shape::OrderedReduce) inputs.insert(inputs.begin(), next(type.element()));
  if (shape == Shape::InsertElement) inputs.push_back(next(type.element()));
  if (shape == Shape::InsertElement || shape == Shape::ExtractElement) {
    inputs.push_back(lane < type.lanes ? literal(kWord, lane) : below(next(kWord), type.lanes));
  }
  TypedValue result = emit(opcode, shape == Shape::InsertElement ? type : type.element(), inputs);
  if (opcode != G_VECREDUCE_FMIN && opcode != G_VECREDUCE_FMAX) return result;
  return emit(G_FADD, result.type, {result, real(result.type, 0)});
}

MirWriter::Values MirWriter::throughMemory(const Operation& operation, const Source& next) {
  const auto& [opcode, type, other, detail] = operation;
  const TypedValue first = next(type);
  if (opcode == G_STORE) {
    const std::string slot = concat("%stack.", fresh(type).text.substr(1));
    const std::string_view access = detail == 0 ? " :: (align 16)" : " :: (volatile)";
    line(slot, " = local ", type.stored().bytes(), ", align 16");
    line("G_STORE ", first, ", ", slot, access);
    return {emit(G_LOAD, type, {}, concat(' ', slot, access))};
  }
  const bool isBulk = infoOf(opcode).shape == Shape::BulkMemory;
  const std::string place = offsetFrom("%out", addOutput(isBulk ? detail : type.bytes()));
  if (isBulk) {
    const std::string from =
        opcode == G_MEMSET || opcode == G_MEMSET_INLINE ? concat(first) : "%own";
    line(infoOf(opcode).name, ' ', place, ", ", from, ", ", detail);
    return {};
  }
  line("G_STORE ", first, ", ", place, " :: (align 16)");
  std::string inputs = concat(' ', place, ", ", next(type));
  if (infoOf(opcode).shape == Shape::AtomicUpdate) {
    const TypedValue old = emit(opcode, type, {}, inputs);
    if (!type.isFloat) return {old};
    // Neither a NaN's bits nor the sign of the greater zero may stay in the output.
    TypedValue updated = emit(G_LOAD, type, {}, concat(' ', place, " :: (align 16)"));
    if (isOneOf(opcode, {G_ATOMICRMW_FMIN, G_ATOMICRMW_FMAX}))
      updated = emit(G_FADD, type, {updated, real(type, 0)});
    line("G_STORE ", withoutNans(updated, 99), ", ", place, " :: (align 16)");
    return {old};
  }
  inputs += concat(", ", next(type));
  return emitAll(opcode, {type, {1}}, {}, inputs);
}

MirWriter::Values MirWriter::apply(const Operation& operation, const Source& next) {
  const auto& [opcode, type, other, detail] = operation;
  if (needsLibrary(operation)) needCpu();
  switch (infoOf(opcode).shape) {
    case Shape::Unary: return {arithmetic(opcode, several(next, type, 1))};
    case Shape::Binary: return {arithmetic(opcode, several(next, type, 2))};
    case Shape::Ternary: return {arithmetic(opcode, several(next, type, 3))};
    case Shape::FloatAndInteger: return {arithmetic(opcode, {next(type), next(type.integers(32))})};
    case Shape::Overflow: return emitAll(opcode, {type, type.flags()}, several(next, type, 2));
    case Shape::Carry:
      return emitAll(opcode, {type, type.flags()}, {next(type), next(type), next(type.flags())});
    case Shape::Compare: {
      const Values inputs = several(next, type, 2);
      return {compare(static_cast<Predicate>(detail), inputs[0], inputs[1])};
    }
    case Shape::ThreeWayCompare: return {emit(opcode, other, several(next, type, 2))};
    case Shape::PointerOffset: {
      const Values inputs = several(next, type, 2);
      const TypedValue base = fresh(type);
      line(base.text, ':', pointerLike(type), " = G_INTTOPTR ", inputs[0]);
      const TypedValue moved = define(type, infoOf(opcode).name, ' ', base.text, ", ", inputs[1]);
      return {emit(G_PTRTOINT, type, {}, concat(' ', moved.text))};
    }
    case Shape::ClassTest: return {emit(opcode, type.flags(), {next(type)}, concat(", ", detail))};
    case Shape::Widen:
    case Shape::Narrow:
    case Shape::Convert: return {conversion(opcode, next(type), other)};
    case Shape::Reinterpret: return {bitCast(next(type), other)};
    case Shape::Select: {
      const Values inputs = several(next, type, 2);
      return {select(next(other), inputs[0], inputs[1])};
    }
    case Shape::Merge:
      return {emit(opcode, other, several(next, type, other.bits * other.lanes / type.bits))};
    case Shape::Unmerge:
      return emitAll(opcode, std::vector(type.bits * type.lanes / other.bits, other), {next(type)});
    case Shape::Store:
    case Shape::BulkMemory:
    case Shape::AtomicUpdate:
    case Shape::CompareExchange: return throughMemory(operation, next);
    default: return {acrossLanes(operation, next)};
  }
}

}  // namespace lathe::fuzz
