#include "jit/pipeline/cycles.h"

#include <algorithm>

namespace lathe::jit {

std::vector<bool> findNodesOnCycles(std::span<const uint32_t> firstEdges,
                                    std::span<const uint32_t> targets) {
  constexpr uint32_t kUnseen = 0;
  constexpr uint32_t kFinished = UINT32_MAX;
  struct Step {
    uint32_t node;
    uint32_t nextEdge;
    /// The node's place in `open`, counted from 1.
    uint32_t place;
  };

  const size_t count = firstEdges.size() - 1;
  std::vector<bool> isOnCycle(count);
  // The earliest place in `open` that each node leads to.
  std::vector<uint32_t> earliest(count, kUnseen);
  std::vector<uint32_t> open;
  std::vector<Step> path;
  const auto enter = [&](uint32_t node) {
    open.push_back(node);
    earliest[node] = open.size();
    path.push_back({node, firstEdges[node], earliest[node]});
  };
  for (uint32_t root = 0; root < count; ++root) {
    if (earliest[root] == kUnseen) enter(root);
    while (!path.empty()) {
      const auto [node, edge, place] = path.back();
      if (edge == firstEdges[node + 1]) {
        path.pop_back();
        if (earliest[node] != place) continue;
        for (const uint32_t member : std::span(open).subspan(place - 1))
          earliest[member] = kFinished;
        open.resize(place - 1);
      } else if (const uint32_t target = targets[edge]; earliest[target] == kUnseen) {
        // The same edge is looked at again on the way back.
        enter(target);
      } else {
        ++path.back().nextEdge;
        earliest[node] = std::min(earliest[node], earliest[target]);
        // A target that is still open leads back to the path, and so to this node.
        if (earliest[target] != kFinished) isOnCycle[node] = true;
      }
    }
  }
  return isOnCycle;
}

}  // namespace lathe::jit
