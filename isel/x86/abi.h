// Where the System V convention puts each parameter and result of a legal signature
// (System V AMD64 ABI, section 3.2.3), and where LLVM's own conventions depart from it.
#pragma once

#include <array>
#include <cstdint>

#include "isel/select/argument_place.h"
#include "isel/x86/machine.h"
#include "mir/signature.h"

namespace lathe::x86 {

inline constexpr std::array kArgumentGprs = {rdi, rsi, rdx, rcx, r8, r9};
inline constexpr unsigned kArgumentXmms = 8;
/// The third integer and the later floats follow LLVM.
inline constexpr std::array kResultGprs = {rax, rdx, rcx, r8};
/// Only swiftcc has the fourth.
constexpr unsigned resultGprsOf(mir::CallingConvention convention) {
  return convention == mir::CallingConvention::Swift ? 4 : 3;
}
inline constexpr unsigned kResultXmms = 4;
/// A variadic function's register save area holds the integer registers and then the vector ones.
inline constexpr unsigned kSavedGprBytes = 8 * kArgumentGprs.size();
inline constexpr unsigned kRegisterSaveBytes = kSavedGprBytes + 16 * kArgumentXmms;

/// The offsets in a va_list (section 3.5.7).
namespace va_field {
/// These two tell where in the save area the next register of their bank is.
inline constexpr int32_t kGprOffset = 0;
inline constexpr int32_t kVectorOffset = 4;
inline constexpr int32_t kStack = 8;
inline constexpr int32_t kSaveArea = 16;
inline constexpr int32_t kSize = 24;
}  // namespace va_field

using isel::ArgumentPlace;

/// Hands out the places of the parameters, which it must be given in order.
class ArgumentPlacer {
 public:
  explicit ArgumentPlacer(mir::CallingConvention convention = mir::CallingConvention::C)
      : convention_(convention) {}

  ArgumentPlace place(const mir::Parameter& parameter);

  unsigned gprsUsed() const { return gprs_; }
  unsigned xmmsUsed() const { return xmms_; }
  uint32_t stackBytes() const { return stack_.bytes(); }

 private:
  ArgumentPlace placeForGhc(const mir::Parameter& parameter);
  ArgumentPlace placeKeepingNone(const mir::Parameter& parameter);

  mir::CallingConvention convention_;
  unsigned gprs_ = 0;
  unsigned xmms_ = 0;
  mir::RegSet taken_;
  isel::ArgumentStack stack_;
  isel::ReservedRegister nest_;
  isel::ReservedRegister self_;
  isel::ReservedRegister error_;
  isel::ReservedRegister structReturn_;
  bool pairIsOnStack_ = false;
};

/// The same for results.
class ResultPlacer {
 public:
  mir::Reg place(const mir::Parameter& result);

 private:
  unsigned gprs_ = 0;
  unsigned xmms_ = 0;
};

/// What a System V callee keeps, and one with this signature does not.
mir::RegSet unpreservedBy(const mir::Signature& signature);

}  // namespace lathe::x86
