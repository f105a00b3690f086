#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/legalize/lowerings.h"
#include "isel/amdgpu/legalize/preparer.h"
#include "isel/legalize/actions.h"

namespace lathe::amdgpu {

using namespace mir;
using isel::LegalityRules;

namespace {

Type movedBy(const Function& function, Inst access) {
  return function.typeOf(access.first[0].value());
}
Type pointerOf(const Function& function, Inst access) {
  return function.typeOf(access.first[1].value());
}

bool shiftsByAHalf(const Function& function, Inst shift) {
  return function.constantOf(shift.use(1)) >= 32;
}
bool readsFlag(const Function& function, Inst cast) { return function.typeOf(cast.use(0)) == s1; }
bool readsWord(const Function& function, Inst cast) {
  return function.typeOf(cast.use(0)).bits() <= 32;
}
bool readsLong(const Function& function, Inst cast) { return function.typeOf(cast.use(0)) == s64; }
bool readsHalf(const Function& function, Inst cast) { return function.typeOf(cast.use(0)) == s16; }

/// Of a merge or unmerge. Its whole must be an integer, and fit a tuple of registers.
bool isNotInHalves(const Function& function, Inst inst) {
  const Type whole = function.typeOf(inst.opcode == G_MERGE_VALUES ? inst.def() : inst.use(0));
  return inst.operandCount != 3 || (whole != s64 && whole != s128);
}

bool movesWholeWords(const Function& function, Inst access) {
  const Type type = movedBy(function, access);
  return type.isVector() && type.elementBits() % 8 == 0 && type.bits() % 32 == 0 &&
         type.bits() <= isel::kMaxPackedBits;
}

/// A scratch buffer interleaves the lanes word by word, and no access may cross a word. Only HSA
/// promises that the hardware takes unaligned accesses.
bool mustBeSplit(const Function& function, Inst access) {
  const Type type = movedBy(function, access);
  const Type pointer = pointerOf(function, access);
  const Gpu& gpu = gpuOf(function);
  if (type.isVector() || !std::has_single_bit(type.bits()) || type.bits() > 128) return false;
  if (pointer == p5 && type.bits() > 32 && gpu.hasScratchBuffer()) return true;
  const bool takesAny = abiOf(function) == GpuAbi::Hsa &&
                        (gpu.has(GpuTrait::UnalignedAccesses) || pointer == p1 || pointer == p4);
  return !takesAny && access.access().align.bytes() <
                          (pointer == p3 ? type.bytes() : std::min(type.bytes(), 4U));
}

bool hasConstantCount(const Function& function, Inst funnel) {
  return function.isConstant(funnel.inputs().back().value());
}

bool allowsApproximation(const Function& /*function*/, Inst inst) {
  return inst.has(kAllowsApproximation);
}

/// Of a bitwise operation, or a select of whole vectors.
bool fillsWordsWithHalves(const Function& function, Inst inst) {
  const Type type = function.typeOf(inst.def());
  return type.element() == s16 && type.lanes() % 2 == 0 &&
         (inst.opcode != G_SELECT || function.typeOf(inst.use(0)) == s1);
}

bool updatesHalves(const Function& function, Inst update) {
  return function.typeOf(update.def()) == Type::vector(2, s16);
}

Value splitAccess(Rewriter& r, Inst access) {
  const bool isPointer = movedBy(r.function(), access).isPointer();
  return isPointer ? lowerAccessAsBits(r, access) : isel::divideAccess(r, access);
}

Value splitShift(Rewriter& r, Inst shift) { return isel::split(r, shift).value; }

// clang-format off

void addIntegerRules(LegalityRules& rules) {
  rules.on(G_ADD, G_SUB).legal(s32, s64).widenTo(s32).splitTo(s64)
      .customIf(isPacked, lowerPacked).scalarize();
  rules.on(G_SHL, G_LSHR, G_ASHR).customIf(shiftsByAHalf, splitShift, s64)
      .legal(s32, s64).widenTo(s32).splitTo(s64).customIf(isPacked, lowerPacked).scalarize();
  rules.on(G_MUL, G_UMULH, G_UADDO, G_USUBO, G_UADDE, G_USUBE, G_BSWAP, G_BITREVERSE, G_CTPOP,
           G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF)
      .legal(s32).widenTo(s32).splitTo(s32).customIf(isPacked, lowerPacked).scalarize();
  rules.on(G_AND, G_OR, G_XOR).legal(s1, s32).widenTo(s32).splitTo(s32)
      .customIf(fillsWordsWithHalves, lowerOnWords).scalarize();
  rules.on(G_ICMP).legal(s32, s64, p0, p1, p3, p4, p5).custom(lowerAsBits, p8)
      .widenTo(s32).splitTo(s64).scalarize();
  rules.on(G_SDIV, G_UDIV, G_SREM, G_UREM)
      .lowerIf(isel::hasConstantDivisor).custom(lowerDivision, s32, s64).widenTo(s32).scalarize();
  rules.on(G_SMULH, G_SMIN, G_SMAX, G_UMIN, G_UMAX).legal(s32).widenTo(s32)
      .customIf(isPacked, lowerPacked).scalarize().lower();
  rules.on(G_SADDO, G_SSUBO, G_SADDE, G_SSUBE).widenTo(s32).scalarize().custom(lowerSignedOverflow);
  rules.on(G_SMULO, G_UMULO).widenTo(s32).scalarize().lower();
  rules.on(G_ROTR, G_FSHR).legal(s32).customIf(hasConstantCount, lowerLongFunnel, s64)
      .scalarize().lower();
  rules.on(G_ROTL, G_FSHL).custom(lowerLeftFunnel, s32)
      .customIf(hasConstantCount, lowerLongFunnel, s64).scalarize().lower();
  rules.on(G_CTLZ, G_CTTZ).lower(s32).widenTo(s32).splitTo(s32).scalarize();
  rules.on(G_ABS, G_SCMP, G_UCMP, G_SADDSAT, G_UADDSAT, G_SSUBSAT, G_USUBSAT, G_SSHLSAT, G_USHLSAT)
      .scalarize().lower();
}

void addFloatRules(LegalityRules& rules) {
  rules.on(G_FADD, G_FSUB, G_FMUL, G_FMA, G_FNEG, G_FABS, G_FMINNUM, G_FMAXNUM)
      .legal(s16, s32, s64).customIf(isPacked, lowerPacked).scalarize();
  rules.on(G_FCMP).lowerIf(isel::hasConstantOutcome).legal(s16, s32, s64).scalarize();
  rules.on(G_FDIV).customIf(allowsApproximation, lowerApproximately, s16, s32)
      .legal(s32, s64).widen(s16, s32).scalarize();
  rules.on(G_FFLOOR, G_FCEIL, G_FRINT, G_FNEARBYINT, G_INTRINSIC_TRUNC, G_INTRINSIC_ROUNDEVEN)
      .legal(s16, s32, s64).scalarize();
  rules.on(G_FLDEXP).legal(s32, s64).widen(s16, s32).scalarize().second().legal(s32).scalarize();
  rules.on(G_IS_FPCLASS).legal(s16, s32, s64).scalarize();
  rules.on(G_FCOPYSIGN, G_FMINIMUM, G_FMAXIMUM, G_FMINIMUMNUM, G_FMAXIMUMNUM)
      .lower(s16, s32, s64).scalarize();
  rules.on(G_FSQRT).customIf(allowsApproximation, lowerApproximately, s16, s32)
      .custom(lowerSquareRoot, s32, s64).widen(s16, s32).scalarize();
  rules.on(G_INTRINSIC_ROUND).custom(lowerRound, s32, s64).widen(s16, s32).scalarize();
  rules.on(G_FEXP, G_FEXP10).customIf(allowsApproximation, lowerApproximately, s32)
      .custom(lowerExponential, s32).widen(s16, s32).scalarize();
  rules.on(G_FLOG, G_FLOG10).custom(lowerLogarithm, s32).widen(s16, s32).scalarize();
  // For halves, the hardware's own are as good as the format.
  rules.on(G_FEXP2).custom(lowerApproximately, s16).customIf(allowsApproximation, lowerApproximately, s32)
      .custom(lowerExponential, s32).scalarize();
  rules.on(G_FLOG2).custom(lowerApproximately, s16).custom(lowerLogarithm, s32).scalarize();
  rules.on(G_FPOW).custom(lowerPower, s16, s32).scalarize();
  rules.on(G_FPOWI).custom(lowerIntegerPower, s16, s32).scalarize();
  rules.on(G_FSIN, G_FCOS).custom(lowerSineOrCosine, s32).widen(s16, s32).scalarize();
}

/// An s1 is a bit of a mask, so it takes an instruction to become a number or to be made of one.
void addConversionRules(LegalityRules& rules) {
  rules.on(G_ZEXT, G_SEXT, G_ANYEXT).customIf(readsFlag, lowerFlagExtension, s8, s16, s32)
      .legal(s8, s16, s32).scalarize().lower().second().legal(s1, s8, s16).lower();
  rules.on(G_TRUNC).customIf(readsWord, lowerTruncationToFlag, s1)
      .legal(s8, s16).scalarize().lower().second().legal(s8, s16, s32).lower();
  rules.on(G_PTRTOINT).legal(s32, s64, s128).scalarize()
      .second().legal(p0, p1, p3, p4, p5, p8).scalarize();
  rules.on(G_INTTOPTR).legal(p0, p1, p3, p4, p5, p8).scalarize();
  rules.on(G_ADDRSPACE_CAST).custom(lowerSpaceCast, p0, p1, p3, p4, p5).scalarize();
  rules.on(G_BITCAST, G_BUILD_VECTOR).lower();

  rules.on(G_FPEXT).customIf(readsHalf, lowerTwoStepResize, s64).legal(s32, s64).scalarize();
  rules.on(G_FPTRUNC).customIf(readsLong, lowerTwoStepResize, s16).legal(s16, s32).scalarize()
      .second().legal(s32, s64).scalarize();
  rules.on(G_SITOFP, G_UITOFP).legal(s32, s64).widen(s16, s32).scalarize()
      .second().legal(s32).custom(lowerFromLong, s64).widenTo(s32).scalarize();
  rules.on(G_FPTOSI, G_FPTOUI).legal(s32).custom(lowerToLong, s64).widenTo(s32).scalarize()
      .second().legal(s32, s64).widen(s16, s32).scalarize();
  rules.on(G_FPTOSI_SAT, G_FPTOUI_SAT).scalarize().lower()
      .second().legal(s32, s64).widen(s16, s32).scalarize();
}

void addMoveRules(LegalityRules& rules) {
  rules.on(G_PHI, G_FREEZE).legal(s1, s8, s16, s32, s64, s128, p0, p1, p3, p4, p5, p8)
      .widenTo(s32).splitTo(s128).scalarize();
  rules.on(G_SELECT).legal(s1, s8, s16, s32, s64, p0, p1, p3, p4, p5).custom(lowerAsBits, p8)
      .widenTo(s32).splitTo(s64).customIf(fillsWordsWithHalves, lowerOnWords).scalarize();
  // The only copies that stay are those that `regbank` adds.
  rules.on(COPY).inBank(Bank::Scalar).legal().inBank(Bank::Vector).legal()
      .inBank(Bank::None).lower();
  rules.on(G_MERGE_VALUES).lowerIf(isNotInHalves).legal(s64, s128).lower();
  rules.on(G_UNMERGE_VALUES).lowerIf(isNotInHalves).legal(s32, s64).lower();
  rules.on(G_EXTRACT_VECTOR_ELT, G_INSERT_VECTOR_ELT, G_SHUFFLE_VECTOR, G_VECREDUCE_ADD,
           G_VECREDUCE_MUL, G_VECREDUCE_AND, G_VECREDUCE_OR, G_VECREDUCE_XOR, G_VECREDUCE_SMIN,
           G_VECREDUCE_SMAX, G_VECREDUCE_UMIN, G_VECREDUCE_UMAX, G_VECREDUCE_FMIN, G_VECREDUCE_FMAX,
           G_VECREDUCE_FMINIMUM, G_VECREDUCE_FMAXIMUM, G_VECREDUCE_SEQ_FADD, G_VECREDUCE_SEQ_FMUL)
      .lower();
}

void addMemoryRules(LegalityRules& rules) {
  rules.on(G_PTR_ADD).legal(p0, p1, p3, p4, p5).scalarize();
  rules.on(G_PTRMASK).custom(lowerPointerMask, p0, p1, p3, p4, p5).scalarize();
  rules.on(G_LOAD, G_STORE).customIf(mustBeSplit, splitAccess)
      .legal(s8, s16, s32, s64, p0, p1, p3, p4, p5).refuseIf(isel::isAtomic)
      .custom(lowerAccessAsBits, p8).customIf(movesWholeWords, lowerAccessAsBits)
      .legal(s128).widenTo(s8).splitTo(s128).scalarize()
      .second().legal(p0, p1, p3, p4, p5);
  rules.on(G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMICRMW_AND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR,
           G_ATOMICRMW_MIN, G_ATOMICRMW_UMIN, G_ATOMICRMW_MAX, G_ATOMICRMW_UMAX,
           G_ATOMICRMW_UINC_WRAP, G_ATOMICRMW_UDEC_WRAP, G_ATOMICRMW_FMIN, G_ATOMICRMW_FMAX,
           G_ATOMIC_CMPXCHG_WITH_SUCCESS)
      .legal(s32, s64, p0, p1, p3, p4, p5).second().legal(p0, p1, p3);
  rules.on(G_ATOMICRMW_FADD).legal(s32, s64).customIf(updatesHalves, lowerUpdateOfHalves)
      .second().legal(p0, p1, p3);
  rules.on(G_MEMCPY, G_MEMMOVE, G_MEMSET).lower(p0, p1, p3, p5);
  rules.bulkMemory = {.widestPiece = s128, .maxCopyPieces = kLongestInlineCopy,
                      .maxFillPieces = kLongestInlineCopy};
  rules.on(G_DYN_STACKALLOC, G_STACKSAVE, G_STACKRESTORE).legal(p5);
  rules.on(G_PREFETCH).legal(p0, p1, p4);
}

// clang-format on

}  // namespace

LegalityRules legalityRules() {
  LegalityRules rules(s32, {});
  addIntegerRules(rules);
  addFloatRules(rules);
  addConversionRules(rules);
  addMoveRules(rules);
  addMemoryRules(rules);
  rules
      .on(G_BR, G_BRCOND, G_UNREACHABLE, G_TRAP, G_DEBUGTRAP, G_FENCE, G_INTRINSIC,
          G_INTRINSIC_W_SIDE_EFFECTS)
      .legal();
  rules.calls = callRules();
  rules.storesTuples = true;
  rules.joinHalves = joinHalves;
  return rules;
}

}  // namespace lathe::amdgpu
