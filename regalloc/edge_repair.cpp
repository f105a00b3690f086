#include "regalloc/edge_repair.h"

namespace lathe::regalloc {

using namespace mir;

void EdgeRepair::run(const Function& function) {
  function_ = &function;
  if (function.blocks.size() > 1 && arrivals_.size() < function.values.size())
    arrivals_.resize(function.values.size());
  file_.releaseAll();
  for (const BlockId block : function.blocks.ids()) {
    if (!choosesEntry(function, block)) continue;
    const uint64_t number = ++blockCount_;
    for (const Value value : liveness_.liveInto(block)) {
      arrivals_[value].block = number;
      arrivals_[value].isDirty = false;
    }
    for (const Occupant& occupant : plan_.occupantsOf(plan_.entries[block])) {
      arrivals_[occupant.value].isDirty = occupant.isDirty;
    }
    const std::span<const Edge> predecessors = function.blocks[block].predecessors.span();
    const std::span<const InstId> phis = function.phisOf(block);
    for (uint32_t at = 0; at < predecessors.size(); ++at) {
      prefetchAhead(predecessors.subspan(at));
      repairEdge(block, phis, at);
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

void EdgeRepair::repairEdge(BlockId block, std::span<const InstId> phis, uint32_t predecessor) {
  const Edge edge = function_->blocks[block].predecessors[predecessor];
  const Block& source = function_->blocks[edge.block];
  const float frequency = source.frequency * source.successors[edge.peer].probability;
  const auto first = static_cast<uint32_t>(plan_.transfers.size());

  ++edgeCount_;
  const std::span<const Occupant> departing = plan_.occupantsOf(plan_.exits[edge.block]);
  for (const Occupant& leaving : departing) {
    Arrival& arrival = arrivals_[leaving.value];
    arrival.edge = edgeCount_;
    arrival.leavesIn = leaving.reg;
    if (leaving.isDirty && arrival.block == blockCount_ && !arrival.isDirty) {
      plan_.save(leaving.value, leaving.reg, file_.unitsOf(leaving.value), frequency);
    }
  }
  const std::span<const Occupant> arriving = plan_.occupantsOf(plan_.entries[block]);
  for (const Occupant& occupant : arriving) {
    const Value value = occupant.value;
    const Reg origin = originOf(value);
    if (origin == occupant.reg || liveness_.rangeOf(value).defBlock == block) continue;
    plan_.transfer({value, origin}, {value, occupant.reg}, file_.unitsOf(value));
  }
  for (const InstId id : phis) {
    const Inst phi = function_->insts[id];
    if (!liveness_.rangeOf(phi.def()).firstUse) continue;
    const Place from = {phi.use(predecessor), originOf(phi.use(predecessor))};
    const Place to = {phi.def(), plan_.spills[phi.def()].defReg};
    if (from.isInRegister() && from.reg == to.reg) continue;
    // A phi in a slot that is its own input never changes there.
    if (from.value == to.value && !to.isInRegister()) continue;
    plan_.transfer(from, to, file_.unitsOf(phi.def()));
  }

  if (const auto count = static_cast<uint32_t>(plan_.transfers.size()) - first; count > 0) {
    RegSet busy;
    insertRegisters(departing, busy);
    insertRegisters(arriving, busy);
    plan_.edgeMoves.push_back({{first, count, file_.sparesOutside(busy)}, edge.block, edge.peer});
  }
}

void EdgeRepair::insertRegisters(std::span<const Occupant> occupants, RegSet& registers) const {
  for (const Occupant& occupant : occupants) {
    registers.insert(occupant.reg);
    for (unsigned unit = 1; unit < file_.unitsOf(occupant.value); ++unit)
      registers.insert(occupant.reg + unit);
  }
}

}  // namespace lathe::regalloc
