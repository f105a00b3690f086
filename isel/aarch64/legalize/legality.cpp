#include "isel/aarch64/legalize/legality.h"

#include "isel/aarch64/legalize/abi.h"
#include "isel/aarch64/legalize/vector_unit.h"
#include "isel/legalize/cpu_rules.h"

namespace lathe::aarch64 {

using namespace mir;
using isel::LegalityRules;

namespace {

bool hasVariableCount(const Function& function, Inst inst) {
  return !function.isConstant(inst.use(2));
}

// clang-format off

/// The flags tell only of 32 and 64 bits, and never that a product overflowed.
void addIntegerRules(LegalityRules& rules) {
  rules.on(G_SADDO, G_UADDO, G_SSUBO, G_USUBO, G_SADDE, G_UADDE, G_SSUBE, G_USUBE)
      .legal(s32, s64).widenTo(s32).splitTo(s64).scalarize();
  rules.on(G_SMULO, G_UMULO).widen(s32, s64).widenTo(s32).splitTo(s64).scalarize().lower();
  rules.on(G_SMULH).legal(s64).widenTo(s64).scalarize().lower();
  rules.on(G_ROTL, G_ROTR, G_ABS).legal(s32, s64).scalarize().lower();
  rules.on(G_FSHL, G_FSHR).scalarize().lowerIf(hasVariableCount).legal(s32, s64).lower();
  rules.on(G_BSWAP).legal(s16, s32, s64).lower(s8).widenTo(s32).splitTo(s64).scalarize();
  rules.on(G_BITREVERSE, G_CTPOP, G_CTLZ, G_CTTZ)
      .legal(s32, s64).widenTo(s32).splitTo(s64).scalarize();
}

void addFloatRules(LegalityRules& rules) {
  rules.on(G_FNEG, G_FABS, G_FCOPYSIGN).legal(s32, s64).lower(s16, s128).scalarize();
  rules.on(G_FMINNUM, G_FMAXNUM, G_FMINIMUM, G_FMAXIMUM)
      .legal(s32, s64).lower(s128).widen(s16, s32).scalarize();
  // `fminnm` lets a signalling NaN win, which these two must not.
  rules.on(G_FMINIMUMNUM, G_FMAXIMUMNUM).lower(s32, s64, s128).widen(s16, s32).scalarize();
  rules.on(G_FMA).legal(s32, s64).libcall(s128).widen(s16, s64).scalarize();
  rules.on(G_FFLOOR, G_FCEIL, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUND,
           G_INTRINSIC_ROUNDEVEN)
      .legal(s32, s64).libcall(s128).widen(s16, s32).scalarize();
}

void addConversionRules(LegalityRules& rules) {
  rules.on(G_FPEXT, G_FPTRUNC).legal(s16, s32, s64).libcall(s128).scalarize()
      .second().legal(s16, s32, s64).libcall(s128).scalarize();
  rules.on(G_UITOFP).legal(s32, s64).widen(s16, s32).libcall(s128).scalarize()
      .second().legal(s32, s64).libcall(s128).widenTo(s32).scalarize();
  rules.on(G_FPTOUI).legal(s32, s64).libcall(s128).widenTo(s32).scalarize()
      .second().legal(s32, s64).widen(s16, s32).libcall(s128).scalarize();
  rules.on(G_FPTOSI_SAT, G_FPTOUI_SAT).legal(s32, s64).scalarize().lower()
      .second().legal(s32, s64).widen(s16, s32).lower(s128).scalarize();
}

// clang-format on

}  // namespace

LegalityRules legalityRules(Features features) {
  LegalityRules rules(s64, features);
  isel::addCpuRules(rules);
  addIntegerRules(rules);
  addFloatRules(rules);
  addConversionRules(rules);
  addAbiRules(rules);
  rules.vectors = vectorRules();
  // Two loads and then two stores become an `ldp` and an `stp`.
  rules.bulkMemory.piecesAtOnce = 2;
  rules.pairAtomics.isNative = true;
  if (features.contains(Feature::Lse2))
    rules.pairAtomics.load = isel::PairAtomicRules::Load::BetweenBarriers;
  return rules;
}

}  // namespace lathe::aarch64
