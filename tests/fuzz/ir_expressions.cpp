// Inputs are made in separate statements, since compilers evaluate arguments in different orders.
#include "tests/fuzz/ir_expressions.h"

#include <algorithm>
#include <bit>

#include "support/bits.h"
#include "tests/fuzz/inputs.h"

namespace lathe::fuzz {
namespace {

using namespace std::string_view_literals;

constexpr DataType kIndex = {32};

std::string vectorOf(DataType type, auto laneAt) {
  if (!type.isVector()) return laneAt(0U);
  std::string text;
  for (unsigned at = 0; at < type.lanes; ++at) {
    text += concat(at == 0 ? "<" : ", ", type.element(), ' ', laneAt(at));
  }
  return text + '>';
}

bool isWholeBytes(DataType type) { return type.bits >= 8 && std::has_single_bit(type.bits); }

}  // namespace

TypedValue IrExpressions::splat(DataType type, const std::string& lane) {
  return {type, vectorOf(type, [&](unsigned /*at*/) { return lane; })};
}

TypedValue IrExpressions::number(DataType type, int64_t lane) {
  return splat(type, concat(signExtend(lane, std::min(type.bits, 64U))));
}

std::string IrExpressions::randomLane(DataType type) {
  if (type.isFloat)
    return random_.among({"0.0", "-0.0", "1.0", "-1.0", "0.5", "2.5", "-7.25", "1024.0"});
  const unsigned width = std::min(type.bits, 64U);
  const uint64_t power = uint64_t{1} << random_.below(width);
  const uint64_t bits =
      random_.among<uint64_t>({0, ~uint64_t{0}, power, power - 1, -power, lowBits(width / 2),
                               random_.bits() % 100, random_.bits()});
  return concat(signExtend(bits, width));
}

TypedValue IrExpressions::constant(DataType type) {
  if (random_.oneIn(2)) return splat(type, randomLane(type));
  return {type, vectorOf(type, [&](unsigned /*at*/) { return randomLane(type); })};
}

std::string IrExpressions::inputAddress(DataType type, unsigned align) {
  const InputPlace place = randomInputPlace(random_, type, align);
  const TypedValue address =
      define({}, "getelementptr i8, ", kGlobalPointer, ' ', place.base, ", i32 ", place.offset);
  return concat(kGlobalPointer, ' ', address.text);
}

TypedValue IrExpressions::input(DataType type) {
  if (!isWholeBytes(type)) return cast("trunc", input(type.stored()), type);
  const unsigned align = random_.among({type.bits / 8, 16U});
  return define(type, "load ", type, ", ", inputAddress(type, align), ", align ", align);
}

TypedValue IrExpressions::read(const TypedValue& variable) {
  return define(variable.type, "load ", variable.type, ", ptr ", kStackSpace, ' ', variable.text);
}

void IrExpressions::write(const TypedValue& variable, const TypedValue& value) {
  line("store ", value, ", ptr ", kStackSpace, ' ', variable.text);
}

TypedValue IrExpressions::leaf(DataType type) {
  std::vector<TypedValue> fitting;
  const bool mayConvert = random_.oneIn(3);
  std::ranges::copy_if(variables_, std::back_inserter(fitting), [&](const TypedValue& each) {
    return mayConvert ? each.type.lanes == type.lanes : each.type == type;
  });
  if (random_.oneIn(7)) return constant(type);
  if (fitting.empty() || random_.oneIn(4)) return input(type);
  return converted(read(random_.among(fitting)), type);
}

TypedValue IrExpressions::binary(std::string_view opcode, const TypedValue& lhs,
                                 const TypedValue& rhs) {
  if (lhs.type.bits > 64 && (opcode.ends_with("div") || opcode.ends_with("rem"))) needCpu();
  return define(lhs.type, opcode, ' ', lhs, ", ", rhs.text);
}

TypedValue IrExpressions::call(DataType type, std::string_view intrinsic, Values arguments) {
  std::string list;
  for (const TypedValue& argument : arguments) list += concat(list.empty() ? "" : ", ", argument);
  return define(type, "call ", type, " @llvm.", intrinsic, '(', list, ')');
}

TypedValue IrExpressions::select(const TypedValue& condition, const TypedValue& ifTrue,
                                 const TypedValue& ifFalse) {
  return define(ifTrue.type, "select ", condition, ", ", ifTrue, ", ", ifFalse);
}

TypedValue IrExpressions::cast(std::string_view opcode, const TypedValue& value, DataType type) {
  return value.type == type ? value : define(type, opcode, ' ', value, " to ", type);
}

TypedValue IrExpressions::resized(const TypedValue& value, DataType type) {
  return cast(type.bits < value.type.bits ? "trunc" : random_.among({"zext", "sext"}), value, type);
}

TypedValue IrExpressions::withoutNans(const TypedValue& value, const std::string& instead) {
  const TypedValue isNan = define(value.type.flags(), "fcmp uno ", value, ", ", value.text);
  return select(isNan, splat(value.type, instead), value);
}

TypedValue IrExpressions::observed(const TypedValue& value) {
  const DataType type = value.type.integers(value.type.stored().bits);
  return value.type.isFloat ? cast("bitcast", withoutNans(value, "99.0"), type)
                            : cast("zext", value, type);
}

TypedValue IrExpressions::converted(const TypedValue& value, DataType type) {
  const DataType from = value.type;
  if (!from.isFloat && !type.isFloat) return resized(value, type);
  if (from.isFloat && type.isFloat)
    return cast(type.bits < from.bits ? "fptrunc" : "fpext", value, type);
  if (std::max(from.bits, type.bits) > 64) needCpu();
  const bool isSigned = random_.oneIn(2);
  if (type.isFloat) return cast(isSigned ? "sitofp" : "uitofp", value, type);
  if (random_.oneIn(4) || type.bits == 1)
    return call(type, isSigned ? "fptosi.sat" : "fptoui.sat", {value});

  const TypedValue size = call(from, "fabs", {value});
  const unsigned exponent = std::min(type.bits - (isSigned ? 1 : 0), from.bits == 16 ? 15U : 64U);
  std::string limit = "0x0000000000000000";
  for (unsigned digit = 0; digit < 3; ++digit)
    limit[4 - digit] = "0123456789ABCDEF"[(1023 + exponent) >> 4 * digit & 15];
  const TypedValue fits = define(from.flags(), "fcmp olt ", size, ", ", splat(from, limit).text);
  return cast(isSigned ? "fptosi" : "fptoui",
              select(fits, isSigned ? value : size, splat(from, "1.0")), type);
}

TypedValue IrExpressions::comparison(DataType type, unsigned depth) {
  const TypedValue lhs = any(DataType::random(random_, type.lanes), depth);
  const TypedValue rhs = any(lhs.type, depth);
  if (lhs.type.isFloat) {
    return define(type, "fcmp ",
                  random_.among({"oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq",
                                 "ugt", "uge", "ult", "ule", "une"}),
                  ' ', lhs, ", ", rhs.text);
  }
  return define(type, "icmp ",
                random_.among({"eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"}),
                ' ', lhs, ", ", rhs.text);
}

TypedValue IrExpressions::broadcast(DataType type, unsigned depth) {
  TypedValue lane = any(type.element(), depth);
  if (!type.isVector()) return lane;
  const TypedValue first = define(type, "insertelement ", type, " poison, ", lane, ", i32 0");
  return define(type, "shufflevector ", first, ", ", type, " poison, ", type.integers(32),
                " zeroinitializer");
}

TypedValue IrExpressions::shift(DataType type, unsigned depth) {
  const TypedValue value = any(type, depth);
  const auto bounded = [&](const TypedValue& count) {
    return std::has_single_bit(type.bits) ? binary("and", count, number(count.type, type.bits - 1))
                                          : binary("urem", count, number(count.type, type.bits));
  };
  const auto randomCount = [&](unsigned /*at*/) { return concat(random_.below(type.bits)); };
  TypedValue count = splat(type, randomCount(0));
  const unsigned kind = random_.below(5);
  if (kind == 0) count.text = vectorOf(type, randomCount);
  if (kind == 1) count = bounded(any(type, depth));
  if (kind == 2 && type.isVector()) {
    const TypedValue lane = bounded(any(type.element(), depth));
    const TypedValue first = define(type, "insertelement ", type, " poison, ", lane, ", i32 0");
    count = define(type, "shufflevector ", first, ", ", first, ", ", type.integers(32),
                   " zeroinitializer");
  }
  return binary(random_.among({"shl", "lshr", "ashr"}), value, count);
}

/// No divisor is 0 or -1.
TypedValue IrExpressions::division(DataType type, unsigned depth) {
  const TypedValue value = any(type, depth);
  const std::string lane = randomLane(type);
  TypedValue divisor = splat(type, lane);
  if (lane == "0" || lane == "-1" || random_.oneIn(3)) {
    divisor = binary("or", binary("and", any(type, depth), number(type, -3)), number(type, 1));
  }
  return binary(random_.among({"sdiv", "udiv", "srem", "urem"}), value, divisor);
}

TypedValue IrExpressions::integer(DataType type, unsigned depth) {
  const unsigned kind = random_.below(10);
  if (type.bits == 1 && kind < 7) return comparison(type, depth);
  if (type.bits > 2 && kind < 2) return shift(type, depth);
  if (type.bits > 2 && kind < 3) return division(type, depth);
  if (type.bits > 2 && kind < 6) return integerIntrinsic(type, depth);
  const TypedValue lhs = any(type, depth);
  const TypedValue rhs = any(type, depth);
  return binary(random_.among({"add", "sub", "mul", "and", "or", "xor"}), lhs, rhs);
}

TypedValue IrExpressions::real(DataType type, unsigned depth) {
  const TypedValue first = any(type, depth);
  const unsigned kind = random_.below(11);
  if (kind == 10) return realIntrinsic(first, depth);
  if (kind == 0) return define(type, "fneg ", first);
  if (kind < 3) {
    return call(type,
                random_.among({"fabs", "sqrt", "floor", "ceil", "trunc", "rint", "nearbyint",
                               "round", "roundeven"}),
                {first});
  }
  const TypedValue second = any(type, depth);
  if (kind == 3) return call(type, "copysign", {first, withoutNans(second, "-1.0")});
  if (kind == 4 && type.bits > 16) return call(type, "fma", {first, second, any(type, depth)});
  if (kind == 5) {
    const std::string_view name = random_.among({"minnum"sv, "maxnum"sv, "minimum"sv, "maximum"sv});
    const TypedValue extreme = call(type, name, {first, second});
    // Adding zero hides which of two zeros it was.
    return name.ends_with("num") ? binary("fadd", extreme, splat(type, "0.0")) : extreme;
  }
  return binary(random_.among({"fadd", "fsub", "fmul", "fdiv"}), first, second);
}

TypedValue IrExpressions::reinterpreted(DataType type, unsigned depth) {
  const unsigned size = type.bits * type.lanes;
  DataType from = DataType::random(random_, 1);
  if (size % from.bits != 0 || size / from.bits > 32 || (!isWholeBytes(from) && from.bits != 1)) {
    from = size <= 128 ? DataType{size} : type.integers(type.bits);
  }
  TypedValue value = any(from.withLanes(size / from.bits), depth);
  if (from.isFloat) value = withoutNans(value, "3.0");
  value = cast("bitcast", value, type);
  return type.isFloat ? withoutNans(value) : value;
}

TypedValue IrExpressions::laneIndex(unsigned lanes) {
  if (!random_.oneIn(4)) return number(kIndex, random_.below(lanes));
  return binary("urem", leaf(kIndex), number(kIndex, lanes));
}

TypedValue IrExpressions::shuffle(DataType type, unsigned depth) {
  const DataType from =
      type.withLanes(random_.oneIn(2) ? type.lanes : DataType::randomLanes(random_));
  if (from.lanes * from.bits > 2048) return leaf(type);
  const TypedValue first = any(from, depth);
  const TypedValue second = any(from, depth);
  const unsigned limit = random_.oneIn(2) ? from.lanes : 2 * from.lanes;
  const unsigned start = random_.oneIn(2) ? random_.below(2) : random_.below(limit);
  const unsigned kind = random_.below(10);
  const auto laneAt = [&](unsigned at) {
    switch (kind) {
      case 0: return start;
      case 1: return start + at;
      case 2: return start + 2 * at;
      case 3: return start / 2 * 2 + at / 2 + at % 2 * from.lanes;
      case 4: return at ^ start;
      case 5: return at + random_.below(2) * from.lanes;
      case 6: return limit - 1 - at % limit;
      case 7: return at == start % type.lanes ? random_.below(limit) : at;
      default: return random_.below(limit);
    }
  };
  const DataType mask = type.integers(32);
  return define(type, "shufflevector ", first, ", ", second, ", ", mask, ' ',
                vectorOf(mask, [&](unsigned at) { return concat(laneAt(at) % limit); }));
}

TypedValue IrExpressions::maskedLoad(DataType type, unsigned depth) {
  const TypedValue mask = any(type.flags(), depth);
  const TypedValue others = leaf(type);
  const std::string base = inputAddress(type.withLanes(32), 16);
  if (!random_.oneIn(3)) {
    const bool isPacked = random_.oneIn(4);
    // That one is for address space 0 only.
    if (isPacked) needCpu();
    return define(type, "call ", type, " @llvm.masked.", isPacked ? "expandload(" : "load(", base,
                  ", ", mask, ", ", others, ')');
  }
  const TypedValue indices = binary("and", leaf(type.integers(32)), number(type.integers(32), 31));
  const TypedValue addresses =
      define({}, "getelementptr ", type.element(), ", ", base, ", ", indices);
  return define(type, "call ", type, " @llvm.masked.gather(<", type.lanes, " x ", kGlobalPointer,
                "> ", addresses.text, ", ", mask, ", ", others, ')');
}

TypedValue IrExpressions::vector(DataType type, unsigned depth) {
  const unsigned kind = random_.below(14);
  if (kind >= 12) return laneIntrinsic(type, depth);
  if (kind == 0) return broadcast(type, depth);
  if (kind == 1 && isWholeBytes(type) && type.lanes <= 8) return maskedLoad(type, depth);
  if (kind > 4) return shuffle(type, depth);
  TypedValue built = kind == 2 ? TypedValue{type, "poison"} : any(type, depth);
  for (unsigned at = 0; at < (kind == 2 ? type.lanes : 1); ++at) {
    const TypedValue lane = any(type.element(), kind == 2 ? 0 : depth);
    built = define(type, "insertelement ", built, ", ", lane, ", ",
                   kind == 2 ? number(kIndex, at) : laneIndex(type.lanes));
  }
  return built;
}

TypedValue IrExpressions::ofVector(DataType type, unsigned depth) {
  const TypedValue lanes =
      any(type.withLanes(type.bits > 64 ? 2 : DataType::randomLanes(random_)), depth);
  if (random_.oneIn(2))
    return define(type, "extractelement ", lanes, ", ", laneIndex(lanes.type.lanes));
  if (!type.isFloat) {
    return call(type,
                concat("vector.reduce.", random_.among({"add", "mul", "and", "or", "xor", "smin",
                                                        "smax", "umin", "umax"})),
                {lanes});
  }
  if (random_.oneIn(3)) return call(type, "vector.reduce.fadd", {leaf(type), lanes});
  const TypedValue extreme =
      call(type, concat("vector.reduce.", random_.among({"fmin", "fmax", "fminimum", "fmaximum"})),
           {lanes});
  return binary("fadd", extreme, splat(type, "0.0"));
}

TypedValue IrExpressions::any(DataType type, unsigned depth) {
  if (depth == 0) return leaf(type);
  depth = random_.below(depth);
  switch (random_.below(16)) {
    case 0:
    case 1:
    case 2: return converted(any(DataType::random(random_, type.lanes), depth), type);
    case 3: return reinterpreted(type, depth);
    case 4:
    case 5: {
      const TypedValue condition = any(random_.oneIn(4) ? DataType{1} : type.flags(), depth + 1);
      const TypedValue ifTrue = any(type, depth);
      return select(condition, ifTrue, any(type, depth));
    }
    case 6: return type.isVector() ? vector(type, depth) : ofVector(type, depth);
    case 7:
    case 8:
      if (type.isVector()) return vector(type, depth);
      [[fallthrough]];
    default: return type.isFloat ? real(type, depth) : integer(type, depth);
  }
}

}  // namespace lathe::fuzz
