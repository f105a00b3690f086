// What the optimiser is told of AArch64.
#pragma once

#include "opt/target_costs.h"

namespace lathe::aarch64 {

opt::TargetCosts targetCosts();

}  // namespace lathe::aarch64
