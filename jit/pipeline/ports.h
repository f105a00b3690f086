// Finds a target's port.
#pragma once

#include <memory>

#include "mir/machine.h"

namespace lathe::isel {
class Backend;
}

namespace lathe::jit {

/// The target is `requested`, or else the one that is `named`, or else this machine.
Arch chooseTarget(std::optional<Arch> requested, std::string_view named);

const mir::Machine& machineFor(Arch arch);
std::unique_ptr<isel::Backend> makeBackend(Arch arch);

}  // namespace lathe::jit
