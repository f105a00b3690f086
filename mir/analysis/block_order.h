// Orders the reachable blocks so that each loop is a run that starts with its header and every edge
// but a loop's back edges leads forwards, and then renumbers the function to match.
#pragma once

#include <span>

#include "mir/analysis/loop_forest.h"
#include "support/vector.h"

namespace lathe::mir {

/// Both ways to settle on an order fill `Block::loop`, and `Function::loops` with the new numbers.
class BlockOrder {
 public:
  /// Takes the order that the blocks are in, if it is valid.
  bool keep(Function& function, const LoopForest& forest);
  /// Follows likely edges first, which leaves cold blocks as late as they can be.
  void choose(Function& function, const LoopForest& forest);

  /// The old numbers in the new order.
  std::span<const BlockId> blocks() const { return order_; }

  /// Drops the unreachable blocks with their edges and phi inputs, and renumbers the rest.
  void apply(Function& function);
  BlockId renumbered(BlockId old) const { return numbers_[old]; }

 private:
  /// A block is ready once the sources of all its entries are placed.
  struct Progress {
    uint32_t entriesPlaced = 0;
    /// Of a header: the top of the stack of its loop's ready blocks.
    BlockId ready;
    BlockId nextReady;
  };

  void releaseSuccessors(const Function& function, const LoopForest& forest, BlockId block);
  BlockId& readyIn(BlockId header) { return progress_[header ? header : Function::kEntry].ready; }
  bool describeLoops(Function& function, const LoopForest& forest) const;
  void dropUnreachable(Function& function) const;

  Vector<BlockId> order_;
  Table<BlockId, Progress> progress_;
  Vector<Edge> released_;
  Table<BlockId, BlockId> numbers_;
  Table<BlockId, Block> reordered_;
};

}  // namespace lathe::mir
