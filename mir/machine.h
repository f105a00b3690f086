// What target-independent code knows of a target: its registers, banks and instruction rows. The
// printer, parser, verifier and register allocator read this and nothing else of a port.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "mir/opcode.h"
#include "mir/operand_shape.h"
#include "mir/type.h"
#include "support/bit_set.h"
#include "support/bits.h"
#include "support/index.h"
#include "support/target.h"

namespace lathe::mir {

/// One allocation unit. A value wider than its bank's unit takes a tuple of consecutive registers,
/// which is named by its first.
enum class Reg : uint16_t { None = 0xffff };
inline constexpr size_t kMaxRegisters = 384;
using RegSet = BitSet<Reg, kMaxRegisters>;

constexpr unsigned numberOf(Reg reg) { return static_cast<unsigned>(reg); }
constexpr Reg operator+(Reg reg, unsigned units) { return static_cast<Reg>(numberOf(reg) + units); }

enum class Bank : uint8_t {
  None,
  Gpr,
  Fpr,
  /// On a GPU, a bit for each lane. It has no registers of its own: selection makes it Scalar.
  Mask,
  /// A GPU's names for its registers: one value for the wave, and one for each lane.
  Scalar = Gpr,
  Vector = Fpr,
};
/// Without Bank::Mask.
inline constexpr size_t kBankCount = 3;

using IntrinsicId = Index<struct IntrinsicTag>;

struct BankInfo {
  RegSet allocatable;
  unsigned unitBits = 64;
  /// A tuple starts at a multiple of its size rounded up to a power of two, or of this if less.
  unsigned tupleAlignment = 1;

  unsigned unitsFor(Type type) const { return (type.bits() + unitBits - 1) / unitBits; }
  unsigned alignmentOf(unsigned units) const {
    return std::min(std::bit_ceil(units), tupleAlignment);
  }
};

struct ClobberSet {
  std::string_view name;
  RegSet registers;
};

/// The most registers that one value takes.
inline constexpr unsigned kLargestTuple = 32;

struct AsmSyntax;
struct Inst;

struct Machine {
  Arch arch = Arch::X86_64;
  std::span<const std::string_view> registerNames;
  std::array<BankInfo, kBankCount> banks;
  /// A function that writes one of these must save it first.
  RegSet calleeSaved;
  /// Those that a function may be told to leave alone.
  RegSet reservable;
  /// Not allocated in a function that keeps a frame pointer.
  Reg framePointer = Reg::None;
  /// What a Clobbers operand indexes.
  std::span<const ClobberSet> clobberSets;
  /// What a Keyword operand indexes: condition codes and the like.
  std::span<const std::string_view> keywords;
  /// The rows of the opcodes from kFirstMachineOpcode on.
  std::span<const OpcodeInfo> instructions;
  /// More columns of the same rows. A GPU has none here, since its encodings say more.
  std::span<const OperandShape> operandShapes;
  /// What else a machine instruction or a COPY must fit, such as the sizes that there are.
  bool (*fitsRow)(Inst) = nullptr;
  /// It always reads as zero.
  Reg zeroRegister = Reg::None;
  /// The terminators that go to their one successor, and to the address of a block's label.
  Opcode jump = G_BR;
  Opcode indirectJump = G_BRINDIRECT;
  /// The terminator that follows a call with a landing pad.
  Opcode invoke = G_INVOKE;

  /// The work-items that run in step; 1 on a CPU.
  unsigned laneCount = 1;
  /// The type of a stack slot's address, and the most that a frame can align a slot to.
  Type stackPointer = p0;
  Align largestSlotAlign{16};
  /// What an Intrinsic operand indexes. The names are LLVM's, without the types.
  std::span<const std::string_view> intrinsics;
  /// What the code at a patch point may overwrite, if that is a register that can be allocated.
  Reg patchScratch = Reg::None;
  /// Where the C library keeps the stack guard in each thread's block, unless it is a variable.
  std::optional<int32_t> stackGuardOffset;
  /// The width of C's `long double`, where the C library does not choose another.
  unsigned longDoubleBits = 64;
  /// What the C library calls `exp10`.
  std::string_view exp10Name = "exp10";
  /// Null for a target without inline asm.
  const AsmSyntax* asmSyntax = nullptr;

  bool isGpu() const { return laneCount > 1; }
  IntrinsicId intrinsicNamed(std::string_view name) const {
    const auto found = std::ranges::find(intrinsics, name);
    return found == intrinsics.end() ? IntrinsicId() : IntrinsicId(found - intrinsics.begin());
  }
  const BankInfo& bank(Bank which) const { return banks[static_cast<size_t>(which)]; }
  const OpcodeInfo& info(Opcode opcode) const {
    return isGeneric(opcode) ? infoOf(opcode) : instructions[opcode - kFirstMachineOpcode];
  }
};

}  // namespace lathe::mir
