// Selects stack maps and patch points on a CPU. Both start with their id and their size in bytes. A
// PATCHPOINT goes on with its target, a count, and so many arguments that are not recorded.
//
// Each recorded value is its size and then a register, a slot, a number or an address. An address
// with the size 0 is the value itself.
#pragma once

#include "isel/select/selector.h"

namespace lathe::isel {

using EmitStore = void (*)(Selector&, mir::Value, const Address&);

void selectStackMap(Selector& s, mir::Inst inst);

/// Of the call that follows a G_PATCHPOINT, whose arguments may be in any registers.
void selectAnyRegisterPatchPoint(Selector& s, mir::Inst call);
/// Of such a call in a convention, which has given these operands their registers.
void selectPatchPoint(Selector& s, mir::Inst call, std::span<const mir::Operand> results,
                      std::span<const mir::Operand> arguments, mir::Operand clobbers,
                      EmitStore store);

}  // namespace lathe::isel
