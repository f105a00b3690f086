// Scalar floating point, and the halves of 128-bit values.

#include <array>

#include "isel/aarch64/select/select.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

/// For an instruction with the same operands, whose variant is the size of its first input.
template <Opcode kOpcode>
void selectAlike(Selector& s, Inst inst) {
  s.emit(kOpcode, bytesOf(s, inst.use(0)), 1, inst.operands());
}

/// Takes a negation off the value, and tells if there was one.
bool dropNegation(const Selector& s, Value& value) {
  const std::optional<Inst> negation = s.matchSole(value, G_FNEG);
  if (negation) value = negation->use(0);
  return negation.has_value();
}

void selectMulAdd(Selector& s, Inst inst) {
  std::array inputs = {inst.use(0), inst.use(1), inst.use(2)};
  const bool negatesProduct = dropNegation(s, inputs[0]) != dropNegation(s, inputs[1]);
  const Opcode opcode = dropNegation(s, inputs[2]) ? (negatesProduct ? FNmadd : FNmsub)
                                                   : (negatesProduct ? FMsub : FMadd);
  s.emit(opcode, bytesOf(s, inst.def()), {inst.def()}, {inputs[0], inputs[1], inputs[2]});
}

void selectCopySign(Selector& s, Inst inst) {
  const Type type = s.typeOf(inst.def());
  const auto sign = static_cast<int64_t>(uint64_t{1} << (type.bits() - 1));
  s.emit(InsertBits, 8, {tied(inst.def())},
         {inst.use(0), inst.use(1), s.function().constant(type, sign, G_FCONSTANT)});
}

void selectResize(Selector& s, Inst inst) {
  const unsigned to = bytesOf(s, inst.def());
  s.emit(to == 2   ? ToHalf
         : to == 4 ? ToSingle
                   : ToDouble,
         bytesOf(s, inst.use(0)), 1, inst.operands());
}

/// These saturate, and give zero for a NaN.
template <Opcode kTo32, Opcode kTo64>
void selectToInteger(Selector& s, Inst inst) {
  bytesOf(s, inst.def()) == 8 ? selectAlike<kTo64>(s, inst) : selectAlike<kTo32>(s, inst);
}

template <Opcode kFrom32, Opcode kFrom64>
void selectFromInteger(Selector& s, Inst inst) {
  s.emit(bytesOf(s, inst.use(0)) == 8 ? kFrom64 : kFrom32, bytesOf(s, inst.def()), 1,
         inst.operands());
}

void selectMerge(Selector& s, Inst inst) {
  Value low = inst.use(0);
  if (s.bankOf(low) != Bank::Fpr) {
    low = s.temporary(s64, Bank::Fpr);
    s.emit(COPY, 0, {low}, {inst.use(0)});
  }
  const Value high = inst.use(1);
  s.emit(s.bankOf(high) == Bank::Fpr ? HighFromFloat : HighFromInteger, 16, {tied(inst.def())},
         {low, high});
}

void selectUnmerge(Selector& s, Inst inst) {
  const Value high = inst.def(1);
  if (s.isDemanded(high)) {
    s.emit(s.bankOf(high) == Bank::Fpr ? HighToFloat : HighToInteger, 16, {high}, {inst.use(0)});
  }
  if (s.isDemanded(inst.def(0))) s.emit(COPY, 0, {inst.def(0)}, {inst.use(0)});
}

}  // namespace

void addFloatRules(SelectionRules& rules) {
  rules.on({G_FADD}, selectAlike<FAdd>);
  rules.on({G_FSUB}, selectAlike<FSub>);
  rules.on({G_FMUL}, selectAlike<FMul>);
  rules.on({G_FDIV}, selectAlike<FDiv>);
  rules.on({G_FMA}, selectMulAdd);
  rules.on({G_FNEG}, selectAlike<FNeg>);
  rules.on({G_FABS}, selectAlike<FAbs>);
  rules.on({G_FCOPYSIGN}, selectCopySign);
  rules.on({G_FSQRT}, selectAlike<FSqrt>);
  rules.on({G_FMINNUM}, selectAlike<FMinNumber>);
  rules.on({G_FMAXNUM}, selectAlike<FMaxNumber>);
  rules.on({G_FMINIMUM}, selectAlike<FMin>);
  rules.on({G_FMAXIMUM}, selectAlike<FMax>);
  rules.on({G_INTRINSIC_ROUNDEVEN}, selectAlike<RoundToEven>);
  rules.on({G_INTRINSIC_ROUND}, selectAlike<RoundAway>);
  rules.on({G_FFLOOR}, selectAlike<RoundDown>);
  rules.on({G_FCEIL}, selectAlike<RoundUp>);
  rules.on({G_INTRINSIC_TRUNC}, selectAlike<RoundToZero>);
  rules.on({G_FRINT}, selectAlike<RoundSignalling>);
  rules.on({G_FNEARBYINT}, selectAlike<RoundQuietly>);
  rules.on({G_FPEXT, G_FPTRUNC}, selectResize);
  rules.on({G_FPTOSI, G_FPTOSI_SAT}, selectToInteger<ToInt32, ToInt64>);
  rules.on({G_FPTOUI, G_FPTOUI_SAT}, selectToInteger<ToUint32, ToUint64>);
  rules.on({G_SITOFP}, selectFromInteger<FromInt32, FromInt64>);
  rules.on({G_UITOFP}, selectFromInteger<FromUint32, FromUint64>);
  rules.on({G_MERGE_VALUES}, selectMerge);
  rules.on({G_UNMERGE_VALUES}, selectUnmerge);
}

}  // namespace lathe::aarch64
