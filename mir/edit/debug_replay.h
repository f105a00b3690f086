// Carries debug information along when a block's instructions are copied or moved. A debug value
// finds its place by the order of the points in its block, so each instruction gets a new point,
// and each value is added again as it comes due.
#pragma once

#include <functional>
#include <vector>

#include "mir/debug_info.h"

namespace lathe::mir {

/// Finds the debug values of a block while others are being added.
class DebugValueIndex {
 public:
  /// Whenever the values have been sorted, or some removed.
  void clear() {
    byBlock_.clear();
    indexed_ = 0;
  }
  /// Indices into `debug.values`.
  const std::vector<uint32_t>& valuesIn(const FunctionDebugInfo& debug, BlockId block);

 private:
  Table<BlockId, std::vector<uint32_t>> byBlock_;
  uint32_t indexed_ = 0;
};

class DebugReplay {
 public:
  using MapPlace = std::function<Operand(Operand)>;

  /// Within one function, which has debug information.
  void begin(Function& function, DebugValueIndex& index);
  /// From another function, whose scopes and variables are added inside the scope of `call`.
  void begin(const Function& source, Function& target, DebugValueIndex& index, DebugPoint call);

  /// Starts on the values of a block of the source. If it `moves`, they leave that block.
  void enter(BlockId block, bool moves);
  /// Adds to `to` the values that come before this instruction of the source, and makes a point
  /// like that instruction's current.
  void reach(InstId inst, BlockId to, const MapPlace& mapPlace = {});

 private:
  const Function* source_ = nullptr;
  FunctionDebugInfo* target_ = nullptr;
  DebugValueIndex* index_ = nullptr;
  uint32_t firstScope_ = 0;
  uint32_t firstVariable_ = 0;
  /// The last comes due first.
  std::vector<DebugValue> pending_;
  /// The source's point that the target's point `made_` stands for.
  PointId reached_;
  PointId made_;
};

}  // namespace lathe::mir
