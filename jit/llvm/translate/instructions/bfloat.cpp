#include "jit/llvm/translate/instructions/bfloat.h"

#include <llvm/IR/Type.h>
#include <llvm/IR/Value.h>

namespace lathe::jit::translate {
namespace {

using enum mir::Predicate;

Type lanesLike(const mir::Builder& builder, Value value, Type element) {
  return builder.typeOf(value).withElement(element);
}

/// Turns a number that was rounded to the nearest into one that was rounded to odd, which a second
/// rounding by two bits or more cannot spoil.
Value toOdd(mir::Builder& builder, Value nearest, Value isInexact, Value isTooLarge) {
  const Type type = builder.typeOf(nearest);
  const Value step = builder.cast(G_ZEXT, type, builder.binary(G_AND, isInexact, isTooLarge));
  const Value truncated = builder.binary(G_SUB, nearest, step);
  return builder.binary(G_OR, truncated, builder.cast(G_ZEXT, type, isInexact));
}

Value toOddFloat(mir::Builder& builder, Value number) {
  const Value nearest = builder.cast(G_FPTRUNC, lanesLike(builder, number, mir::s32), number);
  const Value found = builder.unary(G_FABS, builder.cast(G_FPEXT, builder.typeOf(number), nearest));
  const Value exact = builder.unary(G_FABS, number);
  const Value isInexact = builder.compare(FOne, found, exact);
  return toOdd(builder, nearest, isInexact, builder.compare(FOgt, found, exact));
}

}  // namespace

bool isBfloat(const llvm::Value& value) { return value.getType()->getScalarType()->isBFloatTy(); }

Value operandOf(Context& context, const llvm::Value* source) {
  const Value value = context.valueOf(source);
  return isBfloat(*source) ? widenBfloat(context.builder, value) : value;
}

Value resultFor(Context& context, const llvm::Value& operation, Value computed) {
  return isBfloat(operation) ? roundToBfloat(context.builder, computed) : computed;
}

Value widenBfloat(mir::Builder& builder, Value bits) {
  return builder.binary(G_SHL, builder.cast(G_ANYEXT, lanesLike(builder, bits, mir::s32), bits),
                        16);
}

Value roundToBfloat(mir::Builder& builder, Value number) {
  constexpr int64_t kQuietBit = 0x40'0000;
  constexpr int64_t kJustUnderHalf = 0x7fff;
  if (builder.typeOf(number).element() != mir::s32) number = toOddFloat(builder, number);
  const Value isOdd = builder.binary(G_AND, builder.binary(G_LSHR, number, 16), 1);
  const Value rounded = builder.binary(G_ADD, builder.binary(G_ADD, number, kJustUnderHalf), isOdd);
  const Value quiet = builder.binary(G_OR, number, kQuietBit);
  const Value bits = builder.select(builder.compare(FUno, number, number), quiet, rounded);
  return builder.cast(G_TRUNC, lanesLike(builder, bits, mir::s16),
                      builder.binary(G_LSHR, bits, 16));
}

// Rounding the integer to odd first leaves so few bits that a float holds it exactly.
Value integerToBfloat(mir::Builder& builder, Value integer, bool isSigned) {
  constexpr int64_t kKeptBits = 22;
  const Type type = builder.typeOf(integer);
  const int64_t bits = type.elementBits();
  if (bits > kKeptBits) {
    const Value sign =
        isSigned ? builder.binary(G_ASHR, integer, bits - 1) : builder.constant(type, 0);
    const Value zeros = builder.unary(G_CTLZ, builder.binary(G_XOR, integer, sign));
    const Value excess = builder.binary(G_USUBSAT, builder.constant(type, bits - kKeptBits), zeros);
    const Value unit = builder.binary(G_SHL, builder.constant(type, 1), excess);
    const Value below = builder.binary(G_ADD, unit, -1);
    // Whatever is set below the unit carries into it.
    const Value carried = builder.binary(G_ADD, builder.binary(G_AND, integer, below), below);
    const Value odd = builder.binary(G_OR, integer, carried);
    integer = builder.binary(G_AND, odd, builder.binary(G_XOR, below, -1));
  }
  return roundToBfloat(
      builder, builder.cast(isSigned ? G_SITOFP : G_UITOFP, type.withElement(mir::s32), integer));
}

// In double the product is exact, and Knuth's two-sum gives what the sum lost.
Value fusedBfloat(mir::Builder& builder, Value lhs, Value rhs, Value addend) {
  const Type wide = lanesLike(builder, lhs, mir::s64);
  for (Value* input : {&lhs, &rhs, &addend}) *input = builder.cast(G_FPEXT, wide, *input);
  const Value product = builder.binary(G_FMUL, lhs, rhs);
  const Value sum = builder.binary(G_FADD, product, addend);
  const Value ofAddend = builder.binary(G_FSUB, sum, product);
  const Value productError = builder.binary(G_FSUB, product, builder.binary(G_FSUB, sum, ofAddend));
  const Value error =
      builder.binary(G_FADD, productError, builder.binary(G_FSUB, addend, ofAddend));
  const Value isInexact = builder.compare(FOne, error, builder.floatConstant(wide, 0));
  const Value isTooLarge = builder.compare(Slt, builder.binary(G_XOR, sum, error), 0);
  return roundToBfloat(builder, toOdd(builder, sum, isInexact, isTooLarge));
}

}  // namespace lathe::jit::translate
