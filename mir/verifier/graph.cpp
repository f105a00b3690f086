// Checks the control-flow graph: its edges, the order of its blocks, and its loops.

#include <cmath>

#include "mir/verifier/checks.h"

namespace lathe::mir::verifier {
namespace {

/// Each edge in the list `near` of `id` leads to an edge in a list `far` that leads back to it.
void checkPeers(const Function& function, BlockId id, List<Edge> Block::* near,
                List<Edge> Block::* far) {
  const List<Edge>& edges = function.blocks[id].*near;
  const Site site{function, id};
  for (uint32_t at = 0; at < edges.size(); ++at) {
    const Edge edge = edges[at];
    site.require(function.blocks.contains(edge.block), "an edge leads to no block");
    const List<Edge>& peers = function.blocks[edge.block].*far;
    site.require(
        edge.peer < peers.size() && peers[edge.peer].block == id && peers[edge.peer].peer == at,
        "the edge with bb.", edge.block.index(), " does not match its other end");
  }
}

void checkLoopTable(const Function& function) {
  const Site site{function};
  for (const LoopId id : function.loops.ids()) {
    const Loop& loop = function.loops[id];
    site.require(loop.header <= loop.last && function.blocks.contains(loop.last), "loop ",
                 id.index(), " is not a run of blocks");
    site.require(function.blocks[loop.header].loop == id, "loop ", id.index(),
                 " is not its header's loop");
    if (!loop.parent) continue;
    site.require(loop.parent < id && function.loops[loop.parent].contains(loop.last) &&
                     !function.loops[loop.parent].isInnermost,
                 "loop ", id.index(), " does not fit its parent");
  }
}

/// Walks the blocks in order, entering and leaving the loops' runs.
void checkLoopRuns(const Function& function) {
  LoopId innermost;
  LoopId outermost;
  for (const BlockId id : function.blocks.ids()) {
    const Block& block = function.blocks[id];
    const Site site{function, id};
    while (innermost && function.loops[innermost].last < id) {
      innermost = function.loops[innermost].parent;
    }
    if (block.loop != innermost) {
      site.require(function.loops.contains(block.loop) && function.loops[block.loop].header == id &&
                       function.loops[block.loop].parent == innermost,
                   "its loop is not the innermost one whose run holds it");
      if (!innermost) outermost = block.loop;
      innermost = block.loop;
    }
    bool isReached = id == Function::kEntry;
    for (const Edge& edge : block.predecessors) {
      isReached |= edge.block < id;
      site.require(edge.block < id || (innermost && function.loops[outermost].contains(edge.block)),
                   "the edge back from bb.", edge.block.index(), " is in no loop");
    }
    // Then a path of rising numbers reaches each block, and its dominators lie on that path.
    site.require(isReached, "no earlier block leads to it");
  }
}

}  // namespace

void checkEdges(const Function& function) {
  Table<BlockId, BlockId> lastSource;
  lastSource.assign(function.blocks.size());
  for (const BlockId id : function.blocks.ids()) {
    const Site site{function, id};
    checkPeers(function, id, &Block::successors, &Block::predecessors);
    checkPeers(function, id, &Block::predecessors, &Block::successors);
    for (const Edge& edge : function.blocks[id].successors) {
      site.require(edge.block != Function::kEntry, "no edge may lead to the entry block");
      site.require(lastSource[edge.block] != id, "two edges lead to bb.", edge.block.index());
      site.require(edge.probability >= 0 && edge.probability <= 1.001F,
                   "a probability must lie between 0 and 1");
      lastSource[edge.block] = id;
    }
  }
}

void checkOrder(const Function& function) {
  for (const BlockId id : function.blocks.ids()) {
    const float frequency = function.blocks[id].frequency;
    Site{function, id}.require(std::isfinite(frequency) && frequency > 0,
                               "a frequency must be finite and above zero");
  }
  if (function.stage >= Stage::RegAlloc) return;
  checkLoopTable(function);
  checkLoopRuns(function);
}

}  // namespace lathe::mir::verifier
