// What the legalizer, the selector and the encoder read of each row of vector_instructions.def.
// The legalizer names such a row by an intrinsic, unless a generic opcode says the same.
#pragma once

#include <array>
#include <string_view>

#include "isel/x86/immediates.h"
#include "isel/x86/machine.h"

namespace lathe::x86 {

/// A row has a letter for its result, and one for each input.
enum class Letter : char {
  NoResult = '-',
  Vector = 'v',          ///< A register of the instruction's width
  VectorOrMemory = 'm',  ///< The same, or memory
  Replaced = 't',        ///< The same register, which the result replaces unless there is AVX
  Accumulator = 'T',     ///< One that it always replaces
  Narrow = 'x',          ///< A 128-bit register
  LowHalf = 'w',         ///< The same, which the instruction names at its own width
  Integer = 'r',         ///< A general register
  Immediate = 'i',       ///< From 0 to 255
  Count = 's',           ///< An immediate, or a 128-bit register
  Address = 'a',
  AddressInRdi = 'd',
  Base = 'b',       ///< A pointer in a general register
  Gathered = 'g',   ///< A result like the first input, and a copy of the mask to use up
  Flag = 'f',       ///< 1 in ecx if the condition holds afterwards, else 0
  Condition = 'k',  ///< That condition
  // The instruction does not name these.
  InEax = 'A',
  InEcx = 'C',
  InEdx = 'D',
  InXmm0 = '0',
};

/// None for a letter that leaves the choice to the allocator.
constexpr mir::Reg fixedRegisterOf(Letter letter) {
  switch (letter) {
    case Letter::AddressInRdi: return rdi;
    case Letter::InEax: return rax;
    case Letter::Flag:
    case Letter::InEcx: return rcx;
    case Letter::InEdx: return rdx;
    case Letter::InXmm0: return xmm0;
    default: return mir::Reg::None;
  }
}

enum class Level : uint8_t { Sse2, Ssse3, Sse41, Sse42, Avx, Avx2, Fma, Never };

constexpr bool reaches(Features features, Level level) {
  constexpr std::array kFeatures = {Feature::Ssse3, Feature::Sse41, Feature::Sse42,
                                    Feature::Avx,   Feature::Avx2,  Feature::Fma};
  if (level == Level::Sse2 || level == Level::Never) return level == Level::Sse2;
  return features.contains(kFeatures[static_cast<size_t>(level) - 1]);
}

struct VectorRow {
  std::string_view letters;
  Level narrow;
  Level wide;
  mir::Opcode generic;
  uint8_t laneBits;

  constexpr Letter result() const { return static_cast<Letter>(letters[0]); }
  constexpr size_t inputCount() const { return letters.size() - 1; }
  constexpr Letter input(size_t at) const { return static_cast<Letter>(letters[at + 1]); }
  constexpr bool hasEffect() const {
    return result() == Letter::NoResult || result() == Letter::Gathered || letters.ends_with('a');
  }
  constexpr unsigned defCount() const {
    return result() == Letter::NoResult ? 0 : result() == Letter::Gathered ? 2 : 1;
  }
  constexpr bool hasLanes(unsigned bits) const { return laneBits == 0 || laneBits == bits; }
  constexpr bool isThere(Features features, unsigned bits) const {
    return reaches(features, bits > 128 ? wide : narrow);
  }
};

inline constexpr auto kVectorRows = std::to_array<VectorRow>({
#define VECTOR(name, id, vexId, operands, narrow, wide, generic, laneBits) \
  {operands, Level::narrow, Level::wide, mir::generic, laneBits},
#include "isel/x86/vector_instructions.def"
#undef VECTOR
});

/// Among the machine's intrinsics, those of vectors come last.
inline constexpr unsigned kFirstVectorIntrinsic =
    std::initializer_list<std::string_view>{
#define INTRINSIC(name, ...) name,
#include "isel/x86/intrinsics.def"
#undef INTRINSIC
    }
        .size();

inline constexpr isel::VectorTable kVectorTable(kVectorRows, Paddb, kFirstVectorIntrinsic);

/// Of rows that follow each other for lanes of `firstBits`, twice that and so on.
constexpr mir::Opcode forLanes(mir::Opcode first, unsigned firstBits, unsigned laneBits) {
  return static_cast<mir::Opcode>(first + std::countr_zero(laneBits / firstBits));
}

}  // namespace lathe::x86
