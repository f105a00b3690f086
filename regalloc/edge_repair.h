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
  /// Blocks and edges are counted through all functions, so that these need no clearing.
  struct Arrival {
    /// The latest block that the value was found to be live into.
    uint64_t block = 0;
    /// The latest edge at whose source it is in a register, which is `leavesIn`.
    uint64_t edge = 0;
    mir::Reg leavesIn = mir::Reg::None;
    /// That block does not count on the value's slot.
    bool isDirty = false;
  };

  mir::Reg originOf(mir::Value value) const {
    return arrivals_[value].edge == edgeCount_ ? arrivals_[value].leavesIn : mir::Reg::None;
  }
  void prefetchAhead(std::span<const mir::Edge> edges) const;
  void repairEdge(mir::BlockId block, std::span<const mir::InstId> phis, uint32_t predecessor);
  void insertRegisters(std::span<const Occupant> occupants, mir::RegSet& registers) const;

  const Liveness& liveness_;
  RegisterFile& file_;
  Plan& plan_;
  const mir::Function* function_ = nullptr;
  Table<mir::Value, Arrival> arrivals_;
  uint64_t blockCount_ = 0;
  uint64_t edgeCount_ = 0;
};

}  // namespace lathe::regalloc
