// Turns what a text says of control flow into edges: the blocks that branches name, the lists of
// successors, and the predecessors that phis name.
#pragma once

#include <span>
#include <vector>

#include "mir/text/function_scope.h"

namespace lathe::mir::text {

struct WrittenEdge : WrittenBlock {
  /// A probability, or a weight relative to the others of its list.
  std::optional<float> weight;
};

class EdgeBuilder {
 public:
  /// All blocks must exist.
  explicit EdgeBuilder(FunctionScope& scope);

  /// `named` are the targets of the block's terminator, and `listed` its line of successors.
  void addSuccessors(BlockId from, std::span<const WrittenBlock> named,
                     std::span<const WrittenEdge> listed);
  /// Puts a phi's inputs in the order of its block's predecessors, once all edges are there.
  void orderPhi(BlockId block, InstId phi, std::span<const WrittenBlock> sources);

 private:
  static constexpr uint32_t kNoPlace = UINT32_MAX;

  std::vector<float> probabilitiesOf(std::span<const WrittenEdge> edges) const;

  FunctionScope& scope_;
  Function& function_;
  /// A block's place in the list at hand. Between calls no block has one.
  Table<BlockId, uint32_t> places_;
};

}  // namespace lathe::mir::text
