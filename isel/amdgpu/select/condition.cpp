// Compares, selects and branches. An s1 in a register is a lane mask whose inactive lanes are
// unspecified, uniform or not. A scalar compare is emitted again before each scalar consumer.

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/select/select.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

Source activeLanes(const Selector& s) { return Source::named(exec, gpuOf(s).waveSize / 32); }

/// None unless the scalar unit can do it.
std::optional<Opcode> scalarRowFor(const Selector& s, Inst compare) {
  if (compare.opcode != G_ICMP || isVector(s, compare.use(1)) || isVector(s, compare.use(2)))
    return std::nullopt;
  const Predicate predicate = compare.input(0).predicate();
  if (unitsOf(s, compare.use(1)) == 2) {
    if (!isEquality(predicate)) return std::nullopt;
    return predicate == Predicate::Eq ? s_cmp_eq_u64 : s_cmp_lg_u64;
  }
  switch (predicate) {
    case Predicate::Eq: return s_cmp_eq_u32;
    case Predicate::Ne: return s_cmp_lg_u32;
    case Predicate::Ugt: return s_cmp_gt_u32;
    case Predicate::Uge: return s_cmp_ge_u32;
    case Predicate::Ult: return s_cmp_lt_u32;
    case Predicate::Ule: return s_cmp_le_u32;
    case Predicate::Sgt: return s_cmp_gt_i32;
    case Predicate::Sge: return s_cmp_ge_i32;
    case Predicate::Slt: return s_cmp_lt_i32;
    default: return s_cmp_le_i32;
  }
}

void emitScalarCompare(Selector& s, Opcode row, Inst compare) {
  emit(s, row, {}, {sourceOf(s, compare.use(1)), sourceOf(s, compare.use(2))});
}

void emitVectorCompare(Selector& s, Value result, Inst compare, Predicate predicate) {
  const unsigned bits = s.typeOf(compare.use(1)).bits();
  const bool onFloats = isFloat(predicate);
  Opcode row = bits == 16 ? v_cmp_f16 : bits == 32 ? v_cmp_f32 : v_cmp_f64;
  if (!onFloats && isSigned(predicate)) row = bits == 32 ? v_cmp_i32 : v_cmp_i64;
  if (!onFloats && !isSigned(predicate)) row = bits == 32 ? v_cmp_u32 : v_cmp_u64;

  unsigned condition = 0;
  for (const uint8_t each :
       {outcome::kUnordered, outcome::kGreater, outcome::kEqual, outcome::kLess}) {
    condition = 2 * condition + (holdsFor(predicate, each) ? 1 : 0);
  }
  const auto read = onFloats ? floatSourceOf : sourceOf;
  const std::array sources = {read(s, compare.use(1)), read(s, compare.use(2))};
  emit(s, row, {result}, sources, Operand::ofKeyword(condition));
}

void selectCompare(Selector& s, Inst inst) {
  if (const std::optional<Opcode> row = scalarRowFor(s, inst)) {
    emitScalarCompare(s, *row, inst);
    return emitFlagFromScc(s, inst.def());
  }
  emitVectorCompare(s, inst.def(), inst, inst.input(0).predicate());
}

void selectAmongMasks(Selector& s, Inst inst) {
  const MaskRows& rows = maskRowsOf(gpuOf(s));
  const Source condition = sourceOf(s, inst.use(0));
  const Source ifTrue = sourceOf(s, inst.use(1));
  const Source ifFalse = sourceOf(s, inst.use(2));
  if (ifFalse.isConstant() && ifFalse.bits == 0)
    return emit(s, rows.bitAnd, {inst.def()}, {condition, ifTrue});
  if (ifTrue.isConstant() && ifTrue.bits != 0)
    return emit(s, rows.bitOr, {inst.def()}, {condition, ifFalse});
  emit(s, rows.bitOr, {inst.def()},
       {compute(s, rows.bitAnd, {ifTrue, condition}),
        compute(s, rows.andNot, {ifFalse, condition})});
}

void selectSelect(Selector& s, Inst inst) {
  if (s.typeOf(inst.def()) == s1) return selectAmongMasks(s, inst);
  const bool isPair = unitsOf(s, inst.def()) == 2;
  if (isPair && isVector(s, inst.def())) {
    const Halves ifFalse = halvesOf(s, inst.use(2));
    const Halves ifTrue = halvesOf(s, inst.use(1));
    return emitOnHalves(s, VectorSelect64, inst.def(), ifFalse, ifTrue, sourceOf(s, inst.use(0)));
  }
  const Source ifTrue = sourceOf(s, inst.use(1));
  const Source ifFalse = sourceOf(s, inst.use(2));
  if (isVector(s, inst.def()))
    return emit(s, v_cndmask_b32, {inst.def()}, {ifFalse, ifTrue, sourceOf(s, inst.use(0))});
  emitScc(s, inst.use(0));
  emit(s, isPair ? s_cselect_b64 : s_cselect_b32, {inst.def()}, {ifTrue, ifFalse});
}

/// The lanes of the earlier successor run first, and it is cheapest to have their mask.
void selectBranch(Selector& s, Inst inst) {
  const Value condition = inst.use(0);
  if (s.bankOf(condition) != Bank::Mask) {
    emitScc(s, condition);
    return s.emit(BranchScc, 0, {}, {});
  }
  const List<Edge>& successors = s.function().blocks[s.block()].successors;
  const bool secondIsEarlier =
      s.block() < successors[1].block && successors[1].block < successors[0].block;
  const std::optional<Inst> compare = s.previous();
  if (secondIsEarlier && compare && infoOf(compare->opcode).shape == Shape::Compare &&
      compare->def() == condition && s.hasOneUse(condition)) {
    const Value opposite = s.temporary(s1, Bank::Mask);
    emitVectorCompare(s, opposite, *compare, inverted(compare->input(0).predicate()));
    return s.emit(BranchLanes, 0, {}, {opposite, imm(1)});
  }
  s.emit(BranchLanes, 0, {}, {condition, imm(0)});
}

template <Opcode kOpcode>
void selectAsIs(Selector& s, Inst /*inst*/) {
  s.emit(kOpcode, 0, {}, {});
}

/// Only HSA has a trap handler. Elsewhere a trap ends the wave, and one for a debugger does
/// nothing.
void selectTrap(Selector& s, Inst /*inst*/) {
  if (abiOf(s.function()) != GpuAbi::Hsa) return s.emit(s_endpgm, 0, {}, {});
  if (gpuOf(s).has(GpuTrait::ApertureRegisters)) return s.emit(Trap, 0, {}, {});
  const Value queue = temporaryFor(s, Bank::Scalar, 2);
  emitHiddenArgument(s, queue, kHiddenQueue);
  s.emit(Trap, 0, {}, {queue});
}

void selectDebugTrap(Selector& s, Inst /*inst*/) {
  constexpr int kDebugTrap = 3;
  if (abiOf(s.function()) == GpuAbi::Hsa) s.emit(s_trap, 0, {}, {imm(kDebugTrap)});
}

}  // namespace

void emitScc(Selector& s, Value condition) {
  if (const std::optional<Inst> compare = open(s, condition, G_ICMP)) {
    if (const std::optional<Opcode> row = scalarRowFor(s, *compare))
      return emitScalarCompare(s, *row, *compare);
  }
  emit(s, maskRowsOf(gpuOf(s)).bitAnd, {vcc}, {sourceOf(s, condition), activeLanes(s)});
}

void emitFlagFromScc(Selector& s, Value result) {
  s.emit(maskRowsOf(gpuOf(s)).select, 0, {result}, {imm(-1), imm(0)});
}

void selectMaskLogic(Selector& s, Inst inst) {
  const MaskRows& rows = maskRowsOf(gpuOf(s));
  const Opcode row = inst.opcode == G_AND  ? rows.bitAnd
                     : inst.opcode == G_OR ? rows.bitOr
                                           : rows.bitXor;
  emit(s, row, {inst.def()}, {sourceOf(s, inst.use(0)), sourceOf(s, inst.use(1))});
}

void addConditionRules(isel::SelectionRules& rules) {
  rules.on({G_ICMP, G_FCMP}, selectCompare);
  rules.on({G_SELECT}, selectSelect);
  rules.on({G_BRCOND}, selectBranch);
  rules.on({G_BR}, selectAsIs<Jump>);
  rules.on({G_UNREACHABLE}, selectAsIs<EndProgram>);
  rules.on({G_TRAP}, selectTrap);
  rules.on({G_DEBUGTRAP}, selectDebugTrap);
}

}  // namespace lathe::amdgpu
