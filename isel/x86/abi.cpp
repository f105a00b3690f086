#include "isel/x86/abi.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace lathe::x86 {

using mir::Parameter;

using Convention = mir::CallingConvention;

namespace {

constexpr Align kEightbyte(8);

}  // namespace

ArgumentPlace ArgumentPlacer::placeForGhc(const Parameter& parameter) {
  constexpr std::array kGprs = {r13, rbp, r12, rbx, r14, rsi, rdi, r8, r9, r15};
  constexpr unsigned kXmms = 6;
  if (parameter.isFloat ? xmms_ == kXmms : gprs_ == kGprs.size())
    fail("ghccc has no register left for an argument");
  return {parameter.isFloat ? xmm0 + ++xmms_ : kGprs[gprs_++]};
}

/// For an integer. LLVM leaves one of under 32 bits to the rules of C.
ArgumentPlace ArgumentPlacer::placeKeepingNone(const Parameter& parameter) {
  constexpr std::array kGprs = {r12, r13, r14, r15, rdi, rsi, rdx, rcx, r8, r9, r11, rax};
  const mir::Reg reg = parameter.type.bits() < 32 ? isel::takeFirstFree(kArgumentGprs, taken_)
                                                  : isel::takeFirstFree(kGprs, taken_);
  return reg == mir::Reg::None ? stack_.push(8, kEightbyte) : ArgumentPlace{reg};
}

ArgumentPlace ArgumentPlacer::place(const Parameter& parameter) {
  if (keepsNoRegisters(convention_)) {
    isel::requireSimple(parameter);
    if (convention_ == Convention::Ghc) return placeForGhc(parameter);
    if (!parameter.isFloat) return placeKeepingNone(parameter);
  }
  if (parameter.role == Parameter::Role::SwiftSelf) return self_.take(r13, "swiftself");
  if (parameter.role == Parameter::Role::SwiftError) return error_.take(r12, "swifterror");
  if (parameter.role == Parameter::Role::StructReturn && convention_ == Convention::Swift)
    return structReturn_.take(rax, "sret");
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
  if (result.role == Parameter::Role::SwiftError) return r12;
  if (result.isFloat ? xmms_ == kResultXmms : gprs_ == kResultGprs.size())
    fail("too many results for registers");
  return result.isFloat ? xmm0 + xmms_++ : kResultGprs[gprs_++];
}

mir::RegSet unpreservedBy(const mir::Signature& signature) {
  if (signature.convention == Convention::Ghc) return machine().calleeSaved;
  if (signature.convention == Convention::PreserveNone)
    return machine().calleeSaved - mir::RegSet{rbp};
  return signature.returnsSwiftError() ? mir::RegSet{r12} : mir::RegSet();
}

}  // namespace lathe::x86
