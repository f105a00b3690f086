// One instruction as LLVM's disassembler prints it, taken apart into a mnemonic, operands and
// modifiers. Whoever gives it a meaning takes the modifiers, so that none is ignored unseen.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/simulator/numbers.h"

namespace lathe::tools::gpu {

/// The simulator's numbers for registers. The special scalar ones follow the SGPRs.
enum Register : uint16_t {
  Vcc = 106,
  FlatScratch = 108,
  Exec = 110,
  M0 = 112,
  /// Those of the trap handler's in which gfx12 has a wave's ids.
  Ttmp7 = 113,
  Ttmp8 = 114,
  Ttmp9 = 115,
  FirstVgpr = 128,
  FirstAgpr = FirstVgpr + 256,
  RegisterCount = FirstAgpr + 256,
};

std::string registerName(unsigned index);

struct Operand {
  enum Kind : uint8_t {
    /// `off` or `null`: reads as zero, and forgets what is written.
    Absent,
    Scalar,
    Vector,
    Integer,
    /// A 32-bit word that follows the instruction.
    Literal,
    /// An inline float constant. `value` holds it as a double.
    Real,
    Scc,
    VccIsZero,
    ExecIsZero,
  };

  Kind kind = Absent;
  uint16_t index = 0;
  uint8_t count = 1;
  uint64_t value = 0;
  /// The part of the register that is meant, in bits.
  uint8_t shift = 0;
  uint8_t width = 64;
  bool isSignExtended = false;
  bool isNegated = false;
  bool isAbsolute = false;

  static Operand scalar(unsigned index, unsigned count = 1) {
    return {Scalar, static_cast<uint16_t>(index), static_cast<uint8_t>(count)};
  }
  /// The same operand, with a constant made into the bits that an input of `type` gets.
  Operand as(Type type) const;
};

class Statement {
 public:
  /// `word` is the first of the instruction's encoding.
  Statement(std::string_view text, uint32_t word);

  /// Without a suffix that only names the encoding, such as `_e64`.
  std::string mnemonic;
  std::vector<Operand> operands;

  /// Fails if there are too few.
  const Operand& operand(size_t index) const;
  /// The 16-bit immediate, for fields that are printed as symbols.
  uint16_t immediate() const { return immediate_; }

  /// Each takes a modifier, written as `name`, `name:value` or `name(value)`.
  std::optional<std::string> take(std::string_view name);
  bool takeFlag(std::string_view name) { return take(name).has_value(); }
  std::optional<int64_t> takeNumber(std::string_view name);
  /// Empty if the modifier is not there.
  std::vector<unsigned> takeList(std::string_view name);
  /// A list of zeros and ones, with the first as the lowest bit.
  std::optional<unsigned> takeBits(std::string_view name);
  void ignoreModifiers() { modifiers_.clear(); }
  /// Fails if a modifier is left.
  void finish() const;

 private:
  std::map<std::string, std::string, std::less<>> modifiers_;
  uint16_t immediate_;
};

/// Splits at each `separator`.
std::vector<std::string_view> wordsOf(std::string_view text, char separator);

}  // namespace lathe::tools::gpu
