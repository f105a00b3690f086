// Chooses banks by a minimum s-t cut, for the groups of values whose evidence conflicts.
//
// The two banks are the source and the sink of a flow network, and each undecided value is a node.
// A value gets the bank on whose side of the cut it ends up. An arc stands for a copy that is
// needed if its ends are on different sides, and its capacity is how often that copy would run. So
// the minimum cut is the choice whose copies cost least.
//
// One copy serves every use that it dominates, so an arc from a value to each of its uses would
// count too much. The arcs follow the dominator tree instead. Say that v is defined in block A,
// which runs once, and is used in B and C, which run 0.8 times each:
//
//     v --1--> A --0.8--> B ==> first use       ==> cannot be cut
//              +---0.8--> C ==> second use
//
// To part v from one use costs 0.8, for a copy in that block. To part it from both costs 1 and not
// 1.6, for one copy in A. Arcs have a direction, so the tree is added once for each way of copying.
#pragma once

#include <span>

#include "regbank/copy_sites.h"
#include "regbank/flow_network.h"
#include "regbank/groups.h"
#include "support/vector.h"

namespace lathe::regbank {

/// What a merge or unmerge costs if one of its values is not in `bank`. No copy can spare it that.
struct BankPreference {
  mir::Value value;
  mir::Bank bank = mir::Bank::None;
  float cost = 0;
  mir::InstId inst;
};

class GroupCutter {
 public:
  /// Groups with more uses than this keep the bank that they voted for, so that time stays linear.
  static constexpr uint32_t kMaxUses = 1024;

  /// Changes the banks of `contested`, which holds whole groups that have been voted on.
  /// Appends those that it has decided to `cut`.
  void run(mir::Function& function, const Demands& demands, const CopySites& sites,
           std::span<const mir::Value> contested, std::span<const BankPreference> preferences,
           Vector<mir::Value>& cut);

 private:
  using NodeId = FlowNetwork::NodeId;

  struct Member {
    bool isContested = false;
    /// Of the first value of a cluster.
    uint32_t clusterUses = 0;
    NodeId node;
  };

  bool isContested(mir::Value value) const { return value && members_[value].isContested; }
  mir::Bank bankOf(mir::Value value) const { return function_->values[value].bank; }
  NodeId terminalOf(mir::Bank bank) const {
    return bank == preferred_ ? FlowNetwork::kSink : FlowNetwork::kSource;
  }
  void gatherUses(const Demands& demands);
  void cutCluster(std::span<const mir::Value> values, std::span<const Use> uses,
                  std::span<const BankPreference> preferences);
  void addCopiesOf(std::span<const Use> uses, bool isFromSource);

  mir::Function* function_ = nullptr;
  const CopySites* sites_ = nullptr;
  mir::Bank preferred_ = mir::Bank::None;

  Table<mir::Value, Member> members_;
  /// Groups that one value feeds may share its copy, so they are cut together.
  Groups clusters_;
  Vector<mir::Value> values_;
  Vector<Use> uses_;
  Vector<BankPreference> preferences_;
  UseTree tree_;
  Vector<NodeId> forkNodes_;
  FlowNetwork network_;
};

}  // namespace lathe::regbank
