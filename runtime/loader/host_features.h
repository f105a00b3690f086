// Asks this machine's CPU for the features that Lathe makes use of.
#pragma once

#include "support/target.h"

namespace lathe::runtime {

Features hostFeatures();

}  // namespace lathe::runtime
