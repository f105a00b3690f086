// Vectors: the rows of vector_instructions.def, and moves between lanes and scalars.

#include <algorithm>
#include <array>

#include "isel/aarch64/select/select.h"
#include "isel/aarch64/vector_rows.h"
#include "isel/legalize/vector/constants.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

bool isAllOnes(const Selector& s, Value vector) {
  const Value lane = splatOf(s.function(), vector);
  return lane && s.constantOf(lane) == -1;
}

bool selectOnVectors(Selector& s, Inst inst) {
  const Value result = inst.first[0].value();
  const unsigned bytes = s.typeOf(result).element().bytes();
  const Opcode opcode = kVectorTable.find(inst.opcode, 8 * bytes);
  if (opcode == kNoOpcode) return false;
  if (selectFusedOnVectors(s, inst)) return true;
  const std::optional<Inst> flip = opcode == VAnd ? s.matchSole(inst.use(1), G_XOR) : std::nullopt;
  if (opcode == VFmla) {
    s.emit(opcode, bytes, {tied(result)}, {inst.use(2), inst.use(0), inst.use(1)});
  } else if (opcode == VEor && isAllOnes(s, inst.use(1))) {
    s.emit(VNot, bytes, {result}, {inst.use(0)});
  } else if (flip && isAllOnes(s, flip->use(1))) {
    s.emit(VBic, bytes, {result}, {inst.use(0), flip->use(0)});
  } else {
    s.emit(opcode, bytes, 1, inst.operands());
  }
  return true;
}

void emitInsert(Selector& s, Value result, Value vector, int64_t lane, Value element) {
  const unsigned bytes = bytesOf(s, element);
  if (s.bankOf(element) == Bank::Fpr) {
    return s.emit(VIns, bytes, {tied(result)}, {vector, imm(lane), element, imm(0)});
  }
  s.emit(LaneFromInteger, bytes, {tied(result)},
         {s.demand(vector, Bank::Fpr), imm(lane), registerOrZero(s, element)});
}

void selectInsert(Selector& s, Inst inst) {
  emitInsert(s, inst.def(), inst.use(0), *s.constantOf(inst.use(2)), inst.use(1));
}

void selectExtract(Selector& s, Inst inst) {
  const Value result = inst.def();
  const int64_t lane = *s.constantOf(inst.use(1));
  const bool staysInBank = s.bankOf(result) == Bank::Fpr;
  if (lane == 0 && staysInBank) return s.emit(COPY, 0, {result}, {inst.use(0)});
  s.emit(staysInBank ? LaneToFloat : LaneToInteger, bytesOf(s, result), {result},
         {inst.use(0), imm(lane)});
}

void selectBuild(Selector& s, Inst inst) {
  const Type type = s.typeOf(inst.def());
  const std::span<const Operand> lanes = inst.inputs();
  const auto isDefined = [&](Operand lane) { return s.opcodeOf(lane.value()) != G_IMPLICIT_DEF; };
  const Value everywhere = splatOf(s.function(), inst.def());
  if (everywhere && std::ranges::count_if(lanes, isDefined) > 1) {
    const unsigned bytes = bytesOf(s, everywhere);
    return s.bankOf(everywhere) == Bank::Fpr
               ? s.emit(VDup, bytes, {inst.def()}, {everywhere, imm(0)})
               : s.emit(SplatInteger, bytes, {inst.def()}, {everywhere});
  }
  // The constants among the lanes come with the register that the others go into.
  const auto isZero = [&](Operand lane) { return s.constantOf(lane.value()) == 0; };
  const bool startsAsZero = std::ranges::any_of(lanes, isZero);
  Value built = startsAsZero ? s.function().constant(s128, 0) : s.function().undefined(type);
  for (size_t at = 0; at < lanes.size(); ++at) {
    if (!isDefined(lanes[at]) || isZero(lanes[at])) continue;
    const Value next = s.temporary(type, Bank::Fpr);
    if (at == 0 && !startsAsZero && !s.function().values[inst.use(0)].isRematerializable) {
      s.emit(COPY, 0, {next}, {inst.use(0)});
    } else {
      emitInsert(s, next, built, static_cast<int64_t>(at), inst.use(at));
    }
    built = next;
  }
  s.emit(COPY, 0, {inst.def()}, {built});
}

}  // namespace

void selectVectorIntrinsic(Selector& s, Inst inst) {
  const Opcode opcode = kVectorTable.opcodeOf(inst.input(0).intrinsic());
  const VectorRow& row = kVectorTable[opcode];
  std::array<Operand, 5> operands = {row.replacesInput() ? tied(inst.def()) : inst.def()};
  for (size_t at = 1; at < row.letters.size(); ++at) {
    operands[at] = row.takesImmediate(at - 1) ? imm(*s.constantOf(inst.use(at))) : inst.input(at);
  }
  s.emit(opcode, narrowestLanesOf(s.function(), inst) / 8, 1,
         std::span(operands).first(row.letters.size()));
}

Value materializeRepeatedByte(Selector& s, Value constant) {
  const std::array<uint64_t, 2> words = wordsOf(s, constant);
  if (words[0] != words[1] || words[0] != ~uint64_t{0} / 0xff * (words[0] & 0xff)) return {};
  const Operand byte = imm(static_cast<int64_t>(words[0] & 0xff));
  return s.rematerializable(SplatByte, 1, s.typeOf(constant), Bank::Fpr, {&byte, 1});
}

void addVectorRules(SelectionRules& rules) {
  rules.onVectors = selectOnVectors;
  rules.on({G_BUILD_VECTOR}, selectBuild);
  rules.on({G_INSERT_VECTOR_ELT}, selectInsert);
  rules.on({G_EXTRACT_VECTOR_ELT}, selectExtract);
}

}  // namespace lathe::aarch64
