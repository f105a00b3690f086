// Decides whether a loop can be vectorised, and with how many lanes. The loop must be one block
// that ends in a test of a counter. Each of its values is then
//
// - uniform: the same in every round. That includes a load from one place, if no store reaches it;
// - affine, as a counter and the address of each other access must be, which steps by its size;
// - part of a reduction, such as `sum += a[i]`; or
// - computed lane by lane from those, in lanes no wider than its users need.
//
// What cannot be proved here, about overlaps and wrapping counters, is left to checks at run time.
#pragma once

#include "opt/local_uses.h"
#include "opt/loops/evolutions.h"
#include "opt/memory/alias_analysis.h"
#include "opt/target_costs.h"

namespace lathe::opt {

struct VectorPlan {
  struct Reduction {
    mir::Value phi;
    mir::Value result;
    /// G_ADD stands for differences too.
    mir::Opcode opcode = mir::G_ADD;
    uint8_t flags = 0;
  };

  struct Access {
    mir::Value address;
    Location location;
    bool isStore = false;
    bool isUniform = false;
  };

  /// In the order of the loop.
  struct Overlap {
    Access first;
    Access second;
  };

  mir::LoopId loop;
  mir::BlockId block;
  ExitTest test;
  unsigned lanes = 0;
  Vector<Induction> inductions;
  Vector<Reduction> reductions;
  /// Phis that carry what a uniform load gave. They are uniform if they start as that too.
  Vector<mir::Value> carriedLoads;
  /// The extensions that are affine only if their inputs do not wrap.
  Vector<mir::Value> assumptions;
  Vector<Overlap> overlaps;
  Vector<mir::Value> liveOuts;
  /// Some value that is used after the loop has no simple form, so the last round stays scalar.
  bool keepsLastRound = false;
  /// For each value that is computed in vectors, the width of its lanes. Else 0.
  Table<mir::Value, uint8_t> laneBits;
};

/// Keeps its memory from one loop to the next.
class VectorPlanner {
 public:
  VectorPlanner(const LoopNest& nest, Evolutions& evolutions, const TargetCosts& costs)
      : nest_(nest), evolutions_(evolutions), costs_(costs) {}

  /// Null if the loop stays as it is. Good until the next call.
  const VectorPlan* plan(const mir::Function& function, mir::LoopId loop,
                         const AliasAnalysis& aliases);

 private:
  mir::Inst instOf(mir::InstId id) const { return function_->insts[id]; }
  std::span<const mir::InstId> body() const;
  bool classifyPhis();
  bool classifyBody();
  bool classifyAccess(mir::Inst inst);
  bool findReduction(mir::Value phi);
  bool findOverlaps(const AliasAnalysis& aliases);
  bool findLaneWidths();
  void demand(mir::Value value, unsigned bits);
  bool demandInputs(mir::Inst inst);
  unsigned costOf(mir::Inst inst) const;
  bool chooseLanes();

  const LoopNest& nest_;
  Evolutions& evolutions_;
  const TargetCosts& costs_;
  const mir::Function* function_ = nullptr;
  VectorPlan plan_;
  LocalUses uses_;
  Vector<VectorPlan::Access> accesses_;
  /// The uniform values that come from a load after a store, which may have changed them.
  Vector<mir::Value> unsettled_;
  Vector<mir::Value> vectorized_;
};

/// The width in which an instruction needs its input `at`, if it computes lanes of `bits`.
unsigned inputBitsOf(const mir::Function& function, mir::Inst inst, size_t at, unsigned bits);

}  // namespace lathe::opt
