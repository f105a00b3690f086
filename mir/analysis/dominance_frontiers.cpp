#include "mir/analysis/dominance_frontiers.h"

#include <algorithm>
#include <utility>

namespace lathe::mir {

void DominanceFrontiers::compute(const Function& function, const Dominators& dominators) {
  dominators_ = &dominators;
  blocksByRank_.resize(function.blocks.size());
  nextKey_.resize(function.blocks.size());
  size_t edgeCount = 0;
  for (const BlockId block : function.blocks.ids()) {
    blocksByRank_[dominators.rank(block)] = block;
    const uint32_t predecessors = function.blocks[block].predecessors.size();
    if (predecessors < 2) continue;
    edgeCount += predecessors;
    nextKey_[block] = dominators.rank(dominators.parent(block));
  }

  // The first edge into a join counts below the join's parent. A later one counts only for blocks
  // that do not dominate the source of the one before, so that no query finds a join twice.
  joins_.clear();
  firstEdge_.clear();
  changes_.clear();
  keys_.resize(2 * edgeCount);
  for (const BlockId block : blocksByRank_) {
    firstEdge_.push_back(joins_.size());
    for (const Edge& edge : function.blocks[block].successors) {
      if (function.blocks[edge.block].predecessors.size() < 2) continue;
      keys_[edgeCount + joins_.size()] =
          std::exchange(nextKey_[edge.block], dominators.rank(block));
      joins_.push_back(edge.block);
    }
  }
  firstEdge_.push_back(joins_.size());
  for (size_t node = edgeCount; node-- > 1;) {
    keys_[node] = std::min(keys_[2 * node], keys_[2 * node + 1]);
  }
}

void DominanceFrontiers::collect(BlockId block, Vector<BlockId>& found, size_t limit) {
  const uint32_t rank = dominators_->rank(block);
  uint32_t first = joins_.size() + firstEdge_[rank];
  uint32_t end = joins_.size() + firstEdge_[dominators_->rankAfter(block)];
  for (; first < end; first /= 2, end /= 2) {
    if (first % 2 != 0) collectBelow(first++, rank, found, limit);
    if (end % 2 != 0) collectBelow(--end, rank, found, limit);
  }
}

void DominanceFrontiers::collectBelow(uint32_t node, uint32_t rank, Vector<BlockId>& found,
                                      size_t limit) {
  if (keys_[node] >= rank || found.size() >= limit) return;
  changes_.push_back({node, keys_[node]});
  if (node >= joins_.size()) {
    found.push_back(joins_[node - joins_.size()]);
    keys_[node] = UINT32_MAX;
    return;
  }
  collectBelow(2 * node, rank, found, limit);
  collectBelow(2 * node + 1, rank, found, limit);
  keys_[node] = std::min(keys_[2 * node], keys_[2 * node + 1]);
}

void DominanceFrontiers::rewind() {
  for (; !changes_.empty(); changes_.pop_back()) keys_[changes_.back().node] = changes_.back().key;
}

}  // namespace lathe::mir
