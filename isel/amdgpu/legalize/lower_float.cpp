// Floating-point operations that are built on the hardware's approximations, which are good to one
// unit in the last place for floats and know no subnormal numbers.

#include <array>
#include <bit>
#include <numbers>

#include "isel/amdgpu/legalize/lowerings.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

Value fma(Rewriter& r, Value lhs, Value rhs, Value addend) {
  return r.ternary(G_FMA, lhs, rhs, addend);
}

/// `minuend - lhs * rhs`, rounded once.
Value residual(Rewriter& r, Value minuend, Value lhs, Value rhs) {
  return fma(r, r.unary(G_FNEG, lhs), rhs, minuend);
}

Value isBelow(Rewriter& r, Value value, double bound) {
  return r.compare(Predicate::FOlt, value, realConstant(r, r.typeOf(value), bound));
}

Value scaledIf(Rewriter& r, Value condition, Value value, int exponent) {
  return scaled(r, value, r.select(condition, r.constant(s32, exponent), r.constant(s32, 0)));
}

/// The right root is the estimate or a neighbour, and the signs of two exact residuals tell which.
Value floatRoot(Rewriter& r, Value square) {
  const Value estimate = buildIntrinsic(r, Intrinsic::Root, square);
  const Value zero = realConstant(r, s32, 0);
  const Value below = r.binary(G_ADD, estimate, -1);
  const Value isTooLarge = r.compare(Predicate::FOle, residual(r, square, below, estimate), zero);
  const Value lowered = r.select(isTooLarge, below, estimate);
  const Value above = r.binary(G_ADD, estimate, 1);
  const Value isTooSmall = r.compare(Predicate::FOgt, residual(r, square, above, estimate), zero);
  return r.select(isTooSmall, above, lowered);
}

/// One step of Goldschmidt's on the root and half its reciprocal, and then two of Newton's.
Value doubleRoot(Rewriter& r, Value square) {
  const Value half = realConstant(r, s64, 0.5);
  const Value inverse = buildIntrinsic(r, Intrinsic::ReciprocalRoot, square);
  Value root = r.binary(G_FMUL, square, inverse);
  Value halfInverse = r.binary(G_FMUL, inverse, half);
  const Value error = residual(r, half, halfInverse, root);
  root = fma(r, root, error, root);
  halfInverse = fma(r, halfInverse, error, halfInverse);
  for (int step = 0; step < 2; ++step)
    root = fma(r, residual(r, square, root, root), halfInverse, root);
  return root;
}

/// A product with a constant that is too long for a float: the rounded product, and what it lacks.
std::pair<Value, Value> longProduct(Rewriter& r, Value value, double factor) {
  const Value head = realConstant(r, s32, factor);
  const Value tail = realConstant(r, s32, factor - static_cast<float>(factor));
  const Value product = r.binary(G_FMUL, value, head);
  return {product, fma(r, value, tail, fma(r, value, head, r.unary(G_FNEG, product)))};
}

}  // namespace

Value realConstant(Rewriter& r, Type type, double number) {
  return Builder(r.function(), Function::kEntry).floatConstant(type, number);
}

Value lowerApproximately(Rewriter& r, Inst inst) {
  const Value input = inst.use(0);
  switch (inst.opcode) {
    case G_FSQRT: return buildIntrinsic(r, Intrinsic::Root, input);
    case G_FDIV: {
      const Value inverse = buildIntrinsic(r, Intrinsic::Reciprocal, inst.use(1));
      const int64_t one = r.typeOf(input) == s16 ? 0x3c00 : std::bit_cast<int32_t>(1.0F);
      return r.function().constantOf(input) == one ? inverse : r.binary(G_FMUL, input, inverse);
    }
    case G_FEXP2: return buildIntrinsic(r, Intrinsic::Exp2, input);
    case G_FLOG2: return buildIntrinsic(r, Intrinsic::Log2, input);
    default: {
      const double logarithm = inst.opcode == G_FEXP ? 1 : std::numbers::ln10;
      const Value factor = realConstant(r, s32, logarithm * std::numbers::log2e);
      return buildIntrinsic(r, Intrinsic::Exp2, r.binary(G_FMUL, input, factor));
    }
  }
}

Value lowerSquareRoot(Rewriter& r, Inst inst) {
  constexpr int kZerosAndPlusInfinity = 0x260;
  const bool isFloat = r.typeOf(inst.def()) == s32;
  // The residuals of a tiny number would underflow.
  const Value isTiny = isBelow(r, inst.use(0), isFloat ? 0x1p-96 : 0x1p-767);
  const int shift = isFloat ? 16 : 128;
  const Value square = scaledIf(r, isTiny, inst.use(0), 2 * shift);
  const Value root =
      scaledIf(r, isTiny, isFloat ? floatRoot(r, square) : doubleRoot(r, square), -shift);
  return r.select(hasClass(r, square, kZerosAndPlusInfinity), square, root);
}

Value lowerRound(Rewriter& r, Inst inst) {
  const Value value = inst.use(0);
  const Type type = r.typeOf(value);
  const Value whole = r.unary(G_INTRINSIC_TRUNC, value);
  const Value fraction = r.unary(G_FABS, r.binary(G_FSUB, value, whole));
  const Value goesAway = r.compare(Predicate::FOge, fraction, realConstant(r, type, 0.5));
  const Value step = r.select(goesAway, realConstant(r, type, 1), realConstant(r, type, 0));
  return r.binary(G_FADD, whole, r.binary(G_FCOPYSIGN, step, value));
}

// The whole part of the power of two goes into the exponent, which also gives subnormal results.
Value lowerExponential(Rewriter& r, Inst inst) {
  constexpr double kBeyondRange = 200;
  const Value input = inst.use(0);
  if (inst.opcode == G_FEXP2) {
    constexpr int kShift = 64;
    const Value isTiny = isBelow(r, input, -126);
    const Value raised = r.binary(
        G_FADD, input, r.select(isTiny, realConstant(r, s32, kShift), realConstant(r, s32, 0)));
    return scaledIf(r, isTiny, buildIntrinsic(r, Intrinsic::Exp2, raised), -kShift);
  }
  const Value most = realConstant(r, s32, kBeyondRange);
  const Value least = realConstant(r, s32, -kBeyondRange);
  const Value capped = r.select(r.compare(Predicate::FOgt, input, most), most, input);
  const double logarithm = inst.opcode == G_FEXP ? 1 : std::numbers::ln10;
  const auto [power, tail] =
      longProduct(r, r.select(isBelow(r, capped, -kBeyondRange), least, capped),
                  logarithm * std::numbers::log2e);
  const Value whole = r.unary(G_INTRINSIC_ROUNDEVEN, power);
  const Value fraction = r.binary(G_FADD, r.binary(G_FSUB, power, whole), tail);
  const Value factor = buildIntrinsic(r, Intrinsic::Exp2, fraction);
  return scaled(r, factor, r.cast(G_FPTOSI, s32, whole));
}

Value lowerLogarithm(Rewriter& r, Inst inst) {
  constexpr int kShift = 32;
  constexpr int kFinite = 0x1f8;
  const Value isSubnormal = isBelow(r, inst.use(0), 0x1p-126);
  const Value shifted =
      buildIntrinsic(r, Intrinsic::Log2, scaledIf(r, isSubnormal, inst.use(0), kShift));
  const Value excess = r.select(isSubnormal, realConstant(r, s32, kShift), realConstant(r, s32, 0));
  const Value binary = r.binary(G_FSUB, shifted, excess);
  if (inst.opcode == G_FLOG2) return binary;
  const double factor = std::numbers::ln2 * (inst.opcode == G_FLOG ? 1 : std::numbers::log10e);
  if (inst.has(kAllowsApproximation)) return r.binary(G_FMUL, binary, realConstant(r, s32, factor));
  const auto [product, tail] = longProduct(r, binary, factor);
  const Value sum = r.binary(G_FADD, product, tail);
  return r.select(hasClass(r, binary, kFinite), sum, binary);
}

Value lowerSineOrCosine(Rewriter& r, Inst inst) {
  Value turns = r.binary(G_FMUL, inst.use(0), realConstant(r, s32, std::numbers::inv_pi / 2));
  if (gpuOf(r.function()).has(GpuTrait::NarrowSineRange))
    turns = buildIntrinsic(r, Intrinsic::Fraction, turns);
  return buildIntrinsic(r, inst.opcode == G_FSIN ? Intrinsic::SinOfTurns : Intrinsic::CosOfTurns,
                        turns);
}

Value lowerFromLong(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.def());
  auto [low, high] = r.halvesOf(inst.use(0));
  if (type != s64) {
    // A double must hold the number exactly, or it would be rounded twice. So the bits that may not
    // fit give way to one that says whether any of them was set.
    constexpr int kDropped = 0x7ff;
    const Value bias = r.constant(s32, inst.opcode == G_SITOFP ? 1 << 21 : 0);
    const Value isLong = r.compare(Predicate::Uge, r.binary(G_ADD, high, bias),
                                   inst.opcode == G_SITOFP ? 1 << 22 : 1 << 21);
    const Value sticky = r.binary(G_ADD, r.binary(G_AND, low, kDropped), kDropped);
    low = r.select(isLong, r.binary(G_AND, r.binary(G_OR, low, sticky), ~kDropped), low);
  }
  const Value upper = r.cast(inst.opcode, s64, high);
  const Value whole = fma(r, upper, realConstant(r, s64, 0x1p32), r.cast(G_UITOFP, s64, low));
  return r.cast(G_FPTRUNC, type, whole);
}

Value lowerToLong(Rewriter& r, Inst inst) {
  const Value whole = r.unary(G_INTRINSIC_TRUNC, r.cast(G_FPEXT, s64, inst.use(0)));
  const Value high = r.unary(G_FFLOOR, scaled(r, whole, r.constant(s32, -32)));
  const Value rest = residual(r, whole, high, realConstant(r, s64, 0x1p32));
  const Value low = r.cast(G_FPTOUI, s32, rest);
  return r.join(low, r.cast(inst.opcode, s32, high));
}

// On the way down, the float is made odd if it is inexact, so that the second rounding is right.
Value lowerTwoStepResize(Rewriter& r, Inst inst) {
  const Value input = inst.use(0);
  const Value middle = r.cast(inst.opcode, s32, input);
  if (inst.opcode == G_FPEXT) return r.cast(G_FPEXT, s64, middle);
  const Value exact = r.unary(G_FABS, input);
  const Value rounded = r.unary(G_FABS, r.cast(G_FPEXT, s64, middle));
  const Value below = r.binary(G_ADD, middle, -1);
  const Value cut = r.select(r.compare(Predicate::FOgt, rounded, exact), below, middle);
  const Value odd = r.binary(G_OR, cut, 1);
  return r.cast(G_FPTRUNC, s16, r.select(r.compare(Predicate::FOne, rounded, exact), odd, middle));
}

}  // namespace lathe::amdgpu
