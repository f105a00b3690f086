// Atomic updates and fences. A locked instruction serves every ordering.

#include "isel/x86/select/select.h"

namespace lathe::x86 {

using namespace mir;

namespace {

void selectSwap(Selector& s, Inst inst) {
  emitExchange(s, Xchg, inst.def(), inst.use(0), inst.use(1));
}

/// `kLocked` forgets the old value, and `kFetch` keeps it.
template <Opcode kLocked, Opcode kFetch>
void selectUpdate(Selector& s, Inst inst) {
  const unsigned bytes = bytesOf(s, inst.def());
  if (!s.isDemanded(inst.def())) {
    s.emit(kLocked, bytes, {}, {addressOf(s, inst.use(0)), registerOrImmediate(s, inst.use(1))});
  } else if (kFetch == Xadd) {
    emitExchange(s, Xadd, inst.def(), inst.use(0), inst.use(1));
  } else {
    s.emit(kFetch, bytes, {Operand::fixed(inst.def(), rax), early(s.temporary(s64))},
           {inst.use(0), inst.use(1)});
  }
}

template <Condition kKeepsOld>
void selectExtremum(Selector& s, Inst inst) {
  s.emit(FetchPick, bytesOf(s, inst.def()),
         {Operand::fixed(inst.def(), rax), early(s.temporary(s64))},
         {inst.use(0), inst.use(1), operandFor(kKeepsOld)});
}

void selectCompareExchange(Selector& s, Inst inst) {
  s.emit(Cmpxchg, bytesOf(s, inst.def()), {Operand::fixed(inst.def(), rax)},
         {addressOf(s, inst.use(0)), Operand::fixed(inst.use(1), rax), inst.use(2)});
  emitFlagResult(s, inst);
}

/// The CPU keeps every order but that of a store before a load.
void selectFence(Selector& s, Inst inst) {
  if (inst.access().ordering == Ordering::SeqCst && inst.access().scope != Scope::SingleThread)
    s.emit(Mfence, 0, {}, {});
}

}  // namespace

/// After the result come the address's three operands, and then the value.
void emitExchange(Selector& s, Opcode opcode, Value old, Value pointer, Value value) {
  s.emit(opcode, bytesOf(s, value), {tied(old, 3)}, {addressOf(s, pointer), value});
}

void addAtomicRules(SelectionRules& rules) {
  rules.on({G_ATOMICRMW_XCHG}, selectSwap);
  rules.on({G_ATOMICRMW_ADD}, selectUpdate<LockedAdd, Xadd>);
  rules.on({G_ATOMICRMW_AND}, selectUpdate<LockedAnd, FetchAnd>);
  rules.on({G_ATOMICRMW_OR}, selectUpdate<LockedOr, FetchOr>);
  rules.on({G_ATOMICRMW_XOR}, selectUpdate<LockedXor, FetchXor>);
  rules.on({G_ATOMICRMW_MIN}, selectExtremum<Condition::Less>);
  rules.on({G_ATOMICRMW_UMIN}, selectExtremum<Condition::Below>);
  rules.on({G_ATOMICRMW_MAX}, selectExtremum<Condition::Greater>);
  rules.on({G_ATOMICRMW_UMAX}, selectExtremum<Condition::Above>);
  rules.on({G_ATOMIC_CMPXCHG_WITH_SUCCESS}, selectCompareExchange);
  rules.on({G_FENCE}, selectFence);
}

}  // namespace lathe::x86
