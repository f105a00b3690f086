#include "isel/x86/emit/expander.h"

#include <algorithm>
#include <array>

#include "isel/x86/runtime_support.h"

namespace lathe::x86 {

using namespace mir;
using isel::Address;

void Expander::expand(Inst inst) {
  switch (rowOf(inst.opcode)) {
    case Row::Allocate: return expandAllocate(inst);
    case Row::SetCanary:
    case Row::CheckCanary: return expandCanary(inst);
    case Row::FetchAnd: return expandFetch(inst, And);
    case Row::FetchOr: return expandFetch(inst, Or);
    case Row::FetchXor: return expandFetch(inst, Xor);
    case Row::FetchPick: return expandFetch(inst, Cmov);
    case Row::SwapPair:
    case Row::AddPair: return expandPairUpdate(inst);
    // fucomip st(1), and fstp st(0).
    case Row::X87Compare: return encoder_.putBytes({0xdf, 0xe9, 0xdd, 0xd8});
    default: return encoder_.encode(inst);
  }
}

void Expander::put(Opcode opcode, unsigned bytes, std::initializer_list<Operand> defs,
                   std::initializer_list<isel::Operands> inputs) {
  std::array<Operand, 8> operands;
  Operand* end = std::ranges::copy(defs, operands.data()).out;
  for (const isel::Operands& input : inputs) end = std::ranges::copy(input.items(), end).out;
  encoder_.encode({opcode, static_cast<uint16_t>(defs.size()),
                   static_cast<uint32_t>(end - operands.data()), bytes, operands.data()});
}

void Expander::putJumpBack(Condition condition, uint32_t target) {
  constexpr uint8_t kShortJump = 0x70;
  encoder_.putBytes({static_cast<uint8_t>(kShortJump + static_cast<uint8_t>(condition)),
                     static_cast<uint8_t>(target - (encoder_.offset() + 2))});
}

void Expander::probeDownTo(Reg target) {
  const auto probe = [&] { put(Test, 4, {}, {Address{rsp}, rax}); };
  const uint32_t loop = encoder_.offset();
  probe();
  encoder_.add(rsp, rsp, -isel::kProbeInterval);
  put(Cmp, 8, {}, {rsp, target});
  putJumpBack(Condition::Above, loop);
  encoder_.add(rsp, target, 0);
  probe();
}

void Expander::loadGuard(Reg to, Operand guard) {
  if (guard.is(OperandKind::Imm))
    return encoder_.putBytes(loadFromThreadBlock(to, guard.imm()).bytes);
  put(LoadGot, 8, {to}, {guard, isel::imm(0)});
  put(Load, 8, {to}, {Address{to}});
}

/// Either way the temporary ends as zero, so the guard's value does not linger in a register.
void Expander::expandCanary(Inst inst) {
  const Reg temporary = inst.first[0].reg();
  const Address canary{inst.input(0)};
  loadGuard(temporary, inst.input(1));
  if (inst.opcode == SetCanary) {
    put(Store, 8, {}, {canary, temporary});
    return put(MovImm, 4, {temporary}, {isel::imm(0)});
  }
  put(Sub, 8, {temporary}, {temporary, canary});
  encoder_.putIf(Condition::NotEqual, [&] {
    put(Call, 8, {}, {inst.input(2)});
    put(Ud2, 0, {}, {});
  });
}

void Expander::expandAllocate(Inst inst) {
  const Reg result = inst.first[0].reg();
  if (inst.input(0) != result) put(COPY, 8, {result}, {inst.input(0)});
  put(Neg, 8, {result}, {result});
  put(Add, 8, {result}, {result, rsp});
  probeDownTo(result);
  if (frame_.outgoingAlign() > isel::kStackAlign)
    encoder_.alignStackPointer(frame_.outgoingAlign());
  encoder_.add(result, rsp, frame_.outgoingBytes());
}

void Expander::expandFetch(Inst inst, Opcode operation) {
  const unsigned bytes = inst.bytes();
  const unsigned wide = std::max(bytes, 4U);
  const Operand next = inst.first[1];
  const Address cell{inst.input(0)};
  put(Load, bytes, {rax}, {cell});
  const uint32_t retry = encoder_.offset();
  put(COPY, wide, {next}, {inst.input(1)});
  if (operation == Cmov) {
    put(Cmp, bytes, {}, {rax, next});
    put(Cmov, wide, {next}, {next, rax, inst.input(2)});
  } else {
    put(operation, wide, {next}, {next, rax});
  }
  put(Cmpxchg, bytes, {rax}, {cell, rax, next});
  putJumpBack(Condition::NotEqual, retry);
}

/// The first two loads are only a guess, which a failed exchange corrects.
void Expander::expandPairUpdate(Inst inst) {
  const Address cell{inst.input(0)};
  put(Load, 8, {rax}, {cell});
  put(Load, 8, {rdx}, {cell.plus(8)});
  const uint32_t retry = encoder_.offset();
  put(COPY, 8, {rbx}, {inst.input(1)});
  put(COPY, 8, {rcx}, {inst.input(2)});
  if (inst.opcode == AddPair) {
    put(Add, 8, {rbx}, {rbx, rax});
    put(Adc, 8, {rcx}, {rcx, rdx});
  }
  put(Cmpxchg16b, 16, {}, {cell});
  putJumpBack(Condition::NotEqual, retry);
}

}  // namespace lathe::x86
