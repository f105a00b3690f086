#include "isel/amdgpu/intrinsics.h"

#include <array>

#include "isel/amdgpu/abi.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

using Kind = IntrinsicRow::Kind;
using regbank::InstUniformity;
using enum InstUniformity;

constexpr IntrinsicRow special(std::string_view letters, InstUniformity uniformity,
                               Opcode row = kNoRow) {
  return {Kind::Special, letters, uniformity, {row, kNoRow, kNoRow}};
}
constexpr IntrinsicRow control(Opcode row) {
  return {Kind::Control, "=i", FollowsInputs, {row, kNoRow, kNoRow}};
}
constexpr IntrinsicRow direct(Opcode row) {
  return {.kind = Kind::Direct, .rows = {row, kNoRow, kNoRow}};
}
constexpr IntrinsicRow bySize(Opcode half, Opcode single, Opcode twice = kNoRow) {
  return {.kind = Kind::Direct, .rows = {half, single, twice}, .isBySize = true};
}
constexpr IntrinsicRow dot(std::string_view letters, Opcode row, Opcode mixed = kNoRow) {
  return {Kind::Dot, letters, VectorOnly, {row, mixed, kNoRow}};
}
constexpr IntrinsicRow wmma(std::string_view inputs, Opcode rdna3, Opcode rdna4) {
  return {Kind::Matrix, inputs, AlwaysDivergent, {rdna3, rdna4, kNoRow}};
}
constexpr IntrinsicRow mfma(Opcode row) { return wmma("ABCiii", row, kNoRow); }
constexpr IntrinsicRow buffer(std::string_view letters, Opcode access) {
  return {.kind = Kind::Buffer,
          .letters = letters,
          .uniformity = access == G_LOAD ? VectorOnly : AlwaysDivergent,
          .access = access};
}
constexpr IntrinsicRow update(Opcode access) { return buffer("*=*xwwi", access); }

constexpr auto kRows = std::to_array<IntrinsicRow>({
#define INTRINSIC(id, name, ...) __VA_ARGS__,
#include "isel/amdgpu/intrinsics.def"
#undef INTRINSIC
});

constexpr auto kNames = std::to_array<std::string_view>({
#define INTRINSIC(id, name, ...) name,
#include "isel/amdgpu/intrinsics.def"
#undef INTRINSIC
});

using Operands = std::span<const Operand>;

bool fitsLetter(const Function& function, Operand operand, char letter) {
  const Type type = function.typeOf(operand.value());
  if (letter == '*') return true;
  if (type.isVector()) return false;
  if (letter == 'i') return type.bits() <= 32 && function.constantOf(operand.value());
  if (type.isPointer() && letter != 'q') return false;
  return type.bits() == (letter == 'm'   ? 1
                         : letter == 'h' ? 16
                                         : 32 * unitsOf(letter, gpuOf(function)));
}

/// Takes the operands for one letter off the front of `rest`. Empty if they do not fit it.
Operands take(const Function& function, const Encoding& row, char letter, Operands& rest) {
  size_t count = 1;
  if (letter >= 'A' && letter <= 'C') {
    const char size = letter == 'C' ? row.results[0] : row.inputs[letter - 'A'];
    count = std::max(unitsOf(size, gpuOf(function)) / 4, 1U);
    letter = count > 1 ? 'x' : size;
  }
  const auto fits = [&](Operand each) { return fitsLetter(function, each, letter); };
  if (count > rest.size() || !std::ranges::all_of(rest.first(count), fits)) return {};
  return std::exchange(rest, rest.subspan(count)).first(count);
}

/// The letters of the results, and those of the inputs.
std::pair<std::string_view, std::string_view> lettersOf(const IntrinsicRow& row,
                                                        const Encoding& encoding) {
  if (row.kind == Kind::Direct) return {encoding.results, encoding.inputs};
  if (row.kind == Kind::Matrix) return {"C", row.letters};
  const size_t sign = row.letters.find('=');
  return {row.letters.substr(0, sign), row.letters.substr(sign + 1)};
}

}  // namespace

std::span<const std::string_view> intrinsicNames() { return kNames; }

const IntrinsicRow& rowFor(Intrinsic intrinsic) { return kRows[static_cast<size_t>(intrinsic)]; }

Opcode instructionFor(const Function& function, Inst inst) {
  const IntrinsicRow& row = rowFor(intrinsicOf(inst));
  std::span<const Opcode> candidates = row.rows;
  if (row.isBySize && inst.inputs().size() > 1) {
    const unsigned bits = function.typeOf(inst.use(1)).bits();
    candidates = candidates.subspan(bits <= 16 ? 0 : bits <= 32 ? 1 : 2, 1);
  }
  for (const Opcode candidate : candidates) {
    if (hasRow(gpuOf(function), candidate)) return candidate;
  }
  return kNoRow;
}

void refuseOperands(const Function& function, Inst inst) {
  fail("cannot compile '", print(function, inst), "': the intrinsic does not take these types");
}

void checkIntrinsic(const Function& function, Inst inst) {
  const IntrinsicRow& row = rowFor(intrinsicOf(inst));
  const Opcode instruction = instructionFor(function, inst);
  if (instruction == kNoRow && row.rows != IntrinsicRow().rows) {
    fail("cannot compile '", print(function, inst), "': ", nameOf(function.machine().arch),
         " has no instruction for it");
  }
  const Encoding& encoding = encodingOf(instruction == kNoRow ? s_nop : instruction);
  const auto fit = [&](Operands rest, std::string_view letters) {
    return std::ranges::none_of(
               letters,
               [&](char letter) { return take(function, encoding, letter, rest).empty(); }) &&
           rest.empty();
  };
  const auto [results, inputs] = lettersOf(row, encoding);
  const bool losesEffect =
      (results.empty() || row.kind == Kind::Buffer) && inst.opcode == G_INTRINSIC;
  if (losesEffect || !fit(inst.defs(), results) || !fit(inst.inputs().subspan(1), inputs))
    refuseOperands(function, inst);
}

ProductInputs productInputsOf(const Function& function, Inst inst) {
  const Encoding& encoding = encodingOf(instructionFor(function, inst));
  ProductInputs inputs;
  auto* part = inputs.parts.begin();
  auto* setting = inputs.settings.begin();
  Operands rest = inst.inputs().subspan(1);
  for (const char letter : lettersOf(rowFor(intrinsicOf(inst)), encoding).second) {
    const Operands taken = take(function, encoding, letter, rest);
    if (letter != 'i') {
      *part++ = taken;
      continue;
    }
    const Value constant = taken[0].value();
    *setting++ = *function.constantOf(constant) & lowBits(function.typeOf(constant).bits());
  }
  return inputs;
}

GpuInputs inputsWantedBy(const Function& function, Inst call) {
  if (!isHandedInputs(function.signatureOf(call.input(0).signature()).convention)) return {};
  GpuInputs inputs = kGpuRegisterInputs - GpuInputs{GpuInput::Arguments};
  if (function.values[call.use(1)].opcode == G_GLOBAL_VALUE) {
    const Inst address = function.defOf(call.use(1));
    if (address.input(1).imm() == 0)
      inputs &= function.symbolOf(address.input(0).symbol()).gpuInputs;
  }
  const Gpu& gpu = gpuOf(function);
  if (!gpu.has(GpuTrait::ApertureRegisters) && abiOf(function) == GpuAbi::Hsa)
    inputs.insert(GpuInput::HiddenArguments);
  if (gpu.has(GpuTrait::GroupIdsInTrapRegisters))
    inputs -= GpuInputs::range(GpuInput::GroupX, GpuInput::GroupZ);
  return inputs;
}

GpuInputs inputsReadBy(const Function& function) {
  GpuInputs inputs;
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      const Inst inst = function.insts[id];
      if (inst.opcode == G_CALL && isKernel(function)) inputs |= inputsWantedBy(function, inst);
      if (infoOf(inst.opcode).shape != Shape::Intrinsic) continue;
      if (const std::optional<GpuInput> input = asInput(intrinsicOf(inst))) inputs.insert(*input);
    }
  }
  if (gpuOf(function).has(GpuTrait::GroupIdsInTrapRegisters))
    inputs -= GpuInputs::range(GpuInput::GroupX, GpuInput::GroupZ);
  return inputs;
}

std::vector<Value> buildWords(Builder& builder, Value value) {
  const unsigned bits = builder.typeOf(value).bits();
  std::vector<Value> words((bits + 31) / 32);
  if (bits % 32 != 0) {
    value = builder.resize(G_ANYEXT, Type::scalar(32 * words.size()),
                           builder.castBits(Type::scalar(bits), value));
  }
  builder.unmerge(builder.castBits(Type::scalar(32 * words.size()), value), words);
  return words;
}

Value buildFromWords(Builder& builder, Type type, std::span<const Value> words) {
  const Value padded = builder.merge(Type::scalar(32 * words.size()), words);
  return builder.castBits(type, builder.resize(G_ANYEXT, Type::scalar(type.bits()), padded));
}

Value buildBallot(Builder& builder, Value flag) {
  const Type mask = Type::scalar(builder.function().machine().laneCount);
  return builder.emit(G_INTRINSIC, mask, {operandFor(Intrinsic::Ballot), flag});
}

Value buildReadLane(Builder& builder, Value value, Value lane) {
  std::vector<Value> words = buildWords(builder, value);
  for (Value& word : words) {
    word = lane ? builder.emit(G_INTRINSIC, s32, {operandFor(Intrinsic::ReadLane), word, lane})
                : builder.emit(G_INTRINSIC, s32, {operandFor(Intrinsic::FirstLane), word});
  }
  return buildFromWords(builder, builder.typeOf(value), words);
}

}  // namespace lathe::amdgpu
