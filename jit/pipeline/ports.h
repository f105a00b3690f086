// Finds a target's port.
#pragma once

#include <memory>

#include "mir/machine.h"

namespace lathe::isel {
class Backend;
}

namespace lathe::jit {

const mir::Machine& machineFor(Arch arch);
std::unique_ptr<isel::Backend> makeBackend(Arch arch);

}  // namespace lathe::jit
