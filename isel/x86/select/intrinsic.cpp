// The intrinsics: the x87, half floats, atomics on 128 bits, bit fields and the cycle counter.

#include "isel/select/intrinsic_rows.h"
#include "isel/x86/immediates.h"
#include "isel/x86/select/select.h"

namespace lathe::x86 {

using namespace mir;

namespace {

void selectCycleCounter(Selector& s, Inst inst) {
  const Value low = s.temporary(s64);
  const Value high = s.temporary(s64);
  const Value shifted = s.temporary(s64);
  const std::array halves = {Operand::fixed(high, rdx), Operand::fixed(low, rax)};
  if (inst.defCount == 1) {
    s.emit(Rdtsc, 4, {halves[0], halves[1]}, {});
  } else {
    s.emit(Rdtscp, 4, {halves[0], halves[1], Operand::fixed(inst.def(1), rcx)}, {});
  }
  s.emit(Shl, 8, {tied(shifted)}, {high, imm(32)});
  s.emit(Or, 8, {tied(inst.def(0))}, {low, shifted});
}

void selectMonitor(Selector& s, Inst inst) {
  s.emit(Monitor, 8, {},
         {Operand::fixed(inst.use(1), rax), Operand::fixed(inst.use(2), rcx),
          Operand::fixed(inst.use(3), rdx)});
}

void selectWait(Selector& s, Inst inst) {
  s.emit(Mwait, 4, {}, {Operand::fixed(inst.use(1), rcx), Operand::fixed(inst.use(2), rax)});
}

template <Opcode kOpcode>
void selectOnBits(Selector& s, Inst inst) {
  s.emit(kOpcode, bytesOf(s, inst.def()), {inst.def()}, {inst.use(1), inst.use(2)});
}

void selectChecksum(Selector& s, Inst inst) {
  s.emit(Crc32, bytesOf(s, inst.use(2)), {tied(inst.def())}, {inst.use(1), inst.use(2)});
}

/// Intel and AMD promise that an aligned load of 16 bytes is atomic on every CPU with AVX.
void selectPairLoad(Selector& s, Inst inst) {
  const Value whole = s.temporary(s128, Bank::Fpr);
  const Value high = s.temporary(s64, Bank::Fpr);
  s.emit(LoadAligned, 16, {whole}, {addressOf(s, inst.use(1))});
  s.emit(Pshufd, 16, {high}, {whole, imm(picking(2, 3, 2, 3))});
  s.emit(COPY, 0, {inst.def(0)}, {whole});
  s.emit(COPY, 0, {inst.def(1)}, {high});
}

template <Opcode kOpcode>
void selectPairUpdate(Selector& s, Inst inst) {
  s.emit(kOpcode, 16,
         {Operand::fixed(inst.def(0), rax), Operand::fixed(inst.def(1), rdx),
          Operand::fixed(s.temporary(s64), rbx), Operand::fixed(s.temporary(s64), rcx)},
         {inst.use(1), inst.use(2), inst.use(3)});
}

void selectPairCompareExchange(Selector& s, Inst inst) {
  s.emit(Cmpxchg16b, 16, {Operand::fixed(inst.def(0), rax), Operand::fixed(inst.def(1), rdx)},
         {addressOf(s, inst.use(1)), Operand::fixed(inst.use(2), rax),
          Operand::fixed(inst.use(3), rdx), Operand::fixed(inst.use(4), rbx),
          Operand::fixed(inst.use(5), rcx)});
}

constexpr int kCurrentRounding = 4;

/// The instruction converts four lanes, and the other three must raise no flag.
void selectStrictToHalf(Selector& s, Inst inst) {
  const Value alone = s.temporary(s32, Bank::Fpr);
  const Value converted = s.temporary(s32, Bank::Fpr);
  const Value input = s.inBank(Bank::Fpr, inst.use(1));
  s.emit(FAnd, 16, {alone}, {input, literalAddress(s, std::array<uint64_t, 2>{UINT32_MAX, 0})});
  s.emit(ToHalf, 16, {converted}, {alone, imm(kCurrentRounding)});
  s.emit(COPY, 0, {inst.def()}, {converted});
}

void selectHalfConversion(Selector& s, Inst inst) {
  const Value converted = s.temporary(s32, Bank::Fpr);
  if (s.typeOf(inst.def()) == s16) {
    const std::optional<Inst> copy = s.match(inst.use(1), COPY);
    const Value input = s.inBank(Bank::Fpr, copy ? copy->use(0) : inst.use(1));
    s.emit(ToHalf, 16, {converted}, {input, imm(kCurrentRounding)});
  } else {
    // Whatever lies above the half would be converted too, and might raise an exception.
    const Value input = s.inBank(Bank::Fpr, extendedTo32(s, G_ZEXT, inst.use(1)));
    s.emit(FromHalf, 16, {converted}, {input});
  }
  s.emit(COPY, 0, {inst.def()}, {converted});
}

template <Opcode kOpcode, unsigned kBytes>
void selectX87Access(Selector& s, Inst inst) {
  s.emit(kOpcode, kBytes, {}, {addressOf(s, inst.use(1))});
}

template <Opcode kOpcode>
void selectX87Operation(Selector& s, Inst /*inst*/) {
  s.emit(kOpcode, 0, {}, {});
}

/// `fistp` rounds as the control word says.
void selectX87Truncate(Selector& s, Inst inst) {
  constexpr int kTowardsZero = 0xc00;
  const Address result = addressOf(s, inst.use(1));
  const Address saved = result.plus(8);
  const Address changed = result.plus(10);
  s.emit(X87SaveControl, 2, {}, {saved});
  s.emit(X87SaveControl, 2, {}, {changed});
  s.emit(OrInto, 2, {}, {changed, imm(kTowardsZero)});
  s.emit(X87LoadControl, 2, {}, {changed});
  s.emit(X87PopInteger, 8, {}, {result});
  s.emit(X87LoadControl, 2, {}, {saved});
}

void selectX87Compare(Selector& s, Inst inst) {
  constexpr std::array kConditions = {Condition::Above, Condition::AboveOrEqual,
                                      Condition::NotEqual, Condition::NoParity};
  s.emit(X87Compare, 0, {}, {});
  for (size_t at = 0; at < kConditions.size(); ++at) {
    if (s.isDemanded(inst.def(at))) s.emit(Set, 1, {inst.def(at)}, {operandFor(kConditions[at])});
  }
}

constexpr auto kRows = std::to_array<IntrinsicRow>({
#define INTRINSIC(name, results, inputs, select) {results, inputs, select},
#include "isel/x86/intrinsics.def"
#undef INTRINSIC
});

}  // namespace

void addIntrinsicRules(SelectionRules& rules) {
  rules.on({G_INTRINSIC, G_INTRINSIC_W_SIDE_EFFECTS},
           selectIntrinsic<kRows, selectVectorIntrinsic>);
}

}  // namespace lathe::x86
