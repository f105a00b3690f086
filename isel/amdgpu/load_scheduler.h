// Hides the latency of loads. The instructions of a block stay in their order until one needs a
// load that is still under way. Before the wave waits for that, later loads are started too, with
// what computes their addresses, for as long as there are registers for their results.
//
// The budget of registers is the most that costs no occupancy: a SIMD has room for as many waves as
// it would have without this pass. A block that starts more loads than that allows has them sunk to
// their uses first.
#pragma once

#include "isel/amdgpu/machine.h"
#include "mir/edit/editor.h"
#include "regalloc/liveness.h"

namespace lathe::amdgpu {

class LoadScheduler {
 public:
  /// On selected code.
  void run(mir::Function& function);

 private:
  using NodeId = Index<struct NodeTag>;
  using Registers = regalloc::PerBank<int>;

  /// Loads of one kind are waited for together.
  enum class Unit : uint8_t { None, Memory, Shared, Scalar };

  /// Instructions that stay together, since flags pass between them.
  struct Node {
    std::span<const mir::InstId> insts;
    /// Of a load.
    Unit unit = Unit::None;
    Spaces reads;
    Spaces writes;
    /// Nothing that touches memory may pass it.
    bool isBarrier = false;
    /// It is a load, or only serves one, so it can wait until something needs it.
    bool canSink = false;
    bool isPlaced = false;
    /// Of a load: it is placed, and has not been waited for.
    bool isUnderWay = false;
    /// What is live after it.
    Registers pressure{};
  };

  struct ValueState {
    /// These count only for the current block.
    mir::BlockId block;
    NodeId def;
    NodeId lastUse;
    uint32_t usesLeft = 0;
    bool isLiveOut = false;
    bool hasDied = false;
  };

  mir::Function& function() const { return editor_.function(); }
  ValueState& stateOf(mir::Value value);
  void count(Registers& registers, mir::Value value, int sign) const;
  template <typename Visit>
  void forEachInput(NodeId node, Visit visit) const;

  void analyze(mir::BlockId block);
  void describe(Node& node, mir::Inst inst) const;
  void measure();
  int peakPressure() const;
  void markSinkable();
  void sinkLoads();
  void placeWithInputs(NodeId id);
  void schedule();
  void startLaterLoads(NodeId waiting);
  bool collectSlice(NodeId load, NodeId waiting);
  bool fitsBudget(NodeId waiting);
  void place(NodeId id);
  void await(NodeId load);

  mir::Editor editor_;
  regalloc::Liveness liveness_;
  Registers budget_{};
  mir::BlockId block_;
  Table<mir::Value, ValueState> values_;
  Table<NodeId, Node> nodes_;
  /// In the order in which they were started.
  Vector<NodeId> underWay_;
  /// A load, and the nodes that must come before it and have yet to be placed.
  Vector<NodeId> slice_;
  Vector<Registers> changes_;
  Vector<mir::InstId> order_;
};

}  // namespace lathe::amdgpu
