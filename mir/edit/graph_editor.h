// An SsaEditor for passes that reshape the control flow. Unlike the Editor's, its changes of edges
// take effect at once, phis included, so that one change can build on another.
//
// It also mends SSA form after code has been duplicated. A pass notes each copy of a value, and
// `finish` makes every use read the original or the copy that ran last, through new phis.
#pragma once

#include "mir/edit/debug_replay.h"
#include "mir/edit/ssa_editor.h"

namespace lathe::mir {

/// What becomes of probabilities and frequencies when an edit ends.
enum class Estimates : uint8_t {
  /// They stay, and are rough if the graph has changed. That is much quicker.
  Keep,
  /// Branches whose probabilities nobody gave are guessed again, and the blocks put in the best
  /// order.
  Renew,
};

class GraphEditor : public SsaEditor {
 public:
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): they add to the SsaEditor's.
  void begin(Function& function);
  void finish(Estimates estimates = Estimates::Keep);
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  using SsaEditor::addBlock;
  /// With a rough frequency.
  BlockId addBlock(float frequency);

  // Edges.

  /// Takes an edge from its target, with its phi inputs. The source's entry is left to the caller.
  /// The target's last predecessor takes its place.
  void disconnect(Edge successor);
  /// Makes a disconnected successor entry lead to `to`. Each phi there then needs `addPhiInput`.
  void connect(BlockId from, uint32_t successor, BlockId to);
  void addPhiInput(InstId phi, Value input);
  /// A phi in no block yet, with room for so many inputs.
  InstId makePhi(Type type, uint32_t capacity);
  /// The same in the current block, which has only phis so far.
  InstId addPhi(Type type, uint32_t capacity) {
    const InstId phi = makePhi(type, capacity);
    keep(phi);
    return phi;
  }
  /// Replaces a block's terminator by a jump along one of its edges, and goes on building there.
  void keepOnlyEdge(BlockId from, uint32_t successor);
  /// Of a block that has two.
  void swapSuccessors(BlockId of) const;
  /// For a block that some paths no longer pass: a debugger is told, at the start of `later`, that
  /// the variables which it sets are gone.
  void forgetDebugValues(BlockId of, BlockId later);
  /// Cuts all edges that leave a block that cannot be reached.
  void abandon(BlockId block);

  // Moving code.

  /// Moves all but the terminator of a block without phis to the end of the current one, where they
  /// run whether or not that block would have.
  void speculate(BlockId from);
  /// As `rewrite`, for a `visit` that copies code from elsewhere into the block.
  void replay(BlockId original, auto visit) {
    const List<Edge> successors = std::exchange(function().blocks[original].successors, {});
    enterForDebug(original);
    for (const InstId id : takeInsts(original)) {
      if (function().debug) moveForDebug(id);
      visit(id);
    }
    adoptSuccessors(successors);
  }
  /// Appends to a block its only successor, which has no other predecessor. Its phis become copies.
  void absorbSuccessor(BlockId into);
  /// Goes on building just before a block's terminator, while `build` runs.
  auto atEndOf(BlockId host, auto build) {
    const BlockId before = block();
    const InstId terminator = takeTerminator(host);
    const auto result = build();
    keep(terminator);
    setBlock(before);
    return result;
  }

  // Copies.

  /// At the end of `host`, `copy` stands for `original`. It is defined in `host` or before it,
  /// and is no other original.
  void noteCopy(Value original, Value copy, BlockId host) {
    // Only its own uses will be repaired, so until `finish` no fold may look through it to its
    // inputs.
    function().values[original].opcode = G_FREEZE;
    copies_.push_back({host, original, copy});
  }

  DebugValueIndex& debugIndex() { return debugIndex_; }

 private:
  struct Copy {
    BlockId host;
    Value original;
    Value copy;
  };

  struct Original {
    Variable variable;
    BlockId home;
  };

  void enterForDebug(BlockId from);
  void moveForDebug(InstId id);
  void forgetGuesses() const;
  void updateSsa();
  void dropUnreachedDebugValues() const;
  void updateUse(Operand& input);

  /// Of the phis whose operands have room to grow.
  Table<InstId, uint32_t> capacities_;
  Vector<Copy> copies_;
  Table<Value, Original> originals_;
  DebugValueIndex debugIndex_;
  DebugReplay replay_;
};

}  // namespace lathe::mir
