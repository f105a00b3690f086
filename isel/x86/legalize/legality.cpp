#include "isel/x86/legalize/legality.h"

#include "isel/legalize/cpu_rules.h"
#include "isel/x86/legalize/abi.h"
#include "isel/x86/legalize/float.h"
#include "isel/x86/legalize/vector_unit.h"

namespace lathe::x86 {

using namespace mir;
using isel::LegalityRules;

namespace {

// clang-format off

void addIntegerRules(LegalityRules& rules, Features features) {
  rules.on(G_SADDO, G_UADDO, G_SSUBO, G_USUBO, G_SADDE, G_UADDE, G_SSUBE, G_USUBE)
      .legal(s8, s16, s32, s64).widenTo(s32).splitTo(s64).scalarize();
  rules.on(G_SMULH).legal(s64).widenTo(s64).scalarize().lower();
  rules.on(G_SMULO, G_UMULO).legal(s32, s64).widenTo(s32).splitTo(s64).scalarize();
  rules.on(G_ROTL, G_ROTR).legal(s8, s16, s32, s64).scalarize().lower();
  rules.on(G_FSHL, G_FSHR).legal(s32, s64).scalarize().lower();
  rules.on(G_ABS).scalarize().lower();

  rules.on(G_BSWAP).legal(s32, s64).lower(s8, s16).widenTo(s32).splitTo(s64).scalarize();
  rules.on(G_BITREVERSE).lower(s8, s16, s32, s64).widenTo(s8).splitTo(s64).scalarize();
  for (const auto& [count, feature] : {std::pair(G_CTPOP, Feature::Popcnt),
                                       std::pair(G_CTLZ, Feature::Lzcnt),
                                       std::pair(G_CTTZ, Feature::Bmi1)}) {
    rules.on(count).legalIf(features.contains(feature), s32, s64)
        .lower(s32, s64).widenTo(s32).splitTo(s64).scalarize();
  }
}

void addFloatRules(LegalityRules& rules, Features features) {
  rules.on(G_FNEG, G_FABS, G_FCOPYSIGN).legal(s32, s64).lower(s16, s128).scalarize();
  rules.on(G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM, G_FMINIMUMNUM, G_FMAXIMUMNUM)
      .lower(s32, s64, s128).widen(s16, s32).scalarize();
  // A float has too few bits to round a half's fused sum only once.
  rules.on(G_FMA).legalIf(features.contains(Feature::Fma), s32, s64)
      .libcall(s32, s64, s128).widen(s16, s64).scalarize();
  rules.on(G_FFLOOR, G_FCEIL, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUNDEVEN)
      .legalIf(features.contains(Feature::Sse41), s32, s64)
      .libcall(s32, s64, s128).widen(s16, s32).scalarize();
  rules.on(G_INTRINSIC_ROUND).libcall(s32, s64, s128).widen(s16, s32).scalarize();
}

void addConversionRules(LegalityRules& rules) {
  rules.on(G_FPEXT).legal(s64).customIf(hasF16c, extendHalf, s32).libcall(s32, s128).scalarize()
      .second().legal(s32).customIf(hasF16c, extendHalf, s16).libcall(s16, s64).scalarize();
  rules.on(G_FPTRUNC).legal(s32).customIf(hasF16c, truncateToHalf, s16).libcall(s16, s64).scalarize()
      .second().legal(s64).customIf(hasF16c, truncateToHalf, s32).libcall(s32, s128).scalarize();
  rules.on(G_UITOFP).legal(s32, s64).widen(s16, s32).libcall(s128).scalarize()
      .second().lower(s64).widen(s32, s64).libcall(s128).widenTo(s32).scalarize();
  rules.on(G_FPTOUI).lower(s64).widen(s32, s64).libcall(s128).widenTo(s32).scalarize()
      .second().legal(s32, s64).widen(s16, s32).libcall(s128).scalarize();
  rules.on(G_FPTOSI_SAT, G_FPTOUI_SAT).scalarize().lower()
      .second().legal(s32, s64, s128).widen(s16, s32).scalarize();
}

// clang-format on

}  // namespace

LegalityRules legalityRules(Features features) {
  LegalityRules rules(s64, features);
  isel::addCpuRules(rules);
  addIntegerRules(rules, features);
  addFloatRules(rules, features);
  addConversionRules(rules);
  rules.on(G_VAARG).custom(lowerVaArg);
  rules.on(G_VACOPY).custom(lowerVaCopy);
  rules.on(G_SETJMP, G_LONGJMP).legal();
  rules.otherwise = lowerExtended;
  rules.calls = systemVCallRules();
  rules.vectors = vectorRules(features);
  rules.pairAtomics.isNative = features.contains(Feature::Cx16);
  if (features.contains(Feature::Avx)) rules.pairAtomics.load = isel::PairAtomicRules::Load::Vector;
  return rules;
}

}  // namespace lathe::x86
