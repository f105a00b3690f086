#include "regbank/copy_sites.h"

#include <algorithm>

namespace lathe::regbank {

using namespace mir;

void CopySites::prepare(const Function& function) {
  if (function_ != nullptr) return;
  function_ = &function;
  findDefinitions();
  outermostLoops_.resize(function.loops.size());
  for (const LoopId loop : function.loops.ids()) {
    const LoopId parent = function.loops[loop].parent;
    outermostLoops_[loop] = parent ? outermostLoops_[parent] : loop;
  }
  nodes_.clear();
  blockSites_.resize(function.blocks.size());
  for (const BlockId block : function.blocks.ids()) addSitesOf(block);
  assignRanks();
}

void CopySites::findDefinitions() {
  definitions_.resize(function_->values.size());
  for (const BlockId id : function_->blocks.ids()) {
    const List<InstId>& insts = function_->blocks[id].insts;
    const uint32_t phiCount = function_->phisOf(id).size();
    for (uint32_t index = 0; index < insts.size(); ++index) {
      for (const Operand result : function_->insts[insts[index]].defs()) {
        definitions_[result.value()] = {id, std::max(index + 1, phiCount)};
      }
    }
  }
}

void CopySites::addSitesOf(BlockId id) {
  const Block& block = function_->blocks[id];
  const Site site = {id, std::nullopt, block.frequency, static_cast<bool>(block.loop)};
  blockSites_[id] = add(site, parentOf(id));
  if (!hasEdgeSites(id)) return;
  for (uint32_t at = 0; at < block.successors.size(); ++at) {
    const Edge& edge = block.successors[at];
    const bool isInLoop =
        block.loop && function_->loops[outermostLoops_[block.loop]].contains(edge.block);
    add({id, at, block.frequency * edge.probability, isInLoop}, siteOf(id));
  }
}

/// A computed jump lands on its label and nowhere else, and an invoke is tied to its successors.
bool CopySites::hasEdgeSites(BlockId block) const {
  if (function_->blocks[block].successors.size() < 2) return false;
  const Opcode opcode = function_->terminatorOf(block).opcode;
  return opcode != G_BRINDIRECT && opcode != G_INVOKE;
}

SiteId CopySites::siteOfEdge(Edge predecessor) const {
  const SiteId source = siteOf(predecessor.block);
  return hasEdgeSites(predecessor.block) ? SiteId(source.index() + 1 + predecessor.peer) : source;
}

/// An edge dominates a block that has no other way in.
SiteId CopySites::parentOf(BlockId block) const {
  const Edge* entry = nullptr;
  for (const Edge& edge : function_->blocks[block].predecessors) {
    if (function_->dominators().dominates(block, edge.block)) continue;
    if (entry != nullptr) return siteOf(function_->dominators().parent(block));
    entry = &edge;
  }
  return entry != nullptr ? siteOfEdge(*entry) : SiteId();
}

SiteId CopySites::add(const Site& site, SiteId parent) {
  const SiteId id = nodes_.add({.site = site, .parent = parent});
  Node& node = nodes_[id];
  node.cheapest = node.leap = id;
  if (!parent) return id;

  const Node& near = nodes_[parent];
  const Node& far = nodes_[near.leap];
  node.depth = near.depth + 1;
  node.leap = parent;
  if (near.parent && near.depth - far.depth == far.depth - nodes_[far.leap].depth) {
    node.leap = far.leap;
    node.cheapest = cheaperOf(cheaperOf(id, near.cheapest), far.cheapest);
  }
  return id;
}

void CopySites::assignRanks() {
  for (uint32_t index = nodes_.size(); index-- > 1;) {
    const Node& node = nodes_[SiteId(index)];
    nodes_[node.parent].subtreeSize += node.subtreeSize;
  }
  for (Node& node : nodes_) {
    if (!node.parent) continue;
    node.rank = nodes_[node.parent].nextChildRank;
    node.nextChildRank = node.rank + 1;
    nodes_[node.parent].nextChildRank += node.subtreeSize;
  }
}

Place CopySites::placeOf(const Use& use) const {
  if (function_->insts[use.inst].opcode != G_PHI) return {use.block, use.index};
  const BlockId from = function_->blocks[use.block].predecessors[use.at].block;
  return {from, function_->blocks[from].insts.size() - 1};
}

SiteId CopySites::siteOf(const Use& use) const {
  if (function_->insts[use.inst].opcode != G_PHI) return siteOf(use.block);
  return siteOfEdge(function_->blocks[use.block].predecessors[use.at]);
}

SiteId CopySites::commonDominator(SiteId first, SiteId second) const {
  while (!dominates(first, second)) {
    const Node& node = nodes_[first];
    first = dominates(node.leap, second) ? node.parent : node.leap;
  }
  return first;
}

SiteId CopySites::cheapestBelow(SiteId top, SiteId start) const {
  SiteId best = start;
  for (SiteId at = start; at != top;) {
    const Node& node = nodes_[at];
    const bool leaps = nodes_[node.leap].depth >= nodes_[top].depth;
    best = cheaperOf(best, leaps ? node.cheapest : at);
    at = leaps ? node.leap : node.parent;
  }
  return best;
}

void UseTree::build(const CopySites& sites, std::span<const Use> uses) {
  sites_ = &sites;
  const SiteId definition = sites.siteOf(sites.afterDefinitionOf(uses[0].input).block);
  forks_.assign(1, {definition, definition});
  for (const Use& use : uses) forks_.push_back({sites.siteOf(use)});
  sortForks();
  // In preorder, all paths that part do so between neighbours.
  for (size_t at = forks_.size(); at-- > 1;) {
    forks_.push_back({sites.commonDominator(forks_[at - 1].site, forks_[at].site)});
  }
  sortForks();

  forks_[0].cheapest = definition;
  for (uint32_t at = 1; at < forks_.size(); ++at) {
    Fork& fork = forks_[at];
    fork.parent = at - 1;
    while (!sites.dominates(forks_[fork.parent].site, fork.site)) {
      fork.parent = forks_[fork.parent].parent;
    }
    fork.cheapest = sites.cheapestBelow(forks_[fork.parent].site, fork.site);
  }
}

void UseTree::sortForks() {
  std::ranges::sort(forks_, {}, [&](const Fork& fork) { return sites_->rank(fork.site); });
  forks_.erase(std::ranges::unique(forks_, {}, &Fork::site).begin(), forks_.end());
}

uint32_t UseTree::forkOf(const Use& use) const {
  const auto rankOf = [&](const Fork& fork) { return sites_->rank(fork.site); };
  return std::ranges::lower_bound(forks_, sites_->rank(sites_->siteOf(use)), {}, rankOf) -
         forks_.begin();
}

}  // namespace lathe::regbank
