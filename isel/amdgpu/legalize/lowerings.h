// The lowerings that only this port needs. legality.cpp says when each applies.
#pragma once

#include "isel/amdgpu/intrinsics.h"
#include "isel/legalize/rewriter.h"

namespace lathe::amdgpu {

using isel::Rewriter;

isel::LegalityRules legalityRules();

inline mir::Value buildIntrinsic(Rewriter& r, Intrinsic intrinsic, mir::Value input) {
  const std::array<mir::Operand, 2> inputs = {operandFor(intrinsic), input};
  return r.build(mir::G_INTRINSIC, r.typeOf(input), inputs).value;
}
inline mir::Value scaled(Rewriter& r, mir::Value value, mir::Value exponent) {
  return r.build(mir::G_FLDEXP, r.typeOf(value), std::array<mir::Operand, 2>{value, exponent})
      .value;
}
inline mir::Value hasClass(Rewriter& r, mir::Value value, int mask) {
  const std::array<mir::Operand, 2> inputs = {value, mir::Operand::ofImm(mask)};
  return r.build(mir::G_IS_FPCLASS, mir::s1, inputs).value;
}
/// A float or double.
mir::Value realConstant(Rewriter& r, mir::Type type, double number);

// lower_integer.cpp

mir::Value lowerDivision(Rewriter& r, mir::Inst inst);
mir::Value lowerSignedOverflow(Rewriter& r, mir::Inst inst);
/// Rotates and funnel shifts go right only.
mir::Value lowerLeftFunnel(Rewriter& r, mir::Inst inst);
/// The same of 64 bits, by a constant.
mir::Value lowerLongFunnel(Rewriter& r, mir::Inst inst);
mir::Value lowerFlagExtension(Rewriter& r, mir::Inst inst);
mir::Value lowerTruncationToFlag(Rewriter& r, mir::Inst inst);
mir::Value lowerSpaceCast(Rewriter& r, mir::Inst inst);
mir::Value lowerPointerMask(Rewriter& r, mir::Inst inst);
/// Loads or stores a vector, or a pointer, as one integer.
mir::Value lowerAccessAsBits(Rewriter& r, mir::Inst inst);
/// Selects or compares what no instruction can as it is, as one integer.
mir::Value lowerAsBits(Rewriter& r, mir::Inst inst);

// lower_packed.cpp

/// Whether instructions can do two of its lanes at once.
bool isPacked(const mir::Function& function, mir::Inst inst);
mir::Value lowerPacked(Rewriter& r, mir::Inst inst);
/// A bitwise operation on narrow lanes, a word at a time.
mir::Value lowerOnWords(Rewriter& r, mir::Inst inst);
mir::Value lowerUpdateOfHalves(Rewriter& r, mir::Inst inst);
/// For `LegalityRules::joinHalves`.
mir::Value joinHalves(Rewriter& r, mir::Value low, mir::Value high);

// lower_power.cpp

mir::Value lowerPower(Rewriter& r, mir::Inst inst);
mir::Value lowerIntegerPower(Rewriter& r, mir::Inst inst);

// lower_float.cpp

/// For an instruction that allows approximation: the hardware's, with no correction.
mir::Value lowerApproximately(Rewriter& r, mir::Inst inst);
mir::Value lowerSquareRoot(Rewriter& r, mir::Inst inst);
mir::Value lowerRound(Rewriter& r, mir::Inst inst);
mir::Value lowerExponential(Rewriter& r, mir::Inst inst);
mir::Value lowerLogarithm(Rewriter& r, mir::Inst inst);
mir::Value lowerSineOrCosine(Rewriter& r, mir::Inst inst);
mir::Value lowerFromLong(Rewriter& r, mir::Inst inst);
mir::Value lowerToLong(Rewriter& r, mir::Inst inst);
/// Between half and double.
mir::Value lowerTwoStepResize(Rewriter& r, mir::Inst inst);

}  // namespace lathe::amdgpu
