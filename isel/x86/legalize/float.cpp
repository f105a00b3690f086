#include "isel/x86/legalize/float.h"

#include "isel/legalize/actions.h"
#include "isel/legalize/cpu_rules.h"
#include "support/error.h"

namespace lathe::x86 {

using namespace mir;
using isel::callIntrinsic;
using isel::Rewriter;

namespace {

constexpr Access kScratchAccess = {Align(16)};

void push(Rewriter& r, std::string_view intrinsic, Value value) {
  r.store(value, r.scratchSlot(), kScratchAccess);
  callIntrinsic(r, intrinsic, {}, {r.scratchSlot()});
}

Value pop(Rewriter& r, std::string_view intrinsic, Type type) {
  callIntrinsic(r, intrinsic, {}, {r.scratchSlot()});
  return r.load(type, r.scratchSlot(), kScratchAccess);
}

Value compute(Rewriter& r, std::string_view intrinsic, Inst inst) {
  for (const Operand input : inst.inputs()) pushOnX87(r, input.value());
  callIntrinsic(r, intrinsic, {}, {});
  return popFromX87(r, kExtended);
}

Value compare(Rewriter& r, Predicate predicate, Value lhs, Value rhs) {
  if (holdsFor(predicate, outcome::kUnordered)) {
    return r.binary(G_XOR, compare(r, inverted(predicate), lhs, rhs), -1);
  }
  if (predicate == Predicate::FOlt || predicate == Predicate::FOle) {
    return compare(r, swapped(predicate), rhs, lhs);
  }
  pushOnX87(r, rhs);
  pushOnX87(r, lhs);
  const std::span<const Value> holds = callIntrinsic(r, "x87.compare", {s1, s1, s1, s1}, {});
  switch (predicate) {
    case Predicate::FOgt: return holds[0];
    case Predicate::FOge: return holds[1];
    case Predicate::FOeq: return r.binary(G_XOR, holds[0], holds[1]);
    case Predicate::FOne: return holds[2];
    default: return holds[3];
  }
}

Value resizeFloat(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.def());
  const Type from = r.typeOf(inst.use(0));
  if (type == s16 || type == s128 || from == s128) return isel::libcall(r, inst).value;
  pushOnX87(r, from == s16 ? r.cast(G_FPEXT, s32, inst.use(0)) : inst.use(0));
  return popFromX87(r, type);
}

Value fromInteger(Rewriter& r, Inst inst) {
  const bool isSigned = inst.opcode == G_SITOFP;
  const Value value = inst.use(0);
  const unsigned bits = r.typeOf(value).bits();
  if (bits > 128) return isel::lowerOutsize(r, inst);
  if (bits > 64) return isel::libcall(r, inst).value;

  push(r, "x87.push_integer", r.resize(isel::extensionFor(isSigned), s64, value));
  if (!isSigned && bits == 64) {
    constexpr int64_t kTwoToThe64 = 0x5f80'0000;
    const Value isNegative = r.truncate(s32, r.signOf(value));
    pushOnX87(r, r.binary(G_AND, isNegative, kTwoToThe64));
    callIntrinsic(r, "x87.add", {}, {});
  }
  return popFromX87(r, kExtended);
}

Value toInteger(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.def());
  if (type.bits() > 128) return isel::lowerOutsize(r, inst);
  if (type.bits() > 64) return isel::libcall(r, inst).value;
  if (type == s64 && inst.opcode == G_FPTOUI) return isel::lowerFloat(r, inst);
  pushOnX87(r, inst.use(0));
  return r.truncate(type, pop(r, "x87.pop_integer", s64));
}

bool touchesExtended(const Rewriter& r, Inst inst) {
  const OpcodeInfo& info = infoOf(inst.opcode);
  if (info.has(kFloatResult) && r.typeOf(inst.def()) == kExtended) return true;
  return info.has(kFloatInputs) && r.typeOf(inst.use(inst.opcode == G_FCMP ? 1 : 0)) == kExtended;
}

}  // namespace

void pushOnX87(Rewriter& r, Value value) {
  push(r, concat("x87.push", r.typeOf(value).bits()), value);
}

Value popFromX87(Rewriter& r, Type type) { return pop(r, concat("x87.pop", type.bits()), type); }

Value lowerExtended(Rewriter& r, Inst inst) {
  if (!touchesExtended(r, inst)) return isel::lowerOutsize(r, inst);
  switch (inst.opcode) {
    case G_FADD: return compute(r, "x87.add", inst);
    case G_FSUB: return compute(r, "x87.sub", inst);
    case G_FMUL: return compute(r, "x87.mul", inst);
    case G_FDIV: return compute(r, "x87.div", inst);
    case G_FSQRT: return compute(r, "x87.sqrt", inst);
    case G_FCMP: return compare(r, inst.input(0).predicate(), inst.use(1), inst.use(2));
    case G_FPEXT:
    case G_FPTRUNC: return resizeFloat(r, inst);
    case G_SITOFP:
    case G_UITOFP: return fromInteger(r, inst);
    case G_FPTOSI:
    case G_FPTOUI: return toInteger(r, inst);
    case G_FNEG:
    case G_FABS:
    case G_FCOPYSIGN:
    case G_FMINNUM:
    case G_FMAXNUM:
    case G_FMINIMUM:
    case G_FMAXIMUM:
    case G_FMINIMUMNUM:
    case G_FMAXIMUMNUM:
    case G_IS_FPCLASS:
    case G_FPTOSI_SAT:
    case G_FPTOUI_SAT: return isel::lowerFloat(r, inst);
    default: return isel::libcall(r, inst).value;
  }
}

bool hasF16c(const Function& function, Inst /*inst*/) {
  return function.attributes.features.contains(Feature::F16c);
}

Value extendHalf(Rewriter& r, Inst inst) {
  const Value single = callIntrinsic(r, "f16c.from_half", {s32}, {inst.use(0)})[0];
  return r.cast(G_FPEXT, r.typeOf(inst.def()), single);
}

/// A double must not be rounded to a float first.
Value truncateToHalf(Rewriter& r, Inst inst) {
  if (r.typeOf(inst.use(0)) != s32) return isel::libcall(r, inst).value;
  return callIntrinsic(r, "f16c.to_half", {s16}, {inst.use(0)})[0];
}

}  // namespace lathe::x86
