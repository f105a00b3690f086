// Vectors: the rows of vector_instructions.def, and moves between lanes and scalars.

#include <algorithm>
#include <array>

#include "isel/legalize/vector/constants.h"
#include "isel/x86/select/select.h"
#include "isel/x86/vector_rows.h"

namespace lathe::x86 {

using namespace mir;

namespace {

constexpr Type kAnyVector = Type::vector(2, s64);

bool isWide(const Selector& s, Value value) { return value && s.typeOf(value).bits() > 128; }

bool isAllOnes(const VectorBits& bits, Type type) {
  return std::ranges::count(bits.words, ~uint64_t{0}) == type.bits() / 64;
}

Address literalOf(const Selector& s, const VectorBits& bits, Type type) {
  return literalAddress(s, std::span(bits.words).first(type.bits() / 64));
}

/// Without AVX, memory must be aligned. Slots and literals are.
std::optional<Address> asVectorMemory(const Selector& s, Value value) {
  value = s.hasOneUse(value) ? s.sameBits(value) : value;
  if (const std::optional<Inst> load = s.matchLoad(value)) {
    if (s.has(Feature::Avx) || load->access().align >= Align(16)) return addressOf(s, load->use(0));
  }
  const std::optional<VectorBits> bits = constantBitsOf(s.function(), value);
  const Type type = s.typeOf(value);
  if (!bits || bits->isZero() || isAllOnes(*bits, type) || s.isInLoop()) return std::nullopt;
  return literalOf(s, *bits, type);
}

Operands inputFor(Selector& s, Letter letter, Value value) {
  const std::optional<int64_t> number = s.constantOf(value);
  switch (letter) {
    case Letter::VectorOrMemory:
      // A scalar that stands for a vector's first lane has too small a slot.
      if (!s.typeOf(value).isVector()) return value;
      if (const std::optional<Address> address = asVectorMemory(s, value)) return *address;
      return registerOrSlot(value);
    case Letter::Count:
      if (s.typeOf(value).isVector()) return value;
      [[fallthrough]];
    case Letter::Condition:
    case Letter::Immediate: return imm(*number & 0xff);
    case Letter::Base:
    case Letter::Integer: return s.demand(s.inBank(Bank::Gpr, value), Bank::Gpr);
    case Letter::Address: return addressOf(s, value);
    default: break;
  }
  const Reg fixed = fixedRegisterOf(letter);
  return fixed == Reg::None ? Operand(value) : Operand::fixed(value, fixed);
}

Operand resultFor(const Selector& s, const VectorRow& row, Value result) {
  if (const Reg fixed = fixedRegisterOf(row.result()); fixed != Reg::None)
    return Operand::fixed(result, fixed);
  if (row.result() == Letter::Gathered) return early(result);
  const Letter first = row.input(0);
  const bool replaces =
      first == Letter::Accumulator || (first == Letter::Replaced && !s.has(Feature::Avx));
  return replaces ? tied(result) : result;
}

void emitRow(Selector& s, Opcode opcode, Value result, std::span<const Value> inputs) {
  const VectorRow& row = kVectorTable[opcode];
  std::array<Operand, 8> operands;
  size_t count = 0;
  if (result) operands[count++] = resultFor(s, row, result);
  if (row.result() == Letter::Gathered)
    operands[count++] = early(s.temporary(s.typeOf(result), Bank::Fpr));
  bool hasWide = isWide(s, result);
  for (size_t at = 0; at < inputs.size(); ++at) {
    const Operands input = inputFor(s, row.input(at), inputs[at]);
    for (const Operand item : input.items()) operands[count++] = item;
    hasWide |= isWide(s, inputs[at]);
  }
  const unsigned bytes = hasWide ? 32
                         : result && s.typeOf(result) == s64 && row.result() == Letter::Integer
                             ? 8
                             : 16;
  s.emit(opcode, bytes, row.defCount(), std::span(operands).first(count));
}

void emitRow(Selector& s, Opcode opcode, Value result, std::initializer_list<Value> inputs) {
  emitRow(s, opcode, result, std::span(inputs));
}

Value computeRow(Selector& s, Opcode opcode, std::initializer_list<Value> inputs) {
  const Value result = s.temporary(kAnyVector, Bank::Fpr);
  emitRow(s, opcode, result, inputs);
  return result;
}

Value number(const Selector& s, int64_t immediate) { return s.function().constant(s32, immediate); }

void selectArithmetic(Selector& s, Inst inst, Opcode opcode) {
  if (inst.inputs().size() == 1) return emitRow(s, opcode, inst.def(), {inst.use(0)});
  Value lhs = inst.use(0);
  Value rhs = inst.use(1);
  const bool commutes = inst.opcode == G_FMA || infoOf(inst.opcode).has(kCommutative);
  if (commutes && asVectorMemory(s, lhs) && !asVectorMemory(s, rhs)) std::swap(lhs, rhs);
  if (inst.opcode == G_FMA) return emitRow(s, opcode, inst.def(), {inst.use(2), lhs, rhs});
  emitRow(s, opcode, inst.def(), {lhs, rhs});
}

/// A value whose vector register has the scalar in its first lane.
Value inFirstLane(Selector& s, Value scalar) {
  const Type type = bytesOf(s, scalar) == 8 ? s64 : s32;
  if (const std::optional<int64_t> known = s.constantOf(scalar)) {
    return s.function().constant(type, *known);
  }
  if (s.bankOf(scalar) == Bank::Fpr) return scalar;
  const Value lane = s.temporary(type, Bank::Fpr);
  const std::optional<Address> address =
      s.typeOf(scalar) == type ? asMemory(s, scalar) : std::nullopt;
  address ? emitLoad(s, lane, *address) : s.emit(COPY, 0, {lane}, {scalar});
  return lane;
}

bool isUndefined(const Selector& s, Operand lane) {
  return s.opcodeOf(lane.value()) == G_IMPLICIT_DEF;
}

/// Puts the lanes at the low end of a register by interleaving halves. None if all are undefined.
Value interleave(Selector& s, std::span<const Operand> lanes) {
  const auto isBlank = [&](Operand lane) {
    return isUndefined(s, lane) || s.constantOf(lane.value()) == 0;
  };
  if (std::ranges::all_of(lanes, [&](Operand lane) { return isUndefined(s, lane); })) return {};
  if (std::ranges::all_of(lanes, isBlank)) return s.function().constant(s64, 0);
  if (lanes.size() == 1) return inFirstLane(s, lanes[0].value());
  const size_t half = lanes.size() / 2;
  const Value low = interleave(s, lanes.first(half));
  const Value high = interleave(s, lanes.last(half));
  if (!high) return low;
  const unsigned bits = half * s.typeOf(lanes[0].value()).bits();
  return computeRow(s, forLanes(Punpcklbw, 8, bits), {low ? low : high, high});
}

Value broadcast(Selector& s, Value scalar) {
  const unsigned bytes = bytesOf(s, scalar);
  Value lanes = inFirstLane(s, scalar);
  if (bytes == 1) lanes = computeRow(s, Punpcklbw, {lanes, lanes});
  if (bytes <= 2) lanes = computeRow(s, Pshuflw, {lanes, number(s, 0)});
  return computeRow(s, Pshufd, {lanes, number(s, bytes == 8 ? picking(0, 1, 0, 1) : 0)});
}

/// Defines `result`, of either width, as the splat that `built` is. False if that takes more than
/// one instruction. A load is folded if `isSoleUser`.
bool selectBroadcast(Selector& s, Value result, Value built, bool isSoleUser) {
  const std::optional<Inst> build = s.match(built, G_BUILD_VECTOR);
  if (!build || !s.has(Feature::Avx)) return false;
  const Value scalar = build->use(0);
  if (std::ranges::count(build->inputs(), Operand(scalar)) != std::ssize(build->inputs()) ||
      s.function().values[scalar].isRematerializable) {
    return false;
  }
  const unsigned bytes = bytesOf(s, scalar);
  const std::optional<Inst> load =
      isSoleUser ? s.matchLoad(scalar, build->inputs().size()) : std::nullopt;
  if (load && (bytes == 4 || (bytes == 8 && isWide(s, result)))) {
    emitRow(s, bytes == 4 ? Vbroadcastss : Vbroadcastsd, result, {load->use(0)});
    return true;
  }
  if (!s.has(Feature::Avx2) || (bytes >= 4 && !isWide(s, result))) return false;
  emitRow(s, forLanes(Vpbroadcastb, 8, 8 * bytes), result, {inFirstLane(s, scalar)});
  return true;
}

void selectBuild(Selector& s, Inst inst) {
  if (selectBroadcast(s, inst.def(), inst.def(), /*isSoleUser=*/true)) return;
  const std::span<const Operand> lanes = inst.inputs();
  const unsigned bytes = bytesOf(s, inst.use(0));
  const Value everywhere = splatOf(s.function(), inst.def());
  const auto isDefined = [&](Operand lane) { return !isUndefined(s, lane); };
  Value built;
  if (everywhere && std::ranges::count_if(lanes, isDefined) > 1) {
    built = broadcast(s, everywhere);
  } else if (bytes == 2 || (bytes == 1 && s.has(Feature::Sse41))) {
    built = isDefined(lanes[0]) ? inFirstLane(s, inst.use(0)) : s.function().undefined(kAnyVector);
    for (size_t at = 1; at < lanes.size(); ++at) {
      if (!isDefined(lanes[at])) continue;
      built = computeRow(s, bytes == 2 ? Pinsrw : Pinsrb, {built, inst.use(at), number(s, at)});
    }
  } else {
    built = interleave(s, lanes);
  }
  s.emit(COPY, 0, {inst.def()}, {built ? built : s.function().undefined(kAnyVector)});
}

void selectInsert(Selector& s, Inst inst) {
  const Value result = inst.def();
  const Value vector = inst.use(0);
  const int lane = static_cast<int>(*s.constantOf(inst.use(2)));
  const unsigned bytes = bytesOf(s, inst.use(1));
  if (bytes <= 2) {
    return emitRow(s, bytes == 2 ? Pinsrw : Pinsrb, result, {vector, inst.use(1), number(s, lane)});
  }
  const Value element = inFirstLane(s, inst.use(1));
  if (lane == 0) return emitRow(s, bytes == 4 ? Movss : Movsd, result, {vector, element});
  if (bytes == 8) return emitRow(s, Punpcklqdq, result, {vector, element});
  if (s.has(Feature::Sse41))
    return emitRow(s, Insertps, result, {vector, element, number(s, lane << 4)});
  // Exchanging the lane with the first is its own inverse.
  const Value exchange = number(s, picking(lane, 1 ^ lane, 2 ^ lane, 3 ^ lane));
  const Value changed = computeRow(s, Movss, {computeRow(s, Pshufd, {vector, exchange}), element});
  emitRow(s, Pshufd, result, {changed, exchange});
}

void selectExtract(Selector& s, Inst inst) {
  const Value result = inst.def();
  Value vector = inst.use(0);
  const int lane = static_cast<int>(*s.constantOf(inst.use(1)));
  const unsigned bytes = bytesOf(s, result);
  if (bytes >= 4 || lane == 0) {
    const int order = bytes == 8 ? picking(2, 3, 2, 3) : picking(lane, lane, lane, lane);
    if (lane != 0) vector = computeRow(s, Pshufd, {vector, number(s, order)});
    return s.emit(COPY, 0, {result}, {vector});
  }
  if (bytes == 2 || s.has(Feature::Sse41)) {
    return emitRow(s, bytes == 2 ? Pextrw : Pextrb, result, {vector, number(s, lane)});
  }
  const Value pair = lane % 2 == 0 ? result : s.temporary(s32);
  emitRow(s, Pextrw, pair, {vector, number(s, lane / 2)});
  if (pair != result) s.emit(Shr, 4, {tied(result)}, {pair, imm(8)});
}

bool selectOnVectors(Selector& s, Inst inst) {
  const Value vector = inst.first[0].value();
  if (inst.opcode == G_STORE) {
    emitStore(s, vector, addressOf(s, inst.use(1)));
    return true;
  }
  const Opcode opcode = kVectorTable.find(inst.opcode, s.typeOf(vector).elementBits());
  if (opcode != kNoOpcode) selectArithmetic(s, inst, opcode);
  return opcode != kNoOpcode;
}

/// Code that was built without AVX runs slowly on some CPUs while upper halves are in use.
void markExitsToClearUpperHalves(Function& function) {
  const auto isWideType = [](const ValueInfo& value) {
    return value.bank == Bank::Fpr && value.type.bits() > 128;
  };
  if (!function.attributes.features.contains(Feature::Avx) ||
      std::ranges::none_of(function.values, isWideType)) {
    return;
  }
  const auto isWideOperand = [&](Operand operand) {
    return operand.isValue() && isWideType(function.values[operand.value()]);
  };
  for (Inst& inst : function.insts) {
    const bool leaves = inst.opcode == Ret || inst.opcode == TailCall ||
                        (inst.opcode == Call && inst.operands().back().is(OperandKind::Clobbers));
    if (leaves && std::ranges::none_of(inst.inputs(), isWideOperand))
      inst.variant = kClearsUpperHalves;
  }
}

}  // namespace

void selectVectorIntrinsic(Selector& s, Inst inst) {
  const Opcode opcode = kVectorTable.opcodeOf(inst.input(0).intrinsic());
  // The low half of a register needs no instruction.
  if ((opcode == Vextractf128 && s.constantOf(inst.use(2)) == 0) ||
      (opcode == Vinsertf128 && s.opcodeOf(inst.use(2)) == G_IMPLICIT_DEF)) {
    return s.emit(COPY, 0, {inst.def()}, {inst.use(1)});
  }
  if (opcode == Vinsertf128 && inst.use(1) == inst.use(2) && s.constantOf(inst.use(3)) == 1 &&
      !isWide(s, inst.use(1)) && s.isInCurrentLoop(inst.use(1)) &&
      selectBroadcast(s, inst.def(), inst.use(1), s.function().values[inst.use(1)].uses == 2)) {
    return;
  }
  std::array<Value, 6> inputs;
  const size_t count = inst.inputs().size() - 1;
  std::ranges::transform(inst.inputs().subspan(1), inputs.begin(), &Operand::value);
  emitRow(s, opcode, inst.defCount == 1 ? inst.def() : Value(), std::span(inputs).first(count));
}

Value materializeVector(Selector& s, Value constant) {
  const Type type = s.typeOf(constant);
  const VectorBits bits = contentsOf(s, constant);
  if (bits.isZero()) return s.rematerializable(FZero, 16, type, Bank::Fpr, {});
  if (isAllOnes(bits, type) && (type.bits() == 128 || s.has(Feature::Avx2))) {
    return s.rematerializable(AllOnes, type.bytes(), type, Bank::Fpr, {});
  }
  const Operands address = literalOf(s, bits, type);
  return s.rematerializable(FLoad, type.bytes(), type, Bank::Fpr, address.items());
}

void addVectorRules(isel::SelectionRules& rules) {
  rules.onVectors = selectOnVectors;
  rules.readsFirstLaneInPlace = true;
  rules.finish = markExitsToClearUpperHalves;
  rules.on({G_BUILD_VECTOR}, selectBuild);
  rules.on({G_INSERT_VECTOR_ELT}, selectInsert);
  rules.on({G_EXTRACT_VECTOR_ELT}, selectExtract);
}

}  // namespace lathe::x86
