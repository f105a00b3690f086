#include "regbank/flow_network.h"

#include <algorithm>

namespace lathe::regbank {

void FlowNetwork::reset() {
  nodes_.assign(2);
  arcs_.clear();
}

void FlowNetwork::addArc(NodeId from, NodeId to, double price) {
  nodes_[from].firstArc = arcs_.add({to, nodes_[from].firstArc, price});
  nodes_[to].firstArc = arcs_.add({from, nodes_[to].firstArc, 0});
}

void FlowNetwork::cut() {
  for (findLevels(); isOnSourceSide(kSink); findLevels()) pushBlockingFlow();
}

void FlowNetwork::findLevels() {
  for (Node& node : nodes_) node = {node.firstArc, node.firstArc, kUnreached};
  nodes_[kSource].level = 0;
  queue_.assign(1, kSource);
  for (size_t next = 0; next < queue_.size(); ++next) {
    const Node& node = nodes_[queue_[next]];
    for (ArcId id = node.firstArc; id; id = arcs_[id].next) {
      const Arc& arc = arcs_[id];
      if (arc.residual == 0 || nodes_[arc.to].level != kUnreached) continue;
      nodes_[arc.to].level = node.level + 1;
      queue_.push_back(arc.to);
    }
  }
}

void FlowNetwork::pushBlockingFlow() {
  path_.clear();
  while (true) {
    const NodeId at = path_.empty() ? kSource : arcs_[path_.back()].to;
    Node& node = nodes_[at];
    if (at == kSink) {
      augment();
    } else if (!node.currentArc) {
      if (at == kSource) return;
      node.level = kUnreached;
      path_.pop_back();
    } else if (const Arc& arc = arcs_[node.currentArc];
               arc.residual > 0 && nodes_[arc.to].level == node.level + 1) {
      path_.push_back(node.currentArc);
    } else {
      node.currentArc = arc.next;
    }
  }
}

/// Goes back to the first arc that is now full. Rounding cannot keep it from being exactly so.
void FlowNetwork::augment() {
  const auto narrowest =
      std::ranges::min_element(path_, {}, [&](ArcId id) { return arcs_[id].residual; });
  const double flow = arcs_[*narrowest].residual;
  for (const ArcId id : path_) {
    arcs_[id].residual -= flow;
    arcs_[reverseOf(id)].residual += flow;
  }
  path_.erase(narrowest, path_.end());
}

}  // namespace lathe::regbank
