// The rules that turn one instruction into something simpler, as LLVM's instcombine does. Each
// looks only at the definitions of the inputs, and at what is known of their bits and from the
// branches before them. Each makes the code smaller, or moves a constant outwards, so they cannot
// cycle.
#pragma once

#include "mir/build/builder.h"
#include "opt/matchers.h"
#include "opt/simplify/known_bits.h"
#include "opt/simplify/known_conditions.h"

namespace lathe::opt {

class Folder {
 public:
  Folder(mir::Builder& builder, const KnownBits& bits, const KnownConditions& conditions)
      : b_(builder), bits_(bits), conditions_(conditions) {}

  /// For an instruction with one result and no effect. Gives a value that can stand for that
  /// result, which may take new instructions, or else none and builds nothing.
  mir::Value fold(mir::Inst inst);
  /// The `IntegerFlag`s that can be shown to hold for a G_ADD.
  unsigned wrapFlagsOf(mir::Inst sum) const;

 private:
  using Value = mir::Value;
  using Inst = mir::Inst;
  using Predicate = mir::Predicate;

  mir::Function& function() const { return b_.function(); }
  mir::Type typeOf(Value value) const { return b_.typeOf(value); }
  mir::Opcode opcodeOf(Value value) const { return function().values[value].opcode; }
  std::optional<int64_t> constantOf(Value value) const { return function().constantOf(value); }
  bool hasOneUse(Value value) const { return function().values[value].uses <= 1; }
  bool isSame(Value lhs, Value rhs) const { return isSameValue(function(), lhs, rhs); }
  WithConstant match(mir::Opcode opcode, Value value) const {
    return withConstant(function(), opcode, value);
  }
  /// The first input of the value's definition, if that has this opcode.
  Value inputOf(mir::Opcode opcode, Value value) const {
    return opcodeOf(value) == opcode ? function().defOf(value).use(0) : Value();
  }
  Value invert(Value flag) { return b_.binary(mir::G_XOR, flag, -1); }

  // fold_arithmetic.cpp
  Value foldBinary(Inst inst);
  Value foldWithConstant(Inst inst, Value lhs, int64_t number);
  Value foldSum(Inst inst, Value lhs, int64_t number);
  Value foldProduct(Value lhs, int64_t number);
  Value foldShift(Inst inst, Value lhs, unsigned count);
  Value foldMask(Value lhs, int64_t number);
  Value foldDivision(Inst inst, Value lhs, int64_t number);
  Value foldVariableSum(Inst inst, Value lhs, Value rhs);
  Value foldDifference(Value lhs, Value rhs);
  Value foldLogic(mir::Opcode opcode, Value lhs, Value rhs);
  Value foldRotate(Value lhs, Value rhs);
  Value foldFreeze(Value input);
  Value foldUnary(Inst inst);
  Value withoutBitsOutside(Value value, uint64_t demanded) const;

  // fold_compares.cpp
  Value foldCompare(Inst inst);
  Value foldCompareWithConstant(Predicate predicate, Value lhs, int64_t number);
  Value foldEquality(Predicate predicate, Value lhs, int64_t number);
  Value foldPointerCompare(Predicate predicate, Value lhs, Value rhs);
  Value foldSelect(Inst inst);
  Value foldExtremum(Value condition, Value ifTrue, Value ifFalse);

  // folder.cpp
  Value foldCast(Inst inst);
  Value foldTruncation(mir::Type type, Value input);
  Value foldExtension(mir::Opcode opcode, mir::Type type, Value input);
  Value foldPointerAdd(Value pointer, Value offset);
  Value foldExtract(Inst inst);

  // fold_floats.cpp
  Value foldFloat(Inst inst);
  Value foldFloatConstants(Inst inst);
  Value foldFloatCompare(Inst inst);
  Value foldFloatDivision(Inst inst);
  Value foldFloatTruncation(Inst inst);
  Value narrowedFloat(Value wide);

  mir::Builder& b_;
  const KnownBits& bits_;
  const KnownConditions& conditions_;
};

}  // namespace lathe::opt
