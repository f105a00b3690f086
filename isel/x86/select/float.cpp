// Scalar floating point in SSE registers, and the halves of 128-bit values.

#include <array>

#include "isel/x86/immediates.h"
#include "isel/x86/select/select.h"

namespace lathe::x86 {

using namespace mir;

namespace {

/// With AVX the result may be in another register than the first input.
Operand replacing(const Selector& s, Value result) {
  return s.has(Feature::Avx) ? result : tied(result);
}

template <Opcode kOpcode>
void selectArithmetic(Selector& s, Inst inst) {
  Value lhs = inst.use(0);
  Value rhs = inst.use(1);
  const auto isInMemory = [&](Value value) {
    return s.function().isConstant(value) || s.matchLoad(value);
  };
  if (infoOf(inst.opcode).has(kCommutative) && isInMemory(lhs) && !isInMemory(rhs))
    std::swap(lhs, rhs);
  s.emit(kOpcode, bytesOf(s, lhs), {replacing(s, inst.def())}, {lhs, anyFloat(s, rhs)});
}

void selectAdd(Selector& s, Inst inst) {
  for (const size_t at : {1, 0}) {
    if (const std::optional<Inst> negation = s.matchSole(inst.use(at), G_FNEG)) {
      return s.emit(FSub, bytesOf(s, inst.def()), {replacing(s, inst.def())},
                    {inst.use(1 - at), anyFloat(s, negation->use(0))});
    }
  }
  selectArithmetic<FAdd>(s, inst);
}

void selectMulAdd(Selector& s, Inst inst) {
  std::array inputs = {inst.use(0), inst.use(1), inst.use(2)};
  Opcode opcode = FMulAdd;
  for (size_t at = 0; at < inputs.size() && opcode == FMulAdd; ++at) {
    if (const std::optional<Inst> negation = s.matchSole(inputs[at], G_FNEG)) {
      inputs[at] = negation->use(0);
      opcode = at == 2 ? FMulSub : FSubMul;
    }
  }
  s.emit(opcode, bytesOf(s, inst.def()), {tied(inst.def())},
         {inputs[2], inputs[0], anyFloat(s, inputs[1])});
}

/// Bitwise instructions read all 16 bytes of a memory operand.
void emitWithMask(Selector& s, Opcode opcode, Value result, Value input, uint64_t mask) {
  s.emit(opcode, 16, {replacing(s, result)},
         {input, literalAddress(s, std::array<uint64_t, 2>{mask, 0})});
}

uint64_t signBitOf(const Selector& s, Value value) {
  return uint64_t{1} << (s.typeOf(value).bits() - 1);
}

void selectNegate(Selector& s, Inst inst) {
  emitWithMask(s, FXor, inst.def(), inst.use(0), signBitOf(s, inst.def()));
}

void selectAbsolute(Selector& s, Inst inst) {
  emitWithMask(s, FAnd, inst.def(), inst.use(0), signBitOf(s, inst.def()) - 1);
}

void selectCopySign(Selector& s, Inst inst) {
  const Value magnitude = s.temporary(s.typeOf(inst.def()), Bank::Fpr);
  const Value sign = s.temporary(s.typeOf(inst.def()), Bank::Fpr);
  emitWithMask(s, FAnd, magnitude, inst.use(0), signBitOf(s, inst.def()) - 1);
  emitWithMask(s, FAnd, sign, inst.use(1), signBitOf(s, inst.def()));
  s.emit(FOr, 16, {replacing(s, inst.def())}, {magnitude, sign});
}

/// The variant of each of these is the size of its float input.
template <Opcode kOpcode>
void selectFromFloat(Selector& s, Inst inst) {
  s.emit(kOpcode, bytesOf(s, inst.use(0)), {hinted(inst.def())}, {anyFloat(s, inst.use(0))});
}

void selectRound(Selector& s, Inst inst) {
  s.emit(FRound, bytesOf(s, inst.def()), {hinted(inst.def())},
         {anyFloat(s, inst.use(0)), imm(*roundingModeFor(inst.opcode))});
}

void selectToInteger(Selector& s, Inst inst) {
  s.emit(bytesOf(s, inst.def()) == 8 ? ToInt64 : ToInt32, bytesOf(s, inst.use(0)), {inst.def()},
         {anyFloat(s, inst.use(0))});
}

void selectFromInteger(Selector& s, Inst inst) {
  const unsigned bytes = bytesOf(s, inst.use(0));
  s.emit(bytes == 8 ? FromInt64 : FromInt32, bytesOf(s, inst.def()), {inst.def()},
         {registerOrMemory(s, inst.use(0), bytes)});
}

void selectMerge(Selector& s, Inst inst) {
  const Value low = s.inBank(Bank::Fpr, inst.use(0));
  const Value high = s.inBank(Bank::Fpr, inst.use(1));
  s.emit(JoinHalves, 16, {replacing(s, inst.def())}, {low, high});
}

void selectUnmerge(Selector& s, Inst inst) {
  const Value whole = inst.use(0);
  if (s.isDemanded(inst.def(1))) {
    const Value high = s.temporary(s64, Bank::Fpr);
    s.emit(Pshufd, 16, {high}, {whole, imm(picking(2, 3, 2, 3))});
    s.emit(COPY, 0, {inst.def(1)}, {high});
  }
  if (s.isDemanded(inst.def(0))) s.emit(COPY, 0, {inst.def(0)}, {whole});
}

}  // namespace

bool selectFloatByMask(Selector& s, Inst select) {
  const std::optional<Inst> compare = s.matchSole(select.use(0), G_FCMP);
  const Type type = s.typeOf(select.def());
  if (!compare || s.typeOf(compare->use(1)) != type) return false;
  Predicate predicate = compare->input(0).predicate();
  Value lhs = compare->use(1);
  Value rhs = compare->use(2);
  Value ifTrue = select.use(1);
  Value ifFalse = select.use(2);
  if (holdsFor(predicate, outcome::kUnordered)) {
    predicate = inverted(predicate);
    std::swap(ifTrue, ifFalse);
  }
  if (!floatComparisonFor(predicate)) {
    predicate = swapped(predicate);
    std::swap(lhs, rhs);
  }
  const std::optional<int> comparison = floatComparisonFor(predicate);
  if (!comparison) return false;

  // `minss a, b` is exactly `a < b ? a : b`, NaNs and zeros included, and `maxss` is its mirror.
  const bool isMin = ifTrue == lhs && ifFalse == rhs;
  if (predicate == Predicate::FOlt && (isMin || (ifTrue == rhs && ifFalse == lhs))) {
    s.emit(isMin ? FMin : FMax, type.bytes(), {replacing(s, select.def())},
           {ifTrue, anyFloat(s, ifFalse)});
    return true;
  }
  const Value mask = s.temporary(type, Bank::Fpr);
  const Value kept = s.temporary(type, Bank::Fpr);
  const Value other = s.temporary(type, Bank::Fpr);
  s.emit(FMask, type.bytes(), {replacing(s, mask)}, {lhs, anyFloat(s, rhs), imm(*comparison)});
  s.emit(FAnd, 16, {replacing(s, kept)}, {ifTrue, mask});
  s.emit(FAndNot, 16, {replacing(s, other)}, {mask, ifFalse});
  s.emit(FOr, 16, {replacing(s, select.def())}, {kept, other});
  return true;
}

void addFloatRules(isel::SelectionRules& rules) {
  rules.on({G_FADD}, selectAdd);
  rules.on({G_FSUB}, selectArithmetic<FSub>);
  rules.on({G_FMUL}, selectArithmetic<FMul>);
  rules.on({G_FDIV}, selectArithmetic<FDiv>);
  rules.on({G_FMA}, selectMulAdd);
  rules.on({G_FNEG}, selectNegate);
  rules.on({G_FABS}, selectAbsolute);
  rules.on({G_FCOPYSIGN}, selectCopySign);
  rules.on({G_FSQRT}, selectFromFloat<FSqrt>);
  rules.on({G_FPEXT, G_FPTRUNC}, selectFromFloat<FResize>);
  rules.on({G_INTRINSIC_ROUNDEVEN, G_FFLOOR, G_FCEIL, G_INTRINSIC_TRUNC, G_FRINT, G_FNEARBYINT},
           selectRound);
  rules.on({G_FPTOSI}, selectToInteger);
  rules.on({G_SITOFP}, selectFromInteger);
  rules.on({G_MERGE_VALUES}, selectMerge);
  rules.on({G_UNMERGE_VALUES}, selectUnmerge);
}

}  // namespace lathe::x86
