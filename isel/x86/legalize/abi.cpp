#include "isel/x86/legalize/abi.h"

#include <algorithm>
#include <bit>

#include "isel/legalize/actions.h"
#include "isel/legalize/cpu_rules.h"
#include "isel/x86/abi.h"
#include "isel/x86/legalize/float.h"
#include "support/error.h"

namespace lathe::x86 {

using namespace mir;
using isel::Passing;
using isel::Rewriter;
using isel::SignaturePlan;

namespace {

constexpr unsigned kFewestFloatResultRegisters = 2;
constexpr unsigned kX87ResultRegisters = 2;

unsigned scalarFloatResultsOf(const Signature& signature) {
  return signature.convention == CallingConvention::Swift ? kResultXmms
                                                          : kFewestFloatResultRegisters;
}

/// An error counts as an integer, but has a register of its own.
unsigned integerResultsOf(const Signature& signature) {
  return resultGprsOf(signature.convention) + (signature.returnsSwiftError() ? 1 : 0);
}

/// What a piece in a 256-bit register is.
constexpr Type kWidePiece = Type::vector(4, s64);

bool takesOneRegister(const Parameter& parameter) {
  const Type type = parameter.type;
  if (parameter.isOneLane) return false;
  if (type == s64 || type == s32) return true;
  return parameter.isFloat ? type == s128 || type == kWidePiece
                           : type == p0 || type == s8 || type == s1 || type == s16;
}

size_t countFloats(std::span<const Parameter> parameters) {
  return std::ranges::count_if(parameters, &Parameter::isFloat);
}

bool isLegal(const Signature& signature) {
  const std::vector<Parameter>& results = signature.results;
  if (!std::ranges::all_of(signature.parameters, takesOneRegister) ||
      !std::ranges::all_of(results, takesOneRegister)) {
    return false;
  }
  if (results.size() <= kFewestFloatResultRegisters) return true;
  const size_t floats = countFloats(results);
  const auto vectors = static_cast<size_t>(
      std::ranges::count_if(results, [](const Parameter& each) { return each.type.bits() > 64; }));
  return results.size() - floats <= integerResultsOf(signature) &&
         floats <= (vectors == floats ? kResultXmms : scalarFloatResultsOf(signature));
}

/// Before legalization an s128 result is a quad, and only two of those come back in registers.
bool needsPlan(const Signature& signature) {
  const auto hasWide = [](std::span<const Parameter> parameters) {
    return std::ranges::find(parameters, kWidePiece, &Parameter::type) != parameters.end();
  };
  return !isLegal(signature) || countFloats(signature.results) > scalarFloatResultsOf(signature) ||
         hasWide(signature.parameters) || hasWide(signature.results);
}

/// The lane with which a vector travels in vector registers, or none if it goes lane by lane.
Type packedLaneOf(const Parameter& parameter, Features features) {
  const Type type = parameter.type;
  const unsigned bits = type.elementBits();
  if (parameter.isOneLane && parameter.isFloat && bits == 16) return s16;
  if (!type.isVector() || bits > 64) return {};

  const bool isOrdinary = bits >= 8 && std::has_single_bit(bits);
  const bool hasRoundLength = std::has_single_bit(type.lanes());
  const unsigned paddedBits = std::bit_ceil(type.lanes()) * std::bit_ceil(std::max(bits, 8U));
  if (paddedBits > 256 && (isOrdinary || hasRoundLength) && features.contains(Feature::Avx512)) {
    fail("with AVX-512 a ", type, " is passed in a 512-bit register, which is not supported");
  }
  const unsigned widest = features.contains(Feature::Avx) ? 256 : 128;
  if (!isOrdinary) {
    const bool fits = hasRoundLength && paddedBits <= widest;
    return fits ? Type::scalar(std::max(paddedBits, 128U) / type.lanes()) : Type();
  }
  const bool fewHalves = parameter.isFloat && bits == 16 && paddedBits < 128;
  return hasRoundLength || paddedBits == 128 || paddedBits == widest || fewHalves
             ? Type::scalar(bits)
             : Type();
}

/// What decides where a piece in a vector register goes once the first two are taken.
enum class PieceKind : uint8_t { Integer, FloatOrDouble, Quad, VectorOrHalf, Extended };

struct Pieces {
  Passing passing;
  Parameter piece;
  PieceKind kind = PieceKind::Integer;
};

Pieces piecesOf(const Parameter& parameter, Features features) {
  const Type type = parameter.type;
  if (!parameter.isFloat && takesOneRegister(parameter)) return {{type}, parameter};
  if (parameter.isFloat && type.element() == kExtended) {
    const Parameter piece = {.type = s128, .isFloat = true, .role = Parameter::Role::Stacked};
    return {{s128, type.lanes()}, piece, PieceKind::Extended};
  }
  const Type packedLane = packedLaneOf(parameter, features);
  const auto [passing, piece] = isel::piecesOf(parameter, packedLane);
  if (!piece.isFloat) return {passing, piece};
  if (packedLane && passing.pieces > 1 && features.contains(Feature::Avx)) {
    return {{packedLane, (passing.pieces + 1) / 2}, {kWidePiece, true}, PieceKind::VectorOrHalf};
  }
  if (packedLane || type.element() == s16) return {passing, piece, PieceKind::VectorOrHalf};
  return {passing, piece, piece.type == s128 ? PieceKind::Quad : PieceKind::FloatOrDouble};
}

void planParameters(const Signature& signature, Features features, SignaturePlan& plan) {
  std::vector<Parameter>& legal = plan.legal.parameters;
  unsigned floats = 0;
  for (const Parameter& parameter : signature.parameters) {
    auto [passing, piece, kind] = piecesOf(parameter, features);
    // On the stack even a short vector takes 16 bytes.
    if (kind == PieceKind::VectorOrHalf && piece.type == s64 && floats >= kArgumentXmms) {
      piece.type = s128;
    }
    // A variadic function saves only the low halves of its registers, so it takes none in them.
    if (piece.type == kWidePiece && signature.isVariadic()) piece.role = Parameter::Role::Stacked;
    floats += piece.isFloat && piece.role != Parameter::Role::Stacked ? passing.pieces : 0;
    plan.parameters.push_back(passing);
    legal.insert(legal.end(), passing.pieces, piece);
    if (parameter.type == s128 && !parameter.isFloat && !parameter.isOneLane)
      legal.end()[-2].role = Parameter::Role::PairStart;
  }
}

/// False if the results do not all come back in registers.
bool planResults(const Signature& signature, Features features, SignaturePlan& plan) {
  std::vector<Parameter>& legal = plan.legal.results;
  unsigned integers = 0;
  unsigned vectors = 0;
  unsigned onX87 = 0;
  for (const Parameter& result : signature.results) {
    auto [passing, piece, kind] = piecesOf(result, features);
    const unsigned scalarsLeft =
        scalarFloatResultsOf(signature) - std::min(vectors, scalarFloatResultsOf(signature));
    if (kind == PieceKind::Quad && passing.pieces > scalarsLeft) return false;
    // LLVM also returns a third and a fourth float on the x87's stack.
    if (kind == PieceKind::FloatOrDouble || kind == PieceKind::Extended) {
      const unsigned kept = kind == PieceKind::Extended ? 0 : std::min(passing.pieces, scalarsLeft);
      passing = {passing.lane, kept, passing.pieces - kept};
    }
    (kind == PieceKind::Integer ? integers : vectors) += passing.pieces;
    onX87 += passing.pushedLanes;
    plan.results.push_back(passing);
    legal.insert(legal.end(), passing.pieces, piece);
  }
  if (integers > integerResultsOf(signature) || vectors > kResultXmms ||
      onX87 > kX87ResultRegisters) {
    return false;
  }

  if (vectors > scalarFloatResultsOf(signature)) {
    auto piece = legal.begin();
    for (Passing& passing : plan.results) {
      // Scalars, each in a register of its own, must fill it now.
      if (passing.pieces != 0 && piece->isFloat && piece->type == passing.lane) passing.lane = s128;
      piece += passing.pieces;
    }
    for (Parameter& each : legal)
      each.type = each.isFloat && each.type != kWidePiece ? s128 : each.type;
  }
  return true;
}

void planSignature(const Signature& signature, Features features, SignaturePlan& plan) {
  if (!planResults(signature, features, plan)) plan.returnInMemory();
  planParameters(signature, features, plan);
}

constexpr Access kVaListAccess = {Align(8)};

/// An x86_fp80 is always on the stack.
Value readExtended(Rewriter& r, Value list) {
  const Value address =
      isel::alignedUp(r, r.load(p0, list, kVaListAccess, va_field::kStack), Align(16));
  r.store(r.pointerAdd(address, 16), list, kVaListAccess, va_field::kStack);
  return r.load(kExtended, address, kVaListAccess);
}

}  // namespace

isel::CallRules systemVCallRules() {
  return {isLegal, needsPlan, planSignature, pushOnX87, popFromX87};
}

Value lowerVaArg(Rewriter& r, Inst inst) {
  const Parameter argument = {r.typeOf(inst.def()), inst.input(1).imm() != 0};
  const Type type = argument.type;
  if (argument.isFloat && type == kExtended) return readExtended(r, inst.use(0));
  isel::checkVaArg(r, argument, packedLaneOf(argument, {}));

  const bool inVector = argument.isFloat || type.isVector();
  const unsigned stackBytes = type.isVector() || type == s128 ? 16 : 8;
  const unsigned registerBytes = inVector ? 16 : stackBytes;
  const uint64_t nextField = inVector ? va_field::kVectorOffset : va_field::kGprOffset;
  const Value list = inst.use(0);

  const Value next = r.load(s32, list, kVaListAccess, nextField);
  const Value registerArea = r.load(p0, list, kVaListAccess, va_field::kSaveArea);
  const Value stackArea = r.load(p0, list, kVaListAccess, va_field::kStack);
  const Value saved = r.pointerAdd(registerArea, r.resize(G_ZEXT, s64, next));
  const Value stacked = stackBytes == 16 ? isel::alignedUp(r, stackArea, Align(16)) : stackArea;
  const Value afterSaved = r.binary(G_ADD, next, registerBytes);
  const Value afterStacked = r.pointerAdd(stacked, stackBytes);

  const Value isSaved =
      r.compare(Predicate::Ule, afterSaved, inVector ? kRegisterSaveBytes : kSavedGprBytes);
  const Value address = r.select(isSaved, saved, stacked);
  r.store(r.select(isSaved, afterSaved, next), list, kVaListAccess, nextField);
  r.store(r.select(isSaved, stackArea, afterStacked), list, kVaListAccess, va_field::kStack);
  return r.load(type, address, kVaListAccess);
}

Value lowerVaCopy(Rewriter& r, Inst inst) {
  isel::copyInline(r, inst.use(0), inst.use(1), va_field::kSize, kVaListAccess);
  return {};
}

}  // namespace lathe::x86
