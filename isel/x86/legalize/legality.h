// Which generic instructions the x86-64 selector accepts, and how the others are rewritten.
#pragma once

#include "isel/legalize/rules.h"
#include "support/target.h"

namespace lathe::x86 {

/// Takes a few microseconds, so keep the rules for as long as the features stay the same.
isel::LegalityRules legalityRules(Features features);

}  // namespace lathe::x86
