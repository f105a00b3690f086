// The legalizer spells a product or a quotient out, in code that grows as the square of the width.
// For integers of thousands of bits, these loops keep it linear.

#include <vector>

#include "opt/expansions.h"

namespace lathe::opt {

using namespace mir;

namespace {

using Pair = std::array<Value, 2>;

/// Applies `step` to two values, `count` times over.
Pair repeat(SsaEditor& editor, unsigned count, Pair start, auto step) {
  const Variable left = editor.startWith(editor.constant(s32, count));
  const std::array state = {editor.startWith(start[0]), editor.startWith(start[1])};
  const BlockId header = editor.enterNewBlock();
  const Value first = editor.read(state[0]);
  const Pair next = step(first, editor.read(state[1]));
  const Value less = editor.binary(G_ADD, editor.read(left), -1);
  editor.write(left, less);
  editor.write(state[0], next[0]);
  editor.write(state[1], next[1]);
  editor.repeatUntil(editor.compare(Predicate::Eq, less, 0), header);
  return next;
}

/// Horner's rule over the words of `rhs`.
Value multiply(SsaEditor& editor, Value lhs, Value rhs) {
  const Type type = editor.typeOf(lhs);
  const unsigned words = (type.bits() + 63) / 64;
  const Pair start = {editor.constant(type, 0),
                      editor.resize(G_ZEXT, Type::scalar(64 * words), rhs)};
  return repeat(editor, words, start, [&](Value sum, Value rest) {
    const Value word = editor.cast(G_TRUNC, s64, editor.binary(G_LSHR, rest, 64 * (words - 1)));
    const Value product = editor.binary(G_MUL, lhs, editor.cast(G_ZEXT, type, word));
    return Pair{editor.binary(G_ADD, editor.binary(G_SHL, sum, 64), product),
                editor.binary(G_SHL, rest, 64)};
  })[0];
}

/// The quotient and the remainder, bit by bit. The quotient enters as the dividend leaves.
Pair divide(SsaEditor& editor, Value dividend, Value divisor) {
  const Type type = editor.typeOf(dividend);
  const Pair start = {dividend, editor.constant(type, 0)};
  return repeat(editor, type.bits(), start, [&](Value bits, Value rest) {
    const Value partial = editor.ternary(G_FSHL, rest, bits, editor.constant(type, 1));
    const Value fits = editor.compare(Predicate::Uge, partial, divisor);
    const Value taken = editor.binary(G_AND, divisor, editor.cast(G_SEXT, type, fits));
    const Value shifted = editor.binary(G_SHL, bits, 1);
    return Pair{editor.binary(G_OR, shifted, editor.cast(G_ZEXT, type, fits)),
                editor.binary(G_SUB, partial, taken)};
  });
}

Value compute(SsaEditor& editor, Opcode opcode, Value lhs, Value rhs) {
  if (opcode == G_MUL) return multiply(editor, lhs, rhs);
  const size_t wanted = opcode == G_SDIV || opcode == G_UDIV ? 0 : 1;
  if (opcode == G_UDIV || opcode == G_UREM) return divide(editor, lhs, rhs)[wanted];

  const Value dividend = editor.unary(G_ABS, lhs);
  const Value magnitude = divide(editor, dividend, editor.unary(G_ABS, rhs))[wanted];
  const Value signs = opcode == G_SDIV ? editor.binary(G_XOR, lhs, rhs) : lhs;
  const Value sign = editor.binary(G_ASHR, signs, editor.typeOf(lhs).bits() - 1);
  return editor.binary(G_SUB, editor.binary(G_XOR, magnitude, sign), sign);
}

}  // namespace

void expandHugeArithmetic(SsaEditor& editor, Inst inst) {
  const Type type = editor.typeOf(inst.def());
  if (!type.isVector())
    return editor.replace(inst.def(), compute(editor, inst.opcode, inst.use(0), inst.use(1)));
  std::vector<Value> lanes(type.lanes());
  std::vector<Value> others(type.lanes());
  editor.unmerge(inst.use(0), lanes);
  editor.unmerge(inst.use(1), others);
  for (size_t at = 0; at < lanes.size(); ++at)
    lanes[at] = compute(editor, inst.opcode, lanes[at], others[at]);
  editor.replace(inst.def(), editor.merge(type, lanes));
}

}  // namespace lathe::opt
