// Loads, stores and the stack, and the constants and addresses that are made where needed.

#include <array>

#include "isel/x86/select/select.h"

namespace lathe::x86 {

using namespace mir;

namespace {

Value materializeInFloatBank(Selector& s, Value constant) {
  const Type type = s.typeOf(constant);
  if (type.bits() > 64) return materializeVector(s, constant);
  const uint64_t word = wordsOf(s, constant)[0];
  if (word == 0) return s.rematerializable(FZero, 16, type, Bank::Fpr, {});
  const Operands address = literalAddress(s, {&word, 1});
  return s.rematerializable(FLoad, wideBytesOf(s, constant), type, Bank::Fpr, address.items());
}

Value materializeNumber(Selector& s, Value constant) {
  const Operand bits = s.function().number(*asNumber(s, constant));
  return s.rematerializable(MovImm, wideBytesOf(s, constant), s.typeOf(constant), Bank::Gpr,
                            {&bits, 1});
}

void selectLoad(Selector& s, Inst inst) { emitLoad(s, inst.def(), addressOf(s, inst.use(0))); }

std::optional<Opcode> inMemoryFormOf(Opcode opcode) {
  switch (opcode) {
    case G_ADD:
    case G_PTR_ADD: return AddTo;
    case G_SUB: return SubFrom;
    case G_AND: return AndInto;
    case G_OR: return OrInto;
    case G_XOR: return XorInto;
    default: return std::nullopt;
  }
}

void selectStore(Selector& s, Inst inst) {
  const Value value = inst.use(0);
  const Value pointer = inst.use(1);
  if (inst.access().ordering == Ordering::SeqCst) {
    if (s.bankOf(value) != Bank::Fpr)
      return emitExchange(s, Xchg, s.temporary(s.typeOf(value)), pointer, value);
    emitStore(s, value, addressOf(s, pointer));
    return s.emit(Mfence, 0, {}, {});
  }
  if (inst.access().isPlain() && s.hasOneUse(value) && selectUpdateInMemory(s, s.current())) return;
  emitStore(s, value, addressOf(s, pointer));
}

void selectPrefetch(Selector& s, Inst inst) {
  constexpr std::array kByLocality = {PrefetchNta, PrefetchT2, PrefetchT1, PrefetchT0};
  s.emit(kByLocality[inst.input(2).imm() & 3], 1, {}, {addressOf(s, inst.use(0))});
}

void emitRoundedDown(Selector& s, Value result, Value value, int32_t extra, int32_t alignment) {
  const Value padded = s.temporary(s64);
  s.emit(Sum, 8, {hinted(padded)}, {value, imm(extra)});
  s.emit(And, 8, {tied(result)}, {padded, imm(-alignment)});
}

}  // namespace

bool selectUpdateInMemory(Selector& s, InstId store) {
  const Value stored = s.function().insts[store].use(0);
  const Value pointer = s.function().insts[store].use(1);
  const std::optional<Opcode> opcode = inMemoryFormOf(s.opcodeOf(stored));
  if (!opcode || s.mustKeepFlags()) return false;
  const Inst operation = s.function().defOf(stored);
  for (size_t side = 0; side < (infoOf(operation.opcode).has(kCommutative) ? 2 : 1); ++side) {
    const std::optional<Inst> load = s.matchLoadAt(store, operation.use(side));
    if (!load || !s.hasOneUse(load->def()) || load->use(0) != pointer) continue;
    s.emit(*opcode, bytesOf(s, stored), {},
           {addressOf(s, pointer), registerOrImmediate(s, operation.use(1 - side))});
    return true;
  }
  return false;
}

void emitLoad(Selector& s, Value result, const Address& address) {
  s.emit(s.bankOf(result) == Bank::Fpr ? FLoad : Load, bytesOf(s, result), {result}, {address});
}

void emitStore(Selector& s, Value value, const Address& address) {
  const unsigned bytes = bytesOf(s, value);
  if (s.bankOf(value) == Bank::Fpr || bytes > 8) return s.emit(FStore, bytes, {}, {address, value});
  s.emit(Store, bytes, {}, {address, registerOrImmediate(s, value)});
}

void addMemoryRules(isel::SelectionRules& rules) {
  rules.materialize =
      materialize<Undefined, Lea, LoadGot, materializeNumber, materializeInFloatBank>;
  rules.on({G_LOAD}, selectLoad);
  rules.on({G_STORE}, selectStore);
  rules.on({G_PREFETCH}, selectPrefetch);
  rules.on({G_BARRIER}, selectBarrier<Keep>);
  rules.on({G_DYN_STACKALLOC}, selectStackAllocate<Allocate, emitRoundedDown>);
  rules.on({G_STACKSAVE}, selectStackSave<ReadStackPointer>);
  rules.on({G_STACKRESTORE}, selectStackRestore<WriteStackPointer>);
}

}  // namespace lathe::x86
