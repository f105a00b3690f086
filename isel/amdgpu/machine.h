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

/// As AMD's manuals name them. A Transcendental is a Vop1 that runs in a unit of its own.
enum class Format : uint8_t {
  // clang-format off
  Sop1, Sop2, Sopc, Sopk, Sopp,
  Vop1, Transcendental, Vop2, Vopc, Vop3,
  Smem, Memory, Cache, Ds,
  Pseudo,
  // clang-format on
};

constexpr bool isVectorAlu(Format format) {
  return format >= Format::Vop1 && format <= Format::Vop3;
}

struct Encoding {
  static constexpr uint16_t kAbsent = 0xffff;

  Format format = Format::Pseudo;
  /// The letters of instructions.def.
  std::string_view results;
  std::string_view inputs;
  uint16_t gfx9 = kAbsent;
  uint16_t gfx11 = kAbsent;

  uint16_t numberOn(const Gpu& gpu) const { return gpu.isGfx11() ? gfx11 : gfx9; }
};

/// Indexed by Row.
extern const Encoding* const kEncodingOfRow;

inline const Encoding& encodingOf(mir::Opcode opcode) {
  return kEncodingOfRow[static_cast<size_t>(rowOf(opcode))];
}

/// The registers that an operand with this letter takes.
constexpr unsigned unitsOf(char letter, const Gpu& gpu) {
  if (letter == 'm') return gpu.waveSize / 32;
  return letter == 'x' ? 4 : letter == 'q' || letter == 'd' ? 2 : 1;
}

/// The code of a constant that takes no space, or 0. Of a double, `bits` are the upper 32.
unsigned inlineCodeOf(char letter, int32_t bits);

/// The variant of a vector instruction has these bits for each input, shifted by its number.
inline constexpr uint8_t kNegated = 1;
inline constexpr uint8_t kAbsolute = 8;

/// The variant of a Memory or Cache instruction: a segment, and the bits that steer the caches.
enum class Segment : uint8_t { Flat, Private, Global };
inline constexpr uint8_t kSegmentBits = 3;
/// `glc` or `sc0`. On an atomic update, it asks for the old value.
inline constexpr uint8_t kFirstCacheBit = 4;
/// `dlc` or `sc1`.
inline constexpr uint8_t kSecondCacheBit = 8;

constexpr Segment segmentOf(unsigned variant) {
  return static_cast<Segment>(variant & kSegmentBits);
}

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

inline constexpr Align kStackAlign{16};
/// The stack pointer is a lane's address shifted left by this much.
inline unsigned stackShiftOf(const Gpu& gpu) {
  return gpu.hasScratchBuffer ? std::countr_zero(gpu.waveSize) : 0;
}

using lathe::gpuOf;
inline const Gpu& gpuOf(const mir::Function& function) { return *gpuOf(function.machine().arch); }
inline bool isKernel(const mir::Function& function) {
  return function.ownSignature().convention == mir::CallingConvention::Kernel;
}

/// For an `arch` that is a GPU.
const mir::Machine& machine(Arch arch);

}  // namespace lathe::amdgpu
