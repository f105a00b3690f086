#include "mir/analysis/loop_forest.h"

#include <utility>

namespace lathe::mir {

void LoopForest::compute(const Function& function) {
  visits_.assign(function.blocks.size());
  postorder_.clear();
  size_t arcCount = 0;
  for (const Block& block : function.blocks) arcCount += block.successors.size();
  arcs_.resize(arcCount);

  uint32_t arcsTaken = 0;
  const auto enter = [&](BlockId block, BlockId caller) {
    visits_[block].caller = caller;
    visits_[block].node.firstArc = ArcId(arcsTaken);
    arcsTaken += function.blocks[block].successors.size();
    return block;
  };
  for (BlockId block = enter(Function::kEntry, {}); block;) {
    Visit& visit = visits_[block];
    const List<Edge>& successors = function.blocks[block].successors;
    if (visit.successorsSeen == successors.size()) {
      if (visit.node.isHeader()) gatherLoop(block);
      visit.isFinished = true;
      postorder_.push_back(block);
      block = visit.caller;
      continue;
    }

    // The finished loops around the edge's target are exactly those that the edge enters.
    const ArcId id(visit.node.firstArc.index() + visit.successorsSeen);
    const BlockId target = outermost(successors[visit.successorsSeen++].block);
    Node& node = visits_[target].node;
    const bool isBack = node.isReachable() && !visits_[target].isFinished;
    arcs_[id] = {block, target, std::exchange(isBack ? node.backArcs : node.entries, id), isBack};
    if (!isBack) ++node.entryCount;
    if (!node.isReachable()) block = enter(target, block);
  }
}

/// The header of the outermost finished loop around `block`, or else the block itself.
BlockId LoopForest::outermost(BlockId block) {
  while (const BlockId above = visits_[block].absorbedBy) {
    if (visits_[above].absorbedBy) visits_[block].absorbedBy = visits_[above].absorbedBy;
    block = visits_[block].absorbedBy;
  }
  return block;
}

/// Walks back from the header. The search has seen no edge yet that enters the loop from the side,
/// so the walk cannot stray.
void LoopForest::gatherLoop(BlockId header) {
  pending_.assign(1, node(header).backArcs);
  while (!pending_.empty()) {
    ArcId id = pending_.back();
    pending_.pop_back();
    for (; id; id = arcs_[id].next) {
      const BlockId member = outermost(arcs_[id].source);
      if (member == header) continue;
      visits_[member].absorbedBy = visits_[member].node.parent = header;
      pending_.push_back(node(member).entries);
    }
  }
}

}  // namespace lathe::mir
