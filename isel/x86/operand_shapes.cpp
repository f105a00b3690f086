#include "isel/x86/operand_shapes.h"

#include "isel/x86/vector_rows.h"

namespace lathe::x86 {

using namespace mir;

namespace {

/// For the rows whose operands asmjit gets in turn, and checks itself.
constexpr std::string_view kPlain = "r?=pp?p?";

bool hasOperandForEachLetter(Inst inst) {
  const VectorRow& row = kVectorTable[inst.opcode];
  const auto addresses = std::ranges::count(inst.inputs(), OperandKind::Address, &Operand::kind);
  return inst.defCount == (row.result() == Letter::NoResult ? 0 : 1) &&
         inst.inputs().size() == row.inputCount() + 2 * addresses;
}

}  // namespace

isel::OperandShape operandShapeOf(Inst inst) {
  if (inst.opcode == COPY) return {"m=m"};
  if (kVectorTable.contains(inst.opcode)) {
    return {hasOperandForEachLetter(inst) ? "r?=p*" : isel::kNoOperandsFit};
  }
  switch (rowOf(inst.opcode)) {
    case Row::Undefined:
    case Row::Parameters:
    case Row::Keep:
    case Row::Ret:
    case Row::CopyBytes:
    case Row::SetJump:
    case Row::LongJump:
    case Row::Invoke: return {".*=.*"};
    case Row::X87Add:
    case Row::X87Sub:
    case Row::X87Mul:
    case Row::X87Div:
    case Row::X87Sqrt:
    case Row::X87Compare:
    case Row::Mfence:
    case Row::Pause:
    case Row::Unreachable:
    case Row::Ud2:
    case Row::Int3: return {"="};
    case Row::FZero:
    case Row::AllOnes:
    case Row::ReadStackPointer:
    case Row::ThreadPointer: return {"r="};
    case Row::Rdtsc: return {"rr="};
    case Row::WriteStackPointer: return {"=r"};
    case Row::Allocate: return {"r=r"};
    case Row::MovImm: return {"r=n"};
    case Row::LoadGot: return {"r=gi"};
    case Row::Lea: return {"r=a"};
    case Row::Sum: return {"r=rp"};
    case Row::FSqrt:
    case Row::FRound:
    case Row::FResize:
    case Row::FromInt32:
    case Row::FromInt64:
    case Row::ToInt32:
    case Row::ToInt64:
    case Row::Load:
    case Row::LoadSigned32:
    case Row::LoadSigned64: return {"r=mi?"};
    case Row::MulWide:
    case Row::ImulWide:
    case Row::Div:
    case Row::Idiv: return {"rr=rm"};
    case Row::Xchg:
    case Row::Xadd:
    case Row::Cmpxchg: return {"r=arr?"};
    case Row::LockedAdd:
    case Row::LockedAnd:
    case Row::LockedOr:
    case Row::LockedXor: return {"=ar|=ai"};
    case Row::Cmpxchg16b: return {"rr=arrrr"};
    case Row::FetchAnd:
    case Row::FetchOr:
    case Row::FetchXor: return {"rr=rr"};
    case Row::FetchPick: return {"rr=rrk"};
    case Row::SwapPair:
    case Row::AddPair: return {"rrrr=rrr"};
    case Row::Set: return {"r=k"};
    case Row::Cmov: return {"r=rmk"};
    case Row::FCmov: return {"r=rrk"};
    case Row::SaveVarargs: return {"=sii"};
    case Row::SetCanary:
    case Row::CheckCanary: return {"r=sgg|r=sig"};
    case Row::ThreadAddress:
    case Row::ThreadCall: return {"r=g.?"};
    case Row::Call:
    case Row::TailCall: return {"r*=g.*|r*=m.*"};
    case Row::Jmp: return {"=", 1};
    case Row::Jcc: return {"=k", 2};
    case Row::JmpTable: return {"rr=ri*", 1, /*isTable=*/true};
    default: return {kPlain};
  }
}

}  // namespace lathe::x86
