// The registers and instruction rows of AMD's GPUs, and the mir::Machine of each.
#pragma once

#include <cstdint>
#include <string_view>

#include "mir/function.h"
#include "support/gpu.h"

namespace lathe::amdgpu {

// Scalar registers are numbered as they are encoded. The vector registers follow them.
constexpr mir::Reg sgpr(unsigned number) { return static_cast<mir::Reg>(number); }
constexpr mir::Reg vgpr(unsigned number) { return static_cast<mir::Reg>(128 + number); }
constexpr bool isVector(mir::Reg reg) { return reg >= vgpr(0); }
constexpr unsigned indexOf(mir::Reg reg) { return numberOf(reg) - (isVector(reg) ? 128 : 0); }

inline constexpr unsigned kScalarCount = 102;
inline constexpr unsigned kVectorCount = 256;
inline constexpr mir::Reg scratchDescriptor = sgpr(0);
/// Never allocated. It takes the part of a frame offset that an instruction has no room for.
inline constexpr mir::Reg farOffset = sgpr(29);
inline constexpr mir::Reg returnAddress = sgpr(30);
inline constexpr mir::Reg stackPointer = sgpr(32), framePointer = sgpr(33), basePointer = sgpr(34);
inline constexpr mir::Reg flatScratch = sgpr(102);
/// Never allocated either: a pair for carries and addresses that live for a few instructions.
inline constexpr mir::Reg vcc = sgpr(106);
/// Read as 64 bits, the flat addresses at which LDS and private memory begin.
inline constexpr mir::Reg sharedBase = sgpr(108), privateBase = sgpr(110);
/// The trap handler's ttmp9, and its ttmp7 with y in the lower half.
inline constexpr mir::Reg groupIdX = sgpr(117), groupIdsYZ = sgpr(115);
inline constexpr mir::Reg m0 = sgpr(124);
inline constexpr mir::Reg exec = sgpr(126);

enum class Row : uint16_t {
#define INSTRUCTION(name, ...) name,
#include "isel/amdgpu/instructions.def"
#undef INSTRUCTION
};

#define INSTRUCTION(name, ...) \
  inline constexpr auto name = \
      static_cast<mir::Opcode>(mir::kFirstMachineOpcode + static_cast<uint16_t>(Row::name));
#include "isel/amdgpu/instructions.def"
#undef INSTRUCTION

constexpr Row rowOf(mir::Opcode opcode) {
  return static_cast<Row>(opcode - mir::kFirstMachineOpcode);
}

/// As AMD's manuals name them. A Transcendental is a Vop1 that runs in a unit of its own. Packed to
/// Wmma are kinds of VOP3P, and a Clock is an Smem without an address.
enum class Format : uint8_t {
  // clang-format off
  Sop1, Sop2, Sopc, Sopk, Sopp,
  Vop1, Transcendental, Vop2, Vopc, Dpp, Vop3, Packed, Dot, Mfma, Wmma,
  Clock, Smem, Memory, Cache, Ds,
  Pseudo,
  // clang-format on
};

constexpr bool isVectorAlu(Format format) {
  return format >= Format::Vop1 && format <= Format::Wmma;
}
constexpr bool isMatrixProduct(Format format) {
  return format == Format::Mfma || format == Format::Wmma;
}
constexpr bool hasAddress(Format format) {
  return format == Format::Smem || format == Format::Memory || format == Format::Ds;
}

struct Encoding {
  static constexpr uint16_t kAbsent = 0xffff;

  Format format = Format::Pseudo;
  /// The letters of instructions.def.
  std::string_view results;
  std::string_view inputs;
  std::array<uint16_t, kGpuIsaCount> numbers{};

  uint16_t numberOn(const Gpu& gpu) const { return numbers[static_cast<size_t>(gpu.isa)]; }
  bool readsResult() const { return !results.empty() && results[0] < 'a'; }
};

/// Indexed by Row.
extern const Encoding* const kEncodingOfRow;

inline const Encoding& encodingOf(mir::Opcode opcode) {
  return kEncodingOfRow[static_cast<size_t>(rowOf(opcode))];
}

/// False for `kNoRow`.
inline bool hasRow(const Gpu& gpu, mir::Opcode opcode) {
  return !isGeneric(opcode) && encodingOf(opcode).numberOn(gpu) != Encoding::kAbsent;
}
/// For a place in a table that no instruction takes.
inline constexpr mir::Opcode kNoRow = mir::G_IMPLICIT_DEF;

/// The registers that an operand with this letter takes.
constexpr unsigned unitsOf(char letter, const Gpu& gpu) {
  switch (letter | ('a' ^ 'A')) {
    case 'm': return gpu.waveSize / 32;
    case 'q':
    case 'd':
    case 'g': return 2;
    case 'x': return 4;
    case 'y': return 8;
    case 'z': return 16;
    case 'k': return 32;
    default: return 1;
  }
}

/// The code of a constant that takes no space, or 0. Of a double, `bits` are the upper 32.
unsigned inlineCodeOf(char letter, int32_t bits);

/// The variant of a vector instruction has these bits for each input, shifted by its number.
inline constexpr uint8_t kNegated = 1;
inline constexpr uint8_t kAbsolute = 8;

/// A matrix product adds to zero, and does not read its result.
inline constexpr uint8_t kStartsAtZero = 64;

/// The number that follows the inputs of a long vector instruction. It has a bit for each input
/// whose upper lane is read for the lower lane of the result, and one for the upper.
constexpr int32_t laneChoices(unsigned forLow, unsigned forHigh) {
  return static_cast<int32_t>(forLow | (forHigh & 4) << 1 | (forHigh & 3) << 5);
}
inline constexpr int32_t kLanesInOrder = laneChoices(0, 7);
inline constexpr int32_t kSaturates = 16;

/// The variant of a memory instruction is a segment, then a policy, then `kOrdered`.
enum class Segment : uint8_t { Flat, Private, Global, Buffer };
/// Five bits that steer the caches, as LLVM's buffer intrinsics number them. On an atomic update,
/// the lowest asks for the old value.
using CachePolicy = uint8_t;
inline constexpr CachePolicy kReturnsOldValue = 1;
/// It is volatile or atomic, so no other access may pass it.
inline constexpr uint8_t kOrdered = 128;

constexpr uint8_t accessVariant(Segment segment, CachePolicy policy = 0) {
  return static_cast<uint8_t>(segment) | policy << 2;
}
constexpr Segment segmentOf(unsigned variant) { return static_cast<Segment>(variant & 3); }
constexpr CachePolicy policyOf(unsigned variant) { return variant >> 2 & 31; }

/// The variant of a `WaitForAll` says what may stay under way.
enum class Awaited : uint8_t {
  All,
  /// All but stores, in these two. At a function's entry, nothing is known of what is under way.
  AtEntry,
  AtReturn,
  /// LDS and scalar memory.
  Shared,
};

/// What a pseudo-instruction such as `VectorAdd64` does on the low halves, and on the high.
constexpr std::array<mir::Opcode, 2> rowsOnHalvesOf(mir::Opcode pseudo) {
  switch (rowOf(pseudo)) {
    case Row::ScalarAdd64: return {s_add_u32, s_addc_u32};
    case Row::ScalarSub64: return {s_sub_u32, s_subb_u32};
    case Row::VectorAdd64: return {v_add_co_u32, v_addc_co_u32};
    case Row::VectorSub64: return {v_sub_co_u32, v_subb_co_u32};
    default: return {v_cndmask_b32, v_cndmask_b32};
  }
}

/// The scalar instructions that work on a whole lane mask.
struct MaskRows {
  mir::Type type;
  mir::Opcode move, bitAnd, bitOr, bitXor, andNot, select, narrowExec, widenExec;
};
const MaskRows& maskRowsOf(const Gpu& gpu);

inline constexpr mir::Operand kCallClobbers = mir::Operand::ofClobbers(0);

inline mir::Operand imm(int64_t number) {
  return mir::Operand::ofImm(static_cast<int32_t>(number));
}

/// The kinds of memory that never overlap.
enum class Space : uint8_t { Global, Shared, Private };
using Spaces = BitSet<Space, 8>;
inline constexpr Spaces kAllSpaces = {Space::Global, Space::Shared, Space::Private};

inline constexpr Align kStackAlign{16};
/// The stack pointer is a lane's address shifted left by this much.
inline unsigned stackShiftOf(const Gpu& gpu) {
  return gpu.hasScratchBuffer() ? std::countr_zero(gpu.waveSize) : 0;
}

using lathe::gpuOf;
inline const Gpu& gpuOf(const mir::Function& function) { return *gpuOf(function.machine().arch); }
inline GpuAbi abiOf(const mir::Function& function) { return function.module().gpuAbi; }
inline bool isKernel(const mir::Function& function) {
  return function.ownSignature().convention == mir::CallingConvention::Kernel;
}
inline bool isEntryPoint(const mir::Function& function) {
  return isEntryPoint(function.ownSignature().convention);
}

/// For an `arch` that is a GPU.
const mir::Machine& machine(Arch arch);

}  // namespace lathe::amdgpu
