#include "mir/analysis/dominators.h"

#include <algorithm>
#include <utility>

namespace lathe::mir {

const Dominators& Function::dominators() const {
  if (!dominators_) dominators_ = std::make_shared<Dominators>();
  if (dominatorsVersion_ != graphVersion_) dominators_->compute(*this);
  dominatorsVersion_ = graphVersion_;
  return *dominators_;
}

void Dominators::compute(const Function& function) {
  if (computeInOrder(function)) return;
  nodes_.assign(function.blocks.size());
  vertices_.clear();
  search(function);
  findParents(function);
  assignRanks();
}

/// Cooper, Harvey and Kennedy's algorithm (2001). Where the blocks are in order and the loops
/// reducible, as nearly always, it takes one pass. False if they are not, or if it would take too
/// long.
bool Dominators::computeInOrder(const Function& function) {
  constexpr int64_t kStepsPerBlock = 16;
  const uint32_t count = function.blocks.size();
  // `rankAfter` first holds the size of the subtree.
  nodes_.assign(count, {.rankAfter = 1});
  int64_t steps = kStepsPerBlock * count;
  for (const BlockId block : IndexRange<BlockId>(1, count)) {
    BlockId common;
    for (Edge edge : function.blocks[block].predecessors) {
      if (edge.block >= block) continue;
      if (!common) common = edge.block;
      for (; common != edge.block; --steps) {
        BlockId& later = common > edge.block ? common : edge.block;
        later = nodes_[later].parent;
      }
      if (steps < 0) return false;
    }
    if (!common) return false;
    nodes_[block].parent = common;
  }
  for (uint32_t index = count; index-- > 1;) {
    const Node& node = nodes_[BlockId(index)];
    nodes_[node.parent].rankAfter += node.rankAfter;
  }
  for (Node& node : nodes_) {
    if (node.parent)
      node.rank = std::exchange(nodes_[node.parent].rankAfter,
                                nodes_[node.parent].rankAfter + node.rankAfter);
    node.rankAfter = node.rank + 1;
  }
  for (const BlockId block : function.blocks.ids()) {
    for (const Edge& edge : function.blocks[block].successors) {
      if (edge.block <= block && !dominates(edge.block, block)) return false;
    }
  }
  return true;
}

void Dominators::search(const Function& function) {
  const auto visit = [&](BlockId block, VertexId parent) {
    const VertexId id(vertices_.size());
    vertices_.add({.block = block, .parent = parent, .semi = id, .label = id});
    return nodes_[block].vertex = id;
  };
  for (VertexId at = visit(Function::kEntry, {}); at;) {
    Vertex& vertex = vertices_[at];
    const List<Edge>& successors = function.blocks[vertex.block].successors;
    if (vertex.successorsSeen == successors.size()) {
      at = vertex.parent;
      continue;
    }
    const BlockId next = successors[vertex.successorsSeen++].block;
    if (!nodes_[next].vertex) at = visit(next, at);
  }
}

/// The paper's "eval", with path halving in place of recursion.
Dominators::VertexId Dominators::leastSemiAbove(VertexId start) {
  const auto keepLeast = [&](VertexId& least, VertexId other) {
    if (vertices_[other].semi < vertices_[least].semi) least = other;
  };
  VertexId least = vertices_[start].label;
  for (VertexId at = start; vertices_[at].ancestor; at = vertices_[at].ancestor) {
    Vertex& vertex = vertices_[at];
    const Vertex& above = vertices_[vertex.ancestor];
    if (above.ancestor) {
      keepLeast(vertex.label, above.label);
      vertex.ancestor = above.ancestor;
    }
    keepLeast(least, vertex.label);
  }
  return least;
}

void Dominators::findParents(const Function& function) {
  for (uint32_t index = vertices_.size() - 1; index > 0; --index) {
    const VertexId id(index);
    Vertex& vertex = vertices_[id];
    for (const Edge& edge : function.blocks[vertex.block].predecessors) {
      // An earlier vertex is not in the forest yet, and stands for itself.
      const VertexId source = nodes_[edge.block].vertex;
      vertex.semi =
          std::min(vertex.semi, source < id ? source : vertices_[leastSemiAbove(source)].semi);
    }
    vertex.nextInBucket = std::exchange(vertices_[vertex.semi].bucket, id);
    vertex.ancestor = vertex.parent;

    VertexId waiting = std::exchange(vertices_[vertex.parent].bucket, {});
    for (; waiting; waiting = vertices_[waiting].nextInBucket) {
      const VertexId least = leastSemiAbove(waiting);
      vertices_[waiting].dominator = vertices_[least].semi < vertex.parent ? least : vertex.parent;
    }
  }
  for (Vertex& vertex : vertices_) {
    if (!vertex.parent) continue;
    if (vertex.dominator != vertex.semi) vertex.dominator = vertices_[vertex.dominator].dominator;
    nodes_[vertex.block].parent = vertices_[vertex.dominator].block;
  }
}

void Dominators::assignRanks() {
  for (uint32_t index = vertices_.size() - 1; index > 0; --index) {
    const Vertex& vertex = vertices_[VertexId(index)];
    vertices_[vertex.dominator].subtreeSize += vertex.subtreeSize;
  }
  // A node's `rankAfter` grows as its children take their ranks.
  for (const Vertex& vertex : vertices_) {
    Node& node = nodes_[vertex.block];
    if (node.parent) {
      node.rank = nodes_[node.parent].rankAfter;
      nodes_[node.parent].rankAfter += vertex.subtreeSize;
    }
    node.rankAfter = node.rank + 1;
  }
}

}  // namespace lathe::mir
