// Checks everything that the next stage takes for granted, so that none of them has to.
//
// A value narrower than its register has unspecified upper bits, at every stage: an s1 is bit 0 and
// nothing more. Whoever needs those bits extends the value, or proves from its definition what they
// are.
#pragma once

#include "mir/function.h"

namespace lathe::mir {

/// Fails, naming the block and instruction, unless the function is well formed for its stage.
void verify(const Function& function);

}  // namespace lathe::mir
