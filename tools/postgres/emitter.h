// The function that is being built for one expression, and the *cells* that its steps share.
//
// PostgreSQL's steps hand each other values through memory: each writes a Datum and a null flag to
// addresses that a later one reads. A cell whose every reader and writer is compiled here becomes a
// Variable instead, and is written back only for a step that is interpreted.
#pragma once

#include "tools/postgres/server.h"

namespace lathe::postgres {

inline constexpr Type kDatum = Type::I64;

struct Cell {
  Datum* value;
  bool* isNull;
};

inline Cell resultOf(const ExprEvalStep& step) { return {step.resvalue, step.resnull}; }
inline Cell cellOf(NullableDatum& argument) { return {&argument.value, &argument.isnull}; }

/// What a cell holds.
struct Nullable {
  Value value;
  Value isNull;
};

class Emitter : public Function {
 public:
  static constexpr double kRarely = 0.001;

  explicit Emitter(Function function) : Function(function) {}

  /// These two come before any use of the cell. A constant one keeps what it holds now.
  void keepInVariables(Cell cell);
  void treatAsConstant(Cell cell);

  Value valueOf(const Datum* cell);
  Value isNull(const bool* cell);
  Nullable read(Cell cell) { return {valueOf(cell.value), isNull(cell.isNull)}; }
  void setValue(Datum* cell, Operand value);
  void setNull(bool* cell, Operand isNull);
  void write(Cell cell, Operand value, Operand isNull) {
    setValue(cell.value, value);
    setNull(cell.isNull, isNull);
  }
  /// Brings memory up to date with the cell's variables, and those with memory.
  void spill(Cell cell);
  void reload(Cell cell);

  Value datum(Datum bits) const { return constant(kDatum, bits); }
  Value flag(bool isSet) const { return constant(Type::Bool, isSet); }

  /// Goes to `target` if the condition holds, and else on in a new block.
  void exitIf(Operand condition, Block target, double probability = 0) const;
  /// `then` builds what runs only if the condition holds.
  void when(Operand condition, const auto& then, double probability = 0) const {
    const Block inside = block();
    const Block after = block();
    branch(condition, inside, after, probability);
    setBlock(inside);
    then();
    continueAt(after);
  }
  /// Falls through to `next`, if the current block has not ended.
  void continueAt(Block next) const;

  template <typename Result, typename... Parameters>
  Value callHost(Result (*function)(Parameters...),
                 std::initializer_list<Operand> arguments) const {
    // The builder tells signed from unsigned, and a Datum is a signed number here.
    constexpr auto kSigned = [](Type type) { return type == Type::U64 ? kDatum : type; };
    return callPointer({kSigned(typeOf<Result>()), {kSigned(typeOf<Parameters>())...}},
                       pointer(reinterpret_cast<const void*>(function)), arguments);
  }

 private:
  Value readPart(const void* address, Type type);
  void writePart(const void* address, Type type, Operand value);

  std::map<const void*, Variable> variables_;
  std::map<const void*, Value> constants_;
};

}  // namespace lathe::postgres
