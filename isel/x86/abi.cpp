#include "isel/x86/abi.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace lathe::x86 {

using mir::Parameter;

ArgumentPlace ArgumentPlacer::place(const Parameter& parameter) {
  constexpr Align kEightbyte(8);
  if (parameter.role == Parameter::Role::ByValue) {
    return stack_.push(std::max(parameter.size, 1U), std::max(parameter.align, kEightbyte));
  }
  if (parameter.role == Parameter::Role::Nest) return nest_.take(r10, "nest");
  const bool isStacked = parameter.role == Parameter::Role::Stacked;
  if (parameter.isFloat || isStacked) {
    if (!isStacked && xmms_ < kArgumentXmms) return {xmm0 + xmms_++};
    return stack_.push(parameter.type.bytes(), std::max(Align(parameter.type.bytes()), kEightbyte));
  }
  // An __int128 is never split between a register and the stack, and leaves that register free.
  if (parameter.role == Parameter::Role::PairStart && gprs_ + 2 > kArgumentGprs.size()) {
    pairIsOnStack_ = true;
    return stack_.push(8, Align(16));
  }
  if (!std::exchange(pairIsOnStack_, false) && gprs_ < kArgumentGprs.size())
    return {kArgumentGprs[gprs_++]};
  return stack_.push(8, kEightbyte);
}

mir::Reg ResultPlacer::place(const Parameter& result) {
  if (result.isFloat ? xmms_ == kResultXmms : gprs_ == kResultGprs.size())
    fail("too many results for registers");
  return result.isFloat ? xmm0 + xmms_++ : kResultGprs[gprs_++];
}

}  // namespace lathe::x86
