#include "mir/analysis/block_order.h"

#include <algorithm>
#include <utility>

#include "mir/debug_info.h"
#include "mir/edit/editor.h"
#include "support/error.h"

namespace lathe::mir {

bool BlockOrder::keep(Function& function, const LoopForest& forest) {
  order_.clear();
  for (const BlockId block : function.blocks.ids()) {
    if (!forest.node(block).isReachable()) continue;
    for (uint32_t at = 0; at < function.blocks[block].successors.size(); ++at) {
      const LoopForest::Arc& arc = forest.arc(block, at);
      if (!arc.isBack && arc.target < block) return false;
    }
    order_.push_back(block);
  }
  return describeLoops(function, forest);
}

void BlockOrder::choose(Function& function, const LoopForest& forest) {
  order_.clear();
  progress_.assign(function.blocks.size());
  BlockId header;
  for (BlockId block = Function::kEntry; block;) {
    order_.push_back(block);
    if (forest.node(block).isHeader()) header = block;
    releaseSuccessors(function, forest, block);

    while (header && !readyIn(header)) header = forest.node(header).parent;
    block = readyIn(header);
    if (block) readyIn(header) = progress_[block].nextReady;
  }
  [[maybe_unused]] const bool isValid = describeLoops(function, forest);
  assert(isValid && order_.size() == forest.postorder().size());
}

[[gnu::always_inline]] inline void BlockOrder::releaseSuccessors(const Function& function,
                                                                 const LoopForest& forest,
                                                                 BlockId block) {
  const List<Edge>& successors = function.blocks[block].successors;
  const auto isReleased = [&](const LoopForest::Arc& arc) {
    return !arc.isBack &&
           ++progress_[arc.target].entriesPlaced == forest.node(arc.target).entryCount;
  };
  const auto push = [&](BlockId ready) {
    progress_[ready].nextReady = std::exchange(readyIn(forest.node(ready).parent), ready);
  };
  if (successors.size() == 1) {
    if (isReleased(forest.arc(block, 0))) push(forest.arc(block, 0).target);
    return;
  }
  released_.clear();
  for (uint32_t at = 0; at < successors.size(); ++at) {
    const LoopForest::Arc& arc = forest.arc(block, at);
    if (isReleased(arc))
      released_.push_back({.block = arc.target, .probability = successors[at].probability});
  }
  // The last to be pushed is placed first: the likeliest, or among equals the earliest.
  const auto goesLater = [](const Edge& lhs, const Edge& rhs) {
    return std::pair(lhs.probability, rhs.block) < std::pair(rhs.probability, lhs.block);
  };
  if (released_.size() > 2) {
    std::ranges::sort(released_, goesLater);
  } else if (released_.size() == 2 && goesLater(released_[1], released_[0])) {
    std::swap(released_[0], released_[1]);
  }
  for (const Edge& edge : released_) push(edge.block);
}

/// False if some loop is not a run that starts with its header.
bool BlockOrder::describeLoops(Function& function, const LoopForest& forest) const {
  function.loops.clear();
  LoopId open;
  const auto closeLoopsUpTo = [&](BlockId header, size_t next) {
    for (; open; open = function.loops[open].parent) {
      if (order_[function.loops[open].header.index()] == header) return;
      function.loops[open].last = BlockId(next - 1);
    }
  };
  for (size_t at = 0; at < order_.size(); ++at) {
    const LoopForest::Node& node = forest.node(order_[at]);
    closeLoopsUpTo(node.parent, at);
    if (node.parent && !open) return false;
    if (node.isHeader()) {
      if (open) function.loops[open].isInnermost = false;
      open = function.loops.add({.header = BlockId(at), .parent = open});
    }
    function.blocks[order_[at]].loop = open;
  }
  closeLoopsUpTo({}, order_.size());
  return true;
}

void BlockOrder::apply(Function& function) {
  numbers_.assign(function.blocks.size());
  for (size_t at = 0; at < order_.size(); ++at) numbers_[order_[at]] = BlockId(at);
  if (function.debug) function.debug->renumberBlocks(numbers_);
  const bool keepsAll = order_.size() == function.blocks.size();
  if (keepsAll && std::ranges::is_sorted(order_)) return;
  if (!keepsAll) dropUnreachable(function);

  reordered_.clear();
  for (const BlockId old : order_) {
    const Block& block = function.blocks[old];
    for (Edge& edge : block.predecessors) edge.block = numbers_[edge.block];
    for (Edge& edge : block.successors) edge.block = numbers_[edge.block];
    reordered_.add(block);
  }
  function.blocks.swap(reordered_);
  function.noteChangedEdges();
}

void BlockOrder::dropUnreachable(Function& function) const {
  Editor editor(function);
  for (const BlockId id : function.blocks.ids()) {
    if (numbers_[id]) continue;
    const Block& block = function.blocks[id];
    if (block.label) function.deadLabels.push_back(block.label);
    for (const InstId inst : block.insts) editor.release(function.insts[inst]);
    for (const Edge& edge : block.successors) {
      if (numbers_[edge.block]) editor.removePredecessor(edge.block, edge.peer);
    }
  }
  editor.commit();
}

}  // namespace lathe::mir
