// Floating point, which only the vector unit has. Subnormal numbers are kept in every format.

#include "isel/amdgpu/select/select.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

Opcode bySize(Type type, Opcode half, Opcode single, Opcode twice) {
  return type == s16 ? half : type == s32 ? single : twice;
}

/// Inputs that the row does not read as floats take no modifiers.
void emitOnInputs(Selector& s, Opcode row, Value result, std::span<const Operand> inputs) {
  std::array<Source, 3> sources;
  for (size_t at = 0; at < inputs.size(); ++at) {
    const char letter = encodingOf(row).inputs[at];
    const bool readsFloat = letter == 'h' || letter == 'f' || letter == 'd';
    sources[at] = inputs[at].isValue()
                      ? (readsFloat ? floatSourceOf : sourceOf)(s, inputs[at].value())
                      : Source::constant(inputs[at].imm());
  }
  emit(s, row, {result}, std::span(sources).first(inputs.size()));
}

/// By the size of the first input.
template <Opcode kSingle, Opcode kDouble, Opcode kHalf = kSingle>
void selectRow(Selector& s, Inst inst) {
  emitOnInputs(s, bySize(s.typeOf(inst.use(0)), kHalf, kSingle, kDouble), inst.def(),
               inst.inputs());
}

template <Opcode kSingle, Opcode kDouble>
void selectFromInteger(Selector& s, Inst inst) {
  emitOnInputs(s, s.typeOf(inst.def()) == s32 ? kSingle : kDouble, inst.def(), inst.inputs());
}

template <Opcode kSingle, Opcode kDouble, Opcode kHalf, Opcode kOfThree>
void selectExtreme(Selector& s, Inst inst) {
  for (const size_t side : {0, 1}) {
    const std::optional<Inst> inner = s.matchSole(inst.use(side), inst.opcode);
    if (!inner || s.typeOf(inst.def()) != s32) continue;
    return emitOnInputs(s, kOfThree, inst.def(),
                        std::array{inner->input(0), inner->input(1), inst.input(1 - side)});
  }
  selectRow<kSingle, kDouble, kHalf>(s, inst);
}

void selectSubtract(Selector& s, Inst inst) {
  if (s.typeOf(inst.def()) != s64) return selectRow<v_sub_f32, v_sub_f32, v_sub_f16>(s, inst);
  emit(s, v_add_f64, {inst.def()},
       {floatSourceOf(s, inst.use(0)), floatSourceOf(s, inst.use(1)).negated()});
}

void selectSignChange(Selector& s, Inst inst) {
  const unsigned bits = s.typeOf(inst.def()).bits();
  const int64_t sign = int64_t{1} << (bits - 1) % 32;
  const Opcode opcode = inst.opcode == G_FNEG ? G_XOR : G_AND;
  const Source mask = Source::constant(inst.opcode == G_FNEG ? sign : sign - 1);
  if (bits <= 32) return emitBinary(s, opcode, inst.def(), sourceOf(s, inst.use(0)), mask);
  const Halves halves = halvesOf(s, inst.use(0));
  const Value high = temporaryFor(s, s.bankOf(inst.def()));
  emitBinary(s, opcode, high, halves[1], mask);
  emitSequence(s, inst.def(), halves[0], sourceOf(s, high));
}

// `v_div_scale` brings both numbers into a range where Newton's steps lose nothing, and notes in
// vcc whether `v_div_fmas` must undo that. `v_div_fixup` sees to zeros, infinities and NaNs.
void selectDivide(Selector& s, Inst inst) {
  const bool isSingle = s.typeOf(inst.def()) == s32;
  const unsigned units = isSingle ? 1 : 2;
  const auto inVector = [&](Value value) {
    return Source{inBank(s, Bank::Vector, sourceOf(s, value)), 0, static_cast<uint8_t>(units),
                  true};
  };
  const auto fma = [&](const Source& lhs, const Source& rhs, const Source& addend) {
    return compute(s, isSingle ? v_fma_f32 : v_fma_f64, {lhs, rhs, addend});
  };
  const Source dividend = inVector(inst.use(0));
  const Source divisor = inVector(inst.use(1));
  const Source one = Source::constant(
      isSingle ? std::bit_cast<int32_t>(1.0F) : std::bit_cast<int64_t>(1.0), units);
  const Opcode scale = isSingle ? v_div_scale_f32 : v_div_scale_f64;

  const Source below = compute(s, scale, {divisor, divisor, dividend});
  Source inverse = compute(s, isSingle ? v_rcp_f32 : v_rcp_f64, {below});
  const Source above = compute(s, scale, {dividend, divisor, dividend});
  for (unsigned step = 0; step < units; ++step) {
    inverse = fma(fma(below.negated(), inverse, one), inverse, inverse);
  }
  Source quotient = compute(s, isSingle ? v_mul_f32 : v_mul_f64, {above, inverse});
  if (isSingle) quotient = fma(fma(below.negated(), quotient, above), inverse, quotient);
  const Source rest = fma(below.negated(), quotient, above);
  quotient = compute(s, isSingle ? v_div_fmas_f32 : v_div_fmas_f64, {rest, inverse, quotient});
  emit(s, isSingle ? v_div_fixup_f32 : v_div_fixup_f64, {inst.def()},
       {quotient, divisor, dividend});
}

}  // namespace

void selectDirectIntrinsic(Selector& s, Inst inst, Opcode row) {
  emitOnInputs(s, row, inst.def(), inst.inputs().subspan(1));
}

void addFloatRules(isel::SelectionRules& rules) {
  rules.on({G_FADD}, selectRow<v_add_f32, v_add_f64, v_add_f16>);
  rules.on({G_FMUL}, selectRow<v_mul_f32, v_mul_f64, v_mul_f16>);
  rules.on({G_FMA}, selectRow<v_fma_f32, v_fma_f64, v_fma_f16>);
  rules.on({G_FMINNUM}, selectExtreme<v_min_f32, v_min_f64, v_min_f16, v_min3_f32>);
  rules.on({G_FMAXNUM}, selectExtreme<v_max_f32, v_max_f64, v_max_f16, v_max3_f32>);
  rules.on({G_FSUB}, selectSubtract);
  rules.on({G_FDIV}, selectDivide);
  rules.on({G_FNEG, G_FABS}, selectSignChange);
  rules.on({G_FLDEXP}, selectRow<v_ldexp_f32, v_ldexp_f64>);
  rules.on({G_IS_FPCLASS}, selectRow<v_cmp_class_f32, v_cmp_class_f64, v_cmp_class_f16>);
  rules.on({G_FFLOOR}, selectRow<v_floor_f32, v_floor_f64, v_floor_f16>);
  rules.on({G_FCEIL}, selectRow<v_ceil_f32, v_ceil_f64, v_ceil_f16>);
  rules.on({G_INTRINSIC_TRUNC}, selectRow<v_trunc_f32, v_trunc_f64, v_trunc_f16>);
  rules.on({G_FRINT, G_FNEARBYINT, G_INTRINSIC_ROUNDEVEN},
           selectRow<v_rndne_f32, v_rndne_f64, v_rndne_f16>);
  rules.on({G_FPEXT}, selectRow<v_cvt_f64_f32, v_cvt_f64_f32, v_cvt_f32_f16>);
  rules.on({G_FPTRUNC}, selectRow<v_cvt_f16_f32, v_cvt_f32_f64>);
  rules.on({G_FPTOSI}, selectRow<v_cvt_i32_f32, v_cvt_i32_f64>);
  rules.on({G_FPTOUI}, selectRow<v_cvt_u32_f32, v_cvt_u32_f64>);
  rules.on({G_SITOFP}, selectFromInteger<v_cvt_f32_i32, v_cvt_f64_i32>);
  rules.on({G_UITOFP}, selectFromInteger<v_cvt_f32_u32, v_cvt_f64_u32>);
}

}  // namespace lathe::amdgpu
