// Where the System V convention puts each parameter and result of a legal signature
// (System V AMD64 ABI, section 3.2.3).
#pragma once

#include <array>
#include <cstdint>

#include "isel/x86/machine.h"
#include "mir/signature.h"

namespace lathe::x86 {

inline constexpr std::array kArgumentGprs = {rdi, rsi, rdx, rcx, r8, r9};
inline constexpr unsigned kArgumentXmms = 8;
/// A variadic function's register save area holds the integer registers and then the vector ones.
inline constexpr unsigned kSavedGprBytes = 8 * kArgumentGprs.size();
inline constexpr unsigned kRegisterSaveBytes = kSavedGprBytes + 16 * kArgumentXmms;

struct ArgumentPlace {
  /// None for the stack.
  mir::Reg reg = mir::Reg::None;
  uint32_t stackOffset = 0;
};

/// Hands out the places of the parameters, which it must be given in order.
class ArgumentPlacer {
 public:
  ArgumentPlace place(const mir::Parameter& parameter);

  unsigned gprsUsed() const { return gprs_; }
  unsigned xmmsUsed() const { return xmms_; }
  uint32_t stackBytes() const { return stackBytes_; }

 private:
  ArgumentPlace placeOnStack(uint32_t size, Align align);

  unsigned gprs_ = 0;
  unsigned xmms_ = 0;
  uint32_t stackBytes_ = 0;
  bool pairIsOnStack_ = false;
};

/// The same for results. The third integer and the later floats follow LLVM.
class ResultPlacer {
 public:
  mir::Reg place(const mir::Parameter& result);

 private:
  unsigned gprs_ = 0;
  unsigned xmms_ = 0;
};

}  // namespace lathe::x86
