// One walk over the blocks in order that does all the local optimisations together, so that each
// feeds the next: folding, value numbering by dominance, forwarding and reuse of loads, dead
// stores, builtins, and branches whose conditions are known. A block that loses its last edge is
// skipped, and its phi inputs go at once. Dead code is removed at the end.
//
// It is pessimistic: what a loop carries is unknown until the walk has passed the loop.
#pragma once

#include "mir/edit/graph_editor.h"
#include "opt/agenda.h"
#include "opt/dead_code.h"
#include "opt/memory/available_values.h"
#include "opt/simplify/folder.h"
#include "opt/simplify/value_table.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class Simplifier {
 public:
  explicit Simplifier(mir::GraphEditor& editor) : editor_(editor) {}

  struct Options {
    /// It skips the blocks that seem to be as it left them.
    bool isPartial = false;
    /// Nothing more will be inlined, so what is no constant now stays none.
    bool isLate = false;
  };

  /// Gives the chores that its changes call for.
  Agenda run(mir::Function& function, const ModuleFacts& facts, Options options);

 private:
  mir::Function& function() const { return editor_.function(); }
  bool isReachable(mir::BlockId block) const;
  bool canSkip(mir::BlockId id);
  void visitBlock(mir::BlockId block);
  /// `depth` counts the rules that have led to a new instruction.
  void visit(mir::InstId id, int depth);
  void visitNew(size_t first, int depth);
  /// Puts `value` in place of an instruction, once what was built for it from `first` on is simple.
  void replaceBy(mir::InstId id, mir::Value value, size_t first, int depth);
  size_t builtCount() const { return function().blocks[editor_.block()].insts.size(); }

  void visitPure(mir::InstId id, int depth);
  void visitConstantTest(mir::InstId id);
  void number(mir::InstId id);
  void visitPhi(mir::InstId id);
  mir::Value soleInputOf(mir::Inst phi);
  bool looksIdle(mir::Inst phi) const;
  void revisitLoopPhis();
  void visitTerminator(mir::InstId id);
  std::optional<uint32_t> knownSuccessor(mir::Inst terminator) const;

  // simplify_memory.cpp
  void visitLoad(mir::InstId id, int depth);
  mir::Value knownContents(const Location& location, mir::Type type);
  mir::Value loadBothWays(mir::Inst load);
  mir::Value joinLoads(mir::Inst either);
  void visitStore(mir::InstId id);
  void visitBulkMemory(mir::InstId id, int depth);
  void visitCall(mir::InstId id, int depth);
  void keepEffect(mir::InstId id);
  void uncastSlot(mir::Operand& address) const;

  mir::GraphEditor& editor_;
  const ModuleFacts* facts_ = nullptr;
  Options options_;
  /// Of the graph as it was. Removing edges leaves every dominator one.
  const mir::Dominators* dominators_ = nullptr;
  AliasAnalysis aliases_;
  AvailableValues memory_;
  KnownBits bits_;
  KnownConditions conditions_;
  ValueTable table_;
  Folder folder_{editor_, bits_, conditions_};
  DeadCycles deadCycles_;
  /// The blocks that a later one leads to.
  Vector<mir::BlockId> headers_;
  bool isInHeader_ = false;
  Arena scratch_;
  bool hasChanged_ = false;
  bool hasIdlePhi_ = false;
  bool keepsConstantTest_ = false;
  Agenda chores_;
};

}  // namespace lathe::opt
