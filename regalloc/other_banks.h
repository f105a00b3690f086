// Hides all banks but one from the allocator, and brings them back afterwards. A GPU allocates its
// vector registers along the edges that lanes follow, and its scalar ones along those of the wave.
#pragma once

#include <utility>

#include "mir/function.h"
#include "support/vector.h"

namespace lathe::regalloc {

class OtherBanks {
 public:
  void hide(mir::Function& function, mir::Bank visible);
  void restore(mir::Function& function);

 private:
  /// In the order of their blocks.
  Vector<std::pair<mir::BlockId, mir::InstId>> phis_;
  Vector<std::pair<mir::InstId, mir::Opcode>> copyLikes_;
};

}  // namespace lathe::regalloc
