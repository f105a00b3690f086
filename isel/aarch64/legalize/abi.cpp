#include "isel/aarch64/legalize/abi.h"

#include <algorithm>
#include <bit>

#include "isel/aarch64/abi.h"
#include "isel/legalize/actions.h"
#include "isel/legalize/cpu_rules.h"

namespace lathe::aarch64 {

using namespace mir;
using isel::Pieces;
using isel::Rewriter;
using isel::SignaturePlan;

namespace {

bool takesOneRegister(const Parameter& parameter) {
  const Type type = parameter.type;
  if (parameter.isOneLane) return false;
  if (type == s64 || type == s32 || type == s16) return true;
  return parameter.isFloat ? type == s128 : type == p0 || type == s8 || type == s1;
}

bool fitRegisters(std::span<const Parameter> results) {
  const auto floats = static_cast<size_t>(std::ranges::count_if(results, &Parameter::isFloat));
  return floats <= kArgumentRegisters && results.size() - floats <= kArgumentRegisters;
}

bool isLegal(const Signature& signature) {
  return std::ranges::all_of(signature.parameters, takesOneRegister) &&
         std::ranges::all_of(signature.results, takesOneRegister) &&
         (signature.results.size() <= kArgumentRegisters || fitRegisters(signature.results));
}

bool needsPlan(const Signature& signature) { return !isLegal(signature); }

/// The lane with which a vector travels in vector registers, or none if it goes lane by lane. LLVM
/// pads a vector or widens its lanes only if that makes it exactly one register, and divides it
/// only into halves of its own lanes.
Type packedLaneOf(const Parameter& parameter) {
  const Type type = parameter.type;
  if (!parameter.isVector() || type.elementBits() > 64) return {};
  const unsigned lanes = std::bit_ceil(type.lanes());
  const unsigned bits = std::bit_ceil(std::max(type.elementBits(), 8U));
  const bool isOrdinary = bits == type.elementBits();
  const bool isHalf = parameter.isFloat && bits == 16;
  if (lanes == 1) return isOrdinary && !isHalf ? Type::scalar(bits) : Type();
  if (lanes == type.lanes()) {
    if (!isOrdinary && lanes * bits > 128) return {};
    return Type::scalar(parameter.isFloat ? bits : std::max(bits, 64 / lanes));
  }
  const bool padsToRegister = lanes * bits == 64 || lanes * bits == 128;
  return isOrdinary && padsToRegister ? Type::scalar(bits) : Type();
}

Pieces piecesOf(const Parameter& parameter) {
  if (takesOneRegister(parameter)) return {{parameter.type}, parameter};
  const Type type = parameter.type;
  const Type packedLane = packedLaneOf(parameter);
  Pieces pieces = isel::piecesOf(parameter, packedLane);
  if (!packedLane && type.elementBits() == 64) {
    // Such a lane is a vector by itself.
    pieces.piece.isFloat = true;
  } else if (!packedLane && parameter.isFloat && type.element() == s16) {
    pieces = {{s16, type.lanes()}, {s16, true}};
  }
  return pieces;
}

/// Gives the pieces of one parameter the roles that keep them together, or at an even register.
void groupPieces(const Parameter& parameter, bool endsArray, std::span<Parameter> pieces) {
  using enum Parameter::Role;
  const bool isInArray = endsArray || isel::isJoined(parameter) || parameter.role == Sole;
  const bool areWords = !pieces[0].isFloat && pieces[0].type.bits() == 64;
  if (!isInArray) {
    for (Parameter& piece : pieces) piece.role = parameter.role;
    if (areWords && pieces.size() > 1) pieces[0].role = PairStart;
    return;
  }
  const bool isAligned = parameter.role == JoinedAligned || parameter.type.bits() > 64;
  const bool staysTogether = pieces[0].isFloat || areWords;
  for (Parameter& piece : pieces) {
    piece.role = !staysTogether ? Plain : isAligned ? JoinedAligned : Joined;
  }
  if (!isel::isJoined(parameter)) pieces.back().role = Plain;
}

void planSignature(const Signature& signature, Features /*features*/, SignaturePlan& plan) {
  for (const Parameter& result : signature.results) {
    const auto [passing, piece] = piecesOf(result);
    plan.results.push_back(passing);
    plan.legal.results.insert(plan.legal.results.end(), passing.pieces, piece);
  }
  if (!fitRegisters(plan.legal.results)) plan.returnInMemory();

  std::vector<Parameter>& legal = plan.legal.parameters;
  bool followsJoined = false;
  for (const Parameter& parameter : signature.parameters) {
    const auto [passing, piece] = piecesOf(parameter);
    plan.parameters.push_back(passing);
    legal.insert(legal.end(), passing.pieces, piece);
    if (!takesOneRegister(parameter)) {
      groupPieces(parameter, followsJoined, std::span(legal).last(passing.pieces));
    }
    followsJoined = isel::isJoined(parameter);
  }
}

constexpr Access kWordAccess = {Align(8)};

/// The next argument's place on the stack, and the place after it.
std::pair<Value, Value> nextOnStack(Rewriter& r, Value next, unsigned bytes) {
  if (bytes > 8) next = isel::alignedUp(r, next, Align(16));
  return {next, r.pointerAdd(next, bytes > 8 ? 16 : 8)};
}

Value readAppleArgument(Rewriter& r, Value list, const Parameter& argument) {
  const Type type = argument.type;
  const auto [address, after] = nextOnStack(r, r.load(p0, list, kWordAccess), type.bytes());
  r.store(after, list, kWordAccess);
  const bool isPromoted = argument.isFloat && type.isScalar() && type.bits() < 64;
  if (!isPromoted) return r.load(type, address, kWordAccess);
  return r.cast(G_FPTRUNC, type, r.load(s64, address, kWordAccess));
}

Value readArgument(Rewriter& r, Value list, const Parameter& argument) {
  const bool inVector = argument.isFloat || argument.type.isVector();
  const unsigned bytes = argument.type.bytes();
  const uint64_t offsetField = inVector ? va_field::kVectorOffset : va_field::kGprOffset;

  Value offset = r.load(s32, list, kWordAccess, offsetField);
  if (!inVector && bytes > 8) offset = r.binary(G_AND, r.binary(G_ADD, offset, 15), -16);
  const Value top =
      r.load(p0, list, kWordAccess, inVector ? va_field::kVectorTop : va_field::kGprTop);
  const Value saved = r.pointerAdd(top, r.resize(G_SEXT, s64, offset));
  const Value afterSaved = r.binary(G_ADD, offset, inVector || bytes > 8 ? 16 : 8);
  const Value stack = r.load(p0, list, kWordAccess, va_field::kStack);
  const auto [stacked, afterStacked] = nextOnStack(r, stack, bytes);

  const Value isSaved = r.compare(Predicate::Sle, afterSaved, 0);
  const Value address = r.select(isSaved, saved, stacked);
  r.store(r.select(isSaved, afterSaved, r.constant(s32, 0)), list, kWordAccess, offsetField);
  r.store(r.select(isSaved, stack, afterStacked), list, kWordAccess, va_field::kStack);
  return r.load(argument.type, address, kWordAccess);
}

Value lowerVaArg(Rewriter& r, Inst inst) {
  const Parameter argument = {r.typeOf(inst.def()), inst.input(1).imm() != 0};
  isel::checkVaArg(r, argument, packedLaneOf(argument));
  return followsApple(r.function()) ? readAppleArgument(r, inst.use(0), argument)
                                    : readArgument(r, inst.use(0), argument);
}

Value lowerVaCopy(Rewriter& r, Inst inst) {
  const uint64_t size = followsApple(r.function()) ? 8 : va_field::kSize;
  isel::copyInline(r, inst.use(0), inst.use(1), size, kWordAccess);
  return {};
}

}  // namespace

void addAbiRules(isel::LegalityRules& rules) {
  rules.calls = {isLegal, needsPlan, planSignature};
  rules.on(G_VAARG).custom(lowerVaArg);
  rules.on(G_VACOPY).custom(lowerVaCopy);
}

}  // namespace lathe::aarch64
