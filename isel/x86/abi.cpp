#include "isel/x86/abi.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace lathe::x86 {

using mir::Parameter;

ArgumentPlace ArgumentPlacer::place(const Parameter& parameter) {
  constexpr Align kEightbyte(8);
  if (parameter.role == Parameter::Role::ByValue) {
    return placeOnStack(std::max(parameter.size, 1U), std::max(parameter.align, kEightbyte));
  }
  if (parameter.isFloat) {
    if (xmms_ < kArgumentXmms) return {xmm0 + xmms_++};
    return placeOnStack(parameter.type.bytes(),
                        std::max(Align(parameter.type.bytes()), kEightbyte));
  }
  // An __int128 is never split between a register and the stack, and leaves that register free.
  if (parameter.role == Parameter::Role::PairStart && gprs_ + 2 > kArgumentGprs.size()) {
    pairIsOnStack_ = true;
    return placeOnStack(8, Align(16));
  }
  if (!std::exchange(pairIsOnStack_, false) && gprs_ < kArgumentGprs.size())
    return {kArgumentGprs[gprs_++]};
  return placeOnStack(8, kEightbyte);
}

ArgumentPlace ArgumentPlacer::placeOnStack(uint32_t size, Align align) {
  constexpr uint64_t kLimit = uint64_t{1} << 29;
  const uint64_t offset = align.roundUp(stackBytes_);
  if (offset + size > kLimit) fail("a call's arguments take more than 512 MiB of stack");
  stackBytes_ = static_cast<uint32_t>(Align(8).roundUp(offset + size));
  return {mir::Reg::None, static_cast<uint32_t>(offset)};
}

mir::Reg ResultPlacer::place(const Parameter& result) {
  constexpr std::array kGprs = {rax, rdx, rcx};
  constexpr unsigned kXmms = 4;
  if (result.isFloat ? xmms_ == kXmms : gprs_ == kGprs.size())
    fail("too many results for registers");
  return result.isFloat ? xmm0 + xmms_++ : kGprs[gprs_++];
}

}  // namespace lathe::x86
