#include "isel/x86/emit/encoder.h"

#include <array>

#include "isel/callee_pops.h"
#include "isel/x86/abi.h"
#include "isel/x86/emit/asmjit_writer.h"
#include "isel/x86/runtime_support.h"
#include "isel/x86/vector_rows.h"
#include "support/error.h"

namespace lathe::x86 {

using namespace mir;
using runtime::RelocationKind;

namespace {

/// How a row's operands become the assembler's. Unless a form says otherwise, all have the size
/// that the instruction's variant gives.
enum class Form : uint8_t {
  Plain,          ///< Each operand in turn
  Modify,         ///< The same, but the result is its first input and is written once
  AddTo,          ///< Plain, or `inc` or `dec`
  Unsized,        ///< An address alone, of no size
  Implicit,       ///< None: they are in the registers that the instruction implies
  Checksum,       ///< A Modify whose result has at least 32 bits
  Accumulate,     ///< Only the last operand; the others are rax and rdx
  Locked,         ///< The address and the last operand, atomically
  LockedAddress,  ///< The address alone, atomically
  LowLane,        ///< Plain, but it keeps the rest of its result's register, and so waits for that
  FloatMove,      ///< Plain, with the move that fits the size
  ZeroExtend,     ///< From the variant's size to the whole register
  SignExtend32,   ///< From the variant's size to 32 bits
  SignExtend64,   ///< From the variant's size to 64 bits
  FromInt32,      ///< A LowLane whose input has 32 bits
  FromInt64,      ///< A LowLane whose input has 64 bits
  ToInt32,        ///< Its result has 32 bits
  ToInt64,        ///< Its result has 64 bits
  Vector,         ///< As the letters of its row in vector_instructions.def say
  Pseudo,         ///< Code of its own, in `encodePseudo`
  Expanded,       ///< Other rows, which the expander puts in its place
};

struct Encoding {
  Form form;
  Id id;
  /// For Form::Vector, the one with AVX.
  Id doubleId;
  /// Of its inputs, but for those in an address.
  Bank bank;

  Id idFor(unsigned bytes) const { return bytes == 8 && doubleId != Id::kIdNone ? doubleId : id; }
};

constexpr auto kEncodings = std::to_array<Encoding>({
#define INSTRUCTION(name, form, id, doubleId, operands, upper, traits) \
  {Form::form, Id::kId##id, Id::kId##doubleId,                         \
   ((traits) & kFloatInputs) != 0 ? Bank::Fpr : Bank::Gpr},
#include "isel/x86/instructions.def"
#undef INSTRUCTION
});

using Converted = std::array<asmjit::Operand, 6>;

Id floatMoveFor(unsigned bytes) {
  return bytes == 4 ? Id::kIdMovss : bytes == 8 ? Id::kIdMovsd : Id::kIdMovups;
}

}  // namespace

class Encoder::Assembly : public AsmjitWriter {
 public:
  using AsmjitWriter::AsmjitWriter;

  void encode(Inst inst) {
    current_ = inst;
    if (inst.opcode == COPY) return encodeCopy(inst);
    const Encoding& encoding = kEncodings[static_cast<size_t>(rowOf(inst.opcode))];
    const unsigned bytes = inst.bytes();
    const Id id = encoding.idFor(bytes);
    const Bank bank = encoding.bank;
    switch (encoding.form) {
      case Form::Plain: return putAll(id, inst.operands(), bytes, bank);
      case Form::Modify:
        if (hasAvx_ && kVexForms[id].merges)
          return putAll(kVexForms[id].id, inst.operands(), bytes, bank);
        return putAll(id, inst.inputs(), bytes, bank);
      case Form::AddTo: return encodeAddTo(inst);
      case Form::Unsized: return put(id, integer(inst.input(0), 0));
      case Form::Implicit: return put(id);
      case Form::Checksum:
        return put(id, gpr(inst.first[0].reg(), std::max(bytes, 4U)),
                   integer(inst.input(1), bytes));
      case Form::Accumulate: return encodeAccumulate(id, inst);
      case Form::Locked:
        if (id != Id::kIdXchg) assembler_.lock();
        return put(id, integer(inst.input(0), bytes), integer(inst.operands().back(), bytes));
      case Form::LockedAddress: assembler_.lock(); return put(id, integer(inst.input(0), bytes));
      case Form::LowLane: breakDependency(inst); return putAll(id, inst.operands(), bytes, bank);
      case Form::FloatMove: return putAll(floatMoveFor(bytes), inst.operands(), bytes, Bank::Fpr);
      case Form::ZeroExtend:
        return putToInteger(bytes >= 4 ? Id::kIdMov : id, inst, std::max(bytes, 4U), bank);
      case Form::SignExtend32:
      case Form::ToInt32: return putToInteger(id, inst, 4, bank);
      case Form::SignExtend64: return putToInteger(bytes == 4 ? Id::kIdMovsxd : id, inst, 8, bank);
      case Form::ToInt64: return putToInteger(id, inst, 8, bank);
      case Form::FromInt32: return putFromInteger(id, inst, 4);
      case Form::FromInt64: return putFromInteger(id, inst, 8);
      case Form::Vector: return encodeVector(hasAvx_ ? encoding.doubleId : encoding.id, inst);
      case Form::Pseudo: return encodePseudo(inst);
      case Form::Expanded: return check(runtime::kInvalidInstruction);
    }
  }

 private:
  void putAll(asmjit::InstId id, std::span<const Operand> operands, unsigned bytes, Bank bank) {
    const bool countsInCl = current_.opcode >= Shl && current_.opcode <= Shrd;
    const size_t second = !operands.empty() && operands[0].is(OperandKind::Address) ? 3 : 1;
    if (operands.size() == second + 1 && !countsInCl)
      return put(id, convert(operands[0], bytes, bank), convert(operands[second], bytes, bank));
    Converted converted;
    size_t count = 0;
    for (size_t at = 0; at < operands.size(); at += operands[at].is(OperandKind::Address) ? 3 : 1) {
      converted[count++] = convert(operands[at], bytes, bank);
    }
    if (countsInCl && converted[count - 1].LATHE_ASMJIT(isReg, is_reg)())
      converted[count - 1] = aj::cl;
    if (count > 3) return emit(id, converted[0], converted[1], converted[2], &converted[3]);
    put(id, converted[0], converted[1], converted[2]);
  }

  void encodeVector(Id id, Inst inst) {
    Converted converted;
    size_t count = 0;
    const Operand* next = inst.first;
    const VectorRow& row = kVectorTable[inst.opcode];
    if (row.result() == Letter::Gathered) return encodeGather(id, row, inst);
    for (const char each : row.letters) {
      const auto letter = static_cast<Letter>(each);
      if (letter == Letter::NoResult) continue;
      const Operand* operand = next;
      next += operand->is(OperandKind::Address) ? 3 : 1;
      if (letter == Letter::Accumulator || (letter == Letter::Replaced && !hasAvx_)) continue;
      if (letter == Letter::Condition) continue;
      if (letter != Letter::AddressInRdi && fixedRegisterOf(letter) != Reg::None) continue;
      unsigned bytes = inst.bytes();
      if (letter == Letter::Narrow || letter == Letter::Count) bytes = 16;
      if (letter == Letter::Integer && bytes != 8) bytes = 4;
      if (letter == Letter::Address) bytes = 0;
      const Bank bank = letter == Letter::Integer ? Bank::Gpr : Bank::Fpr;
      converted[count++] =
          letter == Letter::AddressInRdi ? aj::ptr(aj::rdi) : convert(*operand, bytes, bank);
    }
    emit(id, converted[0], converted[1], converted[2], &converted[3]);
    if (row.result() != Letter::Flag) return;
    putSet(static_cast<Condition>(inst.operands().back().imm()), rcx);
    put(Id::kIdMovzx, aj::ecx, aj::cl);
  }

  /// The instruction merges into its result and clears its mask, so both are copies.
  void encodeGather(Id id, const VectorRow& row, Inst inst) {
    const auto bytesOf = [&](size_t at) {
      return row.input(at) == Letter::Narrow ? 16U : inst.bytes();
    };
    const auto scale = static_cast<unsigned>(inst.input(4).imm());
    if (!std::has_single_bit(scale) || scale > 8) fail("a gather's scale is 1, 2, 4 or 8");
    const aj::Vec result = vector(inst.first[0].reg(), bytesOf(0));
    const aj::Vec mask = vector(inst.first[1].reg(), bytesOf(0));
    put(Id::kIdMovaps, result, vector(inst.input(0).reg(), bytesOf(0)));
    put(Id::kIdMovaps, mask, vector(inst.input(3).reg(), bytesOf(0)));
    const aj::Vec indices = vector(inst.input(2).reg(), bytesOf(2));
    put(id, result, aj::ptr(gpr(inst.input(1).reg()), indices, std::countr_zero(scale)), mask);
  }

  void putSet(Condition condition, Reg result) {
    put(aj::Inst::LATHE_ASMJIT(setccFromCond, setcc_from_cond)(codeOf(condition)), gpr(result, 1));
  }

  void putToInteger(Id id, Inst inst, unsigned resultBytes, Bank from) {
    put(id, gpr(inst.first[0].reg(), resultBytes), convert(inst.first[1], inst.bytes(), from));
  }

  void putFromInteger(Id id, Inst inst, unsigned inputBytes) {
    breakDependency(inst);
    put(id, xmm(inst.first[0].reg()), integer(inst.first[1], inputBytes));
  }

  void breakDependency(Inst inst) {
    const Reg result = inst.first[0].reg();
    if (inst.first[1] != Operand(result)) put(Id::kIdXorps, xmm(result), xmm(result));
  }

  void encodeCopy(Inst inst) {
    const auto isVector = [](Operand place) {
      return place.is(OperandKind::Reg) && isXmm(place.reg());
    };
    const bool toVector = isVector(inst.first[0]);
    const bool fromVector = isVector(inst.first[1]);
    if (!toVector && !fromVector) {
      return put(Id::kIdMov, integer(inst.first[0], inst.bytes()),
                 integer(inst.first[1], inst.bytes()));
    }
    const bool touchesSlot =
        inst.first[0].is(OperandKind::Slot) || inst.first[1].is(OperandKind::Slot);
    Id id = inst.bytes() == 4 ? Id::kIdMovd : Id::kIdMovq;
    if (toVector && fromVector) {
      id = Id::kIdMovaps;
    } else if (touchesSlot) {
      id = floatMoveFor(inst.bytes());
    }
    // The allocator saves a register that it borrows at the widest that the bank can have.
    const unsigned bytes = hasAvx_ ? inst.bytes() : std::min<unsigned>(inst.bytes(), 16);
    put(id, convert(inst.first[0], bytes, toVector ? Bank::Fpr : Bank::Gpr),
        convert(inst.first[1], bytes, fromVector ? Bank::Fpr : Bank::Gpr));
  }

  void encodeAccumulate(Id id, Inst inst) {
    if (inst.opcode == Div) put(Id::kIdXor, aj::edx, aj::edx);
    if (inst.opcode == Idiv) put(inst.bytes() == 8 ? Id::kIdCqo : Id::kIdCdq);
    put(id, integer(inst.input(1), inst.bytes()));
  }

  void encodePseudo(Inst inst) {
    switch (rowOf(inst.opcode)) {
      case Row::MovImm: return encodeMovImm(inst);
      case Row::Clear:
        return put(Id::kIdXor, gpr(inst.first[0].reg(), 4), gpr(inst.first[0].reg(), 4));
      case Row::LoadGot: return encodeLoadGot(inst);
      case Row::Sum: return encodeSum(inst);
      case Row::Set: return putSet(conditionOf(inst), inst.first[0].reg());
      case Row::Cmov: return encodeCmov(inst);
      case Row::FCmov: return encodeFloatCmov(inst);
      case Row::FZero: return put(Id::kIdXorps, xmm(inst.first[0].reg()), xmm(inst.first[0].reg()));
      case Row::AllOnes:
        return put(Id::kIdPcmpeqd, vector(inst.first[0].reg(), inst.bytes()),
                   vector(inst.first[0].reg(), inst.bytes()));
      case Row::CopyBytes: return putBytes({0xf3, 0xa4});
      case Row::ReadStackPointer: return put(Id::kIdMov, gpr(inst.first[0].reg()), aj::rsp);
      case Row::WriteStackPointer: return put(Id::kIdMov, aj::rsp, gpr(inst.first[0].reg()));
      case Row::SaveVarargs: return encodeSaveVarargs(inst);
      case Row::Call:
        if (clearsUpperHalves(inst)) put(Id::kIdVzeroupper);
        encodeTransfer(Id::kIdCall, 0xe8, &inst.input(0));
        if (function_->attributes.marksReturnSites()) put(Id::kIdEndbr64);
        if (const int32_t popped = isel::stackChangeOf(inst))
          put(Id::kIdSub, aj::rsp, asmjit::Imm(popped));
        return;
      case Row::ThreadPointer:
      case Row::ThreadAddress:
      case Row::ThreadCall:
      case Row::SetJump:
      case Row::LongJump: return putFixed(fixedCodeOf(inst, *context_));
      case Row::TailCall: return encodeTransfer(Id::kIdJmp, 0xe9, &inst.input(0));
      case Row::JmpTable: return encodeJumpTable(inst);
      default: return;
    }
  }

  void putFixed(const isel::FixedCode& code) {
    code.relocateIn(stream_, offset());
    putBytes(code.bytes);
  }

  void encodeMovImm(Inst inst) {
    const Operand number = inst.input(0);
    const uint64_t bits =
        number.is(OperandKind::Imm) ? number.imm() : function_->literals[number.literal()][0];
    if (inst.bytes() == 4 || bits >> 32 == 0) {
      return put(Id::kIdMov, gpr(inst.first[0].reg(), 4), asmjit::Imm(static_cast<uint32_t>(bits)));
    }
    put(Id::kIdMov, gpr(inst.first[0].reg()), asmjit::Imm(static_cast<int64_t>(bits)));
  }

  void encodeLoadGot(Inst inst) {
    const aj::Gp result = gpr(inst.first[0].reg());
    put(Id::kIdMov, result, referTo({inst.input(0).symbol(), 0, RelocationKind::X86GotLoad}, 8));
    if (const int32_t offset = inst.input(1).imm(); offset != 0)
      put(Id::kIdLea, result, aj::ptr(result, offset));
  }

  void encodeSum(Inst inst) {
    const unsigned bytes = inst.bytes();
    const Reg lhs = inst.input(0).reg();
    const Operand& rhs = inst.input(1);
    const aj::Gp result = gpr(inst.first[0].reg(), bytes);
    if (inst.first[0] == inst.input(0)) {
      if (rhs == Operand::ofImm(1)) return put(Id::kIdInc, result);
      if (rhs == Operand::ofImm(-1)) return put(Id::kIdDec, result);
      return put(Id::kIdAdd, result, integer(rhs, bytes));
    }
    if (rhs.is(OperandKind::Imm)) return put(Id::kIdLea, result, aj::ptr(gpr(lhs), rhs.imm()));
    if (rhs.is(OperandKind::Reg) && rhs != inst.first[0]) {
      return put(Id::kIdLea, result, aj::ptr(gpr(lhs), gpr(rhs.reg())));
    }
    if (rhs != inst.first[0]) put(Id::kIdMov, result, integer(rhs, bytes));
    put(Id::kIdAdd, result, gpr(lhs, bytes));
  }

  void encodeAddTo(Inst inst) {
    const Operand addend = inst.operands().back();
    const asmjit::Operand place = integer(inst.input(0), inst.bytes());
    if (addend == Operand::ofImm(1)) return put(Id::kIdInc, place);
    if (addend == Operand::ofImm(-1)) return put(Id::kIdDec, place);
    put(Id::kIdAdd, place, integer(addend, inst.bytes()));
  }

  void encodeCmov(Inst inst) {
    const auto moveIf = [&](Condition condition) {
      put(aj::Inst::LATHE_ASMJIT(cmovccFromCond, cmovcc_from_cond)(codeOf(condition)),
          gpr(inst.first[0].reg(), inst.bytes()), integer(inst.input(1), inst.bytes()));
    };
    if (conditionOf(inst) != Condition::UnorderedOrNotEqual) return moveIf(conditionOf(inst));
    moveIf(Condition::NotEqual);
    moveIf(Condition::Parity);
  }

  void encodeFloatCmov(Inst inst) {
    const auto move = [&] {
      put(Id::kIdMovaps, vector(inst.first[0].reg(), inst.bytes()),
          vector(inst.input(1).reg(), inst.bytes()));
    };
    if (conditionOf(inst) != Condition::UnorderedOrNotEqual) return putIf(conditionOf(inst), move);
    putIf(Condition::NotEqual, move);
    putIf(Condition::Parity, move);
  }

  void encodeSaveVarargs(Inst inst) {
    const SlotId area = inst.input(0).slot();
    for (size_t at = inst.input(1).imm(); at < kArgumentGprs.size(); ++at) {
      put(Id::kIdMov, memoryAt(area, 8, static_cast<int32_t>(8 * at)), gpr(kArgumentGprs[at]));
    }
    put(Id::kIdTest, aj::al, aj::al);
    putIf(Condition::NotEqual, [&] {
      for (unsigned at = inst.input(2).imm(); at < kArgumentXmms; ++at) {
        put(Id::kIdMovups, memoryAt(area, 16, static_cast<int32_t>(kSavedGprBytes + 16 * at)),
            xmm(xmm0 + at));
      }
    });
  }

  void encodeTransfer(Id indirect, uint8_t direct, const Operand* callee) {
    if (!callee->is(OperandKind::Symbol)) return put(indirect, integer(*callee, 8));
    putBytes({direct, 0, 0, 0, 0});
    stream_.relocate(offset() - 4, RelocationKind::X86Call, callee->symbol(), -4);
  }

  void encodeJumpTable(Inst inst) {
    const aj::Gp table = gpr(inst.first[0].reg());
    const aj::Gp target = gpr(inst.first[1].reg());
    const SymbolId entries = context_->output.addLocal(isel::CompiledFunction::JumpTable());
    put(Id::kIdLea, table, referTo({entries}, 0));
    put(Id::kIdMovsxd, target, aj::ptr(table, gpr(inst.input(0).reg()), 2, 0, 4));
    // Entries that count from the code need no relocations.
    put(Id::kIdLea, table, aj::ptr(aj::rip, 0));
    stream_.startTable(offset(), entries);
    put(Id::kIdAdd, target, table);
    constexpr uint8_t kNoTrack = 0x3e;
    if (function_->attributes.marksBranchTargets) putBytes({kNoTrack});
    put(Id::kIdJmp, target);
  }
};

Encoder::Encoder(const Frame& frame, CodeStream& stream)
    : assembly_(std::make_unique<Assembly>(frame, stream)) {}
Encoder::~Encoder() = default;

void Encoder::begin(const isel::PassContext& context) { assembly_->begin(context); }

uint32_t Encoder::offset() const { return assembly_->offset(); }
std::span<const uint8_t> Encoder::bytes() const { return {assembly_->data(), offset()}; }
void Encoder::encode(Inst inst) { assembly_->encode(inst); }
void Encoder::putBytes(std::span<const uint8_t> bytes) { assembly_->putBytes(bytes); }
void Encoder::putIf(Condition condition, const std::function<void()>& body) {
  assembly_->putIf(condition, body);
}
void Encoder::push(Reg reg) { assembly_->put(Id::kIdPush, gpr(reg)); }
void Encoder::pop(Reg reg) { assembly_->put(Id::kIdPop, gpr(reg)); }
void Encoder::clearUpperHalves() { assembly_->put(Id::kIdVzeroupper); }
void Encoder::markBranchTarget() { assembly_->put(Id::kIdEndbr64); }

void Encoder::ret(int32_t popped) {
  if (popped > UINT16_MAX) fail("a tailcc function has 64 KiB or more of stack arguments");
  popped == 0 ? assembly_->put(Id::kIdRet) : assembly_->put(Id::kIdRet, asmjit::Imm(popped));
}

void Encoder::pushFromStack(int32_t offset) {
  assembly_->put(Id::kIdPush, aj::ptr(aj::rsp, offset, 8));
}
void Encoder::popToStack(int32_t offset) {
  assembly_->put(Id::kIdPop, aj::ptr(aj::rsp, offset, 8));
}

void Encoder::add(Reg to, Reg base, int32_t offset) {
  if (to != base && offset == 0) return assembly_->put(Id::kIdMov, gpr(to), gpr(base));
  if (to != base) return assembly_->put(Id::kIdLea, gpr(to), aj::ptr(gpr(base), offset));
  assembly_->put(offset < 0 ? Id::kIdSub : Id::kIdAdd, gpr(to), asmjit::Imm(std::abs(offset)));
}

void Encoder::alignStackPointer(Align align) {
  assembly_->put(Id::kIdAnd, aj::rsp, asmjit::Imm(-static_cast<int64_t>(align.bytes())));
}

}  // namespace lathe::x86
