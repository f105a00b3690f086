// Which generic instructions the scalar unit can do, and which give each lane a result of its own.
#pragma once

#include "regbank/lanes/uniformity.h"

namespace lathe::amdgpu {

regbank::LaneRules laneRules();

}  // namespace lathe::amdgpu
