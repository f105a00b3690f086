#include "isel/aarch64/abi.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "support/error.h"

namespace lathe::aarch64 {

using isel::ArgumentPlace;
using isel::isJoined;
using mir::Parameter;
using Role = Parameter::Role;

namespace {

constexpr Align kWord(8);
constexpr mir::Reg kSwiftSelf = x0 + 20;
constexpr mir::Reg kSwiftError = x0 + 21;

constexpr mir::Reg general(unsigned number) { return x0 + number; }
constexpr mir::Reg vector(unsigned number) { return v0 + number; }

}  // namespace

ArgumentPlace ArgumentPlacer::placeForGhc(const Parameter& parameter) {
  constexpr std::array kSingles = {vector(8), vector(9), vector(10), vector(11)};
  constexpr std::array kDoubles = {vector(12), vector(13), vector(14), vector(15)};
  constexpr std::array kQuads = {vector(4), vector(5)};
  mir::Reg reg = mir::Reg::None;
  if (!parameter.isFloat) {
    if (x19 + gprs_ <= x28) reg = x19 + gprs_++;
  } else if (parameter.type.bits() == 128) {
    reg = isel::takeFirstFree(kQuads, taken_);
  } else if (parameter.type.bits() >= 32) {
    reg = isel::takeFirstFree(parameter.type.bits() == 32 ? kSingles : kDoubles, taken_);
  }
  if (reg == mir::Reg::None) fail("ghccc has no register left for an argument");
  return {reg};
}

/// For an integer. LLVM leaves one of under 32 bits to the rules of C.
ArgumentPlace ArgumentPlacer::placeKeepingNone(const Parameter& parameter) {
  static constexpr auto kGprs =
      std::apply([](auto... numbers) { return std::array{general(numbers)...}; },
                 std::array{20, 21, 22, 23, 24, 25, 26, 27, 28, 0,  1, 2,
                            3,  4,  5,  6,  7,  10, 11, 12, 13, 14, 9, 15});
  const std::span<const mir::Reg> all = kGprs;
  const mir::Reg reg = isel::takeFirstFree(
      parameter.type.bits() < 32 ? all.subspan(9, kArgumentRegisters) : all, taken_);
  return reg == mir::Reg::None ? placeOnStack(parameter, false) : ArgumentPlace{reg};
}

ArgumentPlace ArgumentPlacer::place(const Parameter& parameter) {
  const size_t at = next_++;
  if (keepsNoRegisters(signature_->convention)) {
    isel::requireSimple(parameter);
    if (signature_->convention == mir::CallingConvention::Ghc) return placeForGhc(parameter);
    if (!parameter.isFloat) return placeKeepingNone(parameter);
  }
  if (parameter.role == Role::SwiftSelf) return self_.take(kSwiftSelf, "swiftself");
  if (parameter.role == Role::SwiftError) return error_.take(kSwiftError, "swifterror");
  const bool isAppleExtra = isApple_ && at >= signature_->fixedCount.value_or(UINT32_MAX);
  if (parameter.role == Role::ByValue) {
    return stack_.push(kWord.roundUp(std::max(parameter.size, 1U)),
                       std::max(parameter.align, kWord));
  }
  if (parameter.role == Role::StructReturn) return structReturn_.take(x8, "sret");
  if (parameter.role == Role::Nest) return nest_.take(x15, "nest");
  if (isAppleExtra || continuesArray_ || parameter.role == Role::Stacked)
    return placeOnStack(parameter, isAppleExtra);

  unsigned& used = parameter.isFloat ? vectors_ : gprs_;
  unsigned needed = isJoined(parameter) ? registersForArrayAt(at) : 1;
  if (parameter.role == Role::PairStart) {
    needed = 2;
    if (!isApple_) used += used % 2;
  }
  if (used + needed <= kArgumentRegisters) return {(parameter.isFloat ? v0 : x0) + used++};
  // Once something has gone to the stack, no later argument takes a register of its bank.
  used = kArgumentRegisters;
  return placeOnStack(parameter, false);
}

/// It stops counting once there are too many.
unsigned ArgumentPlacer::registersForArrayAt(size_t first) const {
  const std::vector<Parameter>& parameters = signature_->parameters;
  unsigned count = 1;
  while (count <= kArgumentRegisters && first + count < parameters.size() &&
         isJoined(parameters[first + count - 1])) {
    ++count;
  }
  return count;
}

ArgumentPlace ArgumentPlacer::placeOnStack(const Parameter& parameter, bool isAppleExtra) {
  const bool isInArray = continuesArray_ || isJoined(parameter) || parameter.role == Role::Stacked;
  const unsigned bytes =
      std::max(parameter.type.bytes(), parameter.role == Role::Promoted ? 4U : 1U);
  Align align(bytes);
  if (!continuesArray_) {
    if (!isApple_ || isAppleExtra) align = std::max(align, kWord);
    if (parameter.role == Role::PairStart || parameter.role == Role::JoinedAligned) {
      align = Align(16);
    }
  }
  continuesArray_ = isJoined(parameter);
  return stack_.push(isAppleExtra && !isInArray ? std::max(bytes, 8U) : bytes, align);
}

mir::Reg ResultPlacer::place(const Parameter& result) {
  if (result.role == Role::SwiftError) return kSwiftError;
  unsigned& used = result.isFloat ? vectors_ : gprs_;
  if (used == kArgumentRegisters) fail("too many results for registers");
  return (result.isFloat ? v0 : x0) + used++;
}

mir::RegSet unpreservedBy(const mir::Signature& signature) {
  if (keepsNoRegisters(signature.convention)) return machine().calleeSaved;
  return signature.returnsSwiftError() ? mir::RegSet{kSwiftError} : mir::RegSet();
}

}  // namespace lathe::aarch64
