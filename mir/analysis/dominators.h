// The dominator tree of a function whose blocks are all reachable, in any order. Computing it takes
// near-linear time, and each query constant time.
#pragma once

#include <cstdint>
#include <vector>

#include "mir/function.h"

namespace lathe::mir {

class Dominators {
 public:
  void compute(const Function& function);

  /// The immediate dominator. The entry block has none.
  BlockId parent(BlockId block) const { return nodes_[block].parent; }
  /// Every block dominates itself.
  bool dominates(BlockId above, BlockId below) const {
    return rank(above) <= rank(below) && rank(below) < rankAfter(above);
  }

  /// The block's place in a preorder walk of the tree.
  uint32_t rank(BlockId block) const { return nodes_[block].rank; }
  /// The first rank past those of the blocks that it dominates.
  uint32_t rankAfter(BlockId block) const { return nodes_[block].rankAfter; }

 private:
  /// Counts blocks in the order in which a depth-first search meets them.
  using VertexId = Index<struct VertexTag>;

  struct Node {
    VertexId vertex;
    BlockId parent;
    uint32_t rank = 0;
    uint32_t rankAfter = 0;
  };

  /// The names are those of Lengauer and Tarjan's paper.
  struct Vertex {
    BlockId block;
    VertexId parent;
    VertexId semi;
    VertexId label;
    VertexId ancestor;
    VertexId dominator;
    VertexId bucket;
    VertexId nextInBucket;
    uint32_t successorsSeen = 0;
    uint32_t subtreeSize = 1;
  };

  bool computeInOrder(const Function& function);
  void search(const Function& function);
  void findParents(const Function& function);
  VertexId leastSemiAbove(VertexId start);
  void assignRanks();

  Table<BlockId, Node> nodes_;
  Table<VertexId, Vertex> vertices_;
};

}  // namespace lathe::mir
