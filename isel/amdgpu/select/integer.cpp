// Integer arithmetic of 32 bits, and extensions. Wider operations go on to wide.cpp.

#include <algorithm>
#include <bit>

#include "isel/amdgpu/select/select.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

struct BinaryRow {
  Opcode generic;
  Opcode scalar;
  Opcode vector;
};

constexpr auto kBinaryRows = std::to_array<BinaryRow>({
    {G_ADD, s_add_u32, v_add_u32},
    {G_SUB, s_sub_u32, v_sub_u32},
    {G_MUL, s_mul_i32, v_mul_lo_u32},
    {G_UMULH, s_mul_hi_u32, v_mul_hi_u32},
    {G_SMULH, s_mul_hi_i32, v_mul_hi_i32},
    {G_AND, s_and_b32, v_and_b32},
    {G_OR, s_or_b32, v_or_b32},
    {G_XOR, s_xor_b32, v_xor_b32},
    {G_SHL, s_lshl_b32, v_lshlrev_b32},
    {G_LSHR, s_lshr_b32, v_lshrrev_b32},
    {G_ASHR, s_ashr_i32, v_ashrrev_i32},
    {G_SMIN, s_min_i32, v_min_i32},
    {G_SMAX, s_max_i32, v_max_i32},
    {G_UMIN, s_min_u32, v_min_u32},
    {G_UMAX, s_max_u32, v_max_u32},
});

/// `fused` takes the two inputs of `inner`, and then the other input of `outer`.
struct Fusion {
  Opcode outer;
  Opcode inner;
  Opcode fused;
};

constexpr auto kFusions = std::to_array<Fusion>({
    {G_ADD, G_SHL, v_lshl_add_u32},
    {G_ADD, G_ADD, v_add3_u32},
    {G_ADD, G_XOR, v_xad_u32},
    {G_ADD, G_MUL, v_mad_u32_u24},
    {G_SHL, G_ADD, v_add_lshl_u32},
    {G_OR, G_SHL, v_lshl_or_b32},
    {G_OR, G_AND, v_and_or_b32},
    {G_OR, G_OR, v_or3_b32},
    {G_XOR, G_XOR, v_xor3_b32},
    {G_SMIN, G_SMIN, v_min3_i32},
    {G_SMAX, G_SMAX, v_max3_i32},
    {G_UMIN, G_UMIN, v_min3_u32},
    {G_UMAX, G_UMAX, v_max3_u32},
});

/// The 24-bit multiplier is four times as fast as the full one.
bool hasShortFactors(const Selector& s, Inst product) {
  return activeBitsOf(s, product.use(0)) <= 24 && activeBitsOf(s, product.use(1)) <= 24;
}

bool selectFused(Selector& s, Opcode outer, Inst inst) {
  for (const Fusion& fusion : kFusions) {
    if (fusion.outer != outer || !hasRow(gpuOf(s), fusion.fused)) continue;
    for (size_t side = 0; side < (outer == G_SHL ? 1 : 2); ++side) {
      const std::optional<Inst> inner = s.matchSole(inst.use(side), fusion.inner);
      if (!inner || !isVector(s, inner->def()) || s.typeOf(inner->def()) != s32) continue;
      if (fusion.inner == G_MUL && !hasShortFactors(s, *inner)) continue;
      emit(s, fusion.fused, {inst.def()},
           {sourceOf(s, inner->use(0)), sourceOf(s, inner->use(1)),
            sourceOf(s, inst.use(1 - side))});
      return true;
    }
  }
  return false;
}

/// The other input of a commutative instruction, if `known` is one.
Value partnerOf(Inst inst, Value known) {
  return inst.use(0) == known ? inst.use(1) : inst.use(1) == known ? inst.use(0) : Value();
}

/// `((a ^ b) & mask) ^ b`, which takes each bit from `a` or `b`.
bool selectBitInsert(Selector& s, Inst outer) {
  for (const size_t side : {0, 1}) {
    const std::optional<Inst> masked = s.matchSole(outer.use(side), G_AND);
    const Value otherwise = outer.use(1 - side);
    for (size_t at = 0; masked && at < 2; ++at) {
      const std::optional<Inst> difference = open(s, masked->use(at), G_XOR);
      const Value chosen = difference ? partnerOf(*difference, otherwise) : Value();
      if (!chosen) continue;
      emit(s, v_bfi_b32, {outer.def()},
           {sourceOf(s, masked->use(1 - at)), sourceOf(s, chosen), sourceOf(s, otherwise)});
      return true;
    }
  }
  return false;
}

/// A half that is moved to the top of a word needs no zeros above it, nor to come down first.
bool selectHalfShift(Selector& s, Inst shift) {
  const std::optional<Inst> extension = open(s, shift.use(0), G_ZEXT);
  if (!extension || s.constantOf(shift.use(1)) != 16 || s.typeOf(extension->use(0)) != s16)
    return false;
  const HalfSource half = halfSourceOf(s, extension->use(0));
  const Source word = sourceOf(s, half.word);
  half.isUpper ? emitBinary(s, G_AND, shift.def(), word, Source::constant(0xffff'0000))
               : emitBinary(s, G_SHL, shift.def(), word, Source::constant(16));
  return true;
}

bool selectBitField(Selector& s, Inst masking) {
  const auto mask = static_cast<uint32_t>(s.constantOf(masking.use(1)).value_or(0));
  const std::optional<Inst> shift = s.matchSole(masking.use(0), G_LSHR);
  if (!shift || mask == 0 || !std::has_single_bit(mask + 1)) return false;
  if (!isVector(s, masking.def())) {
    const int64_t first = s.constantOf(shift->use(1)).value_or(-1);
    if (first < 0 || first > 31) return false;
    emit(s, s_bfe_u32, {masking.def()},
         {sourceOf(s, shift->use(0)), Source::constant(std::popcount(mask) << 16 | first)});
    return true;
  }
  emit(s, v_bfe_u32, {masking.def()},
       {sourceOf(s, shift->use(0)), sourceOf(s, shift->use(1)),
        Source::constant(std::popcount(mask))});
  return true;
}

bool selectCheapProduct(Selector& s, Inst product) {
  if (hasShortFactors(s, product)) {
    emit(s, v_mul_u32_u24, {product.def()},
         {sourceOf(s, product.use(0)), sourceOf(s, product.use(1))});
    return true;
  }
  const auto lessOne = static_cast<uint32_t>(s.constantOf(product.use(1)).value_or(1) - 1);
  if (!std::has_single_bit(lessOne) || !hasRow(gpuOf(s), v_lshl_add_u32)) return false;
  const Source factor = sourceOf(s, product.use(0));
  emit(s, v_lshl_add_u32, {product.def()},
       {factor, Source::constant(std::countr_zero(lessOne)), factor});
  return true;
}

void selectWord(Selector& s, Inst inst) {
  const Opcode opcode = inst.opcode == G_PTR_ADD ? G_ADD : inst.opcode;
  if (opcode == G_SHL && selectHalfShift(s, inst)) return;
  if (opcode == G_AND && selectBitField(s, inst)) return;
  if (isVector(s, inst.def())) {
    if (opcode == G_XOR && selectBitInsert(s, inst)) return;
    if (selectFused(s, opcode, inst)) return;
    if (opcode == G_MUL && selectCheapProduct(s, inst)) return;
  }
  const Source lhs = sourceOf(s, inst.use(0));
  emitBinary(s, opcode, inst.def(), lhs, sourceOf(s, inst.use(1)));
}

void selectBinary(Selector& s, Inst inst) {
  if (s.typeOf(inst.def()) == s1) return selectMaskLogic(s, inst);
  unitsOf(s, inst.def()) == 2 ? selectWide(s, inst) : selectWord(s, inst);
}

void selectFunnelShift(Selector& s, Inst inst) {
  const Source high = sourceOf(s, inst.use(0));
  const Source low = inst.opcode == G_ROTR ? high : sourceOf(s, inst.use(1));
  Source count = sourceOf(s, inst.inputs().back().value());
  if (isVector(s, inst.def())) return emit(s, v_alignbit_b32, {inst.def()}, {high, low, count});

  const Value pair = temporaryFor(s, Bank::Scalar, 2);
  emitSequence(s, pair, low, high);
  count = count.isConstant() ? Source::constant(count.bits & 31)
                             : compute(s, s_and_b32, {count, Source::constant(31)});
  emitCopy(s, inst.def(), halfOf(s, compute(s, s_lshr_b64, {sourceOf(s, pair), count}), 0));
}

template <Opcode kScalar, Opcode kVector>
void selectUnary(Selector& s, Inst inst) {
  emit(s, isVector(s, inst.def()) ? kVector : kScalar, {inst.def()}, {sourceOf(s, inst.use(0))});
}

void selectPopulationCount(Selector& s, Inst inst) {
  const Source input = sourceOf(s, inst.use(0));
  if (!isVector(s, inst.def())) return emit(s, s_bcnt1_i32_b32, {inst.def()}, {input});
  emit(s, v_bcnt_u32_b32, {inst.def()}, {input, Source::constant(0)});
}

void selectByteSwap(Selector& s, Inst inst) {
  constexpr int kReversed = 0x00'01'02'03;
  emit(s, v_perm_b32, {inst.def()},
       {Source::constant(0), sourceOf(s, inst.use(0)), Source::constant(kReversed)});
}

void selectWithCarry(Selector& s, Inst inst) {
  const bool subtracts = inst.opcode == G_USUBO || inst.opcode == G_USUBE;
  const bool hasCarryIn = inst.inputs().size() == 3;
  const Source lhs = sourceOf(s, inst.use(0));
  const Source rhs = sourceOf(s, inst.use(1));
  if (isVector(s, inst.def())) {
    if (!hasCarryIn)
      return emit(s, subtracts ? v_sub_co_u32 : v_add_co_u32, {inst.def(0), inst.def(1)},
                  {lhs, rhs});
    return emit(s, subtracts ? v_subb_co_u32 : v_addc_co_u32, {inst.def(0), inst.def(1)},
                {lhs, rhs, sourceOf(s, inst.use(2))});
  }
  if (hasCarryIn) emitScc(s, inst.use(2));
  const Opcode first = subtracts ? s_sub_u32 : s_add_u32;
  const Opcode later = subtracts ? s_subb_u32 : s_addc_u32;
  emit(s, hasCarryIn ? later : first, {inst.def()}, {lhs, rhs});
  if (s.isDemanded(inst.def(1))) emitFlagFromScc(s, inst.def(1));
}

void selectZeroExtension(Selector& s, Inst inst) {
  const auto mask = static_cast<int64_t>(lowBits(s.typeOf(inst.use(0)).bits()));
  emitBinary(s, G_AND, inst.def(), sourceOf(s, inst.use(0)), Source::constant(mask));
}

void selectSignExtension(Selector& s, Inst inst) {
  if (selectSignedLoad(s, inst.def(), inst.use(0))) return;
  const unsigned bits = s.typeOf(inst.use(0)).bits();
  const Source input = sourceOf(s, inst.use(0));
  if (!isVector(s, inst.def()))
    return emit(s, bits == 8 ? s_sext_i32_i8 : s_sext_i32_i16, {inst.def()}, {input});
  emit(s, v_bfe_i32, {inst.def()}, {input, Source::constant(0), Source::constant(bits)});
}

void selectCopy(Selector& s, Inst inst) { emitCopy(s, inst.def(), sourceOf(s, inst.use(0))); }

bool predictsZerosAbove(const Selector& s, Value value) {
  if (s.opcodeOf(value) != G_TRUNC) return s.opcodeOf(value) == G_LOAD;
  // A zero extension of it stands for the same register, so the other bits must be known by now.
  const std::optional<Inst> shift = s.match(s.function().defOf(value).use(0), G_LSHR);
  return shift && s.constantOf(shift->use(1)) == 32 - s.typeOf(value).bits();
}

}  // namespace

void emitBinary(Selector& s, Opcode generic, Value result, Source lhs, Source rhs) {
  const BinaryRow& row = *std::ranges::find(kBinaryRows, generic, &BinaryRow::generic);
  if (!isVector(s, result) && hasRow(gpuOf(s), row.scalar))
    return emit(s, row.scalar, {result}, {lhs, rhs});
  // The short encoding has a vector register as its second input.
  if (generic == G_SUB && !rhs.isVector && hasRow(gpuOf(s), v_subrev_u32))
    return emit(s, v_subrev_u32, {result}, {rhs, lhs});
  if (generic == G_SHL || generic == G_LSHR || generic == G_ASHR) std::swap(lhs, rhs);
  emit(s, row.vector, {result}, {lhs, rhs});
}

void addIntegerRules(isel::SelectionRules& rules) {
  rules.materialize = materialize;
  rules.materializesAddresses = false;
  rules.predictsZerosAbove = predictsZerosAbove;
  for (const BinaryRow& row : kBinaryRows) rules.on({row.generic}, selectBinary);
  rules.on({G_PTR_ADD}, selectBinary);
  rules.on({G_ROTR, G_FSHR}, selectFunnelShift);
  rules.on({G_BITREVERSE}, selectUnary<s_brev_b32, v_bfrev_b32>);
  rules.on({G_CTLZ_ZERO_UNDEF}, selectUnary<s_flbit_i32_b32, v_ffbh_u32>);
  rules.on({G_CTTZ_ZERO_UNDEF}, selectUnary<s_ff1_i32_b32, v_ffbl_b32>);
  rules.on({G_CTPOP}, selectPopulationCount);
  rules.on({G_BSWAP}, selectByteSwap);
  rules.on({G_UADDO, G_UADDE, G_USUBO, G_USUBE}, selectWithCarry);
  rules.on({G_ZEXT}, selectZeroExtension);
  rules.on({G_SEXT}, selectSignExtension);
  rules.on({COPY, G_FREEZE, G_PTRTOINT, G_INTTOPTR}, selectCopy);
}

}  // namespace lathe::amdgpu
