// The expressions that call intrinsics, with operands for which those have one result.

#include "tests/fuzz/ir_expressions.h"

namespace lathe::fuzz {

/// LLVM leaves the rounding open, but all its targets round down, and so does Lathe.
TypedValue IrExpressions::fixedPoint(const TypedValue& first, unsigned depth) {
  const DataType type = first.type;
  const TypedValue scale = number({32}, random_.below(type.bits - 1));
  if (random_.oneIn(2))
    return call(type, random_.among({"smul.fix.sat", "umul.fix.sat"}),
                {first, any(type, depth), scale});
  if (type.bits > 32) needCpu();
  const TypedValue divisor = binary("or", any(type, depth), number(type, 1));
  return call(type, random_.among({"sdiv.fix.sat", "udiv.fix.sat"}), {first, divisor, scale});
}

TypedValue IrExpressions::integerIntrinsic(DataType type, unsigned depth) {
  const TypedValue first = any(type, depth);
  const TypedValue notPoison = {{1}, "false"};
  switch (random_.below(10)) {
    case 0: return call(type, random_.among({"abs", "ctlz", "cttz"}), {first, notPoison});
    case 1:
      return call(type,
                  random_.among({"ctpop", "bitreverse", type.bits % 16 == 0 ? "bswap" : "ctpop"}),
                  {first});
    case 2: {
      const TypedValue second = random_.oneIn(2) ? first : any(type, depth);
      const TypedValue count = random_.oneIn(2) ? constant(type) : any(type, depth);
      return call(type, random_.among({"fshl", "fshr"}), {first, second, count});
    }
    case 3: {
      const TypedValue second = any(type, depth);
      const std::string pair = concat('{', type, ", ", type.flags(), '}');
      const TypedValue both =
          define({}, "call ", pair, " @llvm.",
                 random_.among({"sadd", "uadd", "ssub", "usub", "smul", "umul"}), ".with.overflow(",
                 first, ", ", second, ')');
      const TypedValue value = define(type, "extractvalue ", pair, ' ', both.text, ", 0");
      return select(define(type.flags(), "extractvalue ", pair, ' ', both.text, ", 1"), second,
                    value);
    }
    case 4: {
      const TypedValue second = any(type, depth);
      if (random_.oneIn(2)) return call(type, random_.among({"scmp", "ucmp"}), {first, second});
      return call(type, random_.among({"sshl.sat", "ushl.sat"}),
                  {first, binary("urem", second, number(type, type.bits))});
    }
    // llc crashes on the others.
    case 5:
      return type.bits > 64 || !std::has_single_bit(type.lanes) ? first : fixedPoint(first, depth);
    default: {
      const TypedValue second = any(type, depth);
      return call(type,
                  random_.among({"smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat",
                                 "usub.sat"}),
                  {first, second});
    }
  }
}

TypedValue IrExpressions::realIntrinsic(const TypedValue& first, unsigned depth) {
  const DataType type = first.type;
  switch (random_.below(5)) {
    case 0: {
      const TypedValue isOfClass =
          call(type.flags(), "is.fpclass", {withoutNans(first), number({32}, random_.below(1024))});
      return select(isOfClass, first, any(type, depth));
    }
    case 1: {
      needCpu();
      const TypedValue exponent = cast("sext", any(type.integers(8), depth), type.integers(32));
      return call(type, "ldexp", {first, exponent});
    }
    case 2: return call(type, "canonicalize", {first});
    default: {
      const TypedValue second = withoutNans(any(type, depth));
      return call(type, random_.among({"minimumnum", "maximumnum"}), {withoutNans(first), second});
    }
  }
}

TypedValue IrExpressions::laneIntrinsic(DataType type, unsigned depth) {
  TypedValue first = any(type, depth);
  const DataType twice = type.withLanes(2 * type.lanes);
  switch (random_.below(twice.lanes * type.bits > 2048 ? 3 : 5)) {
    case 0: return call(type, "vector.reverse", {first});
    case 1: {
      const TypedValue start = binary("and", leaf({32}), number({32}, 15));
      const TypedValue end = binary("and", leaf({32}), number({32}, 31));
      const TypedValue isActive = call(type.flags(), "get.active.lane.mask", {start, end});
      return select(isActive, first, any(type, depth));
    }
    case 2:
      if (type.isFloat || type.bits < 8) return first;
      return binary("add", first, call(type, "stepvector", {}));
    case 3: {
      const TypedValue both = call(twice, "vector.interleave2", {first, any(type, depth)});
      return call(type, "vector.extract", {both, number({64}, random_.below(2) * type.lanes)});
    }
    default: {
      const TypedValue rest = any(twice, depth);
      const TypedValue whole =
          call(twice, "vector.insert", {rest, first, number({64}, random_.below(2) * type.lanes)});
      const std::string pair = concat('{', type, ", ", type, '}');
      const TypedValue halves =
          define({}, "call ", pair, " @llvm.vector.deinterleave2(", whole, ')');
      return define(type, "extractvalue ", pair, ' ', halves.text, ", ", random_.below(2));
    }
  }
}

}  // namespace lathe::fuzz
