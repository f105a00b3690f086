// Dead-code elimination, in one backward walk over the use counts. A cycle of phis keeps itself.
#pragma once

#include "mir/function.h"

namespace lathe::opt {

/// On generic code. Removes each instruction that is not pinned and has no result with a use.
void removeDeadCode(mir::Function& function);

}  // namespace lathe::opt
