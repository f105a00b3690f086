// Doing an operation on a wider scalar than its own. Each input is extended just as far as the
// operation looks at its upper bits.
#include <array>

#include "isel/legalize/actions.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// How to extend the input `at` of an opcode that is otherwise the same at every width.
Opcode extensionOf(Inst inst, size_t at) {
  switch (inst.opcode) {
    case G_SHL: return at == 0 ? G_ANYEXT : G_ZEXT;
    case G_ASHR: return at == 0 ? G_SEXT : G_ZEXT;
    case G_SDIV:
    case G_SREM:
    case G_SMIN:
    case G_SMAX:
    case G_ABS: return G_SEXT;
    case G_LSHR:
    case G_UDIV:
    case G_UREM:
    case G_UMIN:
    case G_UMAX:
    case G_CTPOP: return G_ZEXT;
    case G_ICMP: return extensionFor(isSigned(inst.input(0).predicate()));
    case G_ADD:
    case G_SUB:
    case G_MUL:
    case G_AND:
    case G_OR:
    case G_XOR:
    case G_CTTZ_ZERO_UNDEF:
    case G_SELECT:
    case G_FREEZE: return G_ANYEXT;
    default: return kNoOpcode;
  }
}

Value widenPlain(Rewriter& r, Inst inst, Type wide) {
  if (extensionOf(inst, 0) == kNoOpcode) r.refuse();
  std::array<Operand, 3> inputs;
  // A compare starts with its predicate, and a select with its condition.
  const size_t first = inst.opcode == G_ICMP || inst.opcode == G_SELECT ? 1 : 0;
  inputs[0] = inst.input(0);
  for (size_t at = first; at < inst.inputs().size(); ++at) {
    inputs[at] = r.resize(extensionOf(inst, at), wide, inst.use(at));
  }
  return r.truncate(r.typeOf(inst.def()), r.build(inst.opcode, wide, inputs).value);
}

/// An operation on a narrow float, done on a wider one that holds all its values.
Value widenFloat(Rewriter& r, Inst inst, TypeIndex index, Type wide) {
  const OpcodeInfo& info = infoOf(inst.opcode);
  const Type result = r.typeOf(inst.def());
  const std::span<Operand> inputs = r.scratch<Operand>(inst.inputs().size());
  std::ranges::copy(inst.inputs(), inputs.begin());
  if (info.has(kFloatInputs)) {
    for (Operand& input : inputs.first(info.shape == Shape::FloatAndInteger ? 1 : inputs.size())) {
      if (input.isValue()) input = r.cast(G_FPEXT, wide, input.value());
    }
  }
  if (index == TypeIndex::Second || !info.has(kFloatResult)) {
    return r.build(inst.opcode, result, inputs).value;
  }
  return r.cast(G_FPTRUNC, result, r.build(inst.opcode, wide, inputs).value);
}

/// Overflow is when the exact result, which the wide type has room for, does not survive narrowing.
Outcome narrowChecked(Rewriter& r, Value exact, Type narrow, bool isSigned) {
  const Value result = r.truncate(narrow, exact);
  const Value back = r.resize(extensionFor(isSigned), r.typeOf(exact), result);
  return {result, r.compare(Predicate::Ne, back, exact)};
}

Outcome widenAddition(Rewriter& r, Inst inst, Type wide) {
  const auto [subtracts, isSigned] = Addition::of(inst.opcode);
  const Opcode plain = subtracts ? G_SUB : G_ADD;
  const Value lhs = r.resize(extensionFor(isSigned), wide, inst.use(0));
  Value exact = r.binary(plain, lhs, r.resize(extensionFor(isSigned), wide, inst.use(1)));
  if (const Value carry = carryInto(inst)) {
    exact = r.binary(plain, exact, r.resize(G_ZEXT, wide, carry));
  }
  return narrowChecked(r, exact, r.typeOf(inst.def()), isSigned);
}

Outcome widenMultiplication(Rewriter& r, Inst inst, Type wide) {
  const Type narrow = r.typeOf(inst.def());
  const bool isSigned = inst.opcode == G_SMULO || inst.opcode == G_SMULH;
  const bool wantsHigh = inst.opcode == G_SMULH || inst.opcode == G_UMULH;
  const Value rhs = r.resize(extensionFor(isSigned), wide, inst.use(1));
  if (wide.bits() >= 2 * narrow.bits()) {
    const Value exact = r.binary(G_MUL, r.resize(extensionFor(isSigned), wide, inst.use(0)), rhs);
    if (wantsHigh) return r.truncate(narrow, r.binary(G_LSHR, exact, narrow.bits()));
    return narrowChecked(r, exact, narrow, isSigned);
  }
  // With one factor at the top of the wide type, the product overflows it as it would the narrow.
  const unsigned spare = wide.bits() - narrow.bits();
  const Value lhs = r.binary(G_SHL, r.resize(G_ANYEXT, wide, inst.use(0)), spare);
  if (wantsHigh) return r.truncate(narrow, r.binary(inst.opcode, lhs, rhs));
  const Outcome product = r.withOverflow(inst.opcode, lhs, rhs);
  return {r.truncate(narrow, r.binary(G_LSHR, product.value, spare)), product.flag};
}

/// For the opcodes that care where the top of their input is. The result has the wide type.
Value widenBitScan(Rewriter& r, Inst inst, Type wide) {
  const unsigned bits = r.typeOf(inst.def()).bits();
  const unsigned spare = wide.bits() - bits;
  const Value input = r.resize(G_ANYEXT, wide, inst.use(0));
  // A set bit just past the end stops a count of zeros there.
  const auto stopped = [&](Value value, unsigned bit) {
    return r.binary(G_OR, value, r.bitRun(wide, bit, bit + 1));
  };
  switch (inst.opcode) {
    case G_CTTZ: return r.unary(G_CTTZ_ZERO_UNDEF, stopped(input, bits));
    case G_CTLZ:
      return r.unary(G_CTLZ_ZERO_UNDEF, stopped(r.binary(G_SHL, input, spare), spare - 1));
    case G_CTLZ_ZERO_UNDEF: return r.unary(G_CTLZ_ZERO_UNDEF, r.binary(G_SHL, input, spare));
    default: return r.binary(G_LSHR, r.unary(inst.opcode, input), spare);
  }
}

}  // namespace

Outcome widen(Rewriter& r, Inst inst, TypeIndex index, Type wide) {
  const OpcodeInfo& info = infoOf(inst.opcode);
  const bool ofInput = index == TypeIndex::Second || info.shape == Shape::Compare;
  if (info.has(ofInput ? kFloatInputs : kFloatResult)) return widenFloat(r, inst, index, wide);

  const Type result = r.typeOf(inst.def());
  switch (inst.opcode) {
    case G_PHI: return r.truncate(result, r.build(G_PHI, wide, {}).value);
    // An unsigned number is also a signed one of a wider type, and those convert more cheaply.
    case G_SITOFP:
    case G_UITOFP:
      return r.cast(G_SITOFP, result,
                    r.resize(extensionFor(inst.opcode == G_SITOFP), wide, inst.use(0)));
    case G_FPTOSI:
    case G_FPTOUI: return r.truncate(result, r.cast(G_FPTOSI, wide, inst.use(0)));
    case G_SADDO:
    case G_UADDO:
    case G_SSUBO:
    case G_USUBO:
    case G_SADDE:
    case G_UADDE:
    case G_SSUBE:
    case G_USUBE: return widenAddition(r, inst, wide);
    case G_SMULH:
    case G_UMULH:
    case G_SMULO:
    case G_UMULO: return widenMultiplication(r, inst, wide);
    case G_CTTZ:
    case G_CTLZ:
    case G_CTLZ_ZERO_UNDEF:
    case G_BSWAP:
    case G_BITREVERSE: return r.truncate(result, widenBitScan(r, inst, wide));
    default: return widenPlain(r, inst, wide);
  }
}

}  // namespace lathe::isel
