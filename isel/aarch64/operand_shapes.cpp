#include "isel/aarch64/operand_shapes.h"

#include <bit>

#include "isel/aarch64/vector_rows.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

/// For the rows whose operands asmjit gets in turn, and checks itself.
constexpr std::string_view kPlain = "r?=oo?o?o?k?";

/// Only these have a register and yet no size.
bool mayLackSize(Inst inst) {
  return inst.operandCount == 0 || !inst.first[0].is(OperandKind::Reg) ||
         inst.opcode == CopyBytes || machine().info(inst.opcode).has(kNoCode | kTerminator);
}

bool hasOperandForEachLetter(Inst inst) {
  return std::ranges::equal(
      inst.operands(), kVectorTable[inst.opcode].letters, [](Operand operand, char letter) {
        return operand.is(letter == 'i' ? OperandKind::Imm : OperandKind::Reg);
      });
}

}  // namespace

isel::OperandShape operandShapeOf(Inst inst) {
  const unsigned bytes = inst.variant;
  if (bytes == 0 ? !mayLackSize(inst) : bytes > 16 || !std::has_single_bit(bytes))
    return {isel::kNoOperandsFit};
  if (inst.opcode == COPY) return {"r=m|s=r"};
  if (kVectorTable.contains(inst.opcode)) {
    return {hasOperandForEachLetter(inst) ? "r=.*" : isel::kNoOperandsFit};
  }
  switch (rowOf(inst.opcode)) {
    case Row::Undefined:
    case Row::Parameters:
    case Row::Keep:
    case Row::Ret:
    case Row::Invoke: return {".*=.*"};
    case Row::Yield:
    case Row::Unreachable: return {"="};
    case Row::ReadCounter:
    case Row::ReadStackPointer:
    case Row::ThreadPointer: return {"r="};
    case Row::WriteStackPointer: return {"=r"};
    case Row::StripSignature:
    case Row::Allocate: return {"r=r"};
    case Row::AddressOf: return {"r=d"};
    case Row::LoadGot: return {"r=gi"};
    case Row::Load:
    case Row::LoadSigned32:
    case Row::LoadSigned64:
    case Row::LoadAlone: return {"r=bk?|r=d"};
    case Row::LoadAcquire: return {"r=b"};
    case Row::Store:
    case Row::StoreAlone: return {"=rbk?|=rd"};
    case Row::StoreRelease: return {"=rb"};
    case Row::LoadPair: return {"rr=bk?"};
    case Row::StorePair: return {"=rrbk?"};
    case Row::CopyBytes: return {"rrr=rrr"};
    case Row::Prefetch: return {"=ri"};
    case Row::LaneFromInteger: return {"r=rir"};
    case Row::LaneToInteger:
    case Row::LaneToFloat: return {"r=ri"};
    case Row::SelectVector:
    case Row::AtomicAdd:
    case Row::AtomicClear:
    case Row::AtomicXor:
    case Row::AtomicOr:
    case Row::AtomicMax:
    case Row::AtomicMin:
    case Row::AtomicUmax:
    case Row::AtomicUmin:
    case Row::AtomicSwap: return {"r=rrk"};
    case Row::CompareExchange: return {"r=rrrk"};
    case Row::SwapPair:
    case Row::AddPair: return {"rrr=rrr"};
    case Row::CompareExchangePair: return {"rrr=rrrrr"};
    case Row::SaveVarargs: return {"=sii"};
    case Row::SetCanary:
    case Row::CheckCanary: return {"r=sgg|r=sig"};
    case Row::ThreadAddress:
    case Row::ThreadCall: return {"r=g.?"};
    case Row::Call:
    case Row::TailCall: return {"r*=g.*|r*=r.*"};
    case Row::B: return {"=", 1};
    case Row::Bcc: return {"=k", 2};
    case Row::Cbz:
    case Row::Cbnz: return {"=r", 2};
    case Row::Tbz:
    case Row::Tbnz: return {"=ri", 2};
    case Row::BrTable: return {"=ri*", 1, /*isTable=*/true};
    default: return {kPlain};
  }
}

}  // namespace lathe::aarch64
