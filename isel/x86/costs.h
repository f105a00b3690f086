// What the optimiser is told of x86-64.
#pragma once

#include "opt/target_costs.h"

namespace lathe::x86 {

opt::TargetCosts targetCosts();

}  // namespace lathe::x86
