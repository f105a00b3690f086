// The registers, keywords and opcodes of AArch64, and the mir::Machine that describes them.
#pragma once

#include <cstdint>

#include "isel/rows.h"
#include "mir/instruction.h"
#include "mir/machine.h"

namespace lathe::aarch64 {

inline constexpr mir::Reg x0{0}, x8{8}, x9{9}, x15{15}, x19{19}, x28{28};
/// Never allocated: an instruction that stands for several may overwrite them, as may any call.
inline constexpr mir::Reg x16{16}, x17{17};
inline constexpr mir::Reg fp{29}, lr{30}, sp{31}, v0{32}, v8{40}, v15{47}, v31{63}, xzr{64};

constexpr bool isVector(mir::Reg reg) { return reg >= v0 && reg <= v31; }
/// The five bits that name it in an instruction.
constexpr unsigned codeOf(mir::Reg reg) { return reg == xzr ? 31 : mir::numberOf(reg) % 32; }

/// Numbered as they are encoded. Each differs from its inverse in bit 0.
enum class Condition : uint8_t { Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le };

/// What is done to a register before it is used. Their keywords follow those of the conditions.
enum class Modifier : uint8_t {
  // clang-format off
  Lsl = static_cast<uint8_t>(Condition::Le) + 1, Lsr, Asr, Ror,
  Uxtb, Uxth, Uxtw, Sxtb, Sxth, Sxtw,
  // clang-format on
  /// An address whose displacement is also added to its base, before or after the access.
  PreIndex,
  PostIndex,
};

/// What an atomic update orders. These keywords follow those of the modifiers.
enum class Order : uint8_t {
  Relaxed = static_cast<uint8_t>(Modifier::PostIndex) + 1,
  Acquire,
  Release,
  Both,
};

constexpr Condition inverted(Condition condition) {
  return static_cast<Condition>(static_cast<uint8_t>(condition) ^ 1);
}
constexpr mir::Operand operandFor(Condition condition) {
  return mir::Operand::ofKeyword(static_cast<unsigned>(condition));
}
constexpr mir::Operand operandFor(Modifier modifier) {
  return mir::Operand::ofKeyword(static_cast<unsigned>(modifier));
}
constexpr mir::Operand operandFor(Order order) {
  return mir::Operand::ofKeyword(static_cast<unsigned>(order));
}
/// The extension of a value of 1, 2 or 4 bytes.
constexpr Modifier extensionOf(unsigned bytes, bool isSigned) {
  return static_cast<Modifier>(static_cast<unsigned>(isSigned ? Modifier::Sxtb : Modifier::Uxtb) +
                               bytes / 2);
}

enum class Row : uint16_t {  // NOLINT(performance-enum-size): the width of an opcode.
#define INSTRUCTION(name, ...) name,
#include "isel/aarch64/instructions.def"
#undef INSTRUCTION
};

#define INSTRUCTION(name, ...) inline constexpr mir::Opcode name = isel::opcodeOfRow(Row::name);
#include "isel/aarch64/instructions.def"
#undef INSTRUCTION

constexpr Row rowOf(mir::Opcode opcode) { return isel::rowOfOpcode<Row>(opcode); }

/// What a call may overwrite, if no register holds more than 64 bits across it.
inline constexpr mir::Operand kCallClobbers = mir::Operand::ofClobbers(0);
/// The same with all vector registers, since a callee saves only the low halves of v8 to v15.
inline constexpr mir::Operand kWideCallClobbers = mir::Operand::ofClobbers(1);
inline constexpr mir::Operand kAllClobbers = mir::Operand::ofClobbers(2);

/// The variant of a call whose callee may not even keep x29.
inline constexpr unsigned kLosesFramePointer = 16;

const mir::Machine& machine();
/// The same registers and instructions, for Apple's variant of the calling convention.
const mir::Machine& appleMachine();

}  // namespace lathe::aarch64
