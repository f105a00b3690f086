// Plans a parallel move for each edge on which a block starts with other registers than its
// predecessor ends with. The same parallel move gives the phis their inputs.
#pragma once

#include "regalloc/register_file.h"

namespace lathe::regalloc {

class EdgeRepair {
 public:
  EdgeRepair(const Liveness& liveness, RegisterFile& file, Plan& plan)
      : liveness_(liveness), file_(file), plan_(plan) {}

  /// After the walk. It leaves the register file empty.
  void run(const mir::Function& function);

 private:
  struct Arrival {
    /// The latest block that the value was found to be live into.
    mir::BlockId block;
    /// That block does not count on the value's slot.
    bool isDirty = false;
  };

  void prefetchAhead(std::span<const mir::Edge> edges) const;
  void repairEdge(mir::BlockId block, uint32_t predecessor);

  const Liveness& liveness_;
  RegisterFile& file_;
  Plan& plan_;
  const mir::Function* function_ = nullptr;
  Table<mir::Value, Arrival> arrivals_;
};

}  // namespace lathe::regalloc
