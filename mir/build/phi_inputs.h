// Holds the inputs of a function's phis, which come by block and in any order, until its edges are
// complete. Then it puts each where MIR wants it: at the place of its edge among the predecessors.
#pragma once

#include <cstdint>

#include "mir/function.h"
#include "support/vector.h"

namespace lathe::mir {

class PhiInputs {
 public:
  void clear();

  /// Appends a phi that has no inputs yet to `block`.
  Value addPhi(Function& function, BlockId block, Type type);
  void add(const Function& function, Value phi, BlockId from, Value input);

  /// An edge that was given no input gets an empty operand, since it may prove unreachable.
  void attach(Function& function);
  bool lacksInputs() const { return lacksInputs_; }
  /// Fails if such an edge is still there.
  void checkComplete(const Function& function) const;

 private:
  using InputId = Index<struct InputTag>;

  struct Input {
    Value phi;
    BlockId from;
    Value value;
    /// The one that was given before it for a phi of the same block.
    InputId previous;
  };

  struct BlockInfo {
    InputId lastInput;
    /// Of its edge into `placeIsFor`.
    uint32_t place = 0;
    BlockId placeIsFor;
  };

  BlockInfo& infoFor(BlockId block) {
    if (!blocks_.contains(block)) blocks_.resize(2 * (block.index() + 1));
    return blocks_[block];
  }
  void attachIn(Function& function, BlockId block);

  Table<InputId, Input> inputs_;
  Table<BlockId, BlockInfo> blocks_;
  Vector<BlockId> blocksWithPhis_;
  bool lacksInputs_ = false;
};

}  // namespace lathe::mir
