// The AAPCS64 side of legalization: how illegal types are passed and returned, which is as LLVM
// does it, and how a va_list is read.
#pragma once

#include "isel/legalize/rules.h"

namespace lathe::aarch64 {

/// Adds the rules for calls, G_VAARG and G_VACOPY.
void addAbiRules(isel::LegalityRules& rules);

}  // namespace lathe::aarch64
