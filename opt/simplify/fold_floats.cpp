// The rules for floats. Without a flag, each gives the same bits as the instructions that it
// replaces.
#include <cfenv>
#include <cmath>

#include "opt/simplify/folder.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// The host may have another rounding mode, flush small numbers to zero or trap, and has flags of
/// its own in the environment.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&host_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&host_); }

 private:
  std::fenv_t host_{};
};

constexpr bool isNative(Type type) { return type == s32 || type == s64; }

double numberIn(Type type, int64_t bits) {
  return type == s32 ? std::bit_cast<float>(static_cast<int32_t>(bits))
                     : std::bit_cast<double>(bits);
}

/// Rounding one of these to a double and then to a float gives the same as rounding it once.
std::optional<double> evaluate(Opcode opcode, double lhs, double rhs) {
  switch (opcode) {
    case G_FADD: return lhs + rhs;
    case G_FSUB: return lhs - rhs;
    case G_FMUL: return lhs * rhs;
    case G_FDIV: return lhs / rhs;
    case G_FSQRT: return lhs >= 0 ? std::optional(std::sqrt(lhs)) : std::nullopt;
    case G_FNEG: return -lhs;
    case G_FABS: return std::fabs(lhs);
    case G_FFLOOR: return std::floor(lhs);
    case G_FCEIL: return std::ceil(lhs);
    case G_FPEXT:
    case G_FPTRUNC: return lhs;
    default: return std::nullopt;
  }
}

/// Not inlined, so that no arithmetic can move out of the environment.
[[gnu::noinline]] Value evaluate(Builder& builder, Inst inst, Type from, int64_t first,
                                 int64_t second) {
  const Type type = builder.typeOf(inst.def());
  if (inst.opcode == G_SITOFP || inst.opcode == G_UITOFP) {
    const uint64_t magnitude = first & lowBits(from.bits());
    const auto convert = [&]<typename Real>(Real) {
      return inst.opcode == G_SITOFP ? static_cast<Real>(first) : static_cast<Real>(magnitude);
    };
    return builder.floatConstant(type, type == s32 ? convert(0.0F) : convert(0.0));
  }
  const double lhs = numberIn(from, first);
  const double rhs = numberIn(from, second);
  // Which NaN comes out depends on the CPU.
  if (std::isnan(lhs) || std::isnan(rhs)) return {};
  if (inst.opcode == G_FCMP) {
    const uint8_t order = lhs < rhs   ? outcome::kLess
                          : lhs > rhs ? outcome::kGreater
                                      : outcome::kEqual;
    return builder.constant(s1, holdsFor(inst.input(0).predicate(), order));
  }
  if (inst.opcode == G_FPTOSI || inst.opcode == G_FPTOUI) {
    const bool fits = std::fabs(lhs) < std::ldexp(1.0, static_cast<int>(type.bits()) - 1) &&
                      (inst.opcode == G_FPTOSI || lhs >= 0);
    return fits ? builder.constant(type, static_cast<int64_t>(lhs)) : Value();
  }
  const std::optional<double> result = evaluate(inst.opcode, lhs, rhs);
  return result && !std::isnan(*result) ? builder.floatConstant(type, *result) : Value();
}

/// The bits of a float's exponent, and how many come below them.
struct Format {
  uint64_t greatestExponent;
  unsigned fractionBits;
};

constexpr Format formatOf(Type type) { return type == s32 ? Format{0xff, 23} : Format{0x7ff, 52}; }

}  // namespace

Value Folder::foldFloat(Inst inst) {
  if (const Value folded = foldFloatConstants(inst)) return folded;
  switch (inst.opcode) {
    case G_FNEG: return inputOf(G_FNEG, inst.use(0));
    case G_FCMP: return foldFloatCompare(inst);
    case G_FDIV: return foldFloatDivision(inst);
    case G_FPTRUNC: return foldFloatTruncation(inst);
    default: return {};
  }
}

Value Folder::foldFloatConstants(Inst inst) {
  const std::span<const Operand> inputs = inst.inputs().subspan(inst.opcode == G_FCMP ? 1 : 0);
  const auto isKnown = [&](Operand input) {
    return input.isValue() && function().isConstant(input.value());
  };
  if (inputs.size() > 2 || !std::ranges::all_of(inputs, isKnown)) return {};
  const OpcodeInfo& info = infoOf(inst.opcode);
  const auto fits = [&](Type type, Traits isFloat) {
    return info.has(isFloat) ? isNative(type) : isWord(type);
  };
  const Type from = typeOf(inputs[0].value());
  if (!fits(from, kFloatInputs) || !fits(typeOf(inst.def()), kFloatResult) ||
      typeOf(inputs.back().value()) != from)
    return {};
  const DefaultFloatEnvironment environment;
  return evaluate(b_, inst, from, *constantOf(inputs[0].value()),
                  *constantOf(inputs.back().value()));
}

Value Folder::foldFloatCompare(Inst inst) {
  using namespace outcome;
  const Predicate predicate = inst.input(0).predicate();
  const Value lhs = inst.use(1);
  const Value rhs = inst.use(2);
  const Type type = typeOf(lhs);
  if (!isNative(type)) return {};
  if (function().isConstant(lhs) && !function().isConstant(rhs))
    return b_.compare(swapped(predicate), rhs, lhs);
  unsigned possible = lhs == rhs ? kEqual | kUnordered : kLess | kEqual | kGreater | kUnordered;
  if (const std::optional<int64_t> bits = constantOf(rhs)) {
    const uint64_t infinity = formatOf(type).greatestExponent << formatOf(type).fractionBits;
    const uint64_t magnitude = *bits & lowBits(type.bits() - 1);
    if (magnitude > infinity) possible = kUnordered;
    if (magnitude == infinity) possible &= *bits < 0 ? ~kLess : ~kGreater;
    if (magnitude == 0 && opcodeOf(lhs) == G_FABS) possible &= ~kLess;
  }
  std::optional<bool> truth = verdictOn(predicate, possible);
  if (!truth && conditions_.knowsOf(lhs)) truth = conditions_.truthOf(predicate, lhs, rhs);
  return truth ? b_.constant(s1, *truth) : Value();
}

Value Folder::foldFloatDivision(Inst inst) {
  const Type type = typeOf(inst.def());
  if (!isNative(type) || !function().isConstant(inst.use(1))) return {};
  const auto [greatestExponent, fractionBits] = formatOf(type);
  const auto bits = static_cast<uint64_t>(*constantOf(inst.use(1)));
  const uint64_t exponent = bits >> fractionBits & greatestExponent;
  // A power of two has an exact reciprocal, unless that is subnormal.
  const bool isExact = (bits & lowBits(fractionBits)) == 0;
  if (exponent == 0 || exponent + 3 > greatestExponent ||
      (!isExact && !inst.has(kAllowsReciprocal)))
    return {};
  const Value reciprocal = b_.binary(G_FDIV, b_.floatConstant(type, 1), inst.use(1));
  const Value product = b_.binary(G_FMUL, inst.use(0), reciprocal);
  b_.latest().addFlags(inst.flags());
  return product;
}

/// C computes `x * 0.5` on doubles though x and the result are floats.
Value Folder::foldFloatTruncation(Inst inst) {
  const Value wide = inst.use(0);
  const Opcode opcode = opcodeOf(wide);
  if (typeOf(inst.def()) != s32 || typeOf(wide) != s64 || !hasOneUse(wide) || opcode < G_FADD ||
      opcode > G_FDIV)
    return {};
  const Inst operation = function().defOf(wide);
  const Value lhs = narrowedFloat(operation.use(0));
  const Value rhs = narrowedFloat(operation.use(1));
  if (!lhs || !rhs) return {};
  const Value result = b_.binary(opcode, lhs, rhs);
  b_.latest().addFlags(operation.flags());
  return result;
}

/// The float that is equal to a double, if that is plain.
Value Folder::narrowedFloat(Value wide) {
  if (const Value narrow = inputOf(G_FPEXT, wide)) return typeOf(narrow) == s32 ? narrow : Value();
  if (!function().isConstant(wide)) return {};
  constexpr Format kWide = formatOf(s64);
  constexpr Format kNarrow = formatOf(s32);
  const auto bits = static_cast<uint64_t>(*constantOf(wide));
  const uint64_t exponent = (bits >> kWide.fractionBits & kWide.greatestExponent) -
                            (kWide.greatestExponent - kNarrow.greatestExponent) / 2;
  const bool isExact = exponent - 1 < kNarrow.greatestExponent - 1 &&
                       (bits & lowBits(kWide.fractionBits - kNarrow.fractionBits)) == 0;
  return isExact ? b_.floatConstant(s32, std::bit_cast<double>(bits)) : Value();
}

}  // namespace lathe::opt
