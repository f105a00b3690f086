// Replaces each value whose bank holds it only in halves by those halves. Its loads, stores, phis
// and selects become two each, its merges and unmerges vanish, and a copy from or to a bank that
// holds it whole becomes an unmerge or a merge.
#pragma once

#include <array>

#include "mir/edit/editor.h"
#include "regbank/demands.h"
#include "support/vector.h"

namespace lathe::regbank {

class HalfSplitter {
 public:
  /// Every input must already be in the bank that its instruction needs.
  void run(mir::Function& function, const Demands& demands);

 private:
  using Halves = std::array<mir::Value, 2>;

  struct Rewrite {
    /// Of a value that is split, low first.
    Halves halves;
    /// What stands for a result of an unmerge that is gone.
    mir::Value alias;
  };

  mir::Function& function() const { return editor_.function(); }
  bool isSplit(mir::Operand operand) const {
    return operand.isValue() && demands_->isSplit(operand.value());
  }
  mir::Type halfType(mir::Value whole) const {
    return mir::Type::scalar(editor_.typeOf(whole).bits() / 2);
  }
  Halves halvesOf(mir::Value whole);
  void define(mir::Value whole, Halves halves);
  void followAliases(mir::Inst inst);

  void split(mir::Inst inst);
  void splitAccess(mir::Inst inst);
  void splitCopy(mir::Inst inst);
  void splitUnmerge(mir::Inst inst);
  void startPhis(mir::Inst phi);
  void finishPhis(mir::Inst phi);

  mir::Editor editor_;
  const Demands* demands_ = nullptr;
  Table<mir::Value, Rewrite> rewrites_;
  Vector<mir::Inst> phis_;
};

}  // namespace lathe::regbank
