#include "mir/indirect_jumps.h"

#include <algorithm>
#include <vector>

#include "mir/builder.h"
#include "mir/control_flow.h"
#include "mir/phi_carriers.h"
#include "mir/ssa_repair.h"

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
      const Inst jump = function_.terminatorOf(origin);
      addresses.push_back(jump.input(0));
      function_.dropUses(jump);
      function_.blocks[origin].insts.back() = function_.addInst(G_BR, 0, {});
      function_.blocks[origin].successors.truncate(0);
      function_.addEdge(origin, hub);
    }
    Builder builder(function_, hub);
    const Value address = builder.emit(G_PHI, builder.typeOf(addresses[0].value()), addresses);
    builder.emitEffect(G_BRINDIRECT, {address});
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

    List<Edge>& predecessors = function_.blocks[target].predecessors;
    for (const InstId id : function_.phisOf(target)) {
      Inst& phi = function_.insts[id];
      arrivals_.clear();
      uint32_t kept = 0;
      for (uint32_t at = 0; at < predecessors.size(); ++at) {
        if (isOrigin(predecessors[at].block)) {
          arrivals_.push_back({predecessors[at].block, phi.use(at)});
          --function_.values[phi.use(at)].uses;
        } else {
          phi.input(kept++) = phi.input(at);
        }
      }
      const Value carried = variables_.read(carriers.carry(arrivals_), source);
      phi.input(kept++) = carried;
      ++function_.values[carried].uses;
      phi.operandCount = phi.defCount + kept;
    }

    uint32_t kept = 0;
    for (const Edge edge : predecessors) {
      if (isOrigin(edge.block)) continue;
      function_.blocks[edge.block].successors[edge.peer].peer = kept;
      predecessors[kept++] = edge;
    }
    predecessors.truncate(kept);
    function_.addEdge(source, target);
  }

  Function& function_;
  Variables& variables_;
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
