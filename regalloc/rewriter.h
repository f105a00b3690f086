// Carries out a plan: writes its parallel moves into the blocks and onto the edges, and removes the
// phis. An edge out of a branch, such as a critical edge, is split only if it has moves. A spilled
// value is stored once at its definition if that is cheaper than a store at each eviction.
#pragma once

#include "mir/edit/editor.h"
#include "regalloc/parallel_move.h"
#include "regalloc/spill_slots.h"
#include "support/vector.h"

namespace lathe::regalloc {

class Rewriter {
 public:
  Rewriter(const Liveness& liveness, const Plan& plan)
      : liveness_(liveness), plan_(plan), slots_(liveness, plan) {}

  void run(mir::Function& function);

 private:
  bool isStoredAtDefinition(mir::Value value) const;
  void rewriteBlock(mir::BlockId block);
  void storeDefinitionsUpTo(Position position);
  void rewriteEdge(const EdgeMove& parallelMove);
  mir::BlockId splitEdge(mir::BlockId from, uint32_t successor);
  void emitParallelMove(const ParallelMove& parallelMove);
  void addMove(const Transfer& transfer);

  const Liveness& liveness_;
  const Plan& plan_;
  SpillSlots slots_;
  ParallelMoveResolver moves_;
  mir::Function* function_ = nullptr;
  mir::Editor editor_;
  /// In order of position, as the parallel moves are.
  Vector<mir::Value> storedAtDefinition_;
  size_t nextStore_ = 0;
  size_t nextMove_ = 0;
  Vector<mir::InstId> insts_;
};

}  // namespace lathe::regalloc
