// The x86-64 port: System V, ELF, position-independent code in the small code model.
#pragma once

#include <memory>

#include "isel/backend.h"

namespace lathe::x86 {

std::unique_ptr<isel::Backend> makeBackend();

}  // namespace lathe::x86
