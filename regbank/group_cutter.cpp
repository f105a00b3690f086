#include "regbank/group_cutter.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace lathe::regbank {

using namespace mir;

void GroupCutter::run(Function& function, const Demands& demands, const CopySites& sites,
                      std::span<const Value> contested, std::span<const BankPreference> preferences,
                      Vector<Value>& cut) {
  function_ = &function;
  sites_ = &sites;
  members_.assign(function.values.size());
  for (const Value value : contested) members_[value].isContested = true;
  gatherUses(demands);
  values_.assign(contested.begin(), contested.end());
  preferences_.assign(preferences.begin(), preferences.end());

  const auto sortByCluster = [&](auto& items, auto valueOf) {
    const auto clusterOf = [this, valueOf](const auto& item) {
      return clusters_.rootOf(std::invoke(valueOf, item));
    };
    std::erase_if(
        items, [&](const auto& item) { return members_[clusterOf(item)].clusterUses > kMaxUses; });
    std::ranges::sort(items, {}, [&](const auto& item) {
      return std::pair(clusterOf(item), std::invoke(valueOf, item));
    });
    return [&items, clusterOf](Value cluster) {
      return std::span(std::ranges::equal_range(items, cluster, {}, clusterOf));
    };
  };
  const auto valuesOf = sortByCluster(values_, std::identity());
  const auto usesOf = sortByCluster(uses_, &Use::input);
  const auto preferencesOf = sortByCluster(preferences_, &BankPreference::value);

  for (size_t next = 0; next < values_.size();) {
    const Value cluster = clusters_.rootOf(values_[next]);
    const std::span<const Value> values = valuesOf(cluster);
    preferred_ = demands.ruleFor(values[0]).preferred;
    cutCluster(values, usesOf(cluster), preferencesOf(cluster));
    next += values.size();
  }
  cut.insert(cut.end(), values_.begin(), values_.end());
}

/// Also those that need a copy whatever is decided, since a group may have that copy for nothing.
void GroupCutter::gatherUses(const Demands& demands) {
  clusters_.reset(function_->values.size());
  for (const Value value : function_->values.ids()) clusters_.add(value);
  uses_.clear();
  demands.forEachUse([&](const Use& use) {
    if (function_->insts[use.inst].opcode == G_MERGE_VALUES) return;
    if (isContested(use.demand.like)) {
      clusters_.join(use.input, use.demand.like);
    } else if (!isContested(use.input) && use.demand.bank == bankOf(use.input)) {
      return;
    }
    uses_.push_back(use);
  });
  for (const Use& use : uses_) ++members_[clusters_.rootOf(use.input)].clusterUses;
}

void GroupCutter::cutCluster(std::span<const Value> values, std::span<const Use> uses,
                             std::span<const BankPreference> preferences) {
  network_.reset();
  for (const Value value : values) members_[value].node = network_.addNode();
  forEachValueIn(uses, [&](std::span<const Use> usesOfValue) {
    tree_.build(*sites_, usesOfValue);
    addCopiesOf(usesOfValue, /*isFromSource=*/true);
    addCopiesOf(usesOfValue, /*isFromSource=*/false);
  });
  for (const BankPreference& preference : preferences) {
    if (!isContested(preference.value)) continue;
    const NodeId node = members_[preference.value].node;
    if (preference.bank == preferred_) {
      network_.addArc(node, FlowNetwork::kSink, preference.cost);
    } else {
      network_.addArc(FlowNetwork::kSource, node, preference.cost);
    }
  }
  network_.cut();
  for (const Value value : values) {
    const bool isPreferred = !network_.isOnSourceSide(members_[value].node);
    function_->values[value].bank = isPreferred ? preferred_ : otherBank(preferred_);
  }
}

/// The value's tree becomes part of the network. To part the value from a use, the cut must take
/// an arc on the path between them, which is a copy there; and that parts it from all uses below.
void GroupCutter::addCopiesOf(std::span<const Use> uses, bool isFromSource) {
  const auto nodeOf = [&](Value value, Bank bank) {
    return isContested(value) ? members_[value].node : terminalOf(bank);
  };
  const auto connect = [&](NodeId above, NodeId below, double price) {
    network_.addArc(isFromSource ? above : below, isFromSource ? below : above, price);
  };
  const NodeId definition = nodeOf(uses[0].input, bankOf(uses[0].input));
  if (definition == (isFromSource ? FlowNetwork::kSink : FlowNetwork::kSource)) return;

  forkNodes_.clear();
  for (const UseTree::Fork& fork : tree_.forks()) {
    const NodeId above = forkNodes_.empty() ? definition : forkNodes_[fork.parent];
    forkNodes_.push_back(network_.addNode());
    connect(above, forkNodes_.back(), (*sites_)[fork.cheapest].price());
  }
  for (const Use& use : uses) {
    connect(forkNodes_[tree_.forkOf(use)], nodeOf(use.demand.like, use.demand.bank),
            FlowNetwork::kUncuttable);
  }
}

}  // namespace lathe::regbank
