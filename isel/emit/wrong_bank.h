// The verifier knows registers, but not which bank an instruction takes them from. Encoders do.
#pragma once

#include "mir/machine.h"
#include "support/error.h"

namespace lathe::isel {

[[noreturn, gnu::cold, gnu::noinline]] inline void refuseBank(const mir::Machine& machine,
                                                              mir::Reg reg) {
  fail("an instruction has $", machine.registerNames[numberOf(reg)],
       " where it takes a register of the other bank");
}

}  // namespace lathe::isel
