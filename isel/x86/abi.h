// Where the System V convention puts each parameter and result of a legal signature
// (System V AMD64 ABI, section 3.2.3).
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
inline constexpr std::array kResultGprs = {rax, rdx, rcx};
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
  ArgumentPlace place(const mir::Parameter& parameter);

  unsigned gprsUsed() const { return gprs_; }
  unsigned xmmsUsed() const { return xmms_; }
  uint32_t stackBytes() const { return stack_.bytes(); }

 private:
  unsigned gprs_ = 0;
  unsigned xmms_ = 0;
  isel::ArgumentStack stack_;
  isel::ReservedRegister nest_;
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

}  // namespace lathe::x86
