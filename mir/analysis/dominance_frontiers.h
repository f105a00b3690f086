// Lists dominance frontiers without storing them, since their total size can be quadratic. It keeps
// one entry for each edge into a join, and a query costs a logarithm for each block that it finds.
#pragma once

#include <cstdint>

#include "mir/analysis/dominators.h"
#include "support/vector.h"

namespace lathe::mir {

class DominanceFrontiers {
 public:
  /// `dominators` must outlive the queries.
  void compute(const Function& function, const Dominators& dominators);

  /// Appends the frontier of `block` to `found`. To keep an iterated frontier linear, each edge is
  /// followed only once until `rewind`, so blocks that were found before may be left out. It
  /// stops once `found` has `limit` blocks.
  void collect(BlockId block, Vector<BlockId>& found, size_t limit = SIZE_MAX);
  void rewind();

 private:
  struct Change {
    uint32_t node;
    uint32_t key;
  };

  void collectBelow(uint32_t node, uint32_t rank, Vector<BlockId>& found, size_t limit);

  const Dominators* dominators_ = nullptr;
  /// The targets of the edges, sorted by the ranks of their sources.
  Vector<BlockId> joins_;
  /// For each rank, where the edges that leave it start.
  Vector<uint32_t> firstEdge_;
  /// A binary tree of minima whose leaves are the edges' keys. An edge puts its target in the
  /// frontier of those dominators of its source whose rank is above its key.
  Vector<uint32_t> keys_;
  Vector<Change> changes_;
  Vector<BlockId> blocksByRank_;
  Table<BlockId, uint32_t> nextKey_;
};

}  // namespace lathe::mir
