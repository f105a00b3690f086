// Inputs are made in separate statements, since compilers evaluate arguments in different orders.
#include "tests/fuzz/expressions.h"

#include <algorithm>
#include <bit>

#include "support/bits.h"

namespace lathe::fuzz {
namespace {

using namespace std::string_view_literals;

constexpr IrType kIndex = {32};
constexpr const char* kQuietNan = "0x7FF8000000000000";

std::string vectorOf(IrType type, auto laneAt) {
  if (!type.isVector()) return laneAt(0U);
  std::string text;
  for (unsigned at = 0; at < type.lanes; ++at) {
    text += concat(at == 0 ? "<" : ", ", type.element(), ' ', laneAt(at));
  }
  return text + '>';
}

bool isWholeBytes(IrType type) { return type.bits >= 8 && std::has_single_bit(type.bits); }

}  // namespace

IrValue Expressions::splat(IrType type, const std::string& lane) {
  return {type, vectorOf(type, [&](unsigned /*at*/) { return lane; })};
}

IrValue Expressions::number(IrType type, int64_t lane) {
  return splat(type, concat(signExtend(lane, std::min(type.bits, 64U))));
}

std::string Expressions::randomLane(IrType type) {
  if (type.isFloat)
    return random_.among({"0.0", "-0.0", "1.0", "-1.0", "0.5", "2.5", "-7.25", "1024.0"});
  const unsigned width = std::min(type.bits, 64U);
  const uint64_t power = uint64_t{1} << random_.below(width);
  const uint64_t bits =
      random_.among<uint64_t>({0, ~uint64_t{0}, power, power - 1, -power, lowBits(width / 2),
                               random_.bits() % 100, random_.bits()});
  return concat(signExtend(bits, width));
}

IrValue Expressions::constant(IrType type) {
  if (random_.oneIn(2)) return splat(type, randomLane(type));
  return {type, vectorOf(type, [&](unsigned /*at*/) { return randomLane(type); })};
}

IrValue Expressions::input(IrType type) {
  if (!isWholeBytes(type)) {
    return cast("trunc", input(type.integers(std::bit_ceil(std::max(type.bits, 8U)))), type);
  }
  const unsigned align = random_.among({type.bits / 8, 16U});
  const unsigned offset =
      random_.below((kInputBytes - type.lanes * type.bits / 8) / align + 1) * align;
  const std::string base = type.isFloat ? concat("%floats", type.bits) : "%integers";
  const IrValue address = define({}, "getelementptr i8, ptr ", base, ", i32 ", offset);
  return define(type, "load ", type, ", ptr ", address.text, ", align ", std::min(align, 16U));
}

IrValue Expressions::leaf(IrType type) {
  std::vector<IrValue> fitting;
  const bool mayConvert = random_.oneIn(3);
  std::ranges::copy_if(variables_, std::back_inserter(fitting), [&](const IrValue& each) {
    return mayConvert ? each.type.lanes == type.lanes : each.type == type;
  });
  if (random_.oneIn(7)) return constant(type);
  if (fitting.empty() || random_.oneIn(4)) return input(type);
  const IrValue& variable = random_.among(fitting);
  return converted(define(variable.type, "load ", variable.type, ", ptr ", variable.text), type);
}

IrValue Expressions::binary(std::string_view opcode, const IrValue& lhs, const IrValue& rhs) {
  return define(lhs.type, opcode, ' ', lhs, ", ", rhs.text);
}

IrValue Expressions::call(IrType type, std::string_view intrinsic, Values arguments) {
  std::string list;
  for (const IrValue& argument : arguments) list += concat(list.empty() ? "" : ", ", argument);
  return define(type, "call ", type, " @llvm.", intrinsic, '(', list, ')');
}

IrValue Expressions::select(const IrValue& condition, const IrValue& ifTrue,
                            const IrValue& ifFalse) {
  return define(ifTrue.type, "select ", condition, ", ", ifTrue, ", ", ifFalse);
}

IrValue Expressions::cast(std::string_view opcode, const IrValue& value, IrType type) {
  return value.type == type ? value : define(type, opcode, ' ', value, " to ", type);
}

IrValue Expressions::resized(const IrValue& value, IrType type) {
  return cast(type.bits < value.type.bits ? "trunc" : random_.among({"zext", "sext"}), value, type);
}

IrValue Expressions::withoutNans(const IrValue& value, const std::string& instead) {
  const IrValue isNan = define(value.type.flags(), "fcmp uno ", value, ", ", value.text);
  return select(isNan, splat(value.type, instead), value);
}

IrValue Expressions::observed(const IrValue& value) {
  const IrType type = value.type.integers(std::bit_ceil(std::max(value.type.bits, 8U)));
  return value.type.isFloat ? cast("bitcast", withoutNans(value, "99.0"), type)
                            : cast("zext", value, type);
}

IrValue Expressions::converted(const IrValue& value, IrType type) {
  const IrType from = value.type;
  if (!from.isFloat && !type.isFloat) return resized(value, type);
  if (from.isFloat && type.isFloat)
    return cast(type.bits < from.bits ? "fptrunc" : "fpext", value, type);
  const bool isSigned = random_.oneIn(2);
  if (type.isFloat) return cast(isSigned ? "sitofp" : "uitofp", value, type);
  if (random_.oneIn(4) || type.bits == 1)
    return call(type, isSigned ? "fptosi.sat" : "fptoui.sat", {value});

  const IrValue size = call(from, "fabs", {value});
  const unsigned exponent = std::min(type.bits - (isSigned ? 1 : 0), from.bits == 16 ? 15U : 64U);
  std::string limit = "0x0000000000000000";
  for (unsigned digit = 0; digit < 3; ++digit)
    limit[4 - digit] = "0123456789ABCDEF"[(1023 + exponent) >> 4 * digit & 15];
  const IrValue fits = define(from.flags(), "fcmp olt ", size, ", ", splat(from, limit).text);
  return cast(isSigned ? "fptosi" : "fptoui",
              select(fits, isSigned ? value : size, splat(from, "1.0")), type);
}

IrValue Expressions::comparison(IrType type, unsigned depth) {
  const IrValue lhs = any(IrType::random(random_, type.lanes), depth);
  const IrValue rhs = any(lhs.type, depth);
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

IrValue Expressions::broadcast(IrType type, unsigned depth) {
  IrValue lane = any(type.element(), depth);
  if (!type.isVector()) return lane;
  const IrValue first = define(type, "insertelement ", type, " poison, ", lane, ", i32 0");
  return define(type, "shufflevector ", first, ", ", type, " poison, ", type.integers(32),
                " zeroinitializer");
}

IrValue Expressions::shift(IrType type, unsigned depth) {
  const IrValue value = any(type, depth);
  const auto bounded = [&](const IrValue& count) {
    return std::has_single_bit(type.bits) ? binary("and", count, number(count.type, type.bits - 1))
                                          : binary("urem", count, number(count.type, type.bits));
  };
  const auto randomCount = [&](unsigned /*at*/) { return concat(random_.below(type.bits)); };
  IrValue count = splat(type, randomCount(0));
  const unsigned kind = random_.below(5);
  if (kind == 0) count.text = vectorOf(type, randomCount);
  if (kind == 1) count = bounded(any(type, depth));
  if (kind == 2 && type.isVector()) {
    const IrValue lane = bounded(any(type.element(), depth));
    const IrValue first = define(type, "insertelement ", type, " poison, ", lane, ", i32 0");
    count = define(type, "shufflevector ", first, ", ", first, ", ", type.integers(32),
                   " zeroinitializer");
  }
  return binary(random_.among({"shl", "lshr", "ashr"}), value, count);
}

/// No divisor is 0 or -1.
IrValue Expressions::division(IrType type, unsigned depth) {
  const IrValue value = any(type, depth);
  const std::string lane = randomLane(type);
  IrValue divisor = splat(type, lane);
  if (lane == "0" || lane == "-1" || random_.oneIn(3)) {
    divisor = binary("or", binary("and", any(type, depth), number(type, -3)), number(type, 1));
  }
  return binary(random_.among({"sdiv", "udiv", "srem", "urem"}), value, divisor);
}

IrValue Expressions::integerIntrinsic(IrType type, unsigned depth) {
  const IrValue first = any(type, depth);
  const IrValue notPoison = {{1}, "false"};
  switch (random_.below(8)) {
    case 0: return call(type, random_.among({"abs", "ctlz", "cttz"}), {first, notPoison});
    case 1:
      return call(type,
                  random_.among({"ctpop", "bitreverse", type.bits % 16 == 0 ? "bswap" : "ctpop"}),
                  {first});
    case 2: {
      const IrValue second = random_.oneIn(2) ? first : any(type, depth);
      const IrValue count = random_.oneIn(2) ? constant(type) : any(type, depth);
      return call(type, random_.among({"fshl", "fshr"}), {first, second, count});
    }
    case 3: {
      const IrValue second = any(type, depth);
      const std::string pair = concat('{', type, ", ", type.flags(), '}');
      const IrValue both = define({}, "call ", pair, " @llvm.",
                                  random_.among({"sadd", "uadd", "ssub", "usub", "smul", "umul"}),
                                  ".with.overflow(", first, ", ", second, ')');
      const IrValue value = define(type, "extractvalue ", pair, ' ', both.text, ", 0");
      return select(define(type.flags(), "extractvalue ", pair, ' ', both.text, ", 1"), second,
                    value);
    }
    default: {
      const IrValue second = any(type, depth);
      return call(type,
                  random_.among({"smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat",
                                 "usub.sat"}),
                  {first, second});
    }
  }
}

IrValue Expressions::integer(IrType type, unsigned depth) {
  const unsigned kind = random_.below(10);
  if (type.bits == 1 && kind < 7) return comparison(type, depth);
  if (type.bits > 2 && kind < 2) return shift(type, depth);
  if (type.bits > 2 && kind < 3) return division(type, depth);
  if (type.bits > 2 && kind < 6) return integerIntrinsic(type, depth);
  const IrValue lhs = any(type, depth);
  const IrValue rhs = any(type, depth);
  return binary(random_.among({"add", "sub", "mul", "and", "or", "xor"}), lhs, rhs);
}

IrValue Expressions::real(IrType type, unsigned depth) {
  const IrValue first = any(type, depth);
  const unsigned kind = random_.below(10);
  if (kind == 0) return define(type, "fneg ", first);
  if (kind < 3) {
    return call(type,
                random_.among({"fabs", "sqrt", "floor", "ceil", "trunc", "rint", "nearbyint",
                               "round", "roundeven"}),
                {first});
  }
  const IrValue second = any(type, depth);
  if (kind == 3) return call(type, "copysign", {first, withoutNans(second, "-1.0")});
  if (kind == 4 && type.bits > 16) return call(type, "fma", {first, second, any(type, depth)});
  if (kind == 5) {
    const std::string_view name = random_.among({"minnum"sv, "maxnum"sv, "minimum"sv, "maximum"sv});
    const IrValue extreme = call(type, name, {first, second});
    // Adding zero hides which of two zeros it was.
    return name.ends_with("num") ? binary("fadd", extreme, splat(type, "0.0")) : extreme;
  }
  return binary(random_.among({"fadd", "fsub", "fmul", "fdiv"}), first, second);
}

IrValue Expressions::reinterpreted(IrType type, unsigned depth) {
  const unsigned size = type.bits * type.lanes;
  IrType from = IrType::random(random_, 1);
  if (size % from.bits != 0 || size / from.bits > 32 || (!isWholeBytes(from) && from.bits != 1)) {
    from = size <= 128 ? IrType{size} : type.integers(type.bits);
  }
  IrValue value = any(from.withLanes(size / from.bits), depth);
  if (from.isFloat) value = withoutNans(value, "3.0");
  value = cast("bitcast", value, type);
  return type.isFloat ? withoutNans(value, kQuietNan) : value;
}

IrValue Expressions::laneIndex(unsigned lanes) {
  if (!random_.oneIn(4)) return number(kIndex, random_.below(lanes));
  return binary("urem", leaf(kIndex), number(kIndex, lanes));
}

IrValue Expressions::shuffle(IrType type, unsigned depth) {
  const IrType from = type.withLanes(random_.oneIn(2) ? type.lanes : IrType::randomLanes(random_));
  if (from.lanes * from.bits > 2048) return leaf(type);
  const IrValue first = any(from, depth);
  const IrValue second = any(from, depth);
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
  const IrType mask = type.integers(32);
  return define(type, "shufflevector ", first, ", ", second, ", ", mask, ' ',
                vectorOf(mask, [&](unsigned at) { return concat(laneAt(at) % limit); }));
}

IrValue Expressions::maskedLoad(IrType type, unsigned depth) {
  const IrValue mask = any(type.flags(), depth);
  const IrValue others = leaf(type);
  const std::string base = type.isFloat ? concat("ptr %floats", type.bits) : "ptr %integers";
  if (random_.oneIn(2)) {
    return define(type, "call ", type, " @llvm.masked.load(", base, ", ", mask, ", ", others, ')');
  }
  const IrValue indices = binary("and", leaf(type.integers(32)), number(type.integers(32), 31));
  const IrValue addresses = define({}, "getelementptr ", type.element(), ", ", base, ", ", indices);
  return define(type, "call ", type, " @llvm.masked.gather(<", type.lanes, " x ptr> ",
                addresses.text, ", ", mask, ", ", others, ')');
}

IrValue Expressions::vector(IrType type, unsigned depth) {
  const unsigned kind = random_.below(12);
  if (kind == 0) return broadcast(type, depth);
  if (kind == 1 && isWholeBytes(type) && type.lanes <= 8) return maskedLoad(type, depth);
  if (kind > 4) return shuffle(type, depth);
  IrValue built = kind == 2 ? IrValue{type, "poison"} : any(type, depth);
  for (unsigned at = 0; at < (kind == 2 ? type.lanes : 1); ++at) {
    const IrValue lane = any(type.element(), kind == 2 ? 0 : depth);
    built = define(type, "insertelement ", built, ", ", lane, ", ",
                   kind == 2 ? number(kIndex, at) : laneIndex(type.lanes));
  }
  return built;
}

IrValue Expressions::ofVector(IrType type, unsigned depth) {
  const IrValue lanes =
      any(type.withLanes(type.bits > 64 ? 2 : IrType::randomLanes(random_)), depth);
  if (random_.oneIn(2))
    return define(type, "extractelement ", lanes, ", ", laneIndex(lanes.type.lanes));
  if (!type.isFloat) {
    return call(type,
                concat("vector.reduce.", random_.among({"add", "mul", "and", "or", "xor", "smin",
                                                        "smax", "umin", "umax"})),
                {lanes});
  }
  if (random_.oneIn(3)) return call(type, "vector.reduce.fadd", {leaf(type), lanes});
  const IrValue extreme =
      call(type, concat("vector.reduce.", random_.among({"fmin", "fmax", "fminimum", "fmaximum"})),
           {lanes});
  return binary("fadd", extreme, splat(type, "0.0"));
}

IrValue Expressions::any(IrType type, unsigned depth) {
  if (depth == 0) return leaf(type);
  depth = random_.below(depth);
  switch (random_.below(16)) {
    case 0:
    case 1:
    case 2: return converted(any(IrType::random(random_, type.lanes), depth), type);
    case 3: return reinterpreted(type, depth);
    case 4:
    case 5: {
      const IrValue condition = any(random_.oneIn(4) ? IrType{1} : type.flags(), depth + 1);
      const IrValue ifTrue = any(type, depth);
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
