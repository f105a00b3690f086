#include "isel/x86/machine.h"

#include <array>

#include "isel/x86/inline_asm.h"
#include "isel/x86/vector_rows.h"

namespace lathe::x86 {
namespace {

using namespace mir;

constexpr auto kRegisterNames = std::to_array<std::string_view>(
    {"rax",  "rcx",  "rdx",  "rbx",  "rsp",   "rbp",   "rsi",   "rdi",   "r8",    "r9",   "r10",
     "r11",  "r12",  "r13",  "r14",  "r15",   "xmm0",  "xmm1",  "xmm2",  "xmm3",  "xmm4", "xmm5",
     "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"});

constexpr auto kConditionNames =
    std::to_array<std::string_view>({"o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p",
                                     "np", "l", "ge", "le", "g", "e_and_np", "ne_or_p"});

constexpr auto kInstructions = std::to_array<OpcodeInfo>({
#define INSTRUCTION(name, form, id, doubleId, operands, upper, traits) \
  {#name, Shape::Selected, traits},
#include "isel/x86/instructions.def"
#undef INSTRUCTION
});

constexpr auto kOperandShapes = std::to_array<OperandShape>({
#define INSTRUCTION(name, form, id, doubleId, operands, upper, traits) {operands, UpperBits::upper},
#include "isel/x86/instructions.def"
#undef INSTRUCTION
});

/// A vector row has an operand for each of its letters.
bool fitsRow(Inst inst) {
  if (!kVectorTable.contains(inst.opcode)) return true;
  const VectorRow& row = kVectorTable[inst.opcode];
  const auto addresses = std::ranges::count(inst.inputs(), OperandKind::Address, &Operand::kind);
  return inst.defCount == row.defCount() &&
         inst.inputs().size() == row.inputCount() + 2 * addresses;
}

constexpr auto kIntrinsics = std::to_array<std::string_view>({
#define INTRINSIC(name, ...) name,
#include "isel/x86/intrinsics.def"
#define VECTOR(name, ...) "x86." #name,
#include "isel/x86/vector_instructions.def"
#undef VECTOR
#include "isel/x86/vector_intrinsics.def"
#undef INTRINSIC
});

constexpr RegSet kGprs = RegSet::range(rax, r15) - RegSet{rsp};
constexpr RegSet kXmms = RegSet::range(xmm0, xmm15);
constexpr RegSet kCalleeSaved = {rbx, rbp, r12, r13, r14, r15};
constexpr std::array kClobberSets = {ClobberSet{"sysv", (kGprs | kXmms) - kCalleeSaved},
                                     ClobberSet{"all_but_rbp", (kGprs | kXmms) - RegSet{rbp}},
                                     ClobberSet{"all", kGprs | kXmms}};

constexpr Machine kMachine = {
    .arch = Arch::X86_64,
    .registerNames = kRegisterNames,
    .banks = {BankInfo{}, BankInfo{kGprs, 64}, BankInfo{kXmms, 256}},
    .calleeSaved = kCalleeSaved,
    .framePointer = rbp,
    .clobberSets = kClobberSets,
    .keywords = kConditionNames,
    .instructions = kInstructions,
    .operandShapes = kOperandShapes,
    .fitsRow = fitsRow,
    .jump = Jmp,
    .indirectJump = JmpIndirect,
    .invoke = Invoke,
    .intrinsics = kIntrinsics,
    .patchScratch = r11,
    .stackGuardOffset = 0x28,
    .longDoubleBits = 80,
    .asmSyntax = &kAsmSyntax,
};

}  // namespace

const Machine& machine() { return kMachine; }

}  // namespace lathe::x86
