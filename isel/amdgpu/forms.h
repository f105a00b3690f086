// Checks selected or allocated code against instructions.def: the kind, bank and size of each
// operand, and the successors of each terminator. The later stages take those for granted.
#pragma once

#include "mir/function.h"

namespace lathe::amdgpu {

void checkForms(const mir::Function& function);

}  // namespace lathe::amdgpu
