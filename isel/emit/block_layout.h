// Orders the blocks of allocated code so that the likeliest edges fall through, loops stay together
// and cold blocks come last. Blocks that only jump are left out, and so are rare ones that have a
// twin.
//
// This is the bottom-up chaining of Pettis and Hansen (1990). Each block starts as a chain of its
// own. Edges are taken from the most frequent down, and one joins two chains if it leads from the
// end of one to the start of the other; a loop's exits join none. If A goes to B nine times in ten
// and else to C, and both go on to D, the chains are A B D and C. Chains keep the order of their
// earliest blocks, but for the cold ones.
#pragma once

#include <algorithm>
#include <span>

#include "isel/emit/equal_code.h"
#include "mir/function.h"
#include "support/vector.h"

namespace lathe::isel {

class BlockLayout {
 public:
  enum class Order : uint8_t { AsGiven, ByFrequency };

  /// Without `staysApart`, no block stands in for its twin.
  void compute(const mir::Function& function, Order order, StaysApart staysApart = nullptr);

  /// The entry block is first.
  std::span<const mir::BlockId> order() const { return order_; }
  /// Calls `visit(block, next)` in that order. `next` is the block that it may fall into.
  template <typename Visit>
  void forEachBlock(Visit visit) const {
    for (size_t at = 0; at < order_.size(); ++at) {
      const mir::BlockId block = order_[at];
      const mir::BlockId next = at + 1 < order_.size() ? order_[at + 1] : mir::BlockId();
      visit(block,
            function_->blocks[block].label && keepsJump(block, next) ? mir::BlockId() : next);
    }
  }
  /// The block in `order` at which a jump to `block` should land.
  mir::BlockId destination(mir::BlockId block) const { return blocks_[block].destination; }
  mir::BlockId destination(mir::BlockId from, size_t successor) const {
    return destination(function_->blocks[from].successors[successor].block);
  }
  /// Of a block's two successors, the one that a conditional jump should go to if `next` follows.
  size_t takenSuccessor(mir::BlockId block, mir::BlockId next) const {
    if (destination(block, 0) == next) return 1;
    // Where neither falls through, the likelier edge should take one jump and not two.
    const List<mir::Edge>& edges = function_->blocks[block].successors;
    return destination(block, 1) != next && edges[1].probability > edges[0].probability ? 1 : 0;
  }
  /// Whether the block leads to an indirect jump in a few instructions, as an interpreter's
  /// dispatch does. Each block that would jump to it gets a copy, so that the CPU predicts each by
  /// itself.
  bool isDispatcher(mir::BlockId block) const {
    return copiesDispatchers_ && soonDispatches(block);
  }
  void removeIf(auto isRemoved) {
    order_.resize(std::ranges::remove_if(order_, isRemoved).begin() - order_.begin());
  }
  /// Whether it stands in for a twin.
  bool isShared(mir::BlockId block) const { return blocks_[block].isShared; }
  /// Whether it is the top of a hot loop.
  bool deservesAlignment(mir::BlockId block) const { return blocks_[block].deservesAlignment; }

 private:
  struct Placement {
    mir::BlockId destination;
    /// The block that it falls into.
    mir::BlockId next;
    /// Of the first and last blocks of a chain, each other.
    mir::BlockId otherEnd;
    /// The innermost loop around it, which a block that splits an edge does not know itself.
    mir::LoopId loop;
    uint32_t place = 0;
    bool isFallenInto = false;
    bool mustStay = false;
    bool isShared = false;
    bool deservesAlignment = false;
  };

  struct Link {
    /// Lower for a greater gain. Its low half is the target, so that most comparisons take one
    /// step.
    uint64_t rank = 0;
    mir::BlockId from;

    mir::BlockId to() const { return mir::BlockId(static_cast<uint32_t>(rank)); }
  };

  struct Chain {
    uint64_t rank = 0;
    mir::BlockId head;
  };

  /// A skew-binary jump pointer, with which a search among ancestors takes logarithmic time.
  struct Ancestry {
    mir::LoopId leap;
    uint32_t depth = 0;
  };

  bool soonDispatches(mir::BlockId block) const;
  bool onlyJumps(mir::BlockId block) const;
  bool keepsJump(mir::BlockId labelled, mir::BlockId next) const;
  mir::BlockId anchorOf(mir::BlockId block) const;
  mir::LoopId loopOf(mir::BlockId block) const { return blocks_[block].loop; }
  void findLoops();
  mir::LoopId enclosingLoop(mir::LoopId loop, mir::BlockId block) const;
  bool isRare(const mir::Block& block) const;
  void findDestinations(bool sharesTwins);
  void listLinks();
  void join(mir::BlockId from, mir::BlockId to);
  void orderChains();
  void markLoopTops();

  const mir::Function* function_ = nullptr;
  bool reorders_ = false;
  bool copiesDispatchers_ = false;
  Table<mir::BlockId, Placement> blocks_;
  Table<mir::LoopId, Ancestry> ancestries_;
  EqualBlocks equalBlocks_;
  Vector<Link> links_;
  Vector<Chain> chains_;
  Vector<mir::BlockId> order_;
};

}  // namespace lathe::isel
