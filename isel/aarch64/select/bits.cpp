// Bitwise logic, shifts, bit fields, extensions and bit scans.

#include <bit>

#include "isel/aarch64/immediates.h"
#include "isel/aarch64/select/select.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

/// n, if the value is a constant with just its n lowest bits set.
std::optional<unsigned> asLowMask(const Selector& s, Value value) {
  const uint64_t mask = asUnsigned(s, value).value_or(0);
  if (mask == 0 || (mask & (mask + 1)) != 0) return std::nullopt;
  return std::countr_one(mask);
}

/// The low bits that a value keeps of another, with zeros above them.
std::optional<BitField> asZeroExtended(const Selector& s, Value value) {
  if (const std::optional<Inst> extension = s.matchSole(value, G_ZEXT)) {
    return BitField{extension->use(0), 0, bitsOf(s, extension->use(0))};
  }
  const std::optional<Inst> masked = s.matchSole(value, G_AND);
  const std::optional<unsigned> width = masked ? asLowMask(s, masked->use(1)) : std::nullopt;
  if (!width) return std::nullopt;
  return BitField{masked->use(0), 0, *width};
}

/// A value that is zero but for `width` bits from `first` on, which are the lowest of `source`.
std::optional<BitField> asPlacedField(const Selector& s, Value value) {
  const unsigned bits = bitsOf(s, value);
  if (const std::optional<unsigned> count = constantShiftOf(s, value, G_SHL)) {
    const Value shifted = s.function().defOf(value).use(0);
    const BitField field = asZeroExtended(s, shifted).value_or(BitField{shifted, 0, bits});
    return BitField{field.source, *count, std::min(field.width, bits - *count)};
  }
  if (const std::optional<Inst> masked = s.match(value, G_AND)) {
    const std::optional<unsigned> count = constantShiftOf(s, masked->use(0), G_SHL);
    const uint64_t mask = asUnsigned(s, masked->use(1)).value_or(0) >> count.value_or(0);
    if (count && s.matchSole(masked->use(0), G_SHL) && mask != 0 && (mask & (mask + 1)) == 0) {
      return BitField{s.function().defOf(masked->use(0)).use(0), *count,
                      static_cast<unsigned>(std::countr_one(mask))};
    }
  }
  return std::nullopt;
}

void emitField(Selector& s, Opcode opcode, unsigned bytes, Value result, const BitField& field) {
  s.emit(opcode, bytes, {result}, {field.source, imm(field.first), imm(field.width)});
}

/// Narrow values take no complement and no rotation, which would set the bits above them.
template <Opcode kPlain, Opcode kComplemented>
void emitLogical(Selector& s, Inst inst) {
  const Binary op(inst);
  const unsigned bytes = wideBytesOf(s, op.result);
  if (s.typeOf(op.result) == s1 && selectConjunction(s, inst)) return;
  if (const std::optional<uint64_t> mask = asUnsigned(s, op.rhs)) {
    const unsigned size = kPlain == And && *mask >> 32 == 0 && *mask != 0xffff'ffff ? 4 : bytes;
    if (isLogicalImmediate(*mask, size)) {
      return s.emit(kPlain, size, {op.result}, {op.lhs, numberOperand(s, *mask, size)});
    }
  }
  for (const auto& [lhs, rhs] : {std::pair(op.lhs, op.rhs), std::pair(op.rhs, op.lhs)}) {
    const auto flipped = bitsOf(s, rhs) >= 32 ? asComplement(s, rhs) : std::nullopt;
    const Opcode opcode = flipped ? kComplemented : kPlain;
    if (const std::optional<Modified> shifted = asShifted(s, flipped.value_or(rhs), true)) {
      return s.emit(opcode, bytes, {op.result}, {lhs, *shifted});
    }
    if (flipped) return s.emit(opcode, bytes, {op.result}, {lhs, *flipped});
  }
  s.emit(kPlain, bytes, {op.result}, {op.lhs, op.rhs});
}

void selectAnd(Selector& s, Inst inst) {
  if (const std::optional<unsigned> width = asLowMask(s, inst.use(1))) {
    const BitField field = lowBitsOf(s, inst.use(0), *width);
    if (field.first != 0) return emitField(s, Ubfx, field.bytes(), inst.def(), field);
  } else if (const std::optional<BitField> placed = asPlacedField(s, inst.def())) {
    return emitField(s, Ubfiz, placed->bytes(), inst.def(), *placed);
  }
  emitLogical<And, Bic>(s, inst);
}

/// Selects `(kept & ~mask) | inserted` as one instruction, if `inserted` is just that mask's bits.
bool selectInsertion(Selector& s, Value result, Value cleared, Value inserted) {
  const std::optional<Inst> masked = s.matchSole(cleared, G_AND);
  if (!masked || !s.function().isConstant(masked->use(1)) || !s.hasOneUse(inserted)) return false;
  const uint64_t hole = ~*asUnsigned(s, masked->use(1)) & lowBits(bitsOf(s, result));
  const auto emit = [&](Opcode opcode, const BitField& field) {
    s.emit(opcode, bytesOf(s, result), {tied(result)},
           {masked->use(0), field.source, imm(field.first), imm(field.width)});
    return true;
  };
  if (const auto low = asZeroExtended(s, inserted); low && hole == lowBits(low->width)) {
    const BitField field = lowBitsOf(s, low->source, low->width);
    return emit(Bfxil, field.bytes() <= bytesOf(s, result) ? field : *low);
  }
  const std::optional<BitField> placed = asPlacedField(s, inserted);
  return placed && s.isInCurrentLoop(inserted) && hole == lowBits(placed->width) << placed->first &&
         emit(Bfi, *placed);
}

void selectOr(Selector& s, Inst inst) {
  const Binary op(inst);
  if (bitsOf(s, op.result) >= 32 && (selectInsertion(s, op.result, op.lhs, op.rhs) ||
                                     selectInsertion(s, op.result, op.rhs, op.lhs))) {
    return;
  }
  emitLogical<Orr, Orn>(s, inst);
}

void selectXor(Selector& s, Inst inst) {
  const Binary op(inst);
  if (bitsOf(s, op.result) < 32 || s.constantOf(op.rhs) != -1)
    return emitLogical<Eor, Eon>(s, inst);
  const std::optional<Modified> shifted = asShifted(s, op.lhs, true);
  s.emit(Orn, bytesOf(s, op.result), {op.result}, {xzr, shifted ? Operands(*shifted) : op.lhs});
}

void selectShiftLeft(Selector& s, Inst inst) {
  const Binary shift(inst);
  const unsigned bytes = wideBytesOf(s, shift.result);
  const std::optional<BitField> placed = asPlacedField(s, shift.result);
  if (!placed) {
    return s.emit(Lsl, bytes, {shift.result}, {shift.lhs, shiftCountOf(s, shift.rhs, bytes)});
  }
  if (const std::optional<Inst> extension = s.matchSole(shift.lhs, G_SEXT)) {
    const unsigned width = std::min(bitsOf(s, extension->use(0)), placed->width);
    return emitField(s, Sbfiz, bytes, shift.result, {extension->use(0), placed->first, width});
  }
  emitField(s, Ubfiz, bytes, shift.result, *placed);
}

/// By a constant, it extracts the upper bits, and that takes in a shift left before it.
void selectShiftRight(Selector& s, Inst inst) {
  const Binary shift(inst);
  const bool isSigned = inst.opcode == G_ASHR;
  const unsigned bytes = wideBytesOf(s, shift.result);
  const unsigned bits = bitsOf(s, shift.result);
  const std::optional<unsigned> right = constantShiftOf(s, shift.result, inst.opcode);
  if (!right) {
    const Value extended = extendedTo32(s, isSigned ? G_SEXT : G_ZEXT, shift.lhs);
    return s.emit(isSigned ? Asr : Lsr, bytes, {shift.result},
                  {extended, shiftCountOf(s, shift.rhs, bytes)});
  }
  const unsigned left =
      s.matchSole(shift.lhs, G_SHL) ? constantShiftOf(s, shift.lhs, G_SHL).value_or(0) : 0;
  const Value source = left != 0 ? s.function().defOf(shift.lhs).use(0) : shift.lhs;
  if (left > *right) {
    return emitField(s, isSigned ? Sbfiz : Ubfiz, bytes, shift.result,
                     {source, left - *right, bits - left});
  }
  emitField(s, isSigned ? Sbfx : Ubfx, bytes, shift.result, {source, *right - left, bits - *right});
}

/// A count to the left as one to the right.
Operand rightCountOf(const Selector& s, Value count, bool isLeft) {
  const uint64_t number = *asUnsigned(s, count);
  return imm((isLeft ? -number : number) % bitsOf(s, count));
}

void selectRotate(Selector& s, Inst inst) {
  const Binary rotate(inst);
  const unsigned bytes = bytesOf(s, rotate.result);
  const bool isLeft = inst.opcode == G_ROTL;
  if (s.function().isConstant(rotate.rhs)) {
    return s.emit(Ror, bytes, {rotate.result}, {rotate.lhs, rightCountOf(s, rotate.rhs, isLeft)});
  }
  Value count = shiftCountOf(s, rotate.rhs, bytes);
  if (isLeft) {
    const Value negated = s.temporary(s32);
    s.emit(Sub, 4, {negated}, {xzr, std::exchange(count, negated)});
  }
  s.emit(Ror, bytes, {rotate.result}, {rotate.lhs, count});
}

/// The count is a constant.
void selectFunnelShift(Selector& s, Inst inst) {
  const bool isLeft = inst.opcode == G_FSHL;
  const Operand count = rightCountOf(s, inst.use(2), isLeft);
  const Value low = inst.use(isLeft && count == imm(0) ? 0 : 1);
  s.emit(Extr, bytesOf(s, inst.def()), {inst.def()}, {inst.use(0), low, count});
}

template <Opcode kOpcode>
void selectUnary(Selector& s, Inst inst) {
  s.emit(kOpcode, wideBytesOf(s, inst.def()), {inst.def()}, {inst.use(0)});
}

void selectByteSwap(Selector& s, Inst inst) {
  s.typeOf(inst.def()) == s16 ? selectUnary<Rev16>(s, inst) : selectUnary<Rev>(s, inst);
}

void selectTrailingZeros(Selector& s, Inst inst) {
  const Value reversed = s.temporary(s.typeOf(inst.def()));
  s.emit(Rbit, bytesOf(s, reversed), {reversed}, {inst.use(0)});
  s.emit(Clz, bytesOf(s, reversed), {inst.def()}, {reversed});
}

/// Only the vector unit counts bits. Each of these instructions clears the rest of its result.
void selectCountOnes(Selector& s, Inst inst) {
  const Value bits = s.temporary(s64, Bank::Fpr);
  const Value counts = s.temporary(s64, Bank::Fpr);
  const Value sum = s.temporary(s64, Bank::Fpr);
  s.emit(FMov, bytesOf(s, inst.def()), {bits}, {inst.use(0)});
  s.emit(CountInBytes, 8, {counts}, {bits});
  s.emit(SumBytes, 8, {sum}, {counts});
  s.emit(FMov, 4, {inst.def()}, {sum});
}

void emitZeroExtension(Selector& s, Value result, Value narrow) {
  const BitField field = lowBitsOf(s, narrow, bitsOf(s, narrow));
  if (field.first == 0 && field.width == 32) return s.emit(Mov, 4, {result}, {field.source});
  emitField(s, Ubfx, field.bytes(), result, field);
}

void emitSignExtension(Selector& s, Value result, Value narrow) {
  const unsigned bytes = wideBytesOf(s, result);
  if (const std::optional<Inst> load = s.matchLoad(narrow)) {
    const unsigned loaded = bytesOf(s, narrow);
    return s.emit(bytes == 8 ? LoadSigned64 : LoadSigned32, loaded, {result},
                  {addressOf(s, load->use(0), loaded)});
  }
  if (s.matchSole(narrow, G_ICMP) || s.matchSole(narrow, G_FCMP)) {
    const Condition holds = emitCondition(s, narrow);
    return s.emit(Csinv, bytes, {result}, {xzr, xzr, operandFor(inverted(holds))});
  }
  const BitField field = lowBitsOf(s, narrow, bitsOf(s, narrow));
  emitField(s, Sbfx, bytes, result,
            field.bytes() <= bytes ? field : BitField{narrow, 0, field.width});
}

void selectZeroExtension(Selector& s, Inst inst) { emitZeroExtension(s, inst.def(), inst.use(0)); }
void selectSignExtension(Selector& s, Inst inst) { emitSignExtension(s, inst.def(), inst.use(0)); }

}  // namespace

/// It leaves the flags alone.
Value extendedTo32(Selector& s, Opcode extension, Value value) {
  if (bytesOf(s, value) >= 4) return value;
  if (const Value constant = extendedConstant(s, extension, value)) return constant;
  if (extension == G_ZEXT && s.hasZerosAbove(value)) return value;
  const Value extended = s.temporary(s32);
  if (extension == G_ZEXT) {
    emitZeroExtension(s, extended, value);
  } else if (s.typeOf(value) == s1) {
    emitField(s, Sbfx, 4, extended, {value, 0, 1});
  } else {
    emitSignExtension(s, extended, value);
  }
  return extended;
}

void addBitRules(SelectionRules& rules) {
  rules.on({G_AND}, selectAnd);
  rules.on({G_PTRMASK}, emitLogical<And, Bic>);
  rules.on({G_OR}, selectOr);
  rules.on({G_XOR}, selectXor);
  rules.on({G_SHL}, selectShiftLeft);
  rules.on({G_LSHR, G_ASHR}, selectShiftRight);
  rules.on({G_ROTL, G_ROTR}, selectRotate);
  rules.on({G_FSHL, G_FSHR}, selectFunnelShift);
  rules.on({G_BSWAP}, selectByteSwap);
  rules.on({G_BITREVERSE}, selectUnary<Rbit>);
  rules.on({G_CTLZ, G_CTLZ_ZERO_UNDEF}, selectUnary<Clz>);
  rules.on({G_CTTZ, G_CTTZ_ZERO_UNDEF}, selectTrailingZeros);
  rules.on({G_CTPOP}, selectCountOnes);
  rules.on({G_ZEXT}, selectZeroExtension);
  rules.on({G_SEXT}, selectSignExtension);
}

}  // namespace lathe::aarch64
