// The legalizer spells a product or a quotient out, in code that grows as the square of the width.
// For integers of thousands of bits, these loops keep it linear.

#include "jit/llvm/translate/instructions.h"

namespace lathe::jit::translate {
namespace {

using Pair = std::array<Value, 2>;

/// Applies `step` to two values, `count` times over.
Pair repeat(mir::FunctionBuilder& builder, unsigned count, Pair start, auto step) {
  const mir::BlockId before = builder.block();
  const mir::BlockId loop = builder.addBlock();
  const mir::BlockId after = builder.addBlock();
  builder.jump(loop);
  builder.setBlock(loop);
  const Value left = builder.phi(mir::s32);
  const Pair current = {builder.phi(builder.typeOf(start[0])),
                        builder.phi(builder.typeOf(start[1]))};
  const Pair next = step(current[0], current[1]);
  const Value less = builder.binary(G_ADD, left, -1);
  const auto connect = [&](Value phi, Value first, Value later) {
    builder.addPhiInput(phi, before, first);
    builder.addPhiInput(phi, loop, later);
  };
  connect(left, builder.constant(mir::s32, count), less);
  connect(current[0], start[0], next[0]);
  connect(current[1], start[1], next[1]);
  builder.branch(builder.compare(mir::Predicate::Ne, less, 0), loop, after);
  builder.setBlock(after);
  return next;
}

/// Horner's rule over the words of `rhs`.
Value multiply(mir::FunctionBuilder& builder, Value lhs, Value rhs) {
  const Type type = builder.typeOf(lhs);
  const unsigned words = (type.bits() + 63) / 64;
  const Pair start = {builder.constant(type, 0),
                      builder.resize(G_ZEXT, Type::scalar(64 * words), rhs)};
  return repeat(builder, words, start, [&](Value sum, Value rest) {
    const Value word =
        builder.cast(G_TRUNC, mir::s64, builder.binary(G_LSHR, rest, 64 * (words - 1)));
    const Value product = builder.binary(G_MUL, lhs, builder.cast(G_ZEXT, type, word));
    return Pair{builder.binary(G_ADD, builder.binary(G_SHL, sum, 64), product),
                builder.binary(G_SHL, rest, 64)};
  })[0];
}

/// The quotient and the remainder, bit by bit. The quotient enters as the dividend leaves.
Pair divide(mir::FunctionBuilder& builder, Value dividend, Value divisor) {
  const Type type = builder.typeOf(dividend);
  const Pair start = {dividend, builder.constant(type, 0)};
  return repeat(builder, type.bits(), start, [&](Value bits, Value rest) {
    const Value partial = builder.ternary(G_FSHL, rest, bits, builder.constant(type, 1));
    const Value fits = builder.compare(mir::Predicate::Uge, partial, divisor);
    const Value taken = builder.binary(G_AND, divisor, builder.cast(G_SEXT, type, fits));
    const Value shifted = builder.binary(G_SHL, bits, 1);
    return Pair{builder.binary(G_OR, shifted, builder.cast(G_ZEXT, type, fits)),
                builder.binary(G_SUB, partial, taken)};
  });
}

}  // namespace

Value translateInLoop(Context& context, mir::Opcode opcode, Value lhs, Value rhs) {
  mir::FunctionBuilder& builder = context.builder;
  if (opcode == G_MUL) return multiply(builder, lhs, rhs);
  const size_t wanted = opcode == G_SDIV || opcode == G_UDIV ? 0 : 1;
  if (opcode == G_UDIV || opcode == G_UREM) return divide(builder, lhs, rhs)[wanted];

  const Value dividend = builder.unary(G_ABS, lhs);
  const Value magnitude = divide(builder, dividend, builder.unary(G_ABS, rhs))[wanted];
  const Value signs = opcode == G_SDIV ? builder.binary(G_XOR, lhs, rhs) : lhs;
  const Value sign = builder.binary(G_ASHR, signs, builder.typeOf(lhs).bits() - 1);
  return builder.binary(G_SUB, builder.binary(G_XOR, magnitude, sign), sign);
}

}  // namespace lathe::jit::translate
