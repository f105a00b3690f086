// Turns a switch into branches. Neighbouring cases become ranges, close ranges become jump tables
// or bit tests, and a search tree that is balanced by weight picks among those. Every edge gets its
// probability.
#pragma once

#include <cstdint>
#include <span>

#include "mir/build/branch_builder.h"
#include "mir/switch_case.h"
#include "support/vector.h"

namespace lathe::opt {

class SwitchTree {
 public:
  /// Ends the builder's block, and adds others. With no `otherwise`, some case must match. It may
  /// reorder `cases`.
  void build(mir::BranchBuilder& builder, mir::Value value, std::span<mir::SwitchCase> cases,
             mir::BlockId otherwise, uint32_t otherwiseWeight);

 private:
  /// Numbers from `low` to `high`, signed. A type of more than 64 bits has stand-ins for numbers:
  /// twice the case's place in the sorted list, so that no two seem to be neighbours.
  struct Interval {
    int64_t low = 0;
    int64_t high = 0;

    /// One less than how many it holds.
    uint64_t span() const { return static_cast<uint64_t>(high) - static_cast<uint64_t>(low); }
    bool operator==(const Interval&) const = default;
  };

  struct Range : Interval {
    mir::BlockId target;
    uint32_t caseCount = 1;
    double weight = 0;
  };

  /// A run of ranges that one leaf of the search tree handles.
  struct Cluster : Interval {
    enum class Kind : uint8_t { Range, JumpTable, BitTests };

    Kind kind = Kind::Range;
    std::span<const Range> ranges;
    uint64_t caseCount = 0;
    double weight = 0;
    /// The sum of the weights of the clusters before it.
    double weightBefore = 0;
  };

  /// A block that is reached with a number in `bounds`, and has to choose among `clusters`.
  struct Subtree {
    mir::BlockId block;
    std::span<Cluster> clusters;
    Interval bounds;
    double otherwiseWeight = 0;
  };

  bool isWide() const { return type_.bits() > 64; }
  mir::Value constantFor(int64_t number);
  void sortCases();
  void formRanges();
  void formClusters();
  void addClusters(Cluster group);

  void split(const Subtree& tree);
  void testInTurn(const Subtree& tree);
  mir::Value isWithin(Interval interval, Interval bounds, mir::Value offset);
  void dispatch(const Cluster& cluster, mir::Value offset, double holeWeight);
  void jumpThroughTable(const Cluster& cluster, mir::Value offset, double holeWeight);
  void testBits(const Cluster& cluster, mir::Value offset, double holeWeight);

  mir::BranchBuilder* builder_ = nullptr;
  mir::Value value_;
  mir::Type type_;
  std::span<mir::SwitchCase> cases_;
  mir::BlockId otherwise_;
  double otherwiseWeight_ = 0;

  Vector<Range> ranges_;
  Vector<Cluster> groups_;
  Vector<Cluster> clusters_;
  Vector<Subtree> pending_;
  Vector<mir::Operand> table_;
};

}  // namespace lathe::opt
