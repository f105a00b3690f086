#include "mir/edit/indirect_jumps.h"

#include <algorithm>
#include <vector>

#include "mir/analysis/control_flow.h"
#include "mir/edit/editor.h"
#include "mir/edit/phi_carriers.h"
#include "mir/edit/ssa_repair.h"

namespace lathe::mir {
namespace {

/// A connected component of the graph of indirect jumps and their targets.
struct Group {
  std::vector<BlockId> origins;
  std::vector<BlockId> targets;
  size_t edgeCount = 0;

  bool hasEqualTargets() const { return edgeCount == origins.size() * targets.size(); }
};

class JumpFactoring {
 public:
  JumpFactoring(Function& function, Variables& variables)
      : function_(function), variables_(variables) {
    roles_.assign(function.blocks.size());
    for (const BlockId block : function.blocks.ids()) {
      roles_[block].isOrigin = !function.blocks[block].successors.empty() &&
                               function.terminatorOf(block).opcode == G_BRINDIRECT;
    }
  }

  /// Those of more than one jump.
  std::vector<Group> findGroups() {
    std::vector<Group> groups;
    for (const BlockId block : roles_.ids()) {
      if (!claimOrigin(block)) continue;
      Group group = groupAround(block);
      if (group.origins.size() > 1) groups.push_back(std::move(group));
    }
    return groups;
  }

  void factor(const Group& group) {
    const BlockId hub = function_.addBlock();
    PhiCarriers carriers(function_, variables_);
    for (const BlockId target : group.targets) leadFromHub(hub, target, carriers);

    std::vector<Operand> addresses;
    for (const BlockId origin : group.origins) {
      addresses.push_back(function_.terminatorOf(origin).input(0));
      editor_.removeTerminator(origin);
      editor_.jump(hub);
    }
    editor_.setBlock(hub);
    const Value address = editor_.emit(G_PHI, editor_.typeOf(addresses[0].value()), addresses);
    editor_.emitEffect(G_BRINDIRECT, {address});
    editor_.commit();
  }

 private:
  struct Role {
    bool isOrigin = false;
    bool isClaimedOrigin = false;
    bool isClaimedTarget = false;
  };

  bool isOrigin(BlockId block) const { return roles_.contains(block) && roles_[block].isOrigin; }
  bool claimOrigin(BlockId block) {
    return isOrigin(block) && !std::exchange(roles_[block].isClaimedOrigin, true);
  }

  Group groupAround(BlockId first) {
    Group group = {.origins = {first}};
    for (size_t at = 0; at < group.origins.size(); ++at) {
      for (const Edge& out : function_.blocks[group.origins[at]].successors) {
        ++group.edgeCount;
        if (std::exchange(roles_[out.block].isClaimedTarget, true)) continue;
        group.targets.push_back(out.block);
        for (const Edge& in : function_.blocks[out.block].predecessors) {
          if (claimOrigin(in.block)) group.origins.push_back(in.block);
        }
      }
    }
    return group;
  }

  /// A target with phis is reached through a block that reads their variables, and has its label.
  void leadFromHub(BlockId hub, BlockId target, PhiCarriers& carriers) {
    BlockId source = hub;
    if (!function_.phisOf(target).empty()) {
      source = function_.addBlock();
      std::swap(function_.blocks[source].label, function_.blocks[target].label);
      function_.addEdge(hub, source);
      function_.append(source, function_.addInst(G_BR, 0, {}));
    }

    const std::span<const Edge> arriving = function_.blocks[target].predecessors.span();
    for (const InstId id : function_.phisOf(target)) {
      arrivals_.clear();
      for (uint32_t at = 0; at < arriving.size(); ++at) {
        if (isOrigin(arriving[at].block))
          arrivals_.push_back({arriving[at].block, function_.insts[id].use(at)});
      }
      const Value carried = variables_.read(carriers.carry(arrivals_), source);
      editor_.growPhi(id, arriving.size() + 1);
      editor_.setInput(function_.insts[id].input(arriving.size()), carried);
    }
    function_.addEdge(source, target);
  }

  Function& function_;
  Variables& variables_;
  Editor editor_{function_};
  Table<BlockId, Role> roles_;
  Vector<PhiCarriers::Arrival> arrivals_;
};

}  // namespace

void factorEqualIndirectJumps(Function& function, Variables& variables) {
  JumpFactoring factoring(function, variables);
  for (const Group& group : factoring.findGroups()) {
    if (group.hasEqualTargets()) factoring.factor(group);
  }
}

void separateIndirectJumps(Function& function) {
  const auto hasLabel = [](const Block& block) { return static_cast<bool>(block.label); };
  if (std::ranges::none_of(function.blocks, hasLabel)) return;

  Variables variables;
  variables.begin(function);
  JumpFactoring factoring(function, variables);
  const std::vector<Group> groups = factoring.findGroups();
  if (!groups.empty()) {
    for (const Group& group : groups) factoring.factor(group);
    ControlFlowAnalysis flow;
    flow.run(function, {.keepsValidOrder = false});
    variables.resolve(flow);
    if (!std::ranges::all_of(groups, &Group::hasEqualTargets)) restoreDominance(function);
  }
  removeSingleInputPhis(function);
}

}  // namespace lathe::mir
