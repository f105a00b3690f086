// Atomic updates and fences.

#include "isel/aarch64/select/select.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

Operand orderOf(Inst inst) {
  switch (inst.access().ordering) {
    case Ordering::Monotonic: return operandFor(Order::Relaxed);
    case Ordering::Acquire: return operandFor(Order::Acquire);
    case Ordering::Release: return operandFor(Order::Release);
    default: return operandFor(Order::Both);
  }
}

void emitUpdate(Selector& s, Opcode opcode, Inst inst, Value operand) {
  s.emit(opcode, bytesOf(s, inst.def()), {early(inst.def())},
         {inst.use(0), operand, orderOf(inst)});
}

template <Opcode kOpcode>
void selectUpdate(Selector& s, Inst inst) {
  emitUpdate(s, kOpcode, inst, inst.use(1));
}

void selectAnd(Selector& s, Inst inst) {
  const Value cleared = s.temporary(s.typeOf(inst.def()));
  s.emit(Orn, wideBytesOf(s, cleared), {cleared}, {xzr, inst.use(1)});
  emitUpdate(s, AtomicClear, inst, cleared);
}

/// The loop compares whole registers.
template <Opcode kOpcode, Opcode kExtension>
void selectExtremum(Selector& s, Inst inst) {
  emitUpdate(s, kOpcode, inst, extendedTo32(s, kExtension, inst.use(1)));
}

void selectCompareExchange(Selector& s, Inst inst) {
  s.emit(CompareExchange, bytesOf(s, inst.def()), {early(inst.def())},
         {inst.use(0), inst.use(1), inst.use(2), orderOf(inst)});
  emitFlagResult(s, inst);
}

void selectFence(Selector& s, Inst inst) {
  constexpr int kInnerShareableLoads = 0b1001;
  constexpr int kInnerShareable = 0b1011;
  if (inst.access().scope == Scope::SingleThread) return;
  const bool onlyAcquires = inst.access().ordering == Ordering::Acquire;
  s.emit(Dmb, 0, {}, {imm(onlyAcquires ? kInnerShareableLoads : kInnerShareable)});
}

}  // namespace

void addAtomicRules(SelectionRules& rules) {
  rules.on({G_ATOMICRMW_XCHG}, selectUpdate<AtomicSwap>);
  rules.on({G_ATOMICRMW_ADD}, selectUpdate<AtomicAdd>);
  rules.on({G_ATOMICRMW_AND}, selectAnd);
  rules.on({G_ATOMICRMW_OR}, selectUpdate<AtomicOr>);
  rules.on({G_ATOMICRMW_XOR}, selectUpdate<AtomicXor>);
  rules.on({G_ATOMICRMW_MAX}, selectExtremum<AtomicMax, G_SEXT>);
  rules.on({G_ATOMICRMW_MIN}, selectExtremum<AtomicMin, G_SEXT>);
  rules.on({G_ATOMICRMW_UMAX}, selectExtremum<AtomicUmax, G_ZEXT>);
  rules.on({G_ATOMICRMW_UMIN}, selectExtremum<AtomicUmin, G_ZEXT>);
  rules.on({G_ATOMIC_CMPXCHG_WITH_SUCCESS}, selectCompareExchange);
  rules.on({G_FENCE}, selectFence);
}

}  // namespace lathe::aarch64
