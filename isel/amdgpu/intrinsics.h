// The intrinsics of AMD's GPUs: their rows, the check of their operands, and the rewriting of those
// that the selector does not take as they come.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "mir/build/builder.h"
#include "regbank/lanes/uniformity.h"

namespace lathe::amdgpu {

enum class Intrinsic : uint8_t {
#define SPECIAL(id, ...) id,
#define DIRECT(id, ...) id,
#include "isel/amdgpu/intrinsics.def"
#undef SPECIAL
#undef DIRECT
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
regbank::InstUniformity uniformityOf(Intrinsic intrinsic);
/// The one instruction that does it, if there is one.
std::optional<mir::Opcode> directRowOf(const mir::Function& function, mir::Inst inst);
/// Fails unless the selector can take the instruction.
void checkIntrinsic(const mir::Function& function, mir::Inst inst);
/// Builds what stands for an intrinsic that the selector cannot take, or else gives no value.
mir::Value rewriteIntrinsic(mir::Builder& builder, mir::Inst inst);

/// The active lanes for which `flag` is set, as a number of the wave's size.
mir::Value buildBallot(mir::Builder& builder, mir::Value flag);
/// What `lane` holds of a value of any type, or with no `lane` the first active one.
mir::Value buildReadLane(mir::Builder& builder, mir::Value value, mir::Value lane = {});

}  // namespace lathe::amdgpu
