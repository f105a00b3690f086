// The instructions of branch protection. They lie in the hint space, so a CPU that lacks the
// extensions runs them as nops.
#pragma once

#include <cstdint>

namespace lathe::aarch64 {

enum class Hint : uint8_t {
  Nop = 0,
  StripLinkRegister = 7,      ///< xpaclri
  SignWithAKey = 25,          ///< paciasp; a call may land on it, and on the next
  SignWithBKey = 27,          ///< pacibsp
  AuthenticateWithAKey = 29,  ///< autiasp
  AuthenticateWithBKey = 31,  ///< autibsp
  CallTarget = 34,            ///< bti c
  JumpTarget = 36,            ///< bti j
};

constexpr uint32_t wordOf(Hint hint) { return 0xd503'201f | static_cast<uint32_t>(hint) << 5; }

}  // namespace lathe::aarch64
