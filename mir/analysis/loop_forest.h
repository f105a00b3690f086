// Finds a function's loops, irreducible ones too, in one depth-first search and near-linear time.
// A header is the target of an edge from a block below it in the search, and its loop is those
// blocks below it that lead back to it. Without such edges, the blocks and loops form no cycle.
#pragma once

#include <cstdint>
#include <span>

#include "mir/function.h"
#include "support/vector.h"

namespace lathe::mir {

class LoopForest {
 public:
  using ArcId = Index<struct ArcTag>;

  /// An edge, seen as if every loop were entered at its header.
  struct Arc {
    BlockId source;
    /// The header of the outermost loop that the edge enters, or else where it leads.
    BlockId target;
    /// The next in the target's `entries` or `backArcs`.
    ArcId next;
    bool isBack = false;
  };

  struct Node {
    /// The header of the innermost loop around the block, other than the one that it heads.
    BlockId parent;
    /// The arc of its first successor, which the others follow. None if it is unreachable.
    ArcId firstArc;
    ArcId entries;
    ArcId backArcs;
    uint32_t entryCount = 0;

    bool isReachable() const { return static_cast<bool>(firstArc); }
    bool isHeader() const { return static_cast<bool>(backArcs); }
  };

  void compute(const Function& function);

  const Node& node(BlockId block) const { return visits_[block].node; }
  const Arc& arc(ArcId id) const { return arcs_[id]; }
  const Arc& arc(BlockId source, uint32_t successor) const {
    return arcs_[ArcId(node(source).firstArc.index() + successor)];
  }
  /// Which of its source's successors an arc stands for.
  uint32_t successorOf(ArcId id) const {
    return id.index() - node(arc(id).source).firstArc.index();
  }
  /// Whether an arc leaves the innermost loop around its source.
  bool isExit(const Arc& arc) const {
    const BlockId header = node(arc.source).isHeader() ? arc.source : node(arc.source).parent;
    return header != (arc.isBack ? arc.target : node(arc.target).parent);
  }
  /// The reachable blocks, each after the targets of all its arcs but those that lead back.
  std::span<const BlockId> postorder() const { return postorder_; }

 private:
  struct Visit {
    Node node;
    /// Where the search came from.
    BlockId caller;
    /// The header of some finished loop around the block, if there is one.
    BlockId absorbedBy;
    uint32_t successorsSeen = 0;
    bool isFinished = false;
  };

  BlockId outermost(BlockId block);
  void gatherLoop(BlockId header);

  Table<BlockId, Visit> visits_;
  Table<ArcId, Arc> arcs_;
  Vector<BlockId> postorder_;
  Vector<ArcId> pending_;
};

}  // namespace lathe::mir
