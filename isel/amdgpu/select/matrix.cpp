// Dot products and matrix products. A matrix is a tuple of up to 32 vector registers, which exists
// only at the instruction: the allocator tries to have its pieces lie side by side all along.

#include <algorithm>
#include <vector>

#include "isel/amdgpu/select/select.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

Value tupleOf(Selector& s, std::span<const Operand> pieces) {
  std::vector<Operand> operands = {{}};
  for (const Operand piece : pieces)
    operands.emplace_back(wholeInBank(s, Bank::Vector, sourceOf(s, piece.value())));
  if (pieces.size() == 1) return operands[1].value();
  operands[0] = temporaryFor(s, Bank::Vector, 4 * pieces.size());
  s.emit(REG_SEQUENCE, 0, 1, operands);
  return operands[0].value();
}

}  // namespace

// The bits that would negate a factor say whether its elements are signed.
void selectDotProduct(Selector& s, Inst inst, Opcode row) {
  const ProductInputs inputs = productInputsOf(s.function(), inst);
  const bool namesSigns = rowFor(intrinsicOf(inst)).letters.starts_with("w=i");
  const bool mixesSigns = row == v_dot4_i32_iu8 || row == v_dot8_i32_iu4;
  std::array<Source, 3> sources;
  for (size_t at = 0; at < sources.size(); ++at) {
    sources[at] = sourceOf(s, inputs.parts[at][0].value());
    if (at < 2 && mixesSigns && (!namesSigns || inputs.settings[at] != 0))
      sources[at].modifiers = kNegated;
  }
  const bool saturates = inputs.settings[namesSigns ? 2 : 0] != 0;
  emit(s, row, {inst.def()}, sources, imm(kLanesInOrder | (saturates ? kSaturates : 0)));
}

void selectMatrixProduct(Selector& s, Inst inst, Opcode row) {
  const auto [parts, settings] = productInputsOf(s.function(), inst);
  const std::string_view letters = rowFor(intrinsicOf(inst)).letters;
  const bool givesHalves = letters == "ABCi";
  unsigned variant = 0;
  int32_t number = kLanesInOrder;
  if (encodingOf(row).format == Format::Mfma) {
    // How A's blocks are broadcast, which of them, and how B's lanes are permuted.
    const auto [broadcastSize, broadcastBlock, lanePattern] = settings;
    if (broadcastSize > 4 || broadcastBlock > 15 || lanePattern > 7)
      refuseOperands(s.function(), inst);
    variant = broadcastSize * kAbsolute | lanePattern;
    number = static_cast<int32_t>(broadcastBlock);
  } else if (givesHalves) {
    // RDNA 3 has them in one half of each register, which this picks.
    if (settings[0] != 0 && unitsOf(encodingOf(row).results[0], gpuOf(s)) != 8)
      refuseOperands(s.function(), inst);
    number = laneChoices(settings[0] << 2, 7);
  } else if (letters.starts_with('i')) {
    variant = settings[0] | settings[1] << 1;
    number |= settings[2] != 0 ? kSaturates : 0;
  }

  const Value lhs = tupleOf(s, parts[0]);
  const Value rhs = tupleOf(s, parts[1]);
  const Value result = temporaryFor(s, Bank::Vector, unitsOf(encodingOf(row).results[0], gpuOf(s)));
  const auto isZero = [&](Operand piece) { return s.constantOf(piece.value()) == 0; };
  if (!givesHalves && std::ranges::all_of(parts[2], isZero)) {
    s.emit(row, variant | kStartsAtZero, {Operand::constrained(result, Constraint::Early)},
           {lhs, rhs, imm(number)});
  } else {
    constexpr unsigned kSumsOperand = 3;
    const Value sums = tupleOf(s, parts[2]);
    s.emit(row, variant, {Operand::constrained(result, Constraint::Tied, kSumsOperand)},
           {lhs, rhs, sums, imm(number)});
  }
  for (unsigned at = 0; at < inst.defCount; ++at) {
    if (s.isDemanded(inst.def(at))) emitPart(s, inst.def(at), result, 4 * at);
  }
}

}  // namespace lathe::amdgpu
