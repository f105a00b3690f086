// Writes random expressions that LLVM's language reference gives one result: no poison, no
// undefined behaviour, and nothing that depends on the bits of a NaN.
#pragma once

#include <string>
#include <vector>

#include "tests/fuzz/body_writer.h"

namespace lathe::fuzz {

/// The types of pointers to a function's inputs and outputs, and to its variables.
inline constexpr std::string_view kGlobalPointer = R"(ptr addrspace("G"))";
inline constexpr std::string_view kStackSpace = R"(addrspace("A"))";

class IrExpressions : public BodyWriter {
 public:
  /// `variables` are allocas, with the types that they hold.
  IrExpressions(TestFunction& function, Random& random, const std::vector<TypedValue>& variables)
      : BodyWriter(function), random_(random), variables_(variables) {}

  TypedValue any(DataType type, unsigned depth);
  /// Reads no variable.
  TypedValue input(DataType type);
  TypedValue read(const TypedValue& variable);
  void write(const TypedValue& variable, const TypedValue& value);
  /// An integer with the same lanes, of a whole number of bytes, that tells all of the value.
  TypedValue observed(const TypedValue& value);

 private:
  using Values = std::initializer_list<TypedValue>;

  TypedValue splat(DataType type, const std::string& lane);
  TypedValue number(DataType type, int64_t lane);
  std::string randomLane(DataType type);
  TypedValue constant(DataType type);
  TypedValue broadcast(DataType type, unsigned depth);
  std::string inputAddress(DataType type, unsigned align);
  TypedValue leaf(DataType type);

  TypedValue binary(std::string_view opcode, const TypedValue& lhs, const TypedValue& rhs);
  TypedValue call(DataType type, std::string_view intrinsic, Values arguments);
  TypedValue select(const TypedValue& condition, const TypedValue& ifTrue,
                    const TypedValue& ifFalse);
  TypedValue cast(std::string_view opcode, const TypedValue& value, DataType type);
  TypedValue resized(const TypedValue& value, DataType type);
  /// By default, every NaN becomes the same quiet one.
  TypedValue withoutNans(const TypedValue& value,
                         const std::string& instead = "0x7FF8000000000000");
  TypedValue converted(const TypedValue& value, DataType type);

  TypedValue comparison(DataType type, unsigned depth);
  TypedValue shift(DataType type, unsigned depth);
  TypedValue division(DataType type, unsigned depth);
  TypedValue integer(DataType type, unsigned depth);
  TypedValue real(DataType type, unsigned depth);
  TypedValue reinterpreted(DataType type, unsigned depth);
  TypedValue laneIndex(unsigned lanes);
  TypedValue shuffle(DataType type, unsigned depth);
  TypedValue maskedLoad(DataType type, unsigned depth);
  TypedValue vector(DataType type, unsigned depth);
  TypedValue ofVector(DataType type, unsigned depth);

  TypedValue fixedPoint(const TypedValue& first, unsigned depth);
  TypedValue integerIntrinsic(DataType type, unsigned depth);
  TypedValue realIntrinsic(const TypedValue& first, unsigned depth);
  TypedValue laneIntrinsic(DataType type, unsigned depth);

  Random& random_;
  const std::vector<TypedValue>& variables_;
};

}  // namespace lathe::fuzz
