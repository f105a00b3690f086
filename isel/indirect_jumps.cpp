#include "isel/indirect_jumps.h"

#include <algorithm>
#include <map>
#include <vector>

#include "mir/builder.h"
#include "mir/control_flow.h"

namespace lathe::isel {

using namespace mir;

namespace {

using Blocks = std::vector<BlockId>;

/// The indirect jumps that have the same targets.
struct Group {
  Blocks targets;
  Blocks origins;
};

/// Those with the most jumps come first.
std::vector<Group> groupsOf(const Function& function) {
  std::map<Blocks, Blocks> originsByTargets;
  for (const BlockId block : function.blocks.ids()) {
    if (function.terminatorOf(block).opcode != G_BRINDIRECT) continue;
    Blocks targets;
    for (const Edge& edge : function.blocks[block].successors) targets.push_back(edge.block);
    std::ranges::sort(targets);
    if (!targets.empty()) originsByTargets[targets].push_back(block);
  }
  std::vector<Group> groups;
  groups.reserve(originsByTargets.size());
  for (auto& [targets, origins] : originsByTargets) groups.push_back({targets, std::move(origins)});
  std::ranges::sort(groups, std::greater(), [](const Group& group) {
    return std::pair(group.origins.size(), group.origins[0]);
  });
  return groups;
}

/// Every path keeps its blocks and only gains new ones, so definitions still dominate their uses.
class Funnel {
 public:
  explicit Funnel(Function& function) : function_(function), builder_(function, {}) {
    isClaimed_.assign(function.blocks.size());
  }

  /// True if that changed the function.
  bool add(const Group& group) {
    const bool isAlone =
        group.origins.size() == 1 && std::ranges::none_of(group.targets, [&](BlockId target) {
          return isClaimed_[target] != 0;
        });
    if (!isAlone) dispatch(group.targets, gather(group));
    for (const BlockId target : group.targets) isClaimed_[target] = 1;
    return !isAlone;
  }

 private:
  /// Sends the origins to a new block, and returns the address that they bring.
  Value gather(const Group& group) {
    const BlockId hub = function_.addBlock();
    std::vector<Operand> addresses;
    inputs_.clear();
    for (const BlockId origin : group.origins) {
      Block& block = function_.blocks[origin];
      for (const Edge& edge : block.successors) removePredecessor(edge);
      block.successors.truncate(0);
      const Inst jump = function_.terminatorOf(origin);
      addresses.push_back(jump.input(0));
      function_.dropUses(jump);
      block.insts.back() = function_.addInst(G_BR, 0, {});
      function_.addEdge(origin, hub);
    }
    builder_.setBlock(hub);
    for (auto& [phi, inputs] : inputs_) inputs = {merged(inputs)};
    return merged(addresses);
  }

  Value merged(std::span<const Operand> inputs) {
    const Value first = inputs[0].value();
    if (std::ranges::count(inputs, inputs[0]) == std::ssize(inputs)) return first;
    return builder_.emit(G_PHI, function_.typeOf(first), inputs);
  }

  /// The target's last edge takes the place of this one, whose phi inputs are noted.
  void removePredecessor(Edge edge) {
    for (const InstId id : function_.phisOf(edge.block)) {
      Inst& phi = function_.insts[id];
      inputs_[id].push_back(phi.input(edge.peer));
      --function_.values[phi.use(edge.peer)].uses;
      phi.input(edge.peer) = phi.operands().back();
      --phi.operandCount;
    }
    List<Edge>& predecessors = function_.blocks[edge.block].predecessors;
    const Edge last = predecessors[edge.peer] = predecessors.back();
    function_.blocks[last.block].successors[last.peer].peer = edge.peer;
    predecessors.truncate(predecessors.size() - 1);
  }

  /// A phi has room for the input, since it lost at least one.
  void leadTo(BlockId target) {
    function_.addEdge(builder_.block(), target);
    for (const InstId id : function_.phisOf(target)) {
      Inst& phi = function_.insts[id];
      const Operand input = phi.first[phi.operandCount++] = inputs_[id][0];
      ++function_.values[input.value()].uses;
    }
  }

  void dispatch(Blocks targets, Value address) {
    const auto unclaimed =
        std::ranges::partition(targets, [&](BlockId target) { return isClaimed_[target] != 0; });
    for (const BlockId target : std::span(targets.begin(), unclaimed.begin())) {
      if (target == targets.back()) {
        builder_.emitEffect(G_BR, {});
        return leadTo(target);
      }
      const Value label = function_.addressOf(function_.blocks[target].label);
      builder_.emitEffect(G_BRCOND, {builder_.emit(G_ICMP, s1, {Predicate::Eq, address, label})});
      leadTo(target);
      const BlockId next = function_.addBlock();
      function_.addEdge(builder_.block(), next);
      builder_.setBlock(next);
    }
    builder_.emitEffect(G_BRINDIRECT, {address});
    for (const BlockId target : unclaimed) leadTo(target);
  }

  Function& function_;
  Builder builder_;
  /// An indirect jump of an earlier group leads there.
  Table<BlockId, uint8_t> isClaimed_;
  /// What each origin gave a target's phi, and then the one value that stands for those.
  std::map<InstId, std::vector<Operand>> inputs_;
};

}  // namespace

void separateIndirectJumps(Function& function) {
  const auto hasLabel = [](const Block& block) { return static_cast<bool>(block.label); };
  if (std::ranges::none_of(function.blocks, hasLabel)) return;

  Funnel funnel(function);
  bool isChanged = false;
  for (const Group& group : groupsOf(function)) isChanged |= funnel.add(group);
  if (isChanged) ControlFlowAnalysis().run(function);
}

}  // namespace lathe::isel
