// Finds a minimum cut, the cheapest set of arcs that separates a source from a sink, by Dinic's
// maximum-flow algorithm (1970). Each round numbers the nodes by their distance from the source,
// and then saturates all the shortest paths. Once the sink is out of reach, the nodes that can
// still be reached are the source's side. It does not recurse, and keeps its memory from one
// network to the next.
#pragma once

#include <cstdint>
#include <limits>

#include "support/index.h"
#include "support/vector.h"

namespace lathe::regbank {

class FlowNetwork {
 public:
  using NodeId = Index<struct FlowNodeTag>;

  static constexpr NodeId kSource{0};
  static constexpr NodeId kSink{1};
  /// Each path from the source to the sink needs an arc with less.
  static constexpr double kUncuttable = std::numeric_limits<double>::infinity();

  /// Leaves only the source and the sink.
  void reset();
  NodeId addNode() { return nodes_.add({}); }
  /// `price` is due if `from` ends up with the source and `to` with the sink.
  void addArc(NodeId from, NodeId to, double price);

  void cut();
  /// A node that could be on either side at the same price is with the sink.
  bool isOnSourceSide(NodeId node) const { return nodes_[node].level != kUnreached; }

 private:
  using ArcId = Index<struct FlowArcTag>;

  static constexpr uint32_t kUnreached = UINT32_MAX;

  struct Node {
    ArcId firstArc;
    /// The first arc that this round has not given up on.
    ArcId currentArc;
    /// The distance from the source, along arcs that are not saturated.
    uint32_t level = kUnreached;
  };

  struct Arc {
    NodeId to;
    ArcId next;
    double residual = 0;
  };

  /// Arcs come in pairs, one each way.
  static ArcId reverseOf(ArcId arc) { return ArcId(arc.index() ^ 1); }
  void findLevels();
  void pushBlockingFlow();
  void augment();

  Table<NodeId, Node> nodes_;
  Table<ArcId, Arc> arcs_;
  Vector<NodeId> queue_;
  Vector<ArcId> path_;
};

}  // namespace lathe::regbank
