// Vectors whose lanes are computed two at a time: halves and 16-bit integers in a word, and on CDNA
// floats in a pair of registers.

#include <algorithm>

#include "isel/amdgpu/legalize/lowerings.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

struct PackedRow {
  Opcode opcode;
  Type lane;
  Intrinsic intrinsic;
};

/// A difference is a sum with the negative, which the instruction takes for nothing.
constexpr auto kRows = std::to_array<PackedRow>({
    {G_FADD, s16, Intrinsic::PackedAddF16},     {G_FSUB, s16, Intrinsic::PackedAddF16},
    {G_FMUL, s16, Intrinsic::PackedMulF16},     {G_FMA, s16, Intrinsic::PackedFmaF16},
    {G_FMINNUM, s16, Intrinsic::PackedMinF16},  {G_FMAXNUM, s16, Intrinsic::PackedMaxF16},
    {G_FADD, s32, Intrinsic::PackedAddF32},     {G_FSUB, s32, Intrinsic::PackedAddF32},
    {G_FMUL, s32, Intrinsic::PackedMulF32},     {G_FMA, s32, Intrinsic::PackedFmaF32},
    {G_ADD, s16, Intrinsic::PackedAdd},         {G_SUB, s16, Intrinsic::PackedSub},
    {G_MUL, s16, Intrinsic::PackedMul},         {G_SMIN, s16, Intrinsic::PackedSignedMin},
    {G_SMAX, s16, Intrinsic::PackedSignedMax},  {G_UMIN, s16, Intrinsic::PackedMin},
    {G_UMAX, s16, Intrinsic::PackedMax},        {G_SHL, s16, Intrinsic::PackedShiftLeft},
    {G_LSHR, s16, Intrinsic::PackedShiftRight}, {G_ASHR, s16, Intrinsic::PackedSignedShift},
});

const PackedRow* packedRowOf(Opcode opcode, Type type) {
  const auto* const row = std::ranges::find_if(kRows, [&](const PackedRow& each) {
    return each.opcode == opcode && each.lane == type.element();
  });
  return row == kRows.end() ? nullptr : row;
}

/// The word that a half was cut from, and whether it is the upper one.
std::pair<Value, bool> originOf(const Function& function, Value half) {
  if (function.values[half].opcode != G_TRUNC) return {};
  const Value word = function.defOf(half).use(0);
  const Inst shift = function.defOf(word);
  if (shift.opcode == G_LSHR && function.constantOf(shift.use(1)) == 16)
    return {shift.use(0), true};
  return {word, false};
}

}  // namespace

bool isPacked(const Function& function, Inst inst) {
  if (inst.defCount != 1 || function.typeOf(inst.def()).lanes() % 2 != 0) return false;
  const PackedRow* const row = packedRowOf(inst.opcode, function.typeOf(inst.def()));
  return row != nullptr && hasRow(gpuOf(function), rowFor(row->intrinsic).rows[0]);
}

Value lowerPacked(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.def());
  const Type pair = Type::scalar(2 * type.elementBits());
  const size_t count = type.lanes() / 2;
  const bool shifts = inst.opcode >= G_SHL && inst.opcode <= G_ASHR;
  std::array<std::span<Value>, 3> pairs;
  for (size_t at = 0; at < inst.inputs().size(); ++at) {
    const Value input =
        inst.opcode == G_FSUB && at == 1 ? r.unary(G_FNEG, inst.use(at)) : inst.use(at);
    r.recut({&input, 1}, pair, pairs[shifts ? 1 - at : at] = r.scratch(count));
  }
  const std::span<Value> results = r.scratch(count);
  std::array<Operand, 4> inputs = {operandFor(packedRowOf(inst.opcode, type)->intrinsic)};
  for (size_t lane = 0; lane < count; ++lane) {
    for (size_t at = 0; at < inst.inputs().size(); ++at) inputs[1 + at] = pairs[at][lane];
    results[lane] =
        r.build(G_INTRINSIC, pair, std::span(inputs).first(1 + inst.inputs().size())).value;
  }
  return r.reinterpret(type, r.gather(results));
}

Value lowerOnWords(Rewriter& r, Inst inst) {
  const Type type = r.typeOf(inst.def());
  const Type words = Type::vector(type.bits() / 32, s32);
  const std::span<Operand> inputs = r.scratch<Operand>(inst.inputs().size());
  std::ranges::transform(inst.inputs(), inputs.begin(), [&](Operand input) {
    return r.typeOf(input.value()) == type ? r.reinterpret(words, input.value()) : input.value();
  });
  return r.reinterpret(type, r.build(inst.opcode, words, inputs).value);
}

Value lowerUpdateOfHalves(Rewriter& r, Inst inst) {
  const std::array<Operand, 4> operands = {r.function().addValue(s32), inst.use(0),
                                           r.reinterpret(s32, inst.use(1)), inst.access()};
  r.emitLegal(inst.opcode, 1, operands, inst.flags() | kOnHalves);
  return r.reinterpret(r.typeOf(inst.def()), operands[0].value());
}

Value joinHalves(Rewriter& r, Value low, Value high) {
  const auto [word, isUpper] = originOf(r.function(), low);
  if (word && r.typeOf(word) == s32 && !isUpper &&
      originOf(r.function(), high) == std::pair(word, true))
    return word;
  if (r.isUndefined(high)) return r.resize(G_ANYEXT, s32, low);
  if (!r.isConstantOrUndefined(low) && !r.isConstantOrUndefined(high))
    return r
        .build(G_INTRINSIC, s32,
               std::array<Operand, 3>{operandFor(Intrinsic::JoinHalves), low, high})
        .value;
  const Value upper = r.binary(G_SHL, r.resize(G_ANYEXT, s32, high), 16);
  return r.binary(G_OR, upper, r.resize(G_ZEXT, s32, low));
}

}  // namespace lathe::amdgpu
