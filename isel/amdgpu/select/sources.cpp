#include "isel/amdgpu/select/sources.h"

#include <algorithm>

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/intrinsics.h"
#include "isel/amdgpu/select/select.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

uint64_t possibleIn(const Selector& s, Value value, int depth) {
  value = s.sameBits(value);
  const unsigned width = s.typeOf(value).bits();
  const uint64_t all = lowBits(std::min(width, 64U));
  if (const std::optional<int64_t> number = s.constantOf(value)) return *number & all;
  if (depth == 0 || !isGeneric(s.opcodeOf(value)) || !s.function().values[value].def) return all;
  const Inst def = s.function().defOf(value);
  const auto input = [&](size_t at) { return possibleIn(s, def.use(at), depth - 1); };
  const auto count = [&] { return static_cast<uint64_t>(s.constantOf(def.use(1)).value_or(-1)); };
  const auto upTo = [&](uint64_t most) { return lowBits(std::bit_width(most)) & all; };
  switch (def.opcode) {
    case G_ZEXT: return input(0);
    case G_AND: return input(0) & input(1);
    case G_UMIN: return upTo(std::min(input(0), input(1)));
    case G_OR:
    case G_XOR: return input(0) | input(1);
    case G_SELECT: return input(1) | input(2);
    case G_ADD: return width <= 32 ? upTo(input(0) + input(1)) : all;
    case G_MUL: return width <= 32 ? upTo(input(0) * input(1)) : all;
    case G_SHL: return count() < width ? input(0) << count() & all : all;
    case G_LSHR: return count() < width ? input(0) >> count() : all;
    case G_INTRINSIC: {
      const std::optional<GpuInput> handed = asInput(intrinsicOf(def));
      return handed && isItemId(*handed) ? possibleInItemId(s.function(), *handed) : all;
    }
    default: return all;
  }
}

Source inRegister(const Selector& s, Value value) {
  return {.place = value,
          .units = static_cast<uint8_t>(unitsOf(s, value)),
          .isVector = isVector(s, value)};
}

Source addressOf(Selector& s, Inst leaf) {
  const Type type = s.typeOf(leaf.def());
  const Opcode opcode = leaf.opcode == G_FRAME_INDEX ? FrameAddress
                        : type == p3                 ? SharedAddress
                                                     : SymbolAddress;
  if (type.bits() != (opcode == SymbolAddress ? 64 : 32) ||
      (opcode == FrameAddress && type != p5)) {
    fail("cannot select '", print(s.function(), leaf), "'");
  }
  const Value address = s.temporary(type, Bank::Scalar);
  s.emit(opcode, 0, {address}, {leaf.input(0), leaf.input(1)});
  return inRegister(s, address);
}

/// How far to look along a chain of merges and unmerges.
constexpr int kMostUnmerges = 16;

Source halfOf(Selector& s, Value value, unsigned half, int depth);

Source sourceOf(Selector& s, Value value, int depth) {
  const unsigned units = unitsOf(s, value);
  const Value holder = s.holderOf(value);
  const Opcode opcode = s.opcodeOf(holder);
  if (opcode == G_GLOBAL_VALUE || opcode == G_FRAME_INDEX)
    return addressOf(s, s.function().defOf(holder));
  if (s.function().values[holder].isRematerializable) {
    if (opcode == G_IMPLICIT_DEF && units <= 2) return Source::constant(0, units);
    if (const auto bits = s.constantOf(holder); bits && units <= 2)
      return Source::constant(*bits, units);
    return {.place = s.demand(holder, Bank::Vector),
            .units = static_cast<uint8_t>(units),
            .isVector = true};
  }
  if (opcode == G_UNMERGE_VALUES && depth > 0 && s.isInCurrentLoop(holder)) {
    const Inst unmerge = s.function().defOf(holder);
    return halfOf(s, unmerge.use(0), unmerge.def(0) == holder ? 0 : 1, depth - 1);
  }
  if (const auto intrinsic = intrinsicOf(s.function(), holder);
      intrinsic && isHandedAsIs(s, *intrinsic)) {
    return inRegister(s, implicitInput(s, *asInput(*intrinsic)));
  }
  return inRegister(s, holder);
}

Source halfOf(Selector& s, Value value, unsigned half, int depth) {
  if (const std::optional<Inst> merge = s.match(s.sameBits(value), G_MERGE_VALUES);
      merge && s.isInCurrentLoop(merge->def())) {
    return sourceOf(s, merge->use(half), depth);
  }
  return amdgpu::halfOf(s, sourceOf(s, value, depth), half);
}

Value rematerializableWord(Selector& s, Bank bank, uint64_t bits) {
  const Operand number = imm(static_cast<int64_t>(bits));
  return s.rematerializable(bank == Bank::Vector ? v_mov_b32 : s_mov_b32, 0, s32, bank,
                            {&number, 1});
}

/// A vector instruction has one path for all that is not a vector register or an inline constant.
class ConstantBus {
 public:
  ConstantBus(const Gpu& gpu, Opcode opcode) {
    const bool shiftsPair = opcode >= v_lshlrev_b64 && opcode <= v_ashrrev_i64;
    room_ = gpu.has(GpuTrait::WideConstantBus) && !shiftsPair ? 2 : 1;
  }

  bool admits(Operand operand) {
    if (operand == first_) return true;
    if (room_ == 0) return false;
    --room_;
    first_ = first_.is(OperandKind::None) ? operand : first_;
    return true;
  }
  bool hasRoom() const { return room_ > 0; }

 private:
  unsigned room_;
  Operand first_;
};

/// The 32 bits that stand for a constant in an encoding, if any do.
std::optional<int32_t> encodableBitsOf(const Source& source, char letter) {
  if (letter == 'd') {
    if (static_cast<uint32_t>(source.bits) != 0) return std::nullopt;
    return static_cast<int32_t>(source.bits >> 32);
  }
  const auto bits = static_cast<int32_t>(source.bits);
  const bool takesLiteral = letter == 'w' || letter == 'f';
  if (letter == 'v' || bits != source.bits || (!takesLiteral && inlineCodeOf(letter, bits) == 0)) {
    return std::nullopt;
  }
  return bits;
}

/// Before gfx10, only the short encodings have room for a literal, and only as their first input.
bool hasRoomForLiteral(const Selector& s, Opcode opcode, std::span<const Source> sources,
                       size_t at) {
  if (gpuOf(s).has(GpuTrait::WideConstantBus)) return true;
  const Format format = encodingOf(opcode).format;
  if (std::ranges::any_of(sources, &Source::modifiers)) return false;
  if (format == Format::Vop1 || format == Format::Transcendental) return true;
  return format == Format::Vop2 && sources.size() == 2 && sources[1 - at].isVector &&
         (at == 0 || s.function().machine().info(opcode).has(kCommutative));
}

Inputs scalarInputs(Selector& s, std::string_view letters, std::span<const Source> sources) {
  Inputs inputs;
  bool hasLiteral = false;
  for (const Source& source : sources) {
    const char letter = letters[inputs.count];
    const auto bits = source.isConstant() ? encodableBitsOf(source, letter) : std::nullopt;
    const bool fits =
        bits && (inlineCodeOf(letter, *bits) != 0 || !std::exchange(hasLiteral, true));
    inputs.operands[inputs.count++] = fits ? imm(*bits) : inBank(s, Bank::Scalar, source);
  }
  return inputs;
}

Inputs vectorInputs(Selector& s, Opcode opcode, std::span<const Source> sources) {
  const std::string_view letters = encodingOf(opcode).inputs;
  Inputs inputs = {.count = static_cast<uint8_t>(sources.size())};
  ConstantBus bus(gpuOf(s), opcode);
  bool hasLiteral = false;
  const auto operandFor = [&](size_t at) {
    const Source& source = sources[at];
    const char letter = letters[at];
    const auto bits = source.isConstant() ? encodableBitsOf(source, letter) : std::nullopt;
    if (bits && letter != 'm' && inlineCodeOf(letter, *bits) != 0) return imm(*bits);
    const bool mustBeScalar = letter == 'm' || letter == 's';
    if (!mustBeScalar &&
        (source.isVector || letter == 'v' || (source.isConstant() && !bus.hasRoom()))) {
      return inBank(s, Bank::Vector, source);
    }
    if (bits && !mustBeScalar && !hasLiteral && hasRoomForLiteral(s, opcode, sources, at)) {
      hasLiteral = bus.admits(imm(*bits));
      return imm(*bits);
    }
    const Operand scalar = inBank(s, Bank::Scalar, source);
    return bus.admits(scalar) ? scalar : inBank(s, Bank::Vector, source);
  };
  // A mask comes last and has no other way in, and a constant is cheaper to copy than a scalar.
  for (const bool takesConstants : {false, true}) {
    for (size_t at = sources.size(); at-- > 0;) {
      if ((sources[at].isConstant() && letters[at] != 'm') != takesConstants) continue;
      inputs.operands[at] = operandFor(at);
      inputs.variant |= sources[at].modifiers << at;
    }
  }
  return inputs;
}

}  // namespace

unsigned unitsOf(const Selector& s, Value value) {
  const Type type = s.typeOf(value);
  return ((type == s1 ? gpuOf(s).waveSize : type.bits()) + 31) / 32;
}

std::optional<Inst> open(const Selector& s, Value value, Opcode opcode) {
  value = s.sameBits(value);
  if (s.opcodeOf(value) != opcode || !s.isInCurrentOrOuterLoop(value)) return std::nullopt;
  return s.function().defOf(value);
}

uint64_t possibleIn(const Selector& s, Value value) { return possibleIn(s, value, 6); }

Source sourceOf(Selector& s, Value value) { return sourceOf(s, value, kMostUnmerges); }

Source floatSourceOf(Selector& s, Value value) {
  uint8_t modifiers = 0;
  if (const std::optional<Inst> negation = open(s, value, G_FNEG)) {
    modifiers |= kNegated;
    value = negation->use(0);
  }
  if (const std::optional<Inst> magnitude = open(s, value, G_FABS)) {
    modifiers |= kAbsolute;
    value = magnitude->use(0);
  }
  Source source = sourceOf(s, value);
  source.modifiers = modifiers;
  return source;
}

Source halfOf(Selector& s, Value value, unsigned half) {
  return halfOf(s, value, half, kMostUnmerges);
}

Source halfOf(Selector& s, const Source& whole, unsigned half) {
  if (whole.isConstant()) return Source::constant(whole.bits >> (32 * half));
  Source part = whole;
  part.units = whole.units / 2;
  if (part.units == 1) {
    part.place = Operand::constrained(whole.place.value(), Constraint::Part, half);
  } else {
    part.place = temporaryFor(s, whole.isVector ? Bank::Vector : Bank::Scalar, part.units);
    emitPart(s, part.place.value(), whole.place.value(), half * part.units);
  }
  return part;
}

void emitPart(Selector& s, Value result, Value tuple, unsigned first) {
  s.emit(EXTRACT_SUBREG, 0, {result}, {tuple, imm(first)});
}

Value temporaryFor(Selector& s, Bank bank, unsigned units) {
  return s.temporary(Type::scalar(32 * units), bank);
}

Operand inBank(Selector& s, Bank bank, const Source& source) {
  if (source.isConstant()) {
    return s.demand(s.function().constant(Type::scalar(32 * source.units), source.bits), bank);
  }
  if (source.isVector == (bank == Bank::Vector)) return source.place;
  const Value copy = temporaryFor(s, bank, source.units);
  emitCopy(s, copy, source);
  return copy;
}

Value wholeInBank(Selector& s, Bank bank, const Source& source) {
  const Operand operand = inBank(s, bank, source);
  if (operand.constraint() != Constraint::Part) return operand.value();
  const Value part = temporaryFor(s, bank, source.units);
  emitPart(s, part, operand.value(), operand.firstUnit());
  return part;
}

void emitCopy(Selector& s, Value result, const Source& source) {
  const Bank bank = isVector(s, result) ? Bank::Vector : Bank::Scalar;
  if (source.isConstant() || source.isVector == isVector(s, result)) {
    const Operand operand = inBank(s, bank, source);
    if (operand.constraint() != Constraint::Part) return s.emit(COPY, 0, {result}, {operand});
    return emitPart(s, result, operand.value(), operand.firstUnit());
  }
  if (source.units > 1) {
    const Source low = halfOf(s, source, 0);
    return emitSequence(s, result, low, halfOf(s, source, 1));
  }
  s.emit(bank == Bank::Vector ? v_mov_b32 : v_readfirstlane_b32, 0, {result}, {source.place});
}

void emitSequence(Selector& s, Value result, const Source& low, const Source& high) {
  const Value first = wholeInBank(s, s.bankOf(result), low);
  s.emit(REG_SEQUENCE, 0, {result}, {first, wholeInBank(s, s.bankOf(result), high)});
}

Inputs inputsFor(Selector& s, Opcode opcode, std::span<const Source> sources) {
  const Encoding& encoding = encodingOf(opcode);
  assert(sources.size() == encoding.inputs.size());
  return isVectorAlu(encoding.format) ? vectorInputs(s, opcode, sources)
                                      : scalarInputs(s, encoding.inputs, sources);
}

/// A sum that stays in its register needs no move at the end of a loop.
static bool accumulates(const Selector& s, Opcode opcode, Operand result, Operand addend) {
  const bool isSum = opcode == v_fma_f16 || opcode == v_fma_f32 || opcode == v_fma_f64 ||
                     opcode == v_pk_fma_f16 || opcode == v_pk_fma_f32 ||
                     encodingOf(opcode).format == Format::Dot;
  return isSum && addend.isValue() && addend.constraint() == Constraint::Register &&
         isVector(s, addend.value()) && unitsOf(s, addend.value()) == unitsOf(s, result.value());
}

void emit(Selector& s, Opcode opcode, std::initializer_list<Operand> defs,
          std::span<const Source> sources, std::optional<Operand> extra) {
  if (!hasRow(gpuOf(s), opcode) && (opcode == v_add_u32 || opcode == v_sub_u32))
    return emit(s, opcode == v_add_u32 ? v_add_co_u32 : v_sub_co_u32, {*defs.begin(), vcc},
                sources);
  const Encoding& encoding = encodingOf(opcode);
  const Inputs inputs = inputsFor(s, opcode, sources.first(encoding.inputs.size()));
  std::array<Operand, 7> operands;
  auto* end = std::ranges::copy(inputs.items(), std::ranges::copy(defs, operands.begin()).out).out;
  if (encoding.readsResult()) {
    operands[0] =
        Operand::constrained(operands[0].value(), Constraint::Tied, end - operands.begin());
    *end++ = wholeInBank(s, Bank::Vector, sources.back());
  }
  if (extra) *end++ = *extra;

  const bool writesVector =
      isVectorAlu(encoding.format) && encoding.results[0] != 'm' && encoding.results[0] != 's';
  if (!writesVector || isVector(s, operands[0].value())) {
    if (writesVector && accumulates(s, opcode, operands[0], operands[3]))
      operands[0] = Operand::constrained(operands[0].value(), Constraint::Hinted, 3);
    return s.emit(opcode, inputs.variant, defs.size(), {operands.begin(), end});
  }
  const Value result = operands[0].value();
  operands[0] = operands[0].withValue(temporaryFor(s, Bank::Vector, unitsOf(s, result)));
  s.emit(opcode, inputs.variant, defs.size(), {operands.begin(), end});
  emitCopy(s, result, inRegister(s, operands[0].value()));
}

Source compute(Selector& s, Opcode opcode, std::initializer_list<Source> sources) {
  const Encoding& encoding = encodingOf(opcode);
  const Bank bank = isVectorAlu(encoding.format) ? Bank::Vector : Bank::Scalar;
  const Value result = temporaryFor(s, bank, unitsOf(encoding.results[0], gpuOf(s)));
  encoding.results.size() == 1 ? emit(s, opcode, {result}, sources)
                               : emit(s, opcode, {result, vcc}, sources);
  return inRegister(s, result);
}

Value materialize(Selector& s, Value value, Bank bank) {
  if (bank == Bank::Mask) bank = Bank::Scalar;
  const unsigned units = unitsOf(s, value);
  const Type type = Type::scalar(32 * units);
  if (s.opcodeOf(value) == G_IMPLICIT_DEF) return s.rematerializable(Undefined, 0, type, bank, {});
  if (!s.function().isConstant(value)) {
    fail("cannot select '", print(s.function(), s.function().defOf(value)), "'");
  }
  std::array<Operand, 4> words;
  for (unsigned at = 0; at < units; ++at) {
    words[at] =
        rematerializableWord(s, bank, s.function().constantWord(value, at / 2) >> (at % 2 * 32));
  }
  if (units == 1) return words[0].value();
  return s.rematerializable(REG_SEQUENCE, 0, type, bank, std::span(words).first(units));
}

}  // namespace lathe::amdgpu
