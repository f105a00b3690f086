// Instructions on two lanes at once. Each lane of an input can be either half of its register, and
// negated, so a broadcast or a swap costs nothing.

#include "isel/amdgpu/select/select.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

/// One lane of an input: a half of `whole`.
struct Lane {
  Value whole;
  bool isUpper = false;
  bool isNegated = false;
};

Lane laneOf(const Selector& s, Value value, bool isFloat) {
  const std::optional<Inst> negation = isFloat ? open(s, value, G_FNEG) : std::nullopt;
  if (negation) value = negation->use(0);
  if (s.typeOf(value) == s16) {
    const HalfSource half = halfSourceOf(s, value);
    return {half.word, half.isUpper, negation.has_value()};
  }
  const std::optional<Inst> unmerge = open(s, value, G_UNMERGE_VALUES);
  if (!unmerge) return {value, false, negation.has_value()};
  return {unmerge->use(0), unmerge->def(1) == s.sameBits(value), negation.has_value()};
}

/// The two lanes that an input is put together from, if it is.
std::optional<std::array<Value, 2>> partsOf(const Selector& s, Value pair) {
  if (const std::optional<Inst> merge = open(s, pair, G_MERGE_VALUES))
    return std::array{merge->use(0), merge->use(1)};
  const std::optional<Inst> join = open(s, pair, G_INTRINSIC);
  if (!join || intrinsicOf(*join) != Intrinsic::JoinHalves) return std::nullopt;
  return std::array{join->use(1), join->use(2)};
}

/// A float that stands alone must be in the first register of a pair.
Source widened(Selector& s, Value value, unsigned units) {
  const Source source = sourceOf(s, value);
  if (source.units == units) return source;
  const Bank bank = source.isVector ? Bank::Vector : Bank::Scalar;
  const Value pair = temporaryFor(s, bank, 2);
  const Value word = wholeInBank(s, bank, source);
  s.emit(REG_SEQUENCE, 0, {pair}, {word, s.demand(s.function().undefined(s32), bank)});
  return sourceOf(s, pair);
}

}  // namespace

HalfSource halfSourceOf(const Selector& s, Value half) {
  const std::optional<Inst> cut = open(s, half, G_TRUNC);
  if (!cut) return {half};
  const std::optional<Inst> shift = open(s, cut->use(0), G_LSHR);
  if (shift && s.constantOf(shift->use(1)) == 16) return {shift->use(0), true};
  return {cut->use(0)};
}

void selectPacked(Selector& s, Inst inst, Opcode row) {
  const bool isFloat = row <= v_pk_fma_f16 || row >= v_pk_add_f32;
  const size_t count = inst.inputs().size() - 1;
  std::array<Source, 3> sources;
  unsigned forLow = 0;
  unsigned forHigh = 7;
  for (size_t at = 0; at < count; ++at) {
    const Value pair = inst.use(1 + at);
    const std::optional<std::array<Value, 2>> parts = partsOf(s, pair);
    const Lane low = parts ? laneOf(s, (*parts)[0], isFloat) : Lane();
    const Lane high = parts ? laneOf(s, (*parts)[1], isFloat) : Lane();
    if (!parts || low.whole != high.whole) {
      sources[at] = sourceOf(s, pair);
      continue;
    }
    sources[at] = widened(s, low.whole, unitsOf(s, pair));
    // The bits for absolute values negate the upper lane here.
    sources[at].modifiers = (low.isNegated ? kNegated : 0) | (high.isNegated ? kAbsolute : 0);
    forLow |= (low.isUpper ? 1U : 0U) << at;
    forHigh ^= (high.isUpper ? 0U : 1U) << at;
  }
  emit(s, row, {inst.def()}, std::span(sources).first(count), imm(laneChoices(forLow, forHigh)));
}

void selectJoinOfHalves(Selector& s, Inst inst) {
  if (isVector(s, inst.def())) {
    const HalfSource low = halfSourceOf(s, inst.use(1));
    const HalfSource high = halfSourceOf(s, inst.use(2));
    const int64_t bytes = (low.isUpper ? 0x0302 : 0x0100) | (high.isUpper ? 0x0706 : 0x0504) << 16;
    return emit(s, v_perm_b32, {inst.def()},
                {sourceOf(s, high.word), sourceOf(s, low.word), Source::constant(bytes)});
  }
  const Source low = sourceOf(s, inst.use(1));
  const Source high = sourceOf(s, inst.use(2));
  if (hasRow(gpuOf(s), s_pack_ll_b32_b16))
    return emit(s, s_pack_ll_b32_b16, {inst.def()}, {low, high});
  emit(s, s_or_b32, {inst.def()},
       {compute(s, s_and_b32, {low, Source::constant(0xffff)}),
        compute(s, s_lshl_b32, {high, Source::constant(16)})});
}

}  // namespace lathe::amdgpu
