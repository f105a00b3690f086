// The AArch64 port: AAPCS64 or Apple's variant of it, ELF, position-independent code in the small
// code model.
#pragma once

#include <memory>

#include "isel/backend.h"

namespace lathe::aarch64 {

/// It serves both conventions, and takes each function's from its machine.
std::unique_ptr<isel::Backend> makeBackend();

}  // namespace lathe::aarch64
