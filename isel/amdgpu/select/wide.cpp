// Operations on pairs of registers: 64-bit sums and shifts, and merges and unmerges.

#include <algorithm>

#include "isel/amdgpu/select/select.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

/// A number that was extended from 32 bits.
std::optional<Product> asExtended(const Selector& s, Value value) {
  const std::optional<Inst> merge = open(s, value, G_MERGE_VALUES);
  if (!merge) return std::nullopt;
  const Value low = merge->use(0);
  if (s.constantOf(merge->use(1)) == 0) return Product{low};
  const std::optional<Inst> sign = open(s, merge->use(1), G_ASHR);
  if (!sign || sign->use(0) != low || s.constantOf(sign->use(1)) != 31) return std::nullopt;
  return Product{.factor = low, .isSigned = true};
}

void emitMultiplyAdd(Selector& s, Value result, const Product& product, const Source& addend) {
  const Operand def = gpuOf(s).has(GpuTrait::RereadsFactors)
                          ? Operand::constrained(result, Constraint::Early)
                          : result;
  const Source factor = sourceOf(s, product.factor);
  const Source other = product.other ? sourceOf(s, product.other) : Source::constant(product.scale);
  emit(s, product.isSigned ? v_mad_i64_i32 : v_mad_u64_u32, {def, vcc}, {factor, other, addend});
}

bool selectMultiplyAdd(Selector& s, Inst sum) {
  for (const size_t side : {1, 0}) {
    const std::optional<Product> product = asProduct(s, sum.use(side));
    if (!product || !isVector(s, sum.use(side))) continue;
    // A plain extension is as cheap in two additions, unless it takes one to make its upper half.
    const bool isPlain = !product->other && product->scale == 1 && !product->isSigned;
    if ((isPlain && isVector(s, sum.use(1 - side))) ||
        (product->other && !s.hasOneUse(sum.use(side))))
      continue;
    emitMultiplyAdd(s, sum.def(), *product, sourceOf(s, sum.use(1 - side)));
    return true;
  }
  return false;
}

void selectShiftedSum(Selector& s, Inst sum) {
  constexpr int64_t kLongestShift = 4;
  Value term = sum.use(1);
  int64_t count = 0;
  if (const std::optional<Inst> shift = s.matchSole(term, G_SHL)) {
    count = s.constantOf(shift->use(1)).value_or(0);
    if (count < 0 || count > kLongestShift) count = 0;
    if (count != 0) term = shift->use(0);
  }
  emit(s, v_lshl_add_u64, {sum.def()},
       {sourceOf(s, term), Source::constant(count), sourceOf(s, sum.use(0))});
}

void selectShift(Selector& s, Inst inst) {
  const Source value = sourceOf(s, inst.use(0));
  const Source count = halfOf(s, inst.use(1), 0);
  const auto pick = [&](Opcode left, Opcode logical, Opcode arithmetic) {
    return inst.opcode == G_SHL ? left : inst.opcode == G_LSHR ? logical : arithmetic;
  };
  if (!isVector(s, inst.def()))
    return emit(s, pick(s_lshl_b64, s_lshr_b64, s_ashr_i64), {inst.def()}, {value, count});
  emit(s, pick(v_lshlrev_b64, v_lshrrev_b64, v_ashrrev_i64), {inst.def()}, {count, value});
}

void selectMerge(Selector& s, Inst inst) {
  const Source low = sourceOf(s, inst.use(0));
  emitSequence(s, inst.def(), low, sourceOf(s, inst.use(1)));
}

void selectUnmerge(Selector& s, Inst inst) {
  for (const unsigned half : {0, 1}) {
    if (s.isDemanded(inst.def(half))) emitCopy(s, inst.def(half), halfOf(s, inst.use(0), half));
  }
}

}  // namespace

Halves halvesOf(Selector& s, Value value) {
  if (s.opcodeOf(s.sameBits(value)) == G_MERGE_VALUES)
    return {halfOf(s, value, 0), halfOf(s, value, 1)};
  const Source whole = sourceOf(s, value);
  return {halfOf(s, whole, 0), halfOf(s, whole, 1)};
}

std::optional<Product> asProduct(const Selector& s, Value value) {
  if (const std::optional<Inst> shift = open(s, value, G_SHL)) {
    const int64_t count = s.constantOf(shift->use(1)).value_or(-1);
    std::optional<Product> product = asExtended(s, shift->use(0));
    if (!product || count < 0 || count > 30) return std::nullopt;
    product->scale = int64_t{1} << count;
    return product;
  }
  if (const std::optional<Inst> merge = open(s, value, G_MERGE_VALUES)) {
    const std::optional<Inst> low = open(s, merge->use(0), G_MUL);
    for (const Opcode upper : {G_UMULH, G_SMULH}) {
      const std::optional<Inst> high = open(s, merge->use(1), upper);
      if (!low || !high || !std::ranges::equal(low->inputs(), high->inputs())) continue;
      return Product{.factor = low->use(0), .other = low->use(1), .isSigned = upper == G_SMULH};
    }
  }
  return asExtended(s, value);
}

void emitOnHalves(Selector& s, Opcode pseudo, Value result, const Halves& lhs, const Halves& rhs,
                  std::optional<Source> mask) {
  std::array<Operand, 7> operands = {result};
  auto* end = operands.begin() + 1;
  for (const unsigned half : {0, 1}) {
    const Opcode row = rowsOnHalvesOf(pseudo)[half];
    const std::array sources = {lhs[half], rhs[half], mask.value_or(Source::named(vcc))};
    const Inputs inputs =
        inputsFor(s, row, std::span(sources).first(encodingOf(row).inputs.size()));
    end = std::ranges::copy(inputs.items(), end).out;
    // The low half of the result can share a register with any input but those of the high half.
    const auto mayLieLow = [&](Operand input) {
      return input.isValue() && isVector(s, input.value()) == isVector(s, result) &&
             (input.constraint() != Constraint::Part || input.firstUnit() % 2 == 0);
    };
    if (half == 1 && std::ranges::any_of(inputs.items(), mayLieLow)) {
      operands[0] = Operand::constrained(result, Constraint::Early);
    }
  }
  s.emit(pseudo, 0, 1, {operands.begin(), end});
}

void selectWide(Selector& s, Inst inst) {
  if (inst.opcode == G_SHL || inst.opcode == G_LSHR || inst.opcode == G_ASHR)
    return selectShift(s, inst);
  const bool subtracts = inst.opcode == G_SUB;
  const bool onVectors = isVector(s, inst.def());
  if (onVectors && !subtracts && selectMultiplyAdd(s, inst)) return;
  if (onVectors && !subtracts && hasRow(gpuOf(s), v_lshl_add_u64)) return selectShiftedSum(s, inst);
  const Opcode add = onVectors ? VectorAdd64 : ScalarAdd64;
  const Opcode subtract = onVectors ? VectorSub64 : ScalarSub64;
  const Halves lhs = halvesOf(s, inst.use(0));
  emitOnHalves(s, subtracts ? subtract : add, inst.def(), lhs, halvesOf(s, inst.use(1)));
}

void addWideRules(isel::SelectionRules& rules) {
  rules.on({G_MERGE_VALUES}, selectMerge);
  rules.on({G_UNMERGE_VALUES}, selectUnmerge);
}

}  // namespace lathe::amdgpu
