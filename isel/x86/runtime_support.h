// Exceptions, thread-local variables and long jumps: their selectors, and the code of their rows.
#pragma once

#include "isel/select/runtime_support.h"

namespace lathe::x86 {

void addRuntimeRules(isel::SelectionRules& rules);
isel::FixedCode fixedCodeOf(mir::Inst inst, const isel::PassContext& context);

/// `mov to, fs:[offset]`
isel::FixedCode loadFromThreadBlock(mir::Reg to, int32_t offset);

}  // namespace lathe::x86
