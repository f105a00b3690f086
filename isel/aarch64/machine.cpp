#include "isel/aarch64/machine.h"

#include <array>

#include "isel/aarch64/inline_asm.h"
#include "isel/aarch64/vector_rows.h"

namespace lathe::aarch64 {
namespace {

using namespace mir;

constexpr auto kRegisterNames = std::to_array<std::string_view>(
    {"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11", "x12",
     "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25",
     "x26", "x27", "x28", "x29", "x30", "sp",  "v0",  "v1",  "v2",  "v3",  "v4",  "v5",  "v6",
     "v7",  "v8",  "v9",  "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19",
     "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31", "xzr"});

constexpr auto kKeywords = std::to_array<std::string_view>(
    {"eq",   "ne",   "hs",   "lo",   "mi",  "pl",   "vs",      "vc",      "hi",      "ls",
     "ge",   "lt",   "gt",   "le",   "lsl", "lsr",  "asr",     "ror",     "uxtb",    "uxth",
     "uxtw", "sxtb", "sxth", "sxtw", "pre", "post", "relaxed", "acquire", "release", "acq_rel"});

constexpr auto kInstructions = std::to_array<OpcodeInfo>({
#define INSTRUCTION(name, sizes, id, operands, upper, traits) {#name, Shape::Selected, traits},
#include "isel/aarch64/instructions.def"
#undef INSTRUCTION
});

constexpr auto kOperandShapes = std::to_array<OperandShape>({
#define INSTRUCTION(name, sizes, id, operands, upper, traits) {operands, UpperBits::upper},
#include "isel/aarch64/instructions.def"
#undef INSTRUCTION
});

bool hasValidSize(Inst inst) {
  if (inst.bytes() != 0) return inst.bytes() <= 16 && std::has_single_bit(inst.bytes());
  // Only these have a register and yet no size.
  return inst.operandCount == 0 || !inst.first[0].is(OperandKind::Reg) ||
         inst.opcode == CopyBytes || machine().info(inst.opcode).has(kNoCode | kTerminator);
}

bool fitsRow(Inst inst) {
  const auto isRegister = [](Operand each) { return each.isValue() || each.is(OperandKind::Reg); };
  if (!hasValidSize(inst)) return false;
  if (inst.opcode == COPY) return std::ranges::any_of(inst.operands(), isRegister);
  if (!kVectorTable.contains(inst.opcode)) return true;
  return std::ranges::equal(
      inst.operands(), kVectorTable[inst.opcode].letters, [&](Operand operand, char letter) {
        return letter == 'i' ? operand.is(OperandKind::Imm) : isRegister(operand);
      });
}

constexpr auto kIntrinsics = std::to_array<std::string_view>({
#define INTRINSIC(name, ...) name,
#include "isel/aarch64/intrinsics.def"
#define VECTOR(name, ...) "aarch64." #name,
#include "isel/aarch64/vector_instructions.def"
#undef VECTOR
#include "isel/aarch64/vector_intrinsics.def"
#undef INTRINSIC
});

/// x18 belongs to the platform, and x29 and x30 to the chain of frames.
constexpr RegSet kGprs = RegSet::range(x0, x15) | RegSet::range(x19, x28);
constexpr RegSet kVectors = RegSet::range(v0, v31);
constexpr RegSet kCalleeSaved = RegSet::range(x19, x28) | RegSet::range(v8, v15);
constexpr std::array kClobberSets = {ClobberSet{"aapcs", (kGprs | kVectors) - kCalleeSaved},
                                     ClobberSet{"aapcs_wide", (kGprs - kCalleeSaved) | kVectors},
                                     ClobberSet{"all", kGprs | kVectors}};

constexpr Machine machineFor(Arch arch) {
  return {
      .arch = arch,
      .registerNames = kRegisterNames,
      .banks = {BankInfo{}, BankInfo{kGprs, 64}, BankInfo{kVectors, 128}},
      .calleeSaved = kCalleeSaved,
      .reservable = RegSet::range(x0 + 1, x28) - RegSet{x8, x16, x17, x19},
      .framePointer = fp,
      .clobberSets = kClobberSets,
      .keywords = kKeywords,
      .instructions = kInstructions,
      .operandShapes = kOperandShapes,
      .fitsRow = fitsRow,
      .zeroRegister = xzr,
      .jump = B,
      .indirectJump = Br,
      .invoke = Invoke,
      .intrinsics = kIntrinsics,
      .longDoubleBits = arch == Arch::AppleArm64 ? 64U : 128U,
      .exp10Name = arch == Arch::AppleArm64 ? "__exp10" : "exp10",
      .asmSyntax = &kAsmSyntax,
  };
}

constexpr Machine kMachine = machineFor(Arch::AArch64);
constexpr Machine kAppleMachine = machineFor(Arch::AppleArm64);

}  // namespace

const Machine& machine() { return kMachine; }
const Machine& appleMachine() { return kAppleMachine; }

}  // namespace lathe::aarch64
