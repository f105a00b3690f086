// Replaces calls by copies of their callees. The pipeline hands over callees first, so a body has
// had its own calls inlined and has been simplified before it is copied.
//
// At an invoke, each call in the copy that may throw becomes an invoke of the same landing pad, the
// callee's own invokes gain that pad's clauses, and a G_RESUME becomes a jump to it.
#pragma once

#include "mir/edit/cloner.h"
#include "opt/agenda.h"
#include "opt/inline/inline_cost.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class Inliner {
 public:
  Inliner(mir::GraphEditor& editor, mir::Cloner& cloner) : editor_(editor), cloner_(cloner) {}

  /// Gives the chores that its changes call for.
  Agenda run(mir::Function& function, const CallGraphView& graph, InlineCost::Options options);

 private:
  struct Choice {
    mir::BlockId block;
    mir::InstId call;
    const Callee* callee = nullptr;
  };

  /// Where the values of a G_RETURN or an exception arrive.
  struct Join {
    mir::BlockId block;
    Vector<mir::InstId> phis;
  };

  mir::Function& function() const { return editor_.function(); }
  void chooseCalls(const CallGraphView& graph, InlineCost::Options options);
  void inlineCall(mir::InstId id, const Callee& callee);
  void adoptAttributes(const Callee& callee) const;
  void bindParameters(mir::Inst call);
  void openLandingPad(mir::BlockId calling, bool isNeeded);
  void copyInst(mir::Inst inst, mir::BlockId original);
  void copyCall(mir::Inst call);
  void copyInvoke(mir::Inst invoke);
  void copyReturn(mir::Inst inst);
  void jumpTo(const Join& join, std::span<const mir::Value> values);
  void markLifetimes(mir::Opcode marker);

  mir::GraphEditor& editor_;
  mir::Cloner& cloner_;
  Vector<Choice> choices_;
  Agenda chores_;

  // These describe the call that is being inlined.
  const mir::Function* body_ = nullptr;
  /// The callee's returns stay returns, and so its tail calls stay such.
  bool keepsReturns_ = false;
  bool hasOneReturn_ = false;
  Join continuation_;
  Vector<mir::Value> results_;
  /// It has no block unless the call is an invoke.
  Join landing_;
  Vector<mir::Operand> clauses_;
  Vector<mir::Operand> operands_;
  /// Those that the callee does not give lifetimes of its own.
  Vector<mir::SlotId> unmarkedSlots_;
};

}  // namespace lathe::opt
