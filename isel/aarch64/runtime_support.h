// Exceptions and thread-local variables: their selectors, and the code of their rows.
#pragma once

#include "isel/aarch64/machine.h"
#include "isel/select/runtime_support.h"

namespace lathe::aarch64 {

void addRuntimeRules(isel::SelectionRules& rules);
isel::FixedCode fixedCodeOf(mir::Inst inst, const isel::PassContext& context);

/// `mrs to, tpidr_el0`
constexpr uint32_t readThreadPointer(mir::Reg to) { return 0xd53b'd040 | codeOf(to); }

}  // namespace lathe::aarch64
