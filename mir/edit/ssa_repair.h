// Brings generic code back into SSA form after its control flow has changed. The blocks must be
// ordered and have their frequencies.
#pragma once

#include "mir/function.h"

namespace lathe::mir {

/// Makes each use that its definition does not dominate read what that definition last gave, by
/// way of phis or memory. On a path that has not passed the definition, the use is undefined.
void restoreDominance(Function& function);

/// Puts the input of each phi that has only one in place of its result.
void removeSingleInputPhis(Function& function);

}  // namespace lathe::mir
