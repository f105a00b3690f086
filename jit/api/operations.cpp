// A body's arithmetic and conversions.

#include <array>

#include "jit/api/body.h"
#include "support/error.h"

namespace lathe::api {
namespace {

using enum mir::Opcode;
using mir::Opcode;
using mir::Predicate;

constexpr Opcode kNone = G_IMPLICIT_DEF;

enum class Form : uint8_t {
  Binary,
  /// Its bits are the same whether the operands are signed or not.
  Wrapping,
  /// The same, and bools have it too.
  Logical,
  /// The second operand is a count, of any integer type.
  Shift,
  Compare,
  Overflow,
  Unary,
};

/// What an operator is for signed, unsigned and floating-point operands.
template <typename T>
struct Choice {
  T ifSigned;
  T ifUnsigned;
  T ifFloat;

  T operator[](Type type) const {
    return type.kind() == Kind::Signed  ? ifSigned
           : type.kind() == Kind::Float ? ifFloat
                                        : ifUnsigned;
  }
};

struct OpInfo {
  std::string_view name;
  Form form;
  Choice<Opcode> opcodes;
  Choice<Predicate> predicates = {};
};

constexpr Choice<Opcode> kCompares = {G_ICMP, G_ICMP, G_FCMP};

/// Indexed by LatheOp.
constexpr auto kOps = std::to_array<OpInfo>({
    {"add", Form::Wrapping, {G_ADD, G_ADD, G_FADD}},
    {"sub", Form::Wrapping, {G_SUB, G_SUB, G_FSUB}},
    {"mul", Form::Wrapping, {G_MUL, G_MUL, G_FMUL}},
    {"div", Form::Binary, {G_SDIV, G_UDIV, G_FDIV}},
    {"rem", Form::Binary, {G_SREM, G_UREM, G_FREM}},
    {"and", Form::Logical, {G_AND, G_AND, kNone}},
    {"or", Form::Logical, {G_OR, G_OR, kNone}},
    {"xor", Form::Logical, {G_XOR, G_XOR, kNone}},
    {"shl", Form::Shift, {G_SHL, G_SHL, kNone}},
    {"shr", Form::Shift, {G_ASHR, G_LSHR, kNone}},
    {"rotl", Form::Shift, {G_ROTL, G_ROTL, kNone}},
    {"rotr", Form::Shift, {G_ROTR, G_ROTR, kNone}},
    {"min", Form::Binary, {G_SMIN, G_UMIN, G_FMINNUM}},
    {"max", Form::Binary, {G_SMAX, G_UMAX, G_FMAXNUM}},
    {"eq", Form::Compare, kCompares, {Predicate::Eq, Predicate::Eq, Predicate::FOeq}},
    {"ne", Form::Compare, kCompares, {Predicate::Ne, Predicate::Ne, Predicate::FUne}},
    {"lt", Form::Compare, kCompares, {Predicate::Slt, Predicate::Ult, Predicate::FOlt}},
    {"le", Form::Compare, kCompares, {Predicate::Sle, Predicate::Ule, Predicate::FOle}},
    {"gt", Form::Compare, kCompares, {Predicate::Sgt, Predicate::Ugt, Predicate::FOgt}},
    {"ge", Form::Compare, kCompares, {Predicate::Sge, Predicate::Uge, Predicate::FOge}},
    {"add overflows", Form::Overflow, {G_SADDO, G_UADDO, kNone}},
    {"sub overflows", Form::Overflow, {G_SSUBO, G_USUBO, kNone}},
    {"mul overflows", Form::Overflow, {G_SMULO, G_UMULO, kNone}},
    {"neg", Form::Unary, {G_SUB, G_SUB, G_FNEG}},
    {"not", Form::Unary, {G_XOR, G_XOR, kNone}},
    {"abs", Form::Unary, {G_ABS, kNone, G_FABS}},
    {"sqrt", Form::Unary, {kNone, kNone, G_FSQRT}},
    {"floor", Form::Unary, {kNone, kNone, G_FFLOOR}},
    {"ceil", Form::Unary, {kNone, kNone, G_FCEIL}},
    {"trunc", Form::Unary, {kNone, kNone, G_INTRINSIC_TRUNC}},
    {"round", Form::Unary, {kNone, kNone, G_INTRINSIC_ROUND}},
    {"popcount", Form::Unary, {G_CTPOP, G_CTPOP, kNone}},
    {"leading zeros", Form::Unary, {G_CTLZ, G_CTLZ, kNone}},
    {"trailing zeros", Form::Unary, {G_CTTZ, G_CTTZ, kNone}},
    {"byte swap", Form::Unary, {G_BSWAP, G_BSWAP, kNone}},
    {"mul high", Form::Binary, {G_SMULH, G_UMULH, kNone}},
});
static_assert(kOps.size() == LATHE_MUL_HIGH + 1);

std::string_view nameOf(LatheOp op) { return op < kOps.size() ? kOps[op].name : ""; }

const OpInfo& rowOf(LatheOp op, bool isUnary) {
  if (op >= kOps.size()) fail("there is no operator number ", op);
  if ((kOps[op].form == Form::Unary) != isUnary) {
    fail("the operator takes ", isUnary ? "two operands" : "one operand");
  }
  return kOps[op];
}

Opcode opcodeFor(LatheOp op, Type type) {
  const Form form = kOps[op].form;
  const bool takesType =
      form == Form::Compare ||
      (type.element() == kBool ? form == Form::Logical || op == LATHE_NOT : type != kPtr);
  const Opcode opcode = takesType ? kOps[op].opcodes[type] : kNone;
  if (opcode == kNone) fail("the operator does not take ", type);
  return opcode;
}

constexpr LatheOp overflowOf(LatheOp op) { return LATHE_ADD_OVERFLOWS + (op - LATHE_ADD); }

Opcode extensionOf(Type type) { return type.kind() == Kind::Signed ? G_SEXT : G_ZEXT; }

}  // namespace

LatheValue Body::binary(LatheOp op, LatheValue lhs, LatheValue rhs) {
  startInstruction(nameOf(op));
  const OpInfo& row = rowOf(op, false);
  if (op == LATHE_ADD || op == LATHE_SUB) {
    if (typeOf(lhs) == kPtr) return pointerArithmetic(op, lhs, rhs);
    if (typeOf(rhs) == kPtr && op == LATHE_ADD) return pointerArithmetic(op, rhs, lhs);
  }
  if (row.form == Form::Shift && !isLiteral(lhs)) {
    const Type type = ownTypeOf(lhs, "the first operand");
    const Type countType = ownTypeOf(rhs, "the count");
    const Opcode opcode = opcodeFor(op, type);
    if (!countType.element().isInteger() ||
        (countType.isVector() && countType.lanes() != type.lanes()))
      fail("the count must be an integer, not ", countType);
    mir::Value count = converted(use(rhs, countType, "the count"), countType,
                                 countType.withElement(type.element()));
    if (!countType.isVector()) count = builder_.splat(type.lowered(), count);
    return define(builder_.binary(opcode, use(lhs, type, "the first operand"), count), type);
  }

  const Type type = commonTypeOf(lhs, rhs);
  const Opcode opcode = opcodeFor(op, type);
  const Fit fit = row.form == Form::Wrapping || row.form == Form::Logical ? Fit::Bits : Fit::Number;
  const mir::Value left = use(lhs, type, "the first operand", fit);
  const mir::Value right = use(rhs, type, "the second operand", fit);
  if (row.form == Form::Compare)
    return define(builder_.compare(row.predicates[type], left, right), type.withElement(kBool));
  if (row.form == Form::Overflow)
    return define(withOverflow(opcode, left, right).flag, type.withElement(kBool));
  if (row.form == Form::Wrapping && hasOverflows_ && type.isInteger()) {
    if (const mir::InstId both = findRecent(kOps[overflowOf(op)].opcodes[type], left, right))
      return define(function_.insts[both].def(0), type);
  }
  return define(withFastMath(builder_.binary(opcode, left, right)), type);
}

LatheFlagged Body::checked(LatheOp op, LatheValue lhs, LatheValue rhs) {
  startInstruction(nameOf(op));
  if (rowOf(op, false).form != Form::Wrapping) fail("only add, sub and mul can be checked");
  const Type type = commonTypeOf(lhs, rhs);
  const Opcode opcode = opcodeFor(overflowOf(op), type);
  const mir::Value left = use(lhs, type, "the first operand");
  const mir::Flagged both = withOverflow(opcode, left, use(rhs, type, "the second operand"));
  return {define(both.value, type), define(both.flag, type.withElement(kBool))};
}

/// Among the last few of the current block.
mir::InstId Body::findRecent(Opcode opcode, mir::Value lhs, mir::Value rhs) const {
  constexpr size_t kFarthest = 8;
  const std::span<const mir::InstId> insts = function_.blocks[builder_.block()].insts;
  for (const mir::InstId id : insts.last(std::min(insts.size(), kFarthest))) {
    const mir::Inst inst = function_.insts[id];
    if (inst.opcode != opcode) continue;
    if (inst.use(0) == lhs && inst.use(1) == rhs) return id;
    if (infoOf(opcode).has(mir::kCommutative) && inst.use(0) == rhs && inst.use(1) == lhs)
      return id;
  }
  return {};
}

/// If the value alone has just been computed, that instruction now gives the flag too.
mir::Flagged Body::withOverflow(Opcode opcode, mir::Value lhs, mir::Value rhs) {
  hasOverflows_ = true;
  const Opcode plain = opcode == G_SADDO || opcode == G_UADDO   ? G_ADD
                       : opcode == G_SSUBO || opcode == G_USUBO ? G_SUB
                                                                : G_MUL;
  const mir::InstId id = findRecent(plain, lhs, rhs);
  if (!id) return builder_.withOverflow(opcode, lhs, rhs);
  mir::Inst& inst = function_.insts[id];
  const mir::Flagged both = {inst.def(),
                             function_.addValue(function_.typeOf(lhs).withElement(mir::s1))};
  const std::array<mir::Operand, 4> operands = {both.value, both.flag, inst.use(0), inst.use(1)};
  inst = {opcode, 2, operands.size(), 0, function_.arena().copy<mir::Operand>(operands).data()};
  for (const mir::Value result : {both.value, both.flag}) {
    function_.values[result].def = id;
    function_.values[result].opcode = opcode;
  }
  return both;
}

/// Unless it was folded to a value that was there before.
mir::Value Body::withFastMath(mir::Value result) {
  if (floatFlags_ == 0) return result;
  const mir::InstId def = function_.values[result].def;
  if (def.index() + 1 == function_.insts.size() && function_.values[result].uses == 0 &&
      mir::flagKindOf(function_.insts[def].opcode) == mir::FlagKind::Float)
    function_.insts[def].addFlags(floatFlags_);
  return result;
}

mir::Value Body::useInteger(LatheValue value, std::string_view role) {
  const Type type = ownTypeOf(value, role);
  if (!type.isInteger()) fail(role, " must be an integer, not ", type);
  return converted(use(value, type, role), type, kI64);
}

LatheValue Body::pointerArithmetic(LatheOp op, LatheValue pointer, LatheValue other) {
  const Type type = ownTypeOf(other, "the offset");
  const bool isDistance = type == kPtr && op == LATHE_SUB;
  if (!isDistance && !type.isInteger()) fail("a pointer's offset must be an integer, not ", type);
  const mir::Value base = use(pointer, kPtr, "the pointer");
  mir::Value offset = converted(use(other, type, "the offset"), type, kI64);
  if (isDistance) return define(builder_.binary(G_SUB, converted(base, kPtr, kI64), offset), kI64);
  if (op == LATHE_SUB) offset = builder_.binary(G_SUB, builder_.constant(mir::s64, 0), offset);
  return define(builder_.pointerAdd(base, offset), kPtr);
}

LatheValue Body::unary(LatheOp op, LatheValue input) {
  startInstruction(nameOf(op));
  rowOf(op, true);
  const Type type = ownTypeOf(input, "the operand");
  const Opcode opcode = opcodeFor(op, type);
  const mir::Value value = use(input, type, "the operand");
  if (opcode == G_XOR) return define(builder_.binary(G_XOR, value, -1), type);
  if (opcode == G_SUB) {
    return define(builder_.binary(G_SUB, builder_.constant(type.lowered(), 0), value), type);
  }
  if (opcode == G_BSWAP && type.lowered().element() == mir::s8) return define(value, type);
  return define(withFastMath(builder_.unary(opcode, value)), type);
}

LatheValue Body::select(LatheValue condition, LatheValue ifTrue, LatheValue ifFalse) {
  startInstruction("select");
  const Type asked = ownTypeOf(condition, "the condition");
  Type type = commonTypeOf(ifTrue, ifFalse);
  if (asked.isVector() && isLiteral(ifTrue) && isLiteral(ifFalse)) type = asked.withElement(type);
  const mir::Value flag =
      use(condition, asked.isVector() ? type.withElement(kBool) : kBool, "the condition");
  const mir::Value first = use(ifTrue, type, "the first choice");
  return define(builder_.select(flag, first, use(ifFalse, type, "the second choice")), type);
}

mir::Value Body::converted(mir::Value input, Type from, Type to) {
  if (from == to) return input;
  const bool fromFloat = from.kind() == Kind::Float;
  const bool toFloat = to.kind() == Kind::Float;
  if (from.lanes() != to.lanes()) fail("there is no conversion from ", from, " to ", to);
  if (to.element() == kBool) return builder_.compare(kOps[LATHE_NE].predicates[from], input, 0);
  if ((fromFloat && to == kPtr) || (toFloat && from == kPtr)) {
    fail("there is no conversion from ", from, " to ", to);
  }
  if (fromFloat) {
    const Choice<Opcode> opcodes = {G_FPTOSI, G_FPTOUI, to.element() == kF64 ? G_FPEXT : G_FPTRUNC};
    return builder_.cast(opcodes[to], to.lowered(), input);
  }
  if (toFloat)
    return builder_.cast(from.kind() == Kind::Signed ? G_SITOFP : G_UITOFP, to.lowered(), input);
  if (from == kPtr) input = builder_.cast(G_PTRTOINT, mir::s64, input);
  input = builder_.resize(extensionOf(from), to == kPtr ? mir::s64 : to.lowered(), input);
  return to == kPtr ? builder_.cast(G_INTTOPTR, mir::p0, input) : input;
}

LatheValue Body::convert(LatheType type, LatheValue input) {
  startInstruction("convert");
  const Type to = Type::ofValue(type);
  const Type from =
      isLiteral(input) && to.kind() == Kind::Float ? to : ownTypeOf(input, "the operand");
  return define(converted(use(input, from, "the operand"), from, to), to);
}

LatheValue Body::bitcast(LatheType type, LatheValue input) {
  startInstruction("bitcast");
  const Type to = Type::ofValue(type);
  const Type from = ownTypeOf(input, "the operand");
  if (from.lowered().bits() != to.lowered().bits()) fail(from, " and ", to, " differ in size");
  // Between integers and floats MIR sees one type, and the builder adds nothing.
  return define(builder_.castBits(to.lowered(), use(input, from, "the operand")), to);
}

}  // namespace lathe::api
