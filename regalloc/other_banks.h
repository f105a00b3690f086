// Hides all banks but one from the allocator, and brings them back afterwards. A GPU allocates its
// vector registers along the edges that lanes follow, and its scalar ones along those of the wave.
#pragma once

#include <utility>
#include <vector>

#include "mir/function.h"

namespace lathe::regalloc {

class OtherBanks {
 public:
  void hide(mir::Function& function, mir::Bank visible);
  void restore(mir::Function& function);

 private:
  /// In the order of their blocks.
  std::vector<std::pair<mir::BlockId, mir::InstId>> phis_;
  std::vector<std::pair<mir::InstId, mir::Opcode>> gathers_;
};

}  // namespace lathe::regalloc
