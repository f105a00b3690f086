// Writes random expressions that LLVM's language reference gives one result: no poison, no
// undefined behaviour, and nothing that depends on the bits of a NaN.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "tests/fuzz/ir_type.h"

namespace lathe::fuzz {

/// The function has `%integers` and `%floatsN`, which point to at least so many bytes of inputs.
inline constexpr unsigned kInputBytes = 1024;

class Expressions {
 public:
  /// `variables` are allocas, with the types that they hold.
  Expressions(Random& random, const std::vector<IrValue>& variables)
      : random_(random), variables_(variables) {}

  IrValue any(IrType type, unsigned depth);
  /// Reads no variable.
  IrValue input(IrType type);
  /// An integer with the same lanes, of a whole number of bytes, that tells all of the value.
  IrValue observed(const IrValue& value);

  template <typename... Parts>
  IrValue define(IrType type, const Parts&... parts) {
    const IrValue result = {type, concat("%v", next_++)};
    line(result.text, " = ", parts...);
    return result;
  }
  template <typename... Parts>
  void line(const Parts&... parts) {
    text_ += concat("  ", parts..., '\n');
  }
  /// The instructions since the last time.
  std::string take() { return std::exchange(text_, {}); }

 private:
  using Values = std::initializer_list<IrValue>;

  IrValue splat(IrType type, const std::string& lane);
  IrValue number(IrType type, int64_t lane);
  std::string randomLane(IrType type);
  IrValue constant(IrType type);
  IrValue broadcast(IrType type, unsigned depth);
  IrValue leaf(IrType type);

  IrValue binary(std::string_view opcode, const IrValue& lhs, const IrValue& rhs);
  IrValue call(IrType type, std::string_view intrinsic, Values arguments);
  IrValue select(const IrValue& condition, const IrValue& ifTrue, const IrValue& ifFalse);
  IrValue cast(std::string_view opcode, const IrValue& value, IrType type);
  IrValue resized(const IrValue& value, IrType type);
  IrValue withoutNans(const IrValue& value, const std::string& instead);
  IrValue converted(const IrValue& value, IrType type);

  IrValue comparison(IrType type, unsigned depth);
  IrValue shift(IrType type, unsigned depth);
  IrValue division(IrType type, unsigned depth);
  IrValue integerIntrinsic(IrType type, unsigned depth);
  IrValue integer(IrType type, unsigned depth);
  IrValue real(IrType type, unsigned depth);
  IrValue reinterpreted(IrType type, unsigned depth);
  IrValue laneIndex(unsigned lanes);
  IrValue shuffle(IrType type, unsigned depth);
  IrValue maskedLoad(IrType type, unsigned depth);
  IrValue vector(IrType type, unsigned depth);
  IrValue ofVector(IrType type, unsigned depth);

  Random& random_;
  const std::vector<IrValue>& variables_;
  std::string text_;
  unsigned next_ = 0;
};

}  // namespace lathe::fuzz
