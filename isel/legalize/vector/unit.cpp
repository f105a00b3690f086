// The part of the VectorUnit that makes registers and takes them apart.
#include "isel/legalize/vector/unit.h"

#include <algorithm>

namespace lathe::isel {

using namespace mir;

Value VectorUnit::emit(Opcode opcode, Type type, std::span<const Operand> inputs) {
  const std::span<Operand> operands = r.scratch<Operand>(inputs.size() + 1);
  operands[0] = r.function().addValue(type);
  std::ranges::copy(inputs, operands.begin() + 1);
  r.emitLegal(opcode, 1, operands);
  return operands[0].value();
}

Value VectorUnit::emitIntrinsic(IntrinsicId intrinsic, Type type, std::span<const Value> inputs,
                                bool hasEffect) {
  const std::span<Operand> operands = r.scratch<Operand>(inputs.size() + 1);
  operands[0] = intrinsic;
  std::ranges::copy(inputs, operands.begin() + 1);
  const Opcode opcode = hasEffect ? G_INTRINSIC_W_SIDE_EFFECTS : G_INTRINSIC;
  if (type) return emit(opcode, type, operands);
  r.emitLegal(opcode, 0, operands);
  return {};
}

Value VectorUnit::uncast(Value value) const {
  const Function& function = r.function();
  for (int link = 0; link < kMostLinks && function.values[value].opcode == G_BITCAST; ++link) {
    const Value source = function.defOf(value).use(0);
    if (!typeOf(source).isVector()) break;
    value = source;
  }
  return value;
}

Value VectorUnit::as(unsigned laneBits, Value value) {
  if (!value) return {};
  const Type type = registerType(typeOf(value).bits(), laneBits);
  if (typeOf(value) == type) return value;
  value = uncast(value);
  if (typeOf(value) == type) return value;
  if (r.isUndefined(value)) return r.function().undefined(type);
  if (const std::optional<VectorBits> bits = bitsOf(value)) return constant(type, *bits);
  return emit(G_BITCAST, type, std::array{Operand(value)});
}

Value VectorUnit::constant(Type type, const VectorBits& bits) {
  constexpr size_t kMostRecent = 32;
  for (const KnownConstant& known : recentConstants_) {
    if (known.bits == bits && typeOf(known.value) == type) return known.value;
  }
  const std::span<Operand> lanes = r.scratch<Operand>(type.lanes());
  for (unsigned at = 0; at < lanes.size(); ++at) {
    lanes[at] = r.constant(type.element(), bits.lane(type.elementBits(), at));
  }
  if (recentConstants_.size() == kMostRecent) recentConstants_.clear();
  recentConstants_.push_back({bits, r.function().addRematerializable(G_BUILD_VECTOR, type, lanes)});
  return recentConstants_.back().value;
}

Value VectorUnit::constant(Type type, int64_t everyLane) {
  return constantByLane(type, [&](unsigned /*at*/) { return everyLane; });
}

Value VectorUnit::splatOf(Value value) {
  if (!isWide(value) || r.function().values[value].isRematerializable) {
    return isel::splatOf(r.function(), value);
  }
  // Halves that nothing comes to use cost nothing.
  const auto [low, high] = halvesOf(value);
  return low == high ? splatOf(low) : Value();
}

std::optional<int64_t> VectorUnit::splatNumberOf(Value value) {
  const Value lane = isel::splatOf(r.function(), value);
  return lane ? r.function().constantOf(lane) : std::nullopt;
}

Value VectorUnit::build(Type type, std::span<const Value> lanes) {
  const auto isDefined = [&](Value lane) { return !r.isUndefined(lane); };
  const auto first = std::ranges::find_if(lanes, isDefined);
  if (first == lanes.end()) return r.function().undefined(type);
  const bool isSplat =
      std::ranges::all_of(lanes, [&](Value lane) { return lane == *first || !isDefined(lane); }) &&
      std::ranges::count_if(lanes, isDefined) > 1;
  const auto laneAt = [&](unsigned at) {
    if (isSplat) return *first;
    return at < lanes.size() ? lanes[at] : r.function().undefined(type.element());
  };
  if (std::ranges::all_of(lanes, [&](Value lane) { return r.isConstantOrUndefined(lane); })) {
    return constantByLane(
        type, [&](unsigned at) { return r.function().constantOf(laneAt(at)).value_or(0); });
  }
  if (type.bits() > 128) {
    const Type half = registerType(128, type.elementBits());
    const size_t lowCount = std::min<size_t>(lanes.size(), half.lanes());
    const Value low = isSplat ? splat(half, *first) : build(half, lanes.first(lowCount));
    return join(low, isSplat ? low : build(half, lanes.subspan(lowCount)));
  }
  const std::span<Operand> inputs = r.scratch<Operand>(type.lanes());
  for (unsigned at = 0; at < inputs.size(); ++at) inputs[at] = laneAt(at);
  return emit(G_BUILD_VECTOR, type, inputs);
}

Value VectorUnit::splat(Type type, Value element) {
  return build(type, std::array{element, element});
}

bool VectorUnit::hasKnownLanes(Value value) const {
  return r.function().values[value].opcode == G_BUILD_VECTOR || r.isUndefined(value);
}

Value VectorUnit::extract(Value value, unsigned lane) {
  const Type type = typeOf(value);
  if (r.isUndefined(value)) return r.function().undefined(type.element());
  if (hasKnownLanes(value)) return r.function().defOf(value).use(lane);
  if (isWide(value)) {
    const auto [low, high] = halvesOf(value);
    return extract(lane < type.lanes() / 2 ? low : high, lane % (type.lanes() / 2));
  }
  const std::array<Operand, 2> inputs = {value, r.constant(s64, lane)};
  return emit(G_EXTRACT_VECTOR_ELT, type.element(), inputs);
}

Value VectorUnit::insert(Value value, unsigned lane, Value element) {
  const Type type = typeOf(value);
  if (isWide(value)) {
    Halves halves = halvesOf(value);
    Value& changed = lane < type.lanes() / 2 ? halves.low : halves.high;
    changed = insert(changed, lane % (type.lanes() / 2), element);
    return join(halves.low, halves.high);
  }
  // A chain of inserts that fills undefined lanes ends as one G_BUILD_VECTOR.
  const std::optional<VectorBits> bits = bitsOf(value);
  const bool staysSimple = bits && (bits->isZero() || r.isConstantOrUndefined(element));
  if (hasKnownLanes(value) && (staysSimple || r.isUndefined(extract(value, lane)))) {
    const std::span<Value> lanes = r.scratch(type.lanes());
    for (unsigned at = 0; at < lanes.size(); ++at) lanes[at] = extract(value, at);
    lanes[lane] = element;
    return build(type, lanes);
  }
  if (!r.rules().vectors.hasInstruction(r.rules().features(), G_INSERT_VECTOR_ELT, type)) {
    const Value chosen = constantByLane(type, [&](unsigned at) { return at == lane ? -1 : 0; });
    return blend(chosen, splat(type, element), value);
  }
  const std::array<Operand, 3> inputs = {value, element, r.constant(s64, lane)};
  return emit(G_INSERT_VECTOR_ELT, type, inputs);
}

Halves VectorUnit::halvesOf(Value wide) {
  const unsigned laneBits = laneBitsOf(wide);
  const Type half = registerType(128, laneBits);
  if (r.isUndefined(wide)) return {r.function().undefined(half), r.function().undefined(half)};
  if (const std::optional<VectorBits> bits = bitsOf(wide)) {
    const auto& [first, second, third, fourth] = bits->words;
    return {constant(half, VectorBits{{first, second}}),
            constant(half, VectorBits{{third, fourth}})};
  }
  const auto [low, high] = cutInHalves(uncast(wide));
  const Value lowLanes = as(laneBits, low);
  return {lowLanes, high == low ? lowLanes : as(laneBits, high)};
}

Value VectorUnit::join(Value low, Value high) {
  if (!low || !high) return {};
  const Type type = registerType(256, laneBitsOf(low));
  if (r.isUndefined(low) && r.isUndefined(high)) return r.function().undefined(type);
  const std::optional<VectorBits> lowBits = bitsOf(low);
  const std::optional<VectorBits> highBits = bitsOf(high);
  if (!lowBits || !highBits) return as(type.elementBits(), joinHalves(low, high));
  return constant(type, VectorBits{{lowBits->words[0], lowBits->words[1], highBits->words[0],
                                    highBits->words[1]}});
}

Value VectorUnit::maskOfSecond(const Pattern& pattern) {
  return constantByLane(registerType(128, pattern.laneBits()),
                        [&](int at) { return pattern[at] >= pattern.size() ? -1 : 0; });
}

Value VectorUnit::shuffle(Value first, Value second, Pattern pattern) {
  const Type type = typeOf(first);
  const int size = pattern.size();
  for (int at = 0; at < size; ++at) {
    if (pattern[at] == Pattern::kAny) continue;
    if (r.isUndefined(pattern[at] < size ? first : second)) {
      pattern.set(at, Pattern::kAny);
    } else if (uncast(first) == uncast(second)) {
      pattern.set(at, pattern[at] % size);
    }
  }
  if (!pattern.readsFirst()) {
    if (!pattern.readsSecond()) return r.function().undefined(type);
    std::swap(first, second);
    pattern = pattern.swapped();
  }
  if (pattern.isIdentity()) return as(type.elementBits(), first);
  while (const std::optional<Pattern> wider = pattern.widened()) pattern = *wider;
  first = as(pattern.laneBits(), first);
  second = pattern.readsSecond() ? as(pattern.laneBits(), second) : first;
  return as(type.elementBits(), permute(first, second, pattern));
}

Value VectorUnit::narrow(Resize /*resize*/, Value low, Value high) {
  const unsigned laneBits = laneBitsOf(low) / 2;
  return shuffle(as(laneBits, low), high, Pattern(128 / laneBits, [](int at) { return 2 * at; }));
}

}  // namespace lathe::isel
