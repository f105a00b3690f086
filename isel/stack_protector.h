// The stack protector: which functions get a canary, and the code that sets and checks it.
// The value of the guard goes from memory to the canary within one machine instruction, so it is
// never spilled where an overrun could reach it. stack_area.h places the slots.
#pragma once

#include "isel/select/selector.h"

namespace lathe::isel {

/// On generic code, before any stage has added slots. If the function's level calls for a canary,
/// adds its slot and marks the locals whose addresses are taken.
void planStackProtector(mir::Function& function);

/// None if the function has no canary.
mir::SlotId canaryOf(const mir::Function& function);

/// Both machine instructions are `temporary = Slot, guard, Symbol to call on failure`. The guard is
/// a Symbol, or an Imm offset from the thread pointer.
void emitOnCanary(Selector& s, mir::Opcode opcode);

}  // namespace lathe::isel
