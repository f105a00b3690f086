// Integer arithmetic, shifts and extensions.

#include <bit>

#include "isel/x86/select/select.h"

namespace lathe::x86 {

using namespace mir;

namespace {

void emitModify(Selector& s, Opcode opcode, unsigned bytes, Binary op) {
  s.emit(opcode, bytes, {tied(op.result)}, {op.lhs, anyInteger(s, op.rhs, bytes)});
}

void selectAdd(Selector& s, Inst inst) {
  const Binary add = Binary(inst).commuted(s);
  const unsigned bytes = wideBytesOf(s, add.result);
  if (s.mustKeepFlags()) {
    return s.emit(Lea, bytes, {add.result}, {Address{add.lhs}.plus(asImm32(s, add.rhs)->imm())});
  }
  if (bytesOf(s, add.rhs) == bytes && s.matchLoad(add.rhs)) return emitModify(s, Add, bytes, add);
  if (const auto sum = asFoldedSum(s, add.lhs, add.rhs))
    return s.emit(Lea, bytes, {add.result}, {*sum});
  s.emit(Sum, bytes, {hinted(add.result)}, {add.lhs, anyInteger(s, add.rhs, bytes)});
}

void selectSub(Selector& s, Inst inst) {
  const Binary sub(inst);
  const unsigned bytes = wideBytesOf(s, sub.result);
  if (s.constantOf(sub.lhs) == 0) return s.emit(Neg, bytes, {tied(sub.result)}, {sub.rhs});
  emitModify(s, Sub, bytes, sub);
}

void selectAnd(Selector& s, Inst inst) {
  const Binary op = Binary(inst).commuted(s);
  const unsigned bytes = wideBytesOf(s, op.result);
  if (const std::optional<int64_t> mask = s.constantOf(op.rhs)) {
    // Optimisers widen `zext(trunc(x) + c)` to this.
    if (const auto sum = *mask == 0xffff'ffff ? s.matchSole(op.lhs, G_ADD) : std::nullopt) {
      if (const std::optional<int64_t> addend = s.constantOf(sum->use(1)))
        return s.emit(Sum, 4, {hinted(op.result)}, {sum->use(0), imm(*addend)});
    }
    if (*mask == 0xff || *mask == 0xffff || *mask == 0xffff'ffff) {
      const unsigned kept = std::bit_width(static_cast<uint64_t>(*mask)) / 8;
      return s.emit(Load, kept, {op.result}, {registerOrMemory(s, op.lhs, kept)});
    }
    // The 32-bit form clears the upper half, and takes any 32-bit mask.
    if (*mask >> 32 == 0) return s.emit(And, 4, {tied(op.result)}, {op.lhs, imm(*mask)});
  } else if (s.has(Feature::Bmi1)) {
    for (const auto& [flipped, other] : {std::pair(op.lhs, op.rhs), std::pair(op.rhs, op.lhs)}) {
      if (const std::optional<Value> source = asComplement(s, flipped)) {
        return s.emit(Andn, bytes, {op.result}, {*source, registerOrMemory(s, other, bytes)});
      }
    }
  }
  emitModify(s, And, bytes, op);
}

void selectOr(Selector& s, Inst inst) {
  emitModify(s, Or, wideBytesOf(s, inst.def()), Binary(inst).commuted(s));
}

void selectXor(Selector& s, Inst inst) {
  const Binary op = Binary(inst).commuted(s);
  const unsigned bytes = wideBytesOf(s, op.result);
  if (asNumber(s, op.rhs) == -1) return s.emit(Not, bytes, {tied(op.result)}, {op.lhs});
  emitModify(s, Xor, bytes, op);
}

/// `low` and `high` are the results in rax and rdx; either may be none.
void emitAccumulate(Selector& s, Opcode opcode, Value low, Value high, Value lhs, Value rhs) {
  const Type type = s.typeOf(lhs);
  s.emit(opcode, type.bytes(),
         {Operand::fixed(low ? low : s.temporary(type), rax),
          Operand::fixed(high ? high : s.temporary(type), rdx)},
         {Operand::fixed(lhs, rax), registerOrMemory(s, rhs, type.bytes())});
}

void emitMultiply(Selector& s, unsigned bytes, Binary mul) {
  if (const std::optional<Operand> factor = asImm32(s, mul.rhs)) {
    return s.emit(ImulImm, bytes, {mul.result}, {registerOrMemory(s, mul.lhs, bytes), *factor});
  }
  s.emit(Imul, bytes, {tied(mul.result)}, {mul.lhs, registerOrMemory(s, mul.rhs, bytes)});
}

void selectMul(Selector& s, Inst inst) {
  const Binary mul = Binary(inst).commuted(s);
  const unsigned bytes = wideBytesOf(s, mul.result);
  // The legalizer puts the two halves of a product side by side.
  if (const std::optional<Inst> high = s.previous();
      high && (high->opcode == G_UMULH || high->opcode == G_SMULH) && s.isDemanded(high->def()) &&
      s.deferToTwin(high->opcode)) {
    return;
  }
  const int64_t factor = s.constantOf(mul.rhs).value_or(0);
  if (factor == 3 || factor == 5 || factor == 9) {
    return s.emit(Lea, bytes, {mul.result},
                  {Address{mul.lhs, mul.lhs, static_cast<unsigned>(factor - 1)}});
  }
  emitMultiply(s, bytes, mul);
}

void selectMulHigh(Selector& s, Inst inst) {
  Binary mul = Binary(inst).commuted(s);
  // rax is overwritten, and a constant is not missed.
  if (s.function().isConstant(mul.rhs)) std::swap(mul.lhs, mul.rhs);
  emitAccumulate(s, inst.opcode == G_UMULH ? MulWide : ImulWide, s.deferredTo(mul.result).result,
                 mul.result, mul.lhs, mul.rhs);
}

/// Bytes and words divide as 32-bit numbers. That also avoids AH, which few instructions can name.
void selectDivide(Selector& s, Inst inst) {
  const std::optional<Division> division = Division::of(s, inst);
  if (!division) return;
  const Value dividend = extendedTo32(s, division->extension(), inst.use(0));
  const Value divisor = extendedTo32(s, division->extension(), inst.use(1));
  emitAccumulate(s, division->isSigned ? Idiv : Div, division->quotient, division->remainder,
                 dividend, divisor);
}

Operand shiftCountOperand(const Selector& s, Value count, unsigned bytes) {
  if (const auto number = s.constantOf(count)) return imm(*number & (bytes == 8 ? 63 : 31));
  return Operand::fixed(shiftCountOf(s, count, bytes), rcx);
}

template <Opcode kShift, Opcode kShiftAnyRegister>
void selectShift(Selector& s, Inst inst) {
  const Binary shift(inst);
  const unsigned bytes = kShift == Shl ? wideBytesOf(s, shift.result) : bytesOf(s, shift.result);
  const std::optional<int64_t> count = s.constantOf(shift.rhs);
  if (kShift == Shl && count == 1)
    return s.emit(Sum, bytes, {hinted(shift.result)}, {shift.lhs, shift.lhs});
  if (!count && bytes >= 4 && s.has(Feature::Bmi2)) {
    return s.emit(kShiftAnyRegister, bytes, {shift.result},
                  {registerOrMemory(s, shift.lhs, bytes), shiftCountOf(s, shift.rhs, bytes)});
  }
  s.emit(kShift, bytes, {tied(shift.result)}, {shift.lhs, shiftCountOperand(s, shift.rhs, bytes)});
}

void selectRotate(Selector& s, Inst inst) {
  const unsigned bytes = bytesOf(s, inst.def());
  s.emit(inst.opcode == G_ROTL ? Rol : Ror, bytes, {tied(inst.def())},
         {inst.use(0), shiftCountOperand(s, inst.use(1), bytes)});
}

void selectFunnelShift(Selector& s, Inst inst) {
  const unsigned bytes = bytesOf(s, inst.def());
  const bool isLeft = inst.opcode == G_FSHL;
  s.emit(isLeft ? Shld : Shrd, bytes, {tied(inst.def())},
         {inst.use(isLeft ? 0 : 1), inst.use(isLeft ? 1 : 0),
          shiftCountOperand(s, inst.use(2), bytes)});
}

/// Some CPUs make these wait for the old contents of the result, so it is best where the input is.
template <Opcode kCount>
void selectBitCount(Selector& s, Inst inst) {
  s.emit(kCount, bytesOf(s, inst.def()), {hinted(inst.def())}, {registerOrSlot(inst.use(0))});
}

void selectLeadingZerosOfNonZero(Selector& s, Inst inst) {
  if (s.has(Feature::Lzcnt)) return selectBitCount<Lzcnt>(s, inst);
  const Type type = s.typeOf(inst.def());
  const Value highest = s.temporary(type);
  s.emit(Bsr, type.bytes(), {hinted(highest)}, {registerOrSlot(inst.use(0))});
  s.emit(Xor, 4, {tied(inst.def())}, {highest, imm(type.bits() - 1)});
}

void selectTrailingZerosOfNonZero(Selector& s, Inst inst) {
  s.has(Feature::Bmi1) ? selectBitCount<Tzcnt>(s, inst) : selectBitCount<Bsf>(s, inst);
}

void selectByteSwap(Selector& s, Inst inst) {
  s.emit(Bswap, bytesOf(s, inst.def()), {tied(inst.def())}, {inst.use(0)});
}

void emitCarryIn(Selector& s, Value carry) {
  if (flagConditionOf(s, s.function().defOf(carry)) == Condition::Below && s.typeOf(carry) == s1 &&
      s.flagsReach(carry)) {
    return s.readFlagsOf(carry);
  }
  s.emit(Bt, 4, {}, {carry, imm(0)});
}

template <Opcode kOperation>
void selectWithCarryOut(Selector& s, Inst inst) {
  const Binary op = kOperation == Add || kOperation == Adc
                        ? Binary(inst).commuted(s)
                        : asSignedDifference(s, inst).value_or(Binary(inst));
  const unsigned bytes = bytesOf(s, op.result);
  if (kOperation == Adc || kOperation == Sbb) emitCarryIn(s, inst.use(2));
  if (kOperation == Sub && !s.isDemanded(op.result)) {
    s.emit(Cmp, bytes, {}, {op.lhs, anyInteger(s, op.rhs, bytes)});
  } else {
    emitModify(s, kOperation, bytes, op);
  }
  emitFlagResult(s, inst);
}

void selectMulWithOverflow(Selector& s, Inst inst) {
  const Binary mul = Binary(inst).commuted(s);
  if (inst.opcode == G_SMULO) {
    emitMultiply(s, bytesOf(s, mul.result), mul);
  } else {
    emitAccumulate(s, MulWide, mul.result, {}, mul.lhs, mul.rhs);
  }
  emitFlagResult(s, inst);
}

void selectExtension(Selector& s, Inst inst) {
  emitExtension(s, inst.opcode, inst.def(), inst.use(0));
}

}  // namespace

void emitExtension(Selector& s, Opcode extension, Value result, Value narrow) {
  const unsigned from = bytesOf(s, narrow);
  const unsigned to = wideBytesOf(s, result);
  if (s.typeOf(narrow) != s1) {
    const Opcode opcode = extension == G_ZEXT ? Load : to == 8 ? LoadSigned64 : LoadSigned32;
    return s.emit(opcode, from, {result}, {registerOrMemory(s, narrow, from)});
  }
  const Value bit = extension == G_ZEXT ? result : s.temporary(s.typeOf(result));
  if (isCleanBoolean(s, narrow)) {
    s.emit(Load, 1, {hinted(bit)}, {narrow});
  } else {
    s.emit(And, 4, {tied(bit)}, {narrow, imm(1)});
  }
  if (extension == G_SEXT) s.emit(Neg, to, {tied(result)}, {bit});
}

Value extendedTo32(Selector& s, Opcode extension, Value value) {
  if (bytesOf(s, value) >= 4) return value;
  if (const Value constant = extendedConstant(s, extension, value)) return constant;
  const Value extended = s.temporary(s32);
  emitExtension(s, extension, extended, value);
  return extended;
}

void addIntegerRules(isel::SelectionRules& rules) {
  rules.predictsZerosAbove = predictsZerosAbove;
  rules.on({G_ADD, G_PTR_ADD}, selectAdd);
  rules.on({G_SUB}, selectSub);
  rules.on({G_AND, G_PTRMASK}, selectAnd);
  rules.on({G_OR}, selectOr);
  rules.on({G_XOR}, selectXor);
  rules.on({G_MUL}, selectMul);
  rules.on({G_UMULH, G_SMULH}, selectMulHigh);
  rules.on({G_UDIV, G_SDIV, G_UREM, G_SREM}, selectDivide);
  rules.on({G_SHL}, selectShift<Shl, Shlx>);
  rules.on({G_LSHR}, selectShift<Shr, Shrx>);
  rules.on({G_ASHR}, selectShift<Sar, Sarx>);
  rules.on({G_ROTL, G_ROTR}, selectRotate);
  rules.on({G_FSHL, G_FSHR}, selectFunnelShift);
  rules.on({G_CTPOP}, selectBitCount<Popcnt>);
  rules.on({G_CTLZ}, selectBitCount<Lzcnt>);
  rules.on({G_CTTZ}, selectBitCount<Tzcnt>);
  rules.on({G_CTLZ_ZERO_UNDEF}, selectLeadingZerosOfNonZero);
  rules.on({G_CTTZ_ZERO_UNDEF}, selectTrailingZerosOfNonZero);
  rules.on({G_BSWAP}, selectByteSwap);
  rules.on({G_UADDO, G_SADDO}, selectWithCarryOut<Add>);
  rules.on({G_UADDE, G_SADDE}, selectWithCarryOut<Adc>);
  rules.on({G_USUBO, G_SSUBO}, selectWithCarryOut<Sub>);
  rules.on({G_USUBE, G_SSUBE}, selectWithCarryOut<Sbb>);
  rules.on({G_SMULO, G_UMULO}, selectMulWithOverflow);
  rules.on({G_ZEXT, G_SEXT}, selectExtension);
}

}  // namespace lathe::x86
