// Where AAPCS64 (section 6.8) and Apple's variant of it put each parameter and result of a legal
// signature, and where LLVM's own conventions depart from them.
#pragma once

#include <cstdint>

#include "isel/aarch64/machine.h"
#include "isel/select/argument_place.h"
#include "mir/function.h"

namespace lathe::aarch64 {

/// In each bank, for arguments and for results.
inline constexpr unsigned kArgumentRegisters = 8;
/// A variadic function's register save area holds the integer registers and then the vector ones.
inline constexpr unsigned kSavedGprBytes = 8 * kArgumentRegisters;
inline constexpr unsigned kRegisterSaveBytes = kSavedGprBytes + 16 * kArgumentRegisters;

/// The offsets in AAPCS64's va_list. Apple's is the first field alone.
namespace va_field {
inline constexpr int32_t kStack = 0;
inline constexpr int32_t kGprTop = 8;
inline constexpr int32_t kVectorTop = 16;
/// Each is negative while saved registers are left, and counts from its top.
inline constexpr int32_t kGprOffset = 24;
inline constexpr int32_t kVectorOffset = 28;
inline constexpr int32_t kSize = 32;
}  // namespace va_field

/// Apple packs named arguments on the stack, and passes all the others there.
inline bool followsApple(const mir::Function& function) {
  return function.machine().arch == Arch::AppleArm64;
}

/// Hands out the places of the signature's parameters, which it must be given in order.
class ArgumentPlacer {
 public:
  ArgumentPlacer(const mir::Signature& signature, bool isApple)
      : signature_(&signature), isApple_(isApple) {}

  isel::ArgumentPlace place(const mir::Parameter& parameter);

  unsigned gprsUsed() const { return gprs_; }
  unsigned vectorsUsed() const { return vectors_; }
  uint32_t stackBytes() const { return stack_.bytes(); }

 private:
  isel::ArgumentPlace placeForGhc(const mir::Parameter& parameter);
  isel::ArgumentPlace placeKeepingNone(const mir::Parameter& parameter);
  unsigned registersForArrayAt(size_t first) const;
  isel::ArgumentPlace placeOnStack(const mir::Parameter& parameter, bool isAppleExtra);

  const mir::Signature* signature_;
  bool isApple_;
  size_t next_ = 0;
  unsigned gprs_ = 0;
  unsigned vectors_ = 0;
  isel::ArgumentStack stack_;
  isel::ReservedRegister structReturn_;
  isel::ReservedRegister nest_;
  isel::ReservedRegister self_;
  isel::ReservedRegister error_;
  mir::RegSet taken_;
  /// The last parameter was part of an array on the stack, and so is the next.
  bool continuesArray_ = false;
};

class ResultPlacer {
 public:
  mir::Reg place(const mir::Parameter& result);

 private:
  unsigned gprs_ = 0;
  unsigned vectors_ = 0;
};

/// What a callee keeps in AAPCS64, and one with this signature does not.
mir::RegSet unpreservedBy(const mir::Signature& signature);

}  // namespace lathe::aarch64
