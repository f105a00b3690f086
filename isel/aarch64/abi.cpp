#include "isel/aarch64/abi.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::aarch64 {

using isel::ArgumentPlace;
using isel::isJoined;
using mir::Parameter;
using Role = Parameter::Role;

namespace {

constexpr Align kWord(8);

}  // namespace

ArgumentPlace ArgumentPlacer::place(const Parameter& parameter) {
  const size_t at = next_++;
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
  unsigned& used = result.isFloat ? vectors_ : gprs_;
  if (used == kArgumentRegisters) fail("too many results for registers");
  return (result.isFloat ? v0 : x0) + used++;
}

}  // namespace lathe::aarch64
