#include "isel/operand_checks.h"

#include "support/error.h"

namespace lathe::isel {

using namespace mir;

void refuseBank(const Machine& machine, Reg reg) {
  fail("an instruction has $", machine.registerNames[numberOf(reg)],
       " where it takes a register of the other bank");
}

}  // namespace lathe::isel
