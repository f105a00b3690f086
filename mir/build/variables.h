// Turns mutable variables into SSA values. It logs reads and writes while the function is built,
// then places only the phis that some read needs, in the iterated dominance frontier of the writes.
// The cost of a variable follows its accesses and its phis, not the size of the function.
//
// SSA construction after Cytron, Ferrante, Rosen, Wegman and Zadeck (1991), pruned on demand. A
// read takes the write or phi that dominates it most closely. In `x = 1; if (c) x = 2; use(x)`, the
// block after the `if` is in the frontier of the second write and x is read there, so it gets
// phi(1, 2). Without that read it would get none.
//
// SSA form itself can be quadratic: N variables that meet in a block with N predecessors have N * N
// phi inputs. So there is a budget, in proportion to the function. Where that does not suffice, it
// goes to the variables that loops use most, and others with many phi inputs get a stack slot.
// That is only before legalizing; later, every variable is promoted.
#pragma once

#include <cstdint>
#include <utility>

#include "mir/analysis/control_flow.h"
#include "mir/analysis/dominance_frontiers.h"
#include "mir/edit/editor.h"
#include "support/vector.h"

namespace lathe::mir {

using Variable = Index<struct VariableTag>;

class Variables {
 public:
  void begin(Function& function);

  Variable add(Type type) { return variables_.add({.type = type}); }
  /// Unless the last access was in the same block, gives a stand-in that `resolve` replaces.
  /// Accesses come after what the block has so far, but before its terminator.
  /// `spare` may be a value of the variable's type without a definition, to serve as the stand-in.
  Value read(Variable variable, BlockId block, Value spare = {}) {
    return readBefore(variable, block, function_->blocks[block].insts.size(), spare);
  }
  void write(Variable variable, BlockId block, Value value);
  /// Before the instruction with this index, which must not precede an earlier access.
  Value readBefore(Variable variable, BlockId block, uint32_t index, Value spare = {});

  /// `flow` must just have run on the function.
  void resolve(const ControlFlowAnalysis& flow);
  /// For a function whose blocks were in order all along.
  void resolve();

 private:
  using EventId = Index<struct EventTag>;
  using DefinitionId = Index<struct DefinitionTag>;
  /// A place in the function: the rank of a block in the dominator tree, then a time within it.
  using Point = uint64_t;

  struct Event {
    BlockId block;
    /// Of the instruction that it precedes.
    uint32_t index = 0;
    /// What is written, or the stand-in for what is read.
    Value value;
    /// The one before it on the same variable.
    EventId previous;
    /// Orders the events of one place. A write that replaces another keeps that one's id.
    uint32_t serial : 31 = 0;
    uint32_t isRead : 1 = 0;
  };

  /// An event of a variable that stays in memory.
  struct SlotAccess {
    EventId event;
    SlotId slot;
  };

  /// Phis become instructions only once all are known. So a variable can be given up half way, and
  /// the phis of a block, which every later stage reads together, lie together in memory.
  struct PendingPhi {
    BlockId block;
    Type type;
    /// Into `phiInputs_`.
    uint32_t firstInput = 0;
    Value result;
  };

  /// What is known of a block as a place for phis.
  struct Join {
    Variable lastWithPhi;
    /// A run of `predecessorRanks_`.
    uint32_t firstRank = 0;
    uint32_t rankCount = 0;
    /// Where its run of `phisByBlock_` ends.
    uint32_t phisEnd = 0;
  };

  struct Info {
    Type type;
    EventId last;
    bool hasStandIns = false;
  };

  /// A write, or a place for a phi.
  struct Definition {
    Point point = 0;
    BlockId block;
    /// None for a phi that nothing has asked for.
    Value value;
  };

  /// From `point` up to the next step, `definition` is the one that dominates most closely.
  struct Step {
    Point point = 0;
    DefinitionId definition;
  };

  Point pointOf(BlockId block, uint32_t time) const {
    return Point{dominators_->rank(block)} << 32 | time;
  }
  void forgetPhis();
  bool promoteAll(int64_t budget);
  void promoteMostUsed(int64_t budget);
  bool promote(Variable variable);
  bool forwardSoleWrite();
  void keepInMemory(Variable variable);
  void insertSlotAccesses();
  InstId instFor(SlotAccess access);
  void gatherAccesses(Variable variable);
  BlockId findScope() const;
  void placePhis(Variable variable);
  void buildSteps();
  Value valueAt(Point point, Type type);
  void resolveReads(Type type);
  const Join& withPredecessors(BlockId block);
  void sortPhisByBlock();
  void insertPhis();
  Value withPhiResult(Value value) const;
  void replaceStandIns();

  Function* function_ = nullptr;
  Table<Variable, Info> variables_;
  Table<EventId, Event> events_;
  uint32_t nextSerial_ = 0;
  bool hasStandIns_ = false;

  Editor editor_;
  const Dominators* dominators_ = nullptr;
  DominanceFrontiers frontiers_;
  Table<BlockId, Join> joinOf_;
  Vector<uint32_t> predecessorRanks_;
  Table<Value, Value> replacements_;
  Vector<PendingPhi> phis_;
  Vector<Value> phiInputs_;
  /// The stand-ins whose replacements may be pending phis.
  Vector<Value> readsOfPhis_;
  /// Indices into `phis_`.
  Vector<uint32_t> phisByBlock_;
  Vector<SlotAccess> slotAccesses_;
  /// A unit finds a place for a phi, or fills an input. Promotion stops once this is negative.
  int64_t workLeft_ = 0;

  // These describe the variable that is being resolved.
  Vector<EventId> reads_;
  Table<DefinitionId, Definition> definitions_;
  Vector<Step> steps_;
  /// For each rank, if there are so many steps that searching them all would miss the cache.
  Vector<uint32_t> firstSteps_;
  Vector<DefinitionId> enclosing_;
  Vector<BlockId> joins_;
};

}  // namespace lathe::mir
