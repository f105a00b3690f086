// Finds the nodes of a directed graph that lie on a cycle, by Tarjan's search for its strongly
// connected components.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace lathe::jit {

/// The edges of node `n` lead to `targets` from `firstEdges[n]` up to `firstEdges[n + 1]`.
std::vector<bool> findNodesOnCycles(std::span<const uint32_t> firstEdges,
                                    std::span<const uint32_t> targets);

}  // namespace lathe::jit
