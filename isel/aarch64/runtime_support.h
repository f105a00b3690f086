// Exceptions and thread-local variables: their selectors, and the code of their rows.
#pragma once

#include "isel/runtime_support.h"

namespace lathe::aarch64 {

void addRuntimeRules(isel::SelectionRules& rules);
isel::FixedCode fixedCodeOf(mir::Inst inst, isel::ObjectBuilder& object);

}  // namespace lathe::aarch64
