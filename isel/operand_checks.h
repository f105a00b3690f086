// What keeps a CPU's encoder from writing nonsense for operands that its instruction cannot take.
#pragma once

#include "mir/machine.h"

namespace lathe::isel {

/// For a register where an instruction takes one of the other bank.
[[noreturn, gnu::cold]] void refuseBank(const mir::Machine& machine, mir::Reg reg);

}  // namespace lathe::isel
