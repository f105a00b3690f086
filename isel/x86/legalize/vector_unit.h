// What SSE2 and its successors up to AVX2 can do on vector registers, for the legalizer.
#pragma once

#include "isel/legalize/vector/unit.h"
#include "isel/x86/vector_rows.h"

namespace lathe::x86 {

isel::VectorRules vectorRules(Features features);

class VectorUnit final : public isel::VectorUnit {
 public:
  using isel::VectorUnit::VectorUnit;

  Value compare(mir::Predicate predicate, Value lhs, Value rhs) override;
  Value widen(isel::Resize resize, Value value, bool isHigh) override;
  Value widenWhole(isel::Resize resize, Value value) override;
  Value narrow(isel::Resize resize, Value low, Value high) override;
  Value orderedExtreme(bool isLesser, Value lhs, Value rhs) override;
  Value bitsOfMask(Value mask) override;
  Value lowerIntrinsic(mir::Inst inst) override;

 private:
  using Pattern = isel::Pattern;

  bool has(Level level) const { return reaches(r.rules().features(), level); }
  Value op(mir::Opcode row, Type type, std::span<const Value> inputs);
  Value op(mir::Opcode row, Type type, Inputs inputs) { return op(row, type, std::span(inputs)); }
  /// The result has the first input's type.
  Value op(mir::Opcode row, Inputs inputs) { return op(row, typeOf(*inputs.begin()), inputs); }
  /// The value's definition, if that is this row. Its inputs start at 1.
  std::optional<mir::Inst> match(Value value, mir::Opcode row) const;
  Value zeroLike(Value value) { return constant(typeOf(value), 0); }

  // vector_unit.cpp

  Value mix(Value mask, Value ifSet, Value ifClear) override;
  isel::Halves cutInHalves(Value wide) override;
  Value joinHalves(Value low, Value high) override;
  Value compareFloats(mir::Predicate predicate, Value lhs, Value rhs);
  Value isEqual(Value lhs, Value rhs);
  Value isGreater(Value lhs, Value rhs);

  // vector_arithmetic.cpp

  Value expand(mir::Opcode opcode, Value first, Value second) override;
  Value shift(mir::Opcode opcode, Value value, Value counts);
  Value shiftBytes(mir::Opcode opcode, Value value, unsigned count);
  Value shiftByLane(mir::Opcode opcode, Value value, Value counts);
  Value multiply(Value lhs, Value rhs);
  Value asSignedHalfWords(Value value);
  Value multiplyExtended(Value lhs, Value rhs);
  Value multiplyWords(Value lhs, Value rhs, int half);
  Value multiplyDoubleWords(Value lhs, Value rhs);
  bool hasZeroHighHalves(Value value);
  Clamp clampOfHalf(Value value);
  Value packClamped(Value low, Value high);
  Value round(Value value, int mode);
  Value convertUnsigned(mir::Opcode opcode, Value value);

  // vector_shuffles.cpp

  Value permute(Value first, Value second, const Pattern& pattern) override;
  Value permuteAtOnce(Value first, Value second, const Pattern& pattern);
  Value permuteWords(Value first, Value second, const Pattern& pattern);
  Value packEveryOther(Value first, Value second, bool takesOdd);
  Value rotateBytes(Value first, Value second, const Pattern& pattern, int start);
  Value lookUpBytes(Value value, const Pattern& pattern, bool clearsOthers);
  Value permuteHalfWords(Value value, const Pattern& pattern);
  Value permuteBytes(Value value, const Pattern& pattern);

  // vector_intrinsics.cpp

  Value lowerMasked(mir::Inst inst, bool isLoad);
};

/// Whether an intrinsic names a row that the CPU has, with operands that fit its letters.
bool isSelectableIntrinsic(Features features, const mir::Function& function, mir::Inst inst);

}  // namespace lathe::x86
