// The part of the Rewriter that makes artifacts and looks through them. Lowest bits come first.
#include <algorithm>
#include <array>

#include "isel/legalize/rewriter.h"
#include "isel/legalize/vector/packer.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// A shift for each word takes quadratic time, so a wider integer is cut and joined by halves.
constexpr unsigned kWidestByShifts = 256;

/// Beyond the limit, the next power of two is no type.
void checkWidths(const Rewriter& r, Type from, Type to) {
  if (std::max(from.elementBits(), to.elementBits()) > kMaxIntegerBits) {
    r.refuse(concat("integers of more than ", kMaxIntegerBits, " bits are not supported"));
  }
}

}  // namespace

Value Rewriter::artifact(Opcode opcode, Type type, std::span<const Value> inputs) {
  const InstId id = function_->allocateInst(opcode, 1, inputs.size() + 1, Inst::kArtifact);
  const Value result = function_->values.add(
      {.type = type, .def = id, .opcode = opcode, .isRematerializable = true});
  Operand* operands = function_->insts[id].first;
  std::construct_at(operands, result);
  std::uninitialized_copy(inputs.begin(), inputs.end(), operands + 1);
  return result;
}

Value Rewriter::twinOf(Value value) const {
  const bool isKnown = twins_.contains(value) && twins_[value].block == editor_.block();
  return isKnown ? twins_[value].value : Value();
}

Value Rewriter::setTwin(Value value, Value twin) {
  if (!twins_.contains(value)) twins_.resize(function_->values.size());
  twins_[value] = {twin, editor_.block()};
  return twin;
}

Value Rewriter::inRegister(Value value) {
  if (!isArtifact(value)) return value;
  if (const Value known = twinOf(value)) return known;
  if (!rules_->fitsRegister(typeOf(value))) refuse(concat("no register holds an ", typeOf(value)));
  const Inst def = function_->defOf(value);
  return setTwin(value, settled(editor_.emit(def.opcode, typeOf(value), def.inputs())));
}

/// The first power of two from here up that fits a register or can be halved.
Type Rewriter::roundedUp(Type type) const {
  unsigned bits = std::bit_ceil(type.bits());
  while (bits < rules_->word().bits() && !rules_->fitsRegister(Type::scalar(bits))) bits *= 2;
  return Type::scalar(bits);
}

Value Rewriter::resize(Opcode extension, Type type, Value input) {
  const Type from = typeOf(input);
  if (from == type) return input;
  checkWidths(*this, from, type);
  if (isConstantOrUndefined(input)) return editor_.resize(extension, type, input);
  const bool narrows = type.bits() < from.bits();
  if (!isArtifact(input, G_TRUNC)) {
    return narrows ? narrow(type, input) : extend(extension, type, input);
  }
  if (narrows || extension == G_ANYEXT) return truncate(type, function_->defOf(input).use(0));
  return extendOdd(extension, type, input);
}

Value Rewriter::narrow(Type type, Value input) {
  const unsigned fromBits = typeOf(input).bits();
  if (fromBits > rules_->word().bits() && 2 * type.bits() <= fromBits) {
    return truncate(type, halvesOf(input).low);
  }
  if (rules_->fitsRegister(type)) return cast(G_TRUNC, type, input);
  return artifact(G_TRUNC, type, {&input, 1});
}

Value Rewriter::extend(Opcode extension, Type type, Value input) {
  const Type round = roundedUp(type);
  if (round != type) return narrow(type, extend(extension, round, input));
  if (type.bits() <= rules_->word().bits()) return cast(extension, type, input);

  const Type half = Type::scalar(type.bits() / 2);
  const Value low = resize(extension, half, input);
  if (extension == G_SEXT) return join(low, signOf(low));
  return join(low, extension == G_ZEXT ? constant(half, 0) : function_->undefined(half));
}

/// Gives the bits above an odd width their meaning, and then resizes a round type.
Value Rewriter::extendOdd(Opcode extension, Type type, Value input) {
  const unsigned bits = typeOf(input).bits();
  const unsigned wordBits = rules_->word().bits();
  const Type round = roundedUp(Type::scalar(std::max(bits, std::min(type.bits(), wordBits))));
  Value wide = resize(G_ANYEXT, round, input);
  if (bits > wordBits) {
    const auto [low, high] = halvesOf(wide);
    const Type half = typeOf(low);
    wide = join(low, resize(extension, half, truncate(Type::scalar(bits - half.bits()), high)));
  } else if (extension == G_ZEXT) {
    wide = binary(G_AND, wide, bitRun(round, 0, bits));
  } else {
    wide = binary(G_ASHR, binary(G_SHL, wide, round.bits() - bits), round.bits() - bits);
  }
  return resize(extension, type, wide);
}

Halves Rewriter::halvesOf(Value whole) {
  const Value known = isArtifact(whole) ? Value() : twinOf(whole);
  std::array<Value, 2> halves;
  editor_.unmerge(known ? known : whole, halves);
  if (hasUnsettled()) {
    settle();
    setTwin(whole, artifact(G_MERGE_VALUES, typeOf(whole), halves));
  }
  return {halves[0], halves[1]};
}

Value Rewriter::join(Value low, Value high) {
  const Type type = Type::scalar(2 * typeOf(low).bits());
  const std::array halves = {low, high};
  if (isConstantOrUndefined(low) && isConstantOrUndefined(high)) return editor_.merge(type, halves);

  const Inst def = function_->defOf(low);
  if (def.opcode == G_UNMERGE_VALUES && def.defCount == 2 && def.def(0) == low &&
      def.def(1) == high && typeOf(def.use(0)) == type) {
    return def.use(0);
  }
  return artifact(G_MERGE_VALUES, type, halves);
}

std::span<Value> Rewriter::registersIn(Value vector) {
  if (!isArtifact(vector)) {
    return rules_->vectors.isRegister(typeOf(vector)) ? scratch_.copy<Value>({&vector, 1})
                                                      : std::span<Value>();
  }
  const Inst def = function_->defOf(vector);
  const std::span<Value> registers = scratch(def.opcode == REG_SEQUENCE ? def.inputs().size() : 0);
  for (size_t at = 0; at < registers.size(); ++at) registers[at] = def.use(at);
  return registers;
}

std::span<Value> Rewriter::lanesOf(Value vector) {
  const Type type = typeOf(vector);
  if (!registersIn(vector).empty()) {
    const Value known = twinOf(vector);
    vector = known ? known : setTwin(vector, gather(Packer(*this).lanesOf(vector)));
  }
  const std::span<Value> lanes = scratch(type.lanes());
  editor_.unmerge(vector, lanes);
  assert(!hasUnsettled() || rules_->fitsRegister(type));
  settle();
  return lanes;
}

Value Rewriter::gather(std::span<const Value> lanes) {
  if (lanes.size() == 1) return lanes[0];
  return artifact(G_BUILD_VECTOR, Type::vector(lanes.size(), typeOf(lanes[0])), lanes);
}

Value Rewriter::packedVector(Type type, Value bits) {
  return artifact(G_BITCAST, type, {&bits, 1});
}

Value Rewriter::packedBitsOf(Value value) const {
  return isArtifact(value, G_BITCAST) ? function_->defOf(value).use(0) : Value();
}

Value Rewriter::reinterpret(Type type, Value value) {
  if (typeOf(value) != type) recut({&value, 1}, type, {&value, 1});
  return value;
}

void Rewriter::recut(std::span<const Value> values, Type type, std::span<Value> pieces) {
  checkWidths(*this, typeOf(values[0]), type);
  const bool hasVectors = type.isVector() || typeOf(values[0]).isVector();
  if (hasVectors && rules_->vectors && Packer(*this).recut(values, type, pieces)) return;
  const std::span<Value> room = scratch(values.size() * typeOf(values[0]).lanes());
  auto end = room.begin();
  if (values.size() == 1 && packedBitsOf(values[0])) {
    *end++ = packedBitsOf(values[0]);
  } else {
    for (const Value value : values) end = std::ranges::copy(lanesOf(value), end).out;
  }
  const std::span<Value> from(room.begin(), end);
  const std::span<Value> to = scratch(pieces.size() * type.lanes());

  const Type element = type.element();
  const Type fromElement = typeOf(from[0]);
  if (fromElement == element) {
    std::ranges::fill(to, from.size() < to.size() ? function_->undefined(element) : Value());
    std::copy_n(from.begin(), std::min(from.size(), to.size()), to.begin());
  } else {
    if (fromElement.isPointer()) {
      for (Value& lane : from) lane = cast(G_PTRTOINT, Type::scalar(fromElement.bits()), lane);
    }
    regroup(from, Type::scalar(element.bits()), to);
    if (element.isPointer()) {
      for (Value& lane : to) lane = cast(G_INTTOPTR, element, lane);
    }
  }
  for (size_t at = 0; at < pieces.size(); ++at) {
    pieces[at] = gather(to.subspan(at * type.lanes(), type.lanes()));
  }
}

void Rewriter::regroup(std::span<const Value> scalars, Type type, std::span<Value> pieces) {
  // Going by way of words keeps the shifts of wide types to whole words, which cost nothing.
  const unsigned fromBits = typeOf(scalars[0]).bits();
  const unsigned wordBits = rules_->word().bits();
  if (scalars.size() == 1 && fromBits > kWidestByShifts && type.bits() == wordBits) {
    const std::span<Value> words = scratch(std::bit_ceil(fromBits) / wordBits);
    words[0] = resize(G_ANYEXT, Type::scalar(std::bit_ceil(fromBits)), scalars[0]);
    for (size_t step = words.size(); step > 1; step /= 2) {
      for (size_t at = 0; at < words.size(); at += step) {
        const Halves halves = halvesOf(words[at]);
        words[at] = halves.low;
        words[at + step / 2] = halves.high;
      }
    }
    scalars = words;
  } else if (std::min(fromBits, type.bits()) < wordBits &&
             std::max(fromBits, type.bits()) > wordBits) {
    const std::span<Value> words = scratch((scalars.size() * fromBits + wordBits - 1) / wordBits);
    regroup(scalars, rules_->word(), words);
    scalars = words;
  }
  for (size_t at = 0; at < pieces.size(); ++at) {
    pieces[at] = bitField(scalars, at * type.bits(), type);
  }
}

/// The bits from `first` up of scalars that lie side by side.
Value Rewriter::bitField(std::span<const Value> scalars, size_t first, Type type) {
  const size_t width = typeOf(scalars[0]).bits();
  if (type.bits() > kWidestByShifts && width <= rules_->word().bits()) {
    const Type half = Type::scalar(std::bit_ceil(type.bits()) / 2);
    const Value low = bitField(scalars, first, half);
    return truncate(type, join(low, bitField(scalars, first + half.bits(), half)));
  }
  if (rules_->joinHalves != nullptr && width == 16 && type == s32 &&
      first / width + 1 < scalars.size())
    return rules_->joinHalves(*this, scalars[first / width], scalars[first / width + 1]);
  const size_t end = std::min(scalars.size(), (first + type.bits() + width - 1) / width);
  Value field;
  for (size_t at = first / width; at < end; ++at) {
    Value part = scalars[at];
    if (isUndefined(part)) continue;
    const size_t start = at * width;
    if (start < first) part = binary(G_LSHR, part, first - start);
    part = resize(at + 1 == end ? G_ANYEXT : G_ZEXT, type, part);
    if (start > first) part = binary(G_SHL, part, start - first);
    field = field ? binary(G_OR, field, part) : part;
  }
  return field ? field : function_->undefined(type);
}

}  // namespace lathe::isel
