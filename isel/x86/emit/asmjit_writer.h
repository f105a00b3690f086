// Hands instructions to asmjit: it turns MIR's operands into asmjit's, chooses the VEX form, and
// makes a relocation of each reference to a symbol. Only encoder.cpp includes it.
#pragma once

#include <array>
#include <cstring>

#include <asmjit/x86.h>

#include "isel/emit/wrong_bank.h"
#include "isel/pass.h"
#include "isel/x86/emit/code_stream.h"
#include "isel/x86/emit/frame.h"
#include "mir/text/text.h"
#include "runtime/loader/asmjit_versions.h"
#include "support/error.h"

namespace lathe::x86 {

namespace aj = asmjit::x86;
using Id = aj::Inst::Id;

struct VexForm {
  uint16_t id = Id::kIdNone;
  bool merges = false;
};

inline constexpr auto kVexForms = [] {
  std::array<VexForm, Id::_kIdCount> forms{};
#define SAME(plain, vex) forms[Id::kId##plain] = {Id::kId##vex, false};
#define MERGING(plain, vex) forms[Id::kId##plain] = {Id::kId##vex, true};
#include "isel/x86/emit/vex_forms.def"
#undef SAME
#undef MERGING
  return forms;
}();

/// Stands for a distance from rip until the instruction is encoded, so that the field can be found.
/// No run of prefix, opcode and ModRM bytes ends in a part of it.
inline constexpr int32_t kPlaceholder = 0x4c5d4e7a;

inline constexpr std::array<asmjit::Operand_, 3> kNoMore{};

// asmjit would take the number of a register of the other bank, and encode some other register.

inline aj::Gp gpr(mir::Reg reg, unsigned bytes = 8) {
  if (isXmm(reg)) isel::refuseBank(machine(), reg);
  // A table, since the size is hard to predict.
  static constexpr std::array<aj::Gp, 4> kBySize = {aj::al, aj::ax, aj::eax, aj::rax};
  aj::Gp sized = kBySize[std::countr_zero(bytes | 8)];
  sized.LATHE_ASMJIT(setId, set_id)(numberOf(reg));
  return sized;
}

inline aj::LATHE_ASMJIT_CLASS(Xmm, Vec) xmm(mir::Reg reg) {
  if (!isXmm(reg)) isel::refuseBank(machine(), reg);
  return aj::xmm(numberOf(reg) - numberOf(xmm0));
}

inline aj::Vec vector(mir::Reg reg, unsigned bytes) {
  if (bytes == 32) return xmm(reg).ymm();
  return xmm(reg);
}

inline aj::CondCode codeOf(Condition condition) {
  if (condition >= Condition::OrderedEqual) fail("this instruction cannot test two flags");
  return static_cast<aj::CondCode>(condition);
}

class AsmjitWriter {
 public:
  AsmjitWriter(const Frame& frame, CodeStream& stream) : frame_(frame), stream_(stream) {
    check(code_.init(asmjit::Environment(asmjit::Arch::kX64)));
    check(code_.attach(&assembler_));
  }

  void begin(const isel::PassContext& context) {
    context_ = &context;
    function_ = &context.function;
    hasAvx_ = function_->attributes.features.contains(Feature::Avx);
    current_ = {};
    reference_ = {};
    // Nothing but bytes is ever put in the holder, so rewinding is all the reset that it needs.
    check(runtime::rewind(assembler_));
    // A refusal may have come between a `lock` and its instruction.
    assembler_.LATHE_ASMJIT(resetInstOptions, reset_inst_options)();
    assembler_.LATHE_ASMJIT(clearDiagnosticOptions, clear_diagnostic_options)(
        asmjit::DiagnosticOptions::kValidateAssembler);
    if (context.options.verify)
      assembler_.LATHE_ASMJIT(addDiagnosticOptions, add_diagnostic_options)(
          asmjit::DiagnosticOptions::kValidateAssembler);
  }

  uint32_t offset() const { return static_cast<uint32_t>(assembler_.offset()); }
  const uint8_t* data() const { return runtime::bytesOf(assembler_); }

  void put(asmjit::InstId id, const asmjit::Operand_& first = kNoMore[0],
           const asmjit::Operand_& second = kNoMore[0],
           const asmjit::Operand_& third = kNoMore[0]) {
    hasAvx_&& kVexForms[id].id != Id::kIdNone ? putVex(kVexForms[id], first, second, third)
                                              : emit(id, first, second, third, kNoMore.data());
  }
  [[gnu::noinline]] void putVex(VexForm vex, const asmjit::Operand_& first,
                                const asmjit::Operand_& second, const asmjit::Operand_& third) {
    if (!vex.merges) return emit(vex.id, first, second, third, kNoMore.data());
    emit(vex.id, first, first, second, std::array<asmjit::Operand_, 3>{third}.data());
  }

  void putBytes(std::span<const uint8_t> bytes) {
    check(assembler_.embed(bytes.data(), bytes.size()));
  }
  void putBytes(std::initializer_list<uint8_t> bytes) { putBytes(std::span(bytes)); }

  template <typename Body>
  void putIf(Condition condition, const Body& body) {
    putBytes({static_cast<uint8_t>(0x70 + static_cast<uint8_t>(codeOf(inverted(condition)))), 0});
    const uint32_t start = offset();
    body();
    runtime::bytesOf(assembler_)[start - 1] = static_cast<uint8_t>(offset() - start);
  }

 protected:
  /// A place relative to rip that the instruction under way refers to.
  struct Reference {
    SymbolId symbol;
    int64_t offset = 0;
    runtime::RelocationKind kind = runtime::RelocationKind::Relative32;
  };

  void check(asmjit::Error error) const {
    if (error != runtime::kEncoded) [[unlikely]]
      refuse(error);
  }
  [[noreturn, gnu::noinline]] void refuse(asmjit::Error error) const {
    if (error == runtime::kOutOfMemory) throw std::bad_alloc();
    fail("cannot encode ", current_.first != nullptr ? print(*function_, current_) : "the frame",
         " (asmjit error ", static_cast<unsigned>(error), ")");
  }

  /// `more` are three further operands.
  void emit(asmjit::InstId id, const asmjit::Operand_& first, const asmjit::Operand_& second,
            const asmjit::Operand_& third, const asmjit::Operand_* more) {
    const uint32_t start = offset();
    check(assembler_.aj::Assembler::_emit(id, first, second, third, more));
    if (reference_.symbol) relocateReference(start);
  }

  aj::Mem referTo(Reference reference, unsigned bytes) {
    reference_ = reference;
    return aj::ptr(aj::rip, kPlaceholder, bytes);
  }

  /// The CPU counts from the end of the instruction, which an immediate may put after the field.
  [[gnu::noinline]] void relocateReference(uint32_t start) {
    uint8_t* bytes = runtime::bytesOf(assembler_);
    uint32_t field = start;
    while (std::memcmp(bytes + field, &kPlaceholder, 4) != 0) ++field;
    std::memset(bytes + field, 0, 4);
    stream_.relocate(field, reference_.kind, reference_.symbol,
                     reference_.offset - (offset() - field));
    reference_ = {};
  }

  aj::Mem memoryAt(const mir::Operand* address, unsigned bytes) {
    const mir::Operand base = address[1];
    const mir::Operand index = address[2];
    const int32_t displacement = address->displacement();
    if (base.is(mir::OperandKind::Symbol)) return referTo({base.symbol(), displacement}, bytes);
    if (base.is(mir::OperandKind::Literal)) {
      const SymbolId constant = context_->output.addConstant(function_->literals[base.literal()]);
      return referTo({constant, displacement}, bytes);
    }
    const auto [reg, offset] = base.is(mir::OperandKind::Slot)
                                   ? locate(base.slot(), displacement)
                                   : Frame::Location{base.reg(), displacement};
    if (!index.is(mir::OperandKind::Reg)) return aj::ptr(gpr(reg), offset, bytes);
    return aj::ptr(gpr(reg), gpr(index.reg()), std::countr_zero(address->scale()), offset, bytes);
  }

  /// A `lea` whose two offsets together outgrow their field gets a first step, into its result.
  Frame::Location locate(mir::SlotId slot, int32_t displacement) {
    const auto [base, offset] = frame_.locate(slot);
    if (fitsInt32(int64_t{offset} + displacement)) [[likely]]
      return {base, offset + displacement};
    if (current_.opcode != Lea || !current_.input(2).is(mir::OperandKind::None))
      check(runtime::kInvalidDisplacement);
    const mir::Reg result = current_.first[0].reg();
    put(Id::kIdLea, gpr(result), aj::ptr(gpr(base), offset));
    return {result, displacement};
  }

  aj::Mem memoryAt(mir::SlotId slot, unsigned bytes, int32_t offset = 0) const {
    const Frame::Location location = frame_.locate(slot);
    return aj::ptr(gpr(location.base), location.offset + offset, bytes);
  }

  /// An address must be followed by its base and index.
  [[gnu::always_inline]] asmjit::Operand convert(const mir::Operand& operand, unsigned bytes,
                                                 mir::Bank bank) {
    if (operand.is(mir::OperandKind::Reg) && bank != mir::Bank::Fpr)
      return gpr(operand.reg(), bytes);
    return convertOther(operand, bytes);
  }
  asmjit::Operand convertOther(const mir::Operand& operand, unsigned bytes) {
    switch (operand.kind()) {
      case mir::OperandKind::Reg: return vector(operand.reg(), bytes);
      case mir::OperandKind::Address: return memoryAt(&operand, bytes);
      case mir::OperandKind::Slot: return memoryAt(operand.slot(), bytes);
      default: return asmjit::Imm(operand.imm());
    }
  }
  asmjit::Operand integer(const mir::Operand& operand, unsigned bytes) {
    return convert(operand, bytes, mir::Bank::Gpr);
  }

  const Frame& frame_;
  CodeStream& stream_;
  asmjit::CodeHolder code_;
  aj::Assembler assembler_;
  const mir::Function* function_ = nullptr;
  const isel::PassContext* context_ = nullptr;
  bool hasAvx_ = false;
  mir::Inst current_;
  Reference reference_;
};

}  // namespace lathe::x86
