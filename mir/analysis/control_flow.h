// Puts a function's blocks in the order that later stages rely on, and estimates how often each
// runs. Afterwards every block is reachable, each loop is a run that starts with its header, only
// edges from within a loop to its header lead backwards, and all probabilities are known.
#pragma once

#include <memory>
#include <span>

#include "mir/function.h"

namespace lathe::mir {

struct ControlFlowOptions {
  /// Whether blocks that are in a valid order stay in it, though another puts likely paths first.
  bool keepsValidOrder = true;
  /// Blocks whose probabilities are only a first guess, for the heuristics to adjust.
  std::span<const BlockId> guessed;
  /// Every edge has its probability already.
  bool knowsProbabilities = false;
  /// False leaves probabilities and frequencies as they are, for a later run to work out.
  bool estimates = true;
};

class ControlFlowAnalysis {
 public:
  ControlFlowAnalysis();
  ~ControlFlowAnalysis();

  /// Drops unreachable blocks, renumbers the rest, and fills `Function::loops`, `Block::loop` and
  /// `Block::frequency`. Probabilities that are not 0 stay, and phi inputs follow their edges.
  /// Fails if an edge leads to the entry block or a reachable block has no terminator.
  void run(Function& function, const ControlFlowOptions& options = {});

  /// The number that the last run gave to a block; none if it was dropped.
  BlockId renumbered(BlockId old) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::mir
