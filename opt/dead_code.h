// Dead-code elimination, in one backward walk over the use counts. A cycle of phis keeps itself.
#pragma once

#include "mir/function.h"

namespace lathe::opt {

/// On generic code. Removes each instruction that is not pinned and has no result with a use.
void removeDeadCode(mir::Function& function);

/// Removes the phis of loops that only keep each other in use, with what feeds them. It marks what
/// the instructions with effects need, and sweeps the rest.
class DeadCycles {
 public:
  void remove(mir::Function& function);

 private:
  Table<mir::InstId, uint8_t> isLive_;
  Vector<mir::InstId> pending_;
};

}  // namespace lathe::opt
