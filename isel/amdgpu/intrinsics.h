// The intrinsics of AMD's GPUs: their rows, and the check of their operands.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "isel/amdgpu/machine.h"
#include "mir/build/builder.h"
#include "regbank/lanes/uniformity.h"

namespace lathe::amdgpu {

enum class Intrinsic : uint8_t {
#define INTRINSIC(id, ...) id,
#include "isel/amdgpu/intrinsics.def"
#undef INTRINSIC
};

struct IntrinsicRow {
  enum class Kind : uint8_t {
    /// It has code of its own.
    Special,
    /// One vector instruction, with the same operands.
    Direct,
    /// One Sopp, with the constant as its number.
    Control,
    Dot,
    Matrix,
    Buffer,
  };

  Kind kind = Kind::Special;
  /// Empty if they are those of its instruction.
  std::string_view letters;
  regbank::InstUniformity uniformity = regbank::InstUniformity::VectorOnly;
  /// The instructions that can do it, of which a GPU must have one. If `isBySize`, they are for a
  /// first input of 16, 32 and 64 bits.
  std::array<mir::Opcode, 3> rows = {kNoRow, kNoRow, kNoRow};
  bool isBySize = false;
  /// What a buffer intrinsic does to memory.
  mir::Opcode access = kNoRow;
};

constexpr mir::Operand operandFor(Intrinsic intrinsic) {
  return mir::IntrinsicId(static_cast<size_t>(intrinsic));
}
inline Intrinsic intrinsicOf(mir::Inst inst) {
  return static_cast<Intrinsic>(inst.input(0).intrinsic().index());
}
/// Of the instruction that defines the value, if that is one.
inline std::optional<Intrinsic> intrinsicOf(const mir::Function& function, mir::Value value) {
  if (function.values[value].opcode != mir::G_INTRINSIC) return std::nullopt;
  return intrinsicOf(function.defOf(value));
}
constexpr std::optional<GpuInput> asInput(Intrinsic intrinsic) {
  if (intrinsic > Intrinsic::ItemZ) return std::nullopt;
  return static_cast<GpuInput>(intrinsic);
}

std::span<const std::string_view> intrinsicNames();
const IntrinsicRow& rowFor(Intrinsic intrinsic);
/// The instruction that does it on the function's GPU, or `kNoRow`.
mir::Opcode instructionFor(const mir::Function& function, mir::Inst inst);
/// Fails unless the selector can take the instruction.
void checkIntrinsic(const mir::Function& function, mir::Inst inst);
[[noreturn]] void refuseOperands(const mir::Function& function, mir::Inst inst);

/// The inputs of a matrix or dot product that `checkIntrinsic` accepts.
struct ProductInputs {
  /// The two factors, and what is added.
  std::array<std::span<const mir::Operand>, 3> parts;
  /// Its constants, in order.
  std::array<uint32_t, 3> settings{};
};
ProductInputs productInputsOf(const mir::Function& function, mir::Inst inst);

/// Where the descriptor is among the inputs of a buffer intrinsic. The two offsets follow it.
inline size_t descriptorIndexOf(mir::Inst inst) { return inst.inputs().size() - 4; }

/// What the function's own instructions read, and for a kernel what it hands to its callees.
GpuInputs inputsReadBy(const mir::Function& function);
/// What the callee of a G_CALL may read.
GpuInputs inputsWantedBy(const mir::Function& function, mir::Inst call);

/// A value of any type as words, of which the last is padded; and back.
std::vector<mir::Value> buildWords(mir::Builder& builder, mir::Value value);
mir::Value buildFromWords(mir::Builder& builder, mir::Type type, std::span<const mir::Value> words);
/// The active lanes for which `flag` is set, as a number of the wave's size.
mir::Value buildBallot(mir::Builder& builder, mir::Value flag);
/// What `lane` holds of a value of any type, or with no `lane` the first active one.
mir::Value buildReadLane(mir::Builder& builder, mir::Value value, mir::Value lane = {});

}  // namespace lathe::amdgpu
