// Sees to it that no two indirect jumps lead to the same block. Such an edge cannot be split, so
// the register allocator's moves for it go where the label is, and there is room for only one set.
#pragma once

#include "mir/function.h"

namespace lathe::isel {

/// For generic code. Jumps with the same targets come together in one block. Where the targets only
/// overlap, the smaller group compares the address with each shared label and branches there.
void separateIndirectJumps(mir::Function& function);

}  // namespace lathe::isel
