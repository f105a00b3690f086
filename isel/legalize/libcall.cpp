// Operations that the C library or the compiler's runtime (libgcc, compiler-rt) does for us.
#include <algorithm>
#include <array>

#include "isel/legalize/actions.h"
#include "mir/math_library.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

struct Routine {
  Opcode opcode;
  std::string_view stem;
};

/// The name is the stem and a suffix for the type, as in "sinf".
constexpr auto kMathRoutines = std::to_array<Routine>({
    {G_FREM, "fmod"},  {G_FMA, "fma"},    {G_FSQRT, "sqrt"},   {G_FFLOOR, "floor"},
    {G_FCEIL, "ceil"}, {G_FRINT, "rint"}, {G_FSIN, "sin"},     {G_FNEARBYINT, "nearbyint"},
    {G_FCOS, "cos"},   {G_FTAN, "tan"},   {G_FASIN, "asin"},   {G_INTRINSIC_TRUNC, "trunc"},
    {G_FACOS, "acos"}, {G_FATAN, "atan"}, {G_FATAN2, "atan2"}, {G_INTRINSIC_ROUND, "round"},
    {G_FSINH, "sinh"}, {G_FCOSH, "cosh"}, {G_FTANH, "tanh"},   {G_INTRINSIC_ROUNDEVEN, "roundeven"},
    {G_FEXP, "exp"},   {G_FEXP2, "exp2"}, {G_FEXP10, "exp10"}, {G_FLDEXP, "ldexp"},
    {G_FLOG, "log"},   {G_FLOG2, "log2"}, {G_FLOG10, "log10"}, {G_FPOW, "pow"},
});

/// The name is the stem between "__" and the mode of the type and "3", as in "__divti3".
constexpr auto kArithmeticRoutines = std::to_array<Routine>({
    {G_SDIV, "div"},
    {G_UDIV, "udiv"},
    {G_SREM, "mod"},
    {G_UREM, "umod"},
    {G_FADD, "add"},
    {G_FSUB, "sub"},
    {G_FMUL, "mul"},
    {G_FDIV, "div"},
});

std::string_view stemOf(std::span<const Routine> routines, Opcode opcode) {
  const auto found = std::ranges::find(routines, opcode, &Routine::opcode);
  return found == routines.end() ? std::string_view() : found->stem;
}

/// The two letters by which the compiler's runtime knows a type.
std::string modeOf(const Rewriter& r, Type type, bool isFloat) {
  const char kind = isFloat ? 'f' : 'i';
  switch (type.bits()) {
    case 16: return {'h', kind};
    case 32: return {'s', kind};
    case 64: return {'d', kind};
    case 80: return {'x', kind};
    case 128: return {'t', kind};
    default: r.refuse();
  }
}

/// The narrowest integer of the runtime's conversions that holds `type`.
Type runtimeInteger(Type type) { return Type::scalar(std::max(32U, std::bit_ceil(type.bits()))); }

/// An exponent as a C int. One that does not fit is as good as the nearest that does.
Value exponentOf(Rewriter& r, Value exponent) {
  if (r.typeOf(exponent).bits() > 32) {
    exponent = r.binary(G_SMAX, r.binary(G_SMIN, exponent, INT32_MAX), INT32_MIN);
  }
  return r.resize(G_SEXT, s32, exponent);
}

Value convert(Rewriter& r, Inst inst) {
  const OpcodeInfo& info = infoOf(inst.opcode);
  const bool fromFloat = info.has(kFloatInputs);
  const bool toFloat = info.has(kFloatResult);
  const Type type = r.typeOf(inst.def());
  const Type result = toFloat ? type : runtimeInteger(type);
  Value input = inst.use(0);
  if (!fromFloat) {
    input = r.resize(extensionFor(inst.opcode == G_SITOFP), runtimeInteger(r.typeOf(input)), input);
  }

  const std::string modes = modeOf(r, r.typeOf(input), fromFloat) + modeOf(r, result, toFloat);
  std::string name;
  switch (inst.opcode) {
    case G_FPEXT: name = concat("__extend", modes, '2'); break;
    case G_FPTRUNC: name = concat("__trunc", modes, '2'); break;
    case G_SITOFP: name = concat("__float", modes); break;
    case G_UITOFP: name = concat("__floatun", modes); break;
    case G_FPTOSI: name = concat("__fix", modes); break;
    case G_FPTOUI: name = concat("__fixuns", modes); break;
    default: r.refuse();
  }
  return r.truncate(type, callLibrary(r, name, {result, toFloat}, {{input, fromFloat}}));
}

/// Each routine returns a number that stands to 0 as its name asks, and does not for a NaN.
Value compare(Rewriter& r, Predicate predicate, Value lhs, Value rhs) {
  const bool orUnordered = holdsFor(predicate, outcome::kUnordered);
  const auto ask = [&](std::string_view stem, Predicate answer) {
    const std::string name = concat("__", stem, modeOf(r, r.typeOf(lhs), true), '2');
    const Value order = callLibrary(r, name, {s32}, {{lhs, true}, {rhs, true}});
    return r.compare(orUnordered ? inverted(answer) : answer, order, 0);
  };
  switch (orUnordered ? inverted(predicate) : predicate) {
    case Predicate::FOeq: return ask("eq", Predicate::Eq);
    case Predicate::FOgt: return ask("gt", Predicate::Sgt);
    case Predicate::FOge: return ask("ge", Predicate::Sge);
    case Predicate::FOlt: return ask("lt", Predicate::Slt);
    case Predicate::FOle: return ask("le", Predicate::Sle);
    case Predicate::FOrd: return ask("unord", Predicate::Eq);
    case Predicate::FOne: {
      const Value less = ask("lt", Predicate::Slt);
      return r.binary(orUnordered ? G_AND : G_OR, less, ask("gt", Predicate::Sgt));
    }
    default: r.refuse();
  }
}

}  // namespace

Value callLibrary(Rewriter& r, std::string_view name, Parameter result,
                  std::initializer_list<LibraryArgument> arguments) {
  Function& function = r.function();
  Signature& signature = r.callState().library;
  signature.parameters.clear();
  for (const LibraryArgument& argument : arguments) {
    signature.parameters.push_back({r.typeOf(argument.value), argument.isFloat});
  }
  const size_t defCount = result.type ? 1 : 0;
  signature.results.assign(defCount, result);

  const Value def = result.type ? function.addValue(result.type) : Value();
  const std::span<Operand> operands = r.scratch<Operand>(defCount + 2 + arguments.size());
  auto next = operands.begin();
  if (def) *next++ = def;
  *next++ = function.addSignature(signature);
  *next++ = function.addressOf(function.librarySymbol(name));
  for (const LibraryArgument& argument : arguments) *next++ = argument.value;
  r.emit(G_CALL, defCount, operands);
  return r.replacementOf(def);
}

std::span<const Value> callIntrinsic(Rewriter& r, std::string_view name,
                                     std::initializer_list<Type> results,
                                     std::initializer_list<Value> inputs) {
  const std::span<Value> defs = r.scratch(results.size());
  std::ranges::transform(results, defs.begin(),
                         [&](Type type) { return r.function().addValue(type); });
  const std::span<Operand> operands = r.scratch<Operand>(defs.size() + 1 + inputs.size());
  auto next = std::ranges::copy(defs, operands.begin()).out;
  *next++ = r.function().machine().intrinsicNamed(name);
  std::ranges::copy(inputs, next);
  r.emitLegal(G_INTRINSIC_W_SIDE_EFFECTS, defs.size(), operands);
  return defs;
}

Outcome libcall(Rewriter& r, Inst inst) {
  const OpcodeInfo& info = infoOf(inst.opcode);
  if (inst.opcode == G_FCMP) return compare(r, inst.input(0).predicate(), inst.use(1), inst.use(2));
  if (info.shape == Shape::Widen || info.shape == Shape::Narrow || info.shape == Shape::Convert) {
    return convert(r, inst);
  }

  const bool isFloat = info.has(kFloat);
  const Parameter result = {r.typeOf(inst.def()), isFloat};
  std::string name;
  if (const std::string_view stem = stemOf(kMathRoutines, inst.opcode); !stem.empty()) {
    name = mathFunctionName(r.function().module(), stem, result.type);
  } else if (inst.opcode == G_FPOWI) {
    if (r.typeOf(inst.use(1)).bits() > 32) r.refuse();
    name = concat("__powi", modeOf(r, result.type, true), '2');
  } else if (const std::string_view verb = stemOf(kArithmeticRoutines, inst.opcode);
             !verb.empty()) {
    name = concat("__", verb, modeOf(r, result.type, isFloat), '3');
  } else {
    r.refuse();
  }

  const auto argument = [&](size_t at) { return LibraryArgument{inst.use(at), isFloat}; };
  switch (info.shape) {
    case Shape::Unary: return callLibrary(r, name, result, {argument(0)});
    case Shape::Binary: return callLibrary(r, name, result, {argument(0), argument(1)});
    case Shape::Ternary:
      return callLibrary(r, name, result, {argument(0), argument(1), argument(2)});
    default: return callLibrary(r, name, result, {argument(0), {exponentOf(r, inst.use(1))}});
  }
}

}  // namespace lathe::isel
