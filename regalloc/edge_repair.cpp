#include "regalloc/edge_repair.h"

namespace lathe::regalloc {

using namespace mir;

void EdgeRepair::run(const Function& function) {
  function_ = &function;
  if (function.blocks.size() > 1) arrivals_.assign(function.values.size());
  file_.releaseAll();
  for (const BlockId block : function.blocks.ids()) {
    if (!choosesEntry(function, block)) continue;
    for (const Value value : liveness_.liveInto(block)) arrivals_[value] = {block};
    for (const Occupant& occupant : plan_.occupantsOf(plan_.entries[block])) {
      arrivals_[occupant.value].isDirty = occupant.isDirty;
    }
    const std::span<const Edge> predecessors = function.blocks[block].predecessors.span();
    for (uint32_t at = 0; at < predecessors.size(); ++at) {
      prefetchAhead(predecessors.subspan(at));
      repairEdge(block, at);
    }
  }
}

/// The many predecessors of a block in a huge function lie far apart, so each would miss the cache.
void EdgeRepair::prefetchAhead(std::span<const Edge> edges) const {
  constexpr size_t kLead = 4;
  if (edges.size() <= 2 * kLead) return;
  __builtin_prefetch(&function_->blocks[edges[2 * kLead].block].successors);
  __builtin_prefetch(&function_->blocks[edges[2 * kLead].block].frequency);
  __builtin_prefetch(&plan_.exits[edges[2 * kLead].block]);
  const Edge near = edges[kLead];
  __builtin_prefetch(&function_->blocks[near.block].successors[near.peer]);
  __builtin_prefetch(plan_.occupantsOf(plan_.exits[near.block]).data());
}

void EdgeRepair::repairEdge(BlockId block, uint32_t predecessor) {
  const Edge edge = function_->blocks[block].predecessors[predecessor];
  const Block& source = function_->blocks[edge.block];
  const float frequency = source.frequency * source.successors[edge.peer].probability;
  const auto first = static_cast<uint32_t>(plan_.transfers.size());

  for (const Occupant& leaving : plan_.occupantsOf(plan_.exits[edge.block])) {
    file_.put(leaving.value, leaving.reg);
    const Arrival arrival = arrivals_[leaving.value];
    if (leaving.isDirty && arrival.block == block && !arrival.isDirty) {
      plan_.save(leaving.value, leaving.reg, file_.unitsOf(leaving.value), frequency);
    }
  }
  const std::span<const Occupant> arriving = plan_.occupantsOf(plan_.entries[block]);
  for (const Occupant& occupant : arriving) {
    const Value value = occupant.value;
    if (liveness_.rangeOf(value).defBlock == block || file_.regOf(value) == occupant.reg) continue;
    plan_.transfer({value, file_.regOf(value)}, {value, occupant.reg}, file_.unitsOf(value));
  }
  for (const InstId id : function_->phisOf(block)) {
    const Inst phi = function_->insts[id];
    if (!liveness_.rangeOf(phi.def()).firstUse) continue;
    const Place from = {phi.use(predecessor), file_.regOf(phi.use(predecessor))};
    const Place to = {phi.def(), plan_.spills[phi.def()].defReg};
    if (from.isInRegister() && from.reg == to.reg) continue;
    // A phi in a slot that is its own input never changes there.
    if (from.value == to.value && !to.isInRegister()) continue;
    plan_.transfer(from, to, file_.unitsOf(phi.def()));
  }

  if (const auto count = static_cast<uint32_t>(plan_.transfers.size()) - first; count > 0) {
    RegSet busy = file_.occupied();
    for (const Occupant& occupant : arriving) {
      for (unsigned unit = 0; unit < file_.unitsOf(occupant.value); ++unit) {
        busy.insert(occupant.reg + unit);
      }
    }
    plan_.edgeMoves.push_back({{first, count, file_.sparesOutside(busy)}, edge.block, edge.peer});
  }
  file_.releaseAll();
}

}  // namespace lathe::regalloc
