// What the legalizer and the selector read of each row of vector_instructions.def. The legalizer
// names such a row by an intrinsic, unless a generic opcode says the same.
#pragma once

#include <array>
#include <string_view>

#include "isel/aarch64/machine.h"
#include "mir/function.h"

namespace lathe::aarch64 {

/// Sets of lane sizes; each size in bytes is its own bit.
inline constexpr uint8_t kBytes = 1, kUpToHalves = 3, kWords = 4, kHalvesAndWords = 6,
                         kUpToWords = 7, kFloatLanes = 12, kAnyLanes = 15;

struct VectorRow {
  /// One for the result and for each input: `i` is an immediate, `-` a result that replaces the
  /// first input, and the others are the encoder's for vector registers.
  std::string_view letters;
  mir::Opcode generic;
  uint8_t laneSizes;

  constexpr bool replacesInput() const { return letters[0] == '-'; }
  constexpr bool takesImmediate(size_t input) const { return letters[input + 1] == 'i'; }
  constexpr bool hasLanes(unsigned bits) const { return (laneSizes & bits / 8) != 0; }
};

inline constexpr auto kVectorRows = std::to_array<VectorRow>({
#define VECTOR(name, sizes, id, generic, lanes) {sizes, mir::generic, lanes},
#include "isel/aarch64/vector_instructions.def"
#undef VECTOR
});

/// Among the machine's intrinsics, those of vectors come last.
inline constexpr unsigned kFirstVectorIntrinsic =
    std::initializer_list<std::string_view>{
#define INTRINSIC(name, ...) name,
#include "isel/aarch64/intrinsics.def"
#undef INTRINSIC
    }
        .size();

inline constexpr isel::VectorTable kVectorTable(kVectorRows, VAdd, kFirstVectorIntrinsic);

/// In bits, among the vectors that an instruction reads and writes.
inline unsigned narrowestLanesOf(const mir::Function& function, mir::Inst inst) {
  unsigned bits = 64;
  for (const mir::Operand operand : inst.operands()) {
    const mir::Type type = operand.isValue() ? function.typeOf(operand.value()) : mir::Type();
    if (type.isVector()) bits = std::min(bits, type.elementBits());
  }
  return bits;
}

}  // namespace lathe::aarch64
