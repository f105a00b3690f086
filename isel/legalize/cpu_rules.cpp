#include "isel/legalize/cpu_rules.h"

#include "isel/legalize/actions.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

// clang-format off

void addIntegerRules(LegalityRules& rules) {
  rules.on(G_ADD, G_SUB, G_MUL, G_SHL, G_LSHR, G_ASHR)
      .legal(s8, s16, s32, s64).widenTo(s32).splitTo(s64).scalarize();
  rules.on(G_AND, G_OR, G_XOR).legal(s1, s8, s16, s32, s64).widenTo(s32).splitTo(s64).scalarize();
  rules.on(G_ICMP).legal(s8, s16, s32, s64, p0).widenTo(s32).splitTo(s64).scalarize();
  rules.on(G_SDIV, G_UDIV, G_SREM, G_UREM)
      .lowerIf(hasConstantDivisor)
      .legal(s8, s16, s32, s64).libcall(s128).widenTo(s32).scalarize();
  rules.on(G_UMULH).legal(s64).widenTo(s64).splitTo(s64).scalarize();
  rules.on(G_SMIN, G_SMAX, G_UMIN, G_UMAX, G_SCMP, G_UCMP,
           G_SADDSAT, G_UADDSAT, G_SSUBSAT, G_USUBSAT, G_SSHLSAT, G_USHLSAT)
      .scalarize().lower();
  rules.on(G_CTLZ_ZERO_UNDEF, G_CTTZ_ZERO_UNDEF)
      .legal(s32, s64).widenTo(s32).splitTo(s64).scalarize();
}

/// A half is computed as a float, and a quad by the compiler's runtime.
void addFloatRules(LegalityRules& rules) {
  rules.on(G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FSQRT)
      .legal(s32, s64).widen(s16, s32).libcall(s128).scalarize();
  rules.on(G_FCMP).lowerIf(hasConstantOutcome)
      .legal(s32, s64).widen(s16, s32).libcall(s128).scalarize();
  rules.on(G_IS_FPCLASS).lower(s16, s32, s64, s128).scalarize();
  rules.on(G_FREM, G_FSIN, G_FCOS, G_FTAN, G_FASIN, G_FACOS, G_FATAN, G_FATAN2, G_FSINH, G_FCOSH,
           G_FTANH, G_FEXP, G_FEXP2, G_FEXP10, G_FLOG, G_FLOG2, G_FLOG10, G_FPOW, G_FLDEXP)
      .libcall(s32, s64, s128).widen(s16, s32).scalarize();
  rules.on(G_FPOWI).libcall(s32, s64, s128).widen(s16, s32).scalarize()
      .second().legal(s8, s16, s32).scalarize();
}

void addConversionRules(LegalityRules& rules) {
  rules.on(G_ZEXT, G_SEXT, G_ANYEXT, G_TRUNC).legal(s1, s8, s16, s32, s64).scalarize().lower()
      .second().legal(s1, s8, s16, s32, s64).lower();
  rules.on(G_PTRTOINT).legal(s64).scalarize().second().legal(p0).scalarize();
  rules.on(G_INTTOPTR).legal(p0).scalarize().second().legal(s64).scalarize();
  rules.on(G_BITCAST, G_BUILD_VECTOR).lower();
  rules.on(G_SITOFP).legal(s32, s64).widen(s16, s32).libcall(s128).scalarize()
      .second().legal(s32, s64).libcall(s128).widenTo(s32).scalarize();
  rules.on(G_FPTOSI).legal(s32, s64).libcall(s128).widenTo(s32).scalarize()
      .second().legal(s32, s64).widen(s16, s32).libcall(s128).scalarize();
}

/// An s128 is legal wherever it is only moved, since a vector register can hold it.
void addMoveRules(LegalityRules& rules) {
  rules.on(G_PHI, G_SELECT, G_FREEZE)
      .legal(s1, s8, s16, s32, s64, s128, p0).widenTo(s32).splitTo(s128).scalarize();
  rules.on(COPY).legal(s1, s8, s16, s32, s64, s128, p0).lower();
  rules.on(G_MERGE_VALUES).legal(s128).lower().second().legal(s64).lower();
  rules.on(G_UNMERGE_VALUES).legal(s64).lower().second().legal(s128).lower();
  rules.on(G_EXTRACT_VECTOR_ELT, G_INSERT_VECTOR_ELT, G_SHUFFLE_VECTOR, G_VECREDUCE_ADD,
           G_VECREDUCE_MUL, G_VECREDUCE_AND, G_VECREDUCE_OR, G_VECREDUCE_XOR, G_VECREDUCE_SMIN,
           G_VECREDUCE_SMAX, G_VECREDUCE_UMIN, G_VECREDUCE_UMAX, G_VECREDUCE_FMIN, G_VECREDUCE_FMAX,
           G_VECREDUCE_FMINIMUM, G_VECREDUCE_FMAXIMUM, G_VECREDUCE_SEQ_FADD, G_VECREDUCE_SEQ_FMUL)
      .lower();
}

void addMemoryRules(LegalityRules& rules) {
  rules.on(G_PTR_ADD, G_PTRMASK).legal(p0).scalarize();
  rules.on(G_LOAD, G_STORE).legal(s8, s16, s32, s64, p0)
      .refuseIf(isAtomic).legal(s128).widenTo(s8).splitTo(s128).scalarize()
      .second().legal(p0);
  rules.on(G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD, G_ATOMIC_CMPXCHG_WITH_SUCCESS)
      .legal(s8, s16, s32, s64, p0).second().legal(p0);
  rules.on(G_ATOMICRMW_AND, G_ATOMICRMW_OR, G_ATOMICRMW_XOR, G_ATOMICRMW_MIN, G_ATOMICRMW_UMIN,
           G_ATOMICRMW_MAX, G_ATOMICRMW_UMAX)
      .legal(s8, s16, s32, s64).second().legal(p0);
  rules.on(G_MEMCPY, G_MEMMOVE, G_MEMSET).lower(p0);
  rules.bulkMemory = {.widestPiece = s128, .maxCopyPieces = kMaxInlineBytes / s128.bytes(),
                      .maxFillPieces = kMaxInlineBytes / s64.bytes()};

  rules.on(G_PREFETCH, G_DYN_STACKALLOC, G_STACKSAVE, G_STACKRESTORE, G_VASTART, G_BRINDIRECT)
      .legal(p0);
}

// clang-format on

}  // namespace

void addCpuRules(LegalityRules& rules) {
  addIntegerRules(rules);
  addFloatRules(rules);
  addConversionRules(rules);
  addMoveRules(rules);
  addMemoryRules(rules);
  rules.on(G_BR, G_BRCOND, G_BRJT, G_UNREACHABLE, G_TRAP, G_DEBUGTRAP, G_FENCE).legal();
  rules.on(G_INVOKE, G_SPIN_HINT).legal();
  rules.on(G_LANDINGPAD, G_THREAD_LOCAL, G_THREAD_POINTER, G_FRAME_ADDRESS, G_CALLER_STACK)
      .legal(p0);
  rules.otherwise = lowerOutsize;
}

Value lowerOutsize(Rewriter& r, Inst inst) {
  const auto checkWide = [&](Value value) {
    const Type type = r.typeOf(value);
    if (!type.isScalar() || type.bits() <= 128 || type.bits() > kMaxIntegerBits) r.refuse();
  };
  switch (inst.opcode) {
    case G_SDIV:
    case G_UDIV:
    case G_SREM:
    case G_UREM: checkWide(inst.def()); return lowerLongDivision(r, inst);
    case G_FPTOSI:
    case G_FPTOUI: checkWide(inst.def()); return lowerWideConversion(r, inst);
    case G_SITOFP:
    case G_UITOFP: checkWide(inst.use(0)); return lowerWideConversion(r, inst);
    case G_LOAD:
    case G_STORE:
    case G_ATOMICRMW_XCHG:
    case G_ATOMICRMW_ADD:
    case G_ATOMIC_CMPXCHG_WITH_SUCCESS:
      if (isAtomic(r.function(), inst)) return lowerAtomic(r, inst);
      [[fallthrough]];
    default: r.refuse();
  }
}

Pieces piecesOf(const Parameter& parameter, Type packedLane) {
  const Type type = parameter.type;
  const Type element = type.element();
  if (element.isPointer() && element != p0) {
    fail("pointers of address space ", type.addressSpace(), " are not supported");
  }
  if (element.bits() > kMaxIntegerBits) {
    fail("integers of more than ", kMaxIntegerBits, " bits are not supported");
  }
  if (packedLane) {
    const unsigned bits = type.lanes() * packedLane.bits();
    return {{packedLane, (bits + 127) / 128}, {bits <= 64 ? s64 : s128, true}};
  }
  if (parameter.isFloat) {
    if (!std::has_single_bit(element.bits())) {
      fail("a float of ", element.bits(), " bits cannot be passed or returned");
    }
    const Type lane = element == s16 ? s32 : element;
    return {{lane, type.lanes()}, {lane, true}};
  }
  if (element.bits() <= 32) return {{s32, type.lanes()}, {s32}};
  // LLVM rounds the width of a lane, but not of a scalar, up to a power of two.
  const unsigned bits = parameter.isVector() ? std::bit_ceil(element.bits()) : element.bits();
  const unsigned words = (bits + 63) / 64;
  return {{Type::scalar(64 * words), words * type.lanes()}, {s64}};
}

void checkVaArg(const Rewriter& r, const Parameter& argument, Type packedLane) {
  const Type type = argument.type;
  if (type.bits() > 128 || (argument.isFloat && !std::has_single_bit(type.elementBits()))) {
    r.refuse();
  }
  const bool isPacked = packedLane == Type::scalar(type.elementBits());
  if (type.isVector() ? !isPacked : type.bits() > 64 && type != s128) r.refuse();
}

Value alignedUp(Rewriter& r, Value pointer, Align align) {
  const auto bytes = static_cast<int64_t>(align.bytes());
  const std::array<Operand, 2> inputs = {r.pointerAdd(pointer, bytes - 1), r.constant(s64, -bytes)};
  return r.build(G_PTRMASK, p0, inputs).value;
}

}  // namespace lathe::isel
