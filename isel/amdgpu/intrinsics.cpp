#include "isel/amdgpu/intrinsics.h"

#include <array>
#include <vector>

#include "isel/amdgpu/machine.h"
#include "isel/legalize/rules.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;
using regbank::InstUniformity;

namespace {

struct IntrinsicRow {
  /// Empty for one that has instructions instead.
  std::string_view letters;
  InstUniformity uniformity = InstUniformity::VectorOnly;
  Opcode ofSingle = G_INTRINSIC;
  Opcode ofDouble = G_INTRINSIC;
};

constexpr auto kRows = std::to_array<IntrinsicRow>({
#define SPECIAL(id, name, letters, uniformity) {letters, InstUniformity::uniformity},
#define DIRECT(id, name, single, twice) {.ofSingle = (single), .ofDouble = (twice)},
#include "isel/amdgpu/intrinsics.def"
#undef SPECIAL
#undef DIRECT
});

constexpr auto kNames = std::to_array<std::string_view>({
#define SPECIAL(id, name, ...) "llvm.amdgcn." name,
#define DIRECT(id, name, ...) "llvm.amdgcn." name,
#include "isel/amdgpu/intrinsics.def"
#undef SPECIAL
#undef DIRECT
});

const IntrinsicRow& rowFor(Intrinsic intrinsic) { return kRows[static_cast<size_t>(intrinsic)]; }

bool fitsLetter(const Function& function, Operand operand, char letter) {
  const Type type = function.typeOf(operand.value());
  if (type.isVector()) return false;
  if (letter == '*') return true;
  if (letter == 'i') return type == s32 && function.constantOf(operand.value());
  if (type.isPointer() && letter != 'q') return false;
  return type.bits() == (letter == 'm' ? 1 : 32 * unitsOf(letter, gpuOf(function)));
}

[[noreturn]] void refuse(const Function& function, Inst inst) {
  fail("cannot compile '", print(function, inst), "': the intrinsic does not take these types");
}

Value buildCompareBallot(Builder& builder, Inst inst) {
  using enum Predicate;
  // LLVM's integer predicates, which it numbers from 32.
  constexpr std::array kPredicates = {Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle};
  const auto index = static_cast<uint64_t>(*builder.function().constantOf(inst.use(3))) - 32;
  if (index >= kPredicates.size() || builder.typeOf(inst.use(1)) != builder.typeOf(inst.use(2))) {
    refuse(builder.function(), inst);
  }
  return buildBallot(builder, builder.compare(kPredicates[index], inst.use(1), inst.use(2)));
}

Value buildApertureTest(Builder& builder, Inst inst, Intrinsic base) {
  if (builder.typeOf(inst.use(1)) != p0) refuse(builder.function(), inst);
  std::array<Value, 2> halves;
  builder.unmerge(builder.cast(G_PTRTOINT, s64, inst.use(1)), halves);
  return builder.compare(Predicate::Eq, halves[1],
                         builder.emit(G_INTRINSIC, s32, {operandFor(base)}));
}

/// Whether a `readlane` or `readfirstlane` is sound but for the width of its value.
bool readsOtherWidth(const Function& function, Inst inst) {
  const size_t inputs = intrinsicOf(inst) == Intrinsic::ReadLane ? 3 : 2;
  if (inst.defCount != 1 || inst.inputs().size() != inputs) return false;
  const Type type = function.typeOf(inst.def());
  return type != s32 && type.bits() <= kMaxIntegerBits && type == function.typeOf(inst.use(1)) &&
         (inputs == 2 || function.typeOf(inst.use(2)) == s32);
}

}  // namespace

std::span<const std::string_view> intrinsicNames() { return kNames; }

InstUniformity uniformityOf(Intrinsic intrinsic) { return rowFor(intrinsic).uniformity; }

std::optional<Opcode> directRowOf(const Function& function, Inst inst) {
  const IntrinsicRow& row = rowFor(intrinsicOf(inst));
  if (!row.letters.empty()) return std::nullopt;
  const bool isDouble = inst.inputs().size() > 1 && function.typeOf(inst.use(1)).bits() == 64;
  return isDouble ? row.ofDouble : row.ofSingle;
}

void checkIntrinsic(const Function& function, Inst inst) {
  const std::string_view letters = rowFor(intrinsicOf(inst)).letters;
  std::string_view results = letters.substr(0, letters.find('='));
  std::string_view inputs = letters.substr(letters.find('=') + 1);
  if (const std::optional<Opcode> direct = directRowOf(function, inst)) {
    results = encodingOf(*direct).results;
    inputs = encodingOf(*direct).inputs;
  }
  const auto fits = [&](Operand operand, char letter) {
    return fitsLetter(function, operand, letter);
  };
  const bool losesEffect = results.empty() && inst.opcode == G_INTRINSIC;
  if (losesEffect || !std::ranges::equal(inst.defs(), results, fits) ||
      !std::ranges::equal(inst.inputs().subspan(1), inputs, fits)) {
    refuse(function, inst);
  }
}

Value rewriteIntrinsic(Builder& builder, Inst inst) {
  const Function& function = builder.function();
  const Intrinsic intrinsic = intrinsicOf(inst);
  const bool readsLane = intrinsic == Intrinsic::FirstLane || intrinsic == Intrinsic::ReadLane;
  if (readsLane && readsOtherWidth(function, inst)) {
    return buildReadLane(builder, inst.use(1), inst.inputs().size() > 2 ? inst.use(2) : Value());
  }
  checkIntrinsic(function, inst);
  const auto resized = [&](Value mask) {
    if (!builder.typeOf(inst.def()).isScalar()) refuse(function, inst);
    return builder.resize(G_ZEXT, builder.typeOf(inst.def()), mask);
  };
  switch (intrinsic) {
    case Intrinsic::Ballot: return resized(buildBallot(builder, inst.use(1)));
    case Intrinsic::CompareBallot: return resized(buildCompareBallot(builder, inst));
    case Intrinsic::WaveSize: return builder.constant(s32, function.machine().laneCount);
    case Intrinsic::IsShared: return buildApertureTest(builder, inst, Intrinsic::SharedBase);
    case Intrinsic::IsPrivate: return buildApertureTest(builder, inst, Intrinsic::PrivateBase);
    default: return {};
  }
}

Value buildBallot(Builder& builder, Value flag) {
  const Type mask = Type::scalar(builder.function().machine().laneCount);
  return builder.emit(G_INTRINSIC, mask, {operandFor(Intrinsic::Ballot), flag});
}

Value buildReadLane(Builder& builder, Value value, Value lane) {
  const Type type = builder.typeOf(value);
  const bool isPointer = type.element().isPointer();
  const Type integers = type.withElement(Type::scalar(type.elementBits()));
  const Type bits = Type::scalar(type.bits());
  std::vector<Value> words((type.bits() + 31) / 32);
  const Type padded = Type::scalar(32 * words.size());

  if (isPointer) value = builder.cast(G_PTRTOINT, integers, value);
  builder.unmerge(builder.resize(G_ANYEXT, padded, builder.cast(G_BITCAST, bits, value)), words);
  for (Value& word : words) {
    word = lane ? builder.emit(G_INTRINSIC, s32, {operandFor(Intrinsic::ReadLane), word, lane})
                : builder.emit(G_INTRINSIC, s32, {operandFor(Intrinsic::FirstLane), word});
  }
  value = builder.cast(G_BITCAST, integers,
                       builder.resize(G_ANYEXT, bits, builder.merge(padded, words)));
  return isPointer ? builder.cast(G_INTTOPTR, type, value) : value;
}

}  // namespace lathe::amdgpu
