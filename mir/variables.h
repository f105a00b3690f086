// Turns mutable variables into SSA values. It logs reads and writes while the function is built,
// then places only the phis that some read needs. The cost of a variable follows its accesses and
// its phis, not the size of the function.
#pragma once

#include <cstdint>
#include <utility>

#include "mir/control_flow.h"
#include "mir/dominance_frontiers.h"
#include "support/vector.h"

namespace lathe::mir {

using Variable = Index<struct VariableTag>;

class Variables {
 public:
  void begin(Function& function);

  Variable add(Type type) { return variables_.add({.type = type}); }
  /// Unless the last access was in the same block, gives a stand-in that `resolve` replaces.
  Value read(Variable variable, BlockId block);
  void write(Variable variable, BlockId block, Value value);

  /// `flow` must just have run on the function.
  void resolve(const ControlFlowAnalysis& flow);

 private:
  using EventId = Index<struct EventTag>;
  using DefinitionId = Index<struct DefinitionTag>;
  /// A place in the function: the rank of a block in the dominator tree, then a time within it.
  using Point = uint64_t;

  struct Event {
    BlockId block;
    /// What is written, or the stand-in for what is read.
    Value value;
    /// The one before it on the same variable.
    EventId previous;
    bool isRead = false;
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
    return Point{dominators_.rank(block)} << 32 | time;
  }
  void gatherAccesses(Variable variable);
  BlockId findScope() const;
  void placePhis(Variable variable);
  void buildSteps();
  Value valueAt(Point point, Type type);
  void resolveReads(Type type);
  void insertPhis();
  Value finalValueOf(Value standIn);
  void replaceStandIns();

  Function* function_ = nullptr;
  Table<Variable, Info> variables_;
  Table<EventId, Event> events_;
  bool hasStandIns_ = false;

  Dominators dominators_;
  DominanceFrontiers frontiers_;
  Table<BlockId, Variable> lastWithPhi_;
  Table<Value, Value> replacements_;
  Vector<std::pair<BlockId, InstId>> phis_;

  // These describe the variable that is being resolved.
  Vector<EventId> reads_;
  Table<DefinitionId, Definition> definitions_;
  Vector<Step> steps_;
  Vector<DefinitionId> enclosing_;
  Vector<BlockId> joins_;
};

}  // namespace lathe::mir
