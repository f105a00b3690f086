// Which generic instructions the AArch64 selector accepts, and how the others are rewritten.
#pragma once

#include "isel/legalize/rules.h"

namespace lathe::aarch64 {

isel::LegalityRules legalityRules(Features features);

}  // namespace lathe::aarch64
