// Integer addition, multiplication and division.

#include <bit>

#include "isel/aarch64/immediates.h"
#include "isel/aarch64/select/select.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

/// A value whose low 32 bits give a 64-bit one by this extension.
std::optional<Value> asWordExtendedBy(const Selector& s, Opcode extension, Value value) {
  if (const std::optional<int64_t> number = s.constantOf(value)) {
    const bool fits = extension == G_SEXT ? fitsInt32(*number) : *number >> 32 == 0;
    return fits ? std::optional(value) : std::nullopt;
  }
  if (extension == G_ZEXT) {
    if (constantShiftOf(s, value, G_LSHR) >= 32) return value;
    const std::optional<Inst> masked = s.matchSole(value, G_AND);
    if (masked && s.constantOf(masked->use(1)) == 0xffff'ffff) return masked->use(0);
  }
  const std::optional<Inst> def = s.match(value, extension);
  if (!def || s.typeOf(def->use(0)) != s32 || !s.isInCurrentLoop(value)) return std::nullopt;
  return def->use(0);
}

/// n, if the value is the constant 2^n + 1.
std::optional<unsigned> asPowerPlusOne(const Selector& s, Value value) {
  const uint64_t power = asUnsigned(s, value).value_or(1) - 1;
  if (!std::has_single_bit(power)) return std::nullopt;
  return std::countr_zero(power);
}

void emitMultiplyAdd(Selector& s, Value result, Inst product, Operand addend) {
  const unsigned bytes = wideBytesOf(s, result);
  if (bytes == 8) {
    for (const auto& [extension, opcode] : {std::pair(G_SEXT, Smaddl), std::pair(G_ZEXT, Umaddl)}) {
      const std::optional<Value> lhs = asWordExtendedBy(s, extension, product.use(0));
      const std::optional<Value> rhs = lhs ? asWordExtendedBy(s, extension, product.use(1)) : lhs;
      if (rhs) return s.emit(opcode, 8, {result}, {*lhs, *rhs, addend});
    }
  }
  s.emit(Madd, bytes, {result}, {product.use(0), product.use(1), addend});
}

void selectAdd(Selector& s, Inst inst) {
  const Binary add(inst);
  const unsigned bytes = wideBytesOf(s, add.result);
  if (const std::optional<int64_t> number = s.constantOf(add.rhs)) {
    return emitAddNumber(s, bytes, add.result, add.lhs, *number);
  }
  for (const auto& [lhs, rhs] : {std::pair(add.lhs, add.rhs), std::pair(add.rhs, add.lhs)}) {
    if (const std::optional<Inst> product = s.matchSole(rhs, G_MUL)) {
      return emitMultiplyAdd(s, add.result, *product, lhs);
    }
    if (const std::optional<Modified> modified = asShiftedOrExtended(s, rhs)) {
      return s.emit(Add, bytes, {add.result}, {lhs, *modified});
    }
  }
  s.emit(Add, bytes, {add.result}, {add.lhs, add.rhs});
}

void selectSub(Selector& s, Inst inst) {
  const Binary sub(inst);
  const unsigned bytes = wideBytesOf(s, sub.result);
  const Operand lhs = registerOrZero(s, sub.lhs);
  if (const std::optional<Inst> product = s.matchSole(sub.rhs, G_MUL)) {
    return s.emit(Msub, bytes, {sub.result}, {product->use(0), product->use(1), lhs});
  }
  // Beside an extended register, the zero register's number means sp.
  const auto modified = lhs.isValue() ? asShiftedOrExtended(s, sub.rhs) : asShifted(s, sub.rhs);
  if (modified) return s.emit(Sub, bytes, {sub.result}, {lhs, *modified});
  s.emit(Sub, bytes, {sub.result}, {lhs, sub.rhs});
}

void selectMul(Selector& s, Inst inst) {
  const Binary mul(inst);
  if (const std::optional<unsigned> power = asPowerPlusOne(s, mul.rhs)) {
    return s.emit(Add, wideBytesOf(s, mul.result), {mul.result},
                  {mul.lhs, Modified{mul.lhs, Modifier::Lsl, *power}});
  }
  emitMultiplyAdd(s, mul.result, inst, xzr);
}

template <Opcode kOpcode>
void selectMulHigh(Selector& s, Inst inst) {
  s.emit(kOpcode, 8, {inst.def()}, {inst.use(0), inst.use(1)});
}

void selectDivide(Selector& s, Inst inst) {
  const std::optional<Division> division = Division::of(s, inst);
  if (!division) return;
  const unsigned bytes = wideBytesOf(s, inst.def());
  const Value dividend = extendedTo32(s, division->extension(), inst.use(0));
  const Value divisor = extendedTo32(s, division->extension(), inst.use(1));
  const Value quotient =
      division->quotient ? division->quotient : s.temporary(s.typeOf(inst.def()));
  s.emit(division->isSigned ? Sdiv : Udiv, bytes, {quotient}, {dividend, divisor});
  if (division->remainder)
    s.emit(Msub, bytes, {division->remainder}, {quotient, divisor, dividend});
}

void selectAbsolute(Selector& s, Inst inst) {
  const Value input = inst.use(0);
  s.emit(Cmp, bytesOf(s, input), {}, {input, imm(0)});
  s.emit(Csneg, bytesOf(s, input), {inst.def()}, {input, input, operandFor(Condition::Pl)});
}

/// For every number but zero, adding it sets the same flags as subtracting its negation.
template <Opcode kOpcode, Opcode kOpposite>
void selectWithCarryOut(Selector& s, Inst inst) {
  const Binary op(inst);
  const unsigned bytes = bytesOf(s, op.result);
  const std::optional<int64_t> number = s.constantOf(op.rhs);
  if (number && isArithmeticImmediate(*number)) {
    s.emit(kOpcode, bytes, {op.result}, {op.lhs, imm(*number)});
  } else if (number && isArithmeticImmediate(-static_cast<uint64_t>(*number))) {
    s.emit(kOpposite, bytes, {op.result}, {op.lhs, imm(-*number)});
  } else {
    s.emit(kOpcode, bytes, {op.result}, {registerOrZero(s, op.lhs), op.rhs});
  }
  emitFlagResult(s, inst);
}

/// The carry flag is set by a carry, but cleared by a borrow.
void emitCarryIn(Selector& s, Value carry, bool isBorrow) {
  if (flagConditionOf(s, s.function().defOf(carry)) == (isBorrow ? Condition::Lo : Condition::Hs) &&
      s.flagsReach(carry)) {
    return s.readFlagsOf(carry);
  }
  const Value bit = extendedTo32(s, G_ZEXT, carry);
  isBorrow ? s.emit(Cmp, 4, {}, {xzr, bit}) : s.emit(Cmp, 4, {}, {bit, imm(1)});
}

template <Opcode kOpcode>
void selectWithCarryIn(Selector& s, Inst inst) {
  const Binary op = asSignedDifference(s, inst).value_or(Binary(inst));
  emitCarryIn(s, inst.use(2), kOpcode == Sbcs);
  s.emit(kOpcode, bytesOf(s, op.result), {op.result},
         {registerOrZero(s, op.lhs), registerOrZero(s, op.rhs)});
  emitFlagResult(s, inst);
}

}  // namespace

void emitAddNumber(Selector& s, unsigned bytes, Value result, Value value, int64_t number) {
  const Opcode opcode = number < 0 ? Sub : Add;
  const uint64_t size = number < 0 ? -static_cast<uint64_t>(number) : number;
  if (isArithmeticImmediate(size)) return s.emit(opcode, bytes, {result}, {value, imm(size)});
  if (size >> 16 != 0 && size >> 24 == 0) {
    const Value near = s.temporary(s.typeOf(result));
    s.emit(opcode, bytes, {near}, {value, imm(size & 0xfff000)});
    return s.emit(opcode, bytes, {result}, {near, imm(size & 0xfff)});
  }
  s.emit(Add, bytes, {result}, {value, s.function().constant(Type::scalar(8 * bytes), number)});
}

void addIntegerRules(SelectionRules& rules) {
  rules.predictsZerosAbove = predictsZerosAbove;
  rules.on({G_ADD, G_PTR_ADD}, selectAdd);
  rules.on({G_SUB}, selectSub);
  rules.on({G_MUL}, selectMul);
  rules.on({G_UMULH}, selectMulHigh<Umulh>);
  rules.on({G_SMULH}, selectMulHigh<Smulh>);
  rules.on({G_UDIV, G_SDIV, G_UREM, G_SREM}, selectDivide);
  rules.on({G_ABS}, selectAbsolute);
  rules.on({G_UADDO, G_SADDO}, selectWithCarryOut<Adds, Subs>);
  rules.on({G_USUBO, G_SSUBO}, selectWithCarryOut<Subs, Adds>);
  rules.on({G_UADDE, G_SADDE}, selectWithCarryIn<Adcs>);
  rules.on({G_USUBE, G_SSUBE}, selectWithCarryIn<Sbcs>);
}

}  // namespace lathe::aarch64
