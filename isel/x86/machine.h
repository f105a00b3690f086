// The registers, condition codes and opcodes of x86-64, and the mir::Machine that describes them.
#pragma once

#include <cstdint>

#include "isel/rows.h"
#include "mir/instruction.h"
#include "mir/machine.h"

namespace lathe::x86 {

// Numbered as they are encoded, which also puts those that need no REX prefix first.
inline constexpr mir::Reg rax{0}, rcx{1}, rdx{2}, rbx{3}, rsp{4}, rbp{5}, rsi{6}, rdi{7};
inline constexpr mir::Reg r8{8}, r9{9}, r10{10}, r11{11}, r12{12}, r13{13}, r14{14}, r15{15};
inline constexpr mir::Reg xmm0{16}, xmm15{31};

constexpr bool isXmm(mir::Reg reg) { return reg >= xmm0; }

/// The first sixteen are numbered as they are encoded. Each differs from its inverse in bit 0.
enum class Condition : uint8_t {
  // clang-format off
  Overflow, NoOverflow, Below, AboveOrEqual, Equal, NotEqual, BelowOrEqual, Above,
  Sign, NoSign, Parity, NoParity, Less, GreaterOrEqual, LessOrEqual, Greater,
  // clang-format on
  /// A float compare sets the zero flag for unordered inputs too, so these two need two tests.
  OrderedEqual,
  UnorderedOrNotEqual,
};

constexpr Condition inverted(Condition condition) {
  return static_cast<Condition>(static_cast<uint8_t>(condition) ^ 1);
}
constexpr mir::Operand operandFor(Condition condition) {
  return mir::Operand::ofKeyword(static_cast<unsigned>(condition));
}
inline Condition conditionOf(mir::Inst inst) {
  return static_cast<Condition>(inst.operands().back().keyword());
}

/// Whether a vector row with these letters does, as tests and string compares do.
constexpr bool setsFlags(const char* letters) {
  return letters[0] == 'f' || letters[0] == 'C' || letters[0] == '0';
}

enum class Row : uint16_t {  // NOLINT(performance-enum-size): the width of an opcode.
#define INSTRUCTION(name, ...) name,
#include "isel/x86/instructions.def"
#undef INSTRUCTION
};

#define INSTRUCTION(name, ...) inline constexpr mir::Opcode name = isel::opcodeOfRow(Row::name);
#include "isel/x86/instructions.def"
#undef INSTRUCTION

constexpr Row rowOf(mir::Opcode opcode) { return isel::rowOfOpcode<Row>(opcode); }

/// What a System V call may overwrite.
inline constexpr mir::Operand kCallClobbers = mir::Operand::ofClobbers(0);
inline constexpr mir::Operand kPreserveNoneClobbers = mir::Operand::ofClobbers(1);
inline constexpr mir::Operand kGhcClobbers = mir::Operand::ofClobbers(2);

/// The variant of a call, tail call or return that `vzeroupper` precedes.
inline constexpr unsigned kClearsUpperHalves = 32;
inline bool clearsUpperHalves(mir::Inst inst) { return inst.variant == kClearsUpperHalves; }

const mir::Machine& machine();

}  // namespace lathe::x86
