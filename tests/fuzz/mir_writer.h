// Writes one operation of generic MIR, together with the guards that give it one right result: no
// divisor of zero, no count past the width, and nothing that depends on the bits of a NaN.
#pragma once

#include <functional>

#include "tests/fuzz/body_writer.h"
#include "tests/fuzz/inputs.h"
#include "tests/fuzz/mir_catalogue.h"

namespace lathe::fuzz {

class MirWriter : public BodyWriter {
 public:
  using Values = std::vector<TypedValue>;
  /// Gives the next input, which must have this type.
  using Source = std::function<TypedValue(DataType)>;

  using BodyWriter::BodyWriter;

  /// Its results; none if it observes what it does by itself.
  Values apply(const Operation& operation, const Source& next);

  static TypedValue literal(DataType type, test::Bits lane);
  TypedValue load(DataType type, InputPlace place, unsigned align);
  void observe(const TypedValue& value, unsigned align = 16);
  /// To any other type with the same lanes.
  TypedValue convert(const TypedValue& value, DataType type, bool isSigned);
  /// One instruction, unguarded.
  TypedValue emit(mir::Opcode opcode, DataType type, const Values& inputs,
                  std::string_view suffix = "");
  TypedValue compare(mir::Predicate predicate, const TypedValue& lhs, const TypedValue& rhs);

 private:
  Values emitAll(mir::Opcode opcode, const std::vector<DataType>& types, const Values& inputs,
                 std::string_view suffix = "");
  static TypedValue real(DataType type, test::Quad number);
  std::string offsetFrom(std::string_view base, unsigned offset);
  TypedValue select(const TypedValue& condition, const TypedValue& ifTrue,
                    const TypedValue& ifFalse);
  TypedValue withoutNans(const TypedValue& value, test::Quad instead);
  TypedValue below(const TypedValue& value, unsigned limit);
  TypedValue divisorFor(const TypedValue& dividend, const TypedValue& divisor, bool isSigned);

  TypedValue arithmetic(mir::Opcode opcode, Values inputs);
  TypedValue roughly(mir::Opcode opcode, Values inputs);
  TypedValue conversion(mir::Opcode opcode, TypedValue value, DataType type);
  TypedValue bitCast(const TypedValue& value, DataType type);
  TypedValue acrossLanes(const Operation& operation, const Source& next);
  TypedValue shuffle(const Operation& operation, const Values& inputs);
  Values throughMemory(const Operation& operation, const Source& next);
};

}  // namespace lathe::fuzz
