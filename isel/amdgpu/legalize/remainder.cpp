// C's `fmod`, by long division. Each round takes off a multiple of the divisor, scaled so that the
// factor is a whole number that the format holds. What is left is then exact too.

#include <limits>
#include <vector>

#include "isel/amdgpu/intrinsics.h"
#include "isel/amdgpu/legalize/preparer.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

/// Of a float or a double.
Value remainderOf(SsaEditor& editor, Value dividend, Value divisor) {
  using Limits = std::numeric_limits<double>;
  const Type type = editor.typeOf(dividend);
  const int digitBits = type == s32 ? 22 : 51;
  const auto exponentOf = [&](Value number) {
    return editor.emit(G_INTRINSIC, s32, {operandFor(Intrinsic::Exponent), number});
  };
  const Value zero = editor.floatConstant(type, 0);
  const Value start = editor.unary(G_FABS, dividend);
  const Value unit = editor.unary(G_FABS, divisor);
  const Value unitExponent = exponentOf(unit);
  const Value isFinite =
      editor.compare(Predicate::FOlt, start, editor.floatConstant(type, Limits::infinity()));
  const Value isValid = editor.binary(G_AND, isFinite, editor.compare(Predicate::FOgt, unit, zero));
  const Variable rest = editor.startWith(
      editor.select(isValid, start, editor.floatConstant(type, Limits::quiet_NaN())));

  const BlockId header = editor.enterNewBlock();
  const Value left = editor.read(rest);
  const BlockId after = editor.goOnIf(editor.compare(Predicate::FOge, left, unit));
  const Value gap = editor.binary(G_SUB, exponentOf(left), unitExponent);
  const Value scale = editor.binary(G_SMAX, editor.binary(G_SUB, gap, digitBits), 0);
  const Value step = editor.emit(G_FLDEXP, type, {unit, scale});
  // Rounding may make it one too large.
  const Value digit = editor.unary(G_INTRINSIC_TRUNC, editor.binary(G_FDIV, left, step));
  const Value less = editor.ternary(G_FMA, editor.unary(G_FNEG, digit), step, left);
  const Value isTooFar = editor.compare(Predicate::FOlt, less, zero);
  editor.write(rest, editor.select(isTooFar, editor.binary(G_FADD, less, step), less));
  editor.jump(header);

  editor.setBlock(after);
  return editor.binary(G_FCOPYSIGN, left, dividend);
}

}  // namespace

Value buildRemainder(SsaEditor& editor, Value dividend, Value divisor) {
  const Type type = editor.typeOf(dividend);
  const Type computed = type.element() == s16 ? s32 : type.element();
  std::vector<Value> lanes(type.lanes());
  std::vector<Value> divisors(type.lanes());
  editor.unmerge(dividend, lanes);
  editor.unmerge(divisor, divisors);
  for (size_t at = 0; at < lanes.size(); ++at) {
    const Value wide = editor.cast(G_FPEXT, computed, lanes[at]);
    const Value rest = remainderOf(editor, wide, editor.cast(G_FPEXT, computed, divisors[at]));
    lanes[at] = editor.cast(G_FPTRUNC, type.element(), rest);
  }
  return editor.merge(type, lanes);
}

}  // namespace lathe::amdgpu
