// Dead-code elimination, in one backward walk over the use counts. A cycle of phis keeps itself.
#pragma once

#include "mir/function.h"

namespace lathe::mir {

/// On generic code. Removes each instruction that has no effect and no result with a use.
void removeDeadCode(Function& function);

}  // namespace lathe::mir
