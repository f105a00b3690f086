// The arithmetic of the scalar and vector units, as tables. A row says what one lane computes; the
// mnemonic's own suffixes give the types, so one row serves a whole family.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "tools/simulator/numbers.h"

namespace lathe::tools::gpu {

/// One source in one lane, after its modifiers.
struct Input {
  /// The bits, zero-extended.
  uint64_t u = 0;
  /// The bits, extended as the type says.
  int64_t i = 0;
  /// The number, if the type is a float.
  double f = 0;
};

Input inputOf(uint64_t bits, Type type);

/// What else a row may look at.
struct Lane {
  /// Of the first source.
  Type type;
  Type resultType;
  unsigned index = 0;
  /// The lane's bit of a carry or condition mask, or SCC. A row may change it.
  bool flag = false;
  bool isIeee = true;
  /// From a modifier: the signed sources of a dot product, or the truth table of `v_bitop3`.
  unsigned option = 0;
};

enum Trait : uint16_t {
  ReadsFlag = 1,
  WritesFlag = 2,
  /// SCC is set to whether the result is not zero.
  TestsResult = 4,
  /// The old value of the result is the last source.
  Accumulates = 8,
  /// Denormals are flushed whatever the mode says, if the type is f32.
  FlushesF32 = 16,
  KeepsDenormalInputs = 32,
  /// Before RDNA a 16-bit result otherwise clears the rest of its register.
  KeepsOtherHalf = 64,
  /// The flag is the only result.
  Compares = 128,
  /// The flag is VCC, though no operand says so.
  ReadsVcc = 256,
};

using IntegerRule = uint64_t (*)(const Input& a, const Input& b, const Input& c, Lane& lane);
using RealRule = double (*)(const Input& a, const Input& b, const Input& c, Lane& lane);

struct Rule {
  IntegerRule integer = nullptr;
  RealRule real = nullptr;
};

#define LATHE_RULE(type, ...)                                          \
  []([[maybe_unused]] const Input& a, [[maybe_unused]] const Input& b, \
     [[maybe_unused]] const Input& c, [[maybe_unused]] Lane& lane) -> type { return __VA_ARGS__; }
/// Rules that give bits, or a number that is yet to be rounded, from `a`, `b`, `c` and `lane`.
#define BITS(...) \
  Rule { .integer = LATHE_RULE(uint64_t, __VA_ARGS__) }
#define REAL(...) \
  Rule { .real = LATHE_RULE(double, __VA_ARGS__) }

struct Row {
  /// Mnemonics with spaces between them. Braces list alternatives, as in a shell.
  std::string_view names;
  Rule rule;
  unsigned traits = 0;
  /// The types of the result and the sources, where the mnemonic misleads. "-" keeps one.
  std::string_view types = {};
};

std::span<const Row> scalarRows();
std::span<const Row> integerRows();
std::span<const Row> floatRows();
std::span<const Row> compareRows();

struct Operation {
  Rule rule;
  unsigned traits = 0;
  Type result;
  Type sources[3];

  bool has(Trait trait) const { return traits & trait; }
};

std::optional<Operation> operationNamed(std::string_view mnemonic);
/// Whether `names`, written as in a Row, has the mnemonic.
bool isOneOf(std::string_view mnemonic, std::string_view names);

// What the rows of more than one table share. They give -1 where they find no bit.
uint64_t reversed(uint64_t bits, unsigned width);
int64_t leadingZeros(uint64_t bits, unsigned width);
int64_t trailingZeros(uint64_t bits);
/// Sets the lane's flag to whether `exact` is beyond the result's type.
uint64_t withOverflow(int64_t exact, Lane& lane);
uint64_t bitField(const Input& value, unsigned offset, unsigned width, Type type);
double minimum(const Input& a, const Input& b, const Lane& lane);
double maximum(const Input& a, const Input& b, const Lane& lane);

}  // namespace lathe::tools::gpu
