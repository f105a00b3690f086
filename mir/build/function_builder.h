// Builds a whole function: blocks, branches, switches, phis and mutable variables, on top of the
// folding Builder. `finish` leaves SSA form with ordered blocks, loops and frequencies.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "mir/build/branch_builder.h"
#include "mir/build/variables.h"
#include "mir/switch_case.h"

namespace lathe::mir {

/// One builder serves any number of functions in turn, and keeps its memory between them.
class FunctionBuilder : public BranchBuilder {
 public:
  FunctionBuilder();
  ~FunctionBuilder();

  /// Starts on a function that was just reset: makes its entry block, which no branch may target.
  void begin(Function& function);
  Value parameter(size_t index) const;

  Variable addVariable(Type type);
  /// Undefined on a path that has not written the variable. Unless this block has written it, the
  /// result is a stand-in, which `finish` replaces wherever it is an input.
  Value read(Variable variable);
  void write(Variable variable, Value value);

  /// A phi of the current block, which must have no other kind of instruction yet.
  Value phi(Type type);
  /// `from` is the block that was current when the branch was made. Allowed at any time before
  /// `finish`; an input for an edge that was folded away, or given again, is ignored.
  void addPhiInput(Value phi, BlockId from, Value input);

  // Each of these ends the current block.

  /// With no `otherwise`, some case must match. No two match the same number.
  void switchOn(Value value, std::span<const SwitchCase> cases, BlockId otherwise,
                uint32_t otherwiseWeight = 0);
  /// `targets` are the labelled blocks that `address` may point to; they may repeat.
  void jumpIndirect(Value address, std::span<const BlockId> targets);
  /// `calling` must make one call of the kind Invoke, and `pad` start with a G_LANDINGPAD. Nothing
  /// else may lead to either.
  void invoke(BlockId calling, BlockId pad, std::span<const Operand> clauses);
  void returnValues(std::span<const Value> results);

  /// Drops unreachable blocks and renumbers the rest. Fails if a reachable block has no terminator
  /// or a phi lacks an input.
  void finish();
  /// The two halves of `finish`, for a caller that must look at the final blocks before it knows
  /// that each value is defined where it is used. The second half relies on that.
  const ControlFlowAnalysis& finishBlocks();
  void finishVariables();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::mir
