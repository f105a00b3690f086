// Holds a function to what its attributes and its callees forbid. The stages avoid such code where
// they have a choice; these checks refuse the function where they had none.
#pragma once

#include "mir/function.h"

namespace lathe::isel {

/// On generic code. Fails for a call that its callee bans, and notes one that it warns of.
void checkCallBans(const mir::Function& function, std::vector<SymbolId>& warnedCallees);

/// On generic code. A function without implicit floats that has no explicit ones either must not
/// touch the float registers at all.
void settleFloatRegisters(mir::Function& function);

/// On selected code. Fails if it needs a register that it may not use.
void checkRegisterUse(const mir::Function& function);

}  // namespace lathe::isel
