#include "mir/builtins.h"

#include <algorithm>

namespace lathe::mir {
namespace {

struct Builtin {
  std::string_view name;
  Opcode opcode;
};

/// With an 'f' after it, the name of a function of doubles stands for that of floats.
constexpr auto kBuiltins = std::to_array<Builtin>({
    {"ceil", G_FCEIL},
    {"copysign", G_FCOPYSIGN},
    {"fabs", G_FABS},
    {"floor", G_FFLOOR},
    {"fmax", G_FMAXNUM},
    {"fmin", G_FMINNUM},
    {"nearbyint", G_FNEARBYINT},
    {"rint", G_FRINT},
    {"round", G_INTRINSIC_ROUND},
    {"sqrt", G_FSQRT},
    {"trunc", G_INTRINSIC_TRUNC},
    {"abs", G_ABS},
    {"labs", G_ABS},
    {"llabs", G_ABS},
    {"memcpy", G_MEMCPY},
    {"memmove", G_MEMMOVE},
    {"memset", G_MEMSET},
});

constexpr size_t kLongestName = std::string_view("nearbyintf").size();

bool fitsArithmetic(const Signature& signature, const OpcodeInfo& info, Type type) {
  const auto fits = [&](const Parameter& each) {
    return each.type == type && each.isFloat == info.has(kFloat) && !each.isOneLane &&
           each.role == Parameter::Role::Plain;
  };
  return signature.parameters.size() == (info.shape == Shape::Unary ? 1 : 2) &&
         signature.results.size() == 1 && fits(signature.results[0]) &&
         std::ranges::all_of(signature.parameters, fits);
}

bool fitsBulkMemory(const Signature& signature, Opcode opcode) {
  const auto isPlain = [](const Parameter& each, Type type) {
    return each.type == type && !each.isFloat && each.role == Parameter::Role::Plain;
  };
  const std::vector<Parameter>& given = signature.parameters;
  return given.size() == 3 && isPlain(given[0], p0) &&
         isPlain(given[1], opcode == G_MEMSET ? s32 : p0) && isPlain(given[2], s64) &&
         (signature.results.empty() ||
          (signature.results.size() == 1 && isPlain(signature.results[0], p0)));
}

}  // namespace

Opcode builtinNamed(std::string_view name) {
  if (name.empty() || name.size() > kLongestName || name[0] == '_') return kNoOpcode;
  const bool isForFloats = name.ends_with('f');
  if (isForFloats) name.remove_suffix(1);
  const auto* const found = std::ranges::find(kBuiltins, name, &Builtin::name);
  if (found == kBuiltins.end() || (isForFloats && !infoOf(found->opcode).has(kFloat)))
    return kNoOpcode;
  return found->opcode;
}

Opcode builtinCalledBy(const Function& function, Inst call) {
  if (call.has(kNoBuiltin) || call.callKind() > CallKind::Tail ||
      function.values[call.use(1)].opcode != G_GLOBAL_VALUE) {
    return kNoOpcode;
  }
  const Inst address = function.defOf(call.use(1));
  const Symbol& callee = function.symbolOf(address.input(0).symbol());
  if (callee.isDefined || callee.isNoBuiltin || callee.linkage != Linkage::External ||
      callee.callBan != CallBan::None || address.input(1).imm() != 0) {
    return kNoOpcode;
  }
  const Opcode opcode = builtinNamed(callee.name);
  if (opcode == kNoOpcode || function.machine().isGpu()) return kNoOpcode;
  const Signature& signature = function.signatureOf(call.input(0).signature());
  if (signature.isVariadic() || signature.convention != CallingConvention::C) return kNoOpcode;
  const OpcodeInfo& info = infoOf(opcode);
  const bool isNarrow = info.has(kFloat) ? callee.name.ends_with('f') : callee.name == "abs";
  const bool fits = info.shape == Shape::BulkMemory
                        ? fitsBulkMemory(signature, opcode)
                        : fitsArithmetic(signature, info, isNarrow ? s32 : s64);
  return fits ? opcode : kNoOpcode;
}

bool accessesFloatEnvironment(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"feclearexcept", "feenableexcept", "fegetenv", "fegetexceptflag", "feholdexcept", "fesetenv",
       "fesetmode", "fesetround", "fetestexcept", "feupdateenv"});
  return name.starts_with("fe") && std::ranges::find(kNames, name) != kNames.end();
}

}  // namespace lathe::mir
