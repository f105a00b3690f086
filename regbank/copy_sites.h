// The places where a copy between banks can go, and what a copy costs at each. They form a
// dominator tree of blocks and of the edges out of branches, so a copy can go on a critical edge.
// Choosing banks and placing copies both ask here, so the cost that the first foresees is the one
// that the second incurs. With skew-binary jump pointers, every query takes logarithmic time.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>

#include "mir/analysis/dominators.h"
#include "regbank/demands.h"
#include "support/vector.h"

namespace lathe::regbank {

using SiteId = Index<struct SiteTag>;

/// A block, or an edge that would have to get a block of its own.
struct Site {
  /// What a copy costs for its size alone, in runs for each call. So fewer copies win a tie.
  static constexpr double kSizePrice = 1.0 / 1024;
  /// A copy on an edge brings a jump with it.
  static constexpr double kEdgeFactor = 1.5;

  mir::BlockId block;
  /// Of an edge, its place among the successors of `block`.
  std::optional<uint32_t> successor;
  float frequency = 0;
  bool isInLoop = false;

  double price() const { return frequency * (successor ? kEdgeFactor : 1) + kSizePrice; }
};

/// Whether a price is lower by more than the rounding errors of frequencies.
constexpr bool isCheaper(double price, double other) { return price < other * (1 - 1e-5); }

/// Just before an instruction.
struct Place {
  mir::BlockId block;
  uint32_t index = 0;

  auto operator<=>(const Place&) const = default;
};

class CopySites {
 public:
  /// Most functions need no copy, so the tree is made by the first `prepare` after a `reset`.
  void reset() { function_ = nullptr; }
  void prepare(const mir::Function& function);

  const Site& operator[](SiteId id) const { return nodes_[id].site; }
  Place afterDefinitionOf(mir::Value value) const { return definitions_[value]; }
  /// The last place at which a copy can serve a use: for a phi, the end of the predecessor.
  Place placeOf(const Use& use) const;
  SiteId siteOf(mir::BlockId block) const { return blockSites_[block]; }
  SiteId siteOf(const Use& use) const;

  /// The site's place in a preorder walk of the tree.
  uint32_t rank(SiteId id) const { return nodes_[id].rank; }
  bool dominates(SiteId above, SiteId below) const {
    return rank(below) - rank(above) < nodes_[above].subtreeSize;
  }
  SiteId commonDominator(SiteId first, SiteId second) const;
  /// The cheapest site from `start` up to but without its dominator `top`; of equals, the lowest.
  SiteId cheapestBelow(SiteId top, SiteId start) const;

 private:
  struct Node {
    Site site;
    SiteId parent;
    /// The jump pointer: an ancestor, at a distance that follows the skew-binary numbers.
    SiteId leap;
    /// From here up to but without `leap`.
    SiteId cheapest;
    uint32_t depth = 0;
    uint32_t rank = 0;
    uint32_t subtreeSize = 1;
    uint32_t nextChildRank = 1;
  };

  void findDefinitions();
  void addSitesOf(mir::BlockId id);
  SiteId add(const Site& site, SiteId parent);
  void assignRanks();
  bool hasEdgeSites(mir::BlockId block) const;
  SiteId siteOfEdge(mir::Edge predecessor) const;
  SiteId parentOf(mir::BlockId block) const;
  SiteId cheaperOf(SiteId lower, SiteId upper) const {
    return isCheaper((*this)[upper].price(), (*this)[lower].price()) ? upper : lower;
  }

  const mir::Function* function_ = nullptr;
  /// Parents come first, and the edges of a block follow it.
  Table<SiteId, Node> nodes_;
  Table<mir::BlockId, SiteId> blockSites_;
  Table<mir::LoopId, mir::LoopId> outermostLoops_;
  Table<mir::Value, Place> definitions_;
};

/// The dominator tree of sites, compressed to what matters for one value: its definition, its uses
/// and their nearest common dominators. Each of those is a fork. A copy at a fork's `cheapest`
/// serves every use at or below the fork.
class UseTree {
 public:
  struct Fork {
    SiteId site;
    /// The best site below the parent's and down to this one.
    SiteId cheapest;
    uint32_t parent = 0;
  };

  /// `uses` all have the same input.
  void build(const CopySites& sites, std::span<const Use> uses);

  /// The definition is first, and parents come before their children.
  std::span<const Fork> forks() const { return forks_; }
  uint32_t forkOf(const Use& use) const;

 private:
  void sortForks();

  const CopySites* sites_ = nullptr;
  Vector<Fork> forks_;
};

/// Calls `visit` with each run of `uses` that has one input.
template <typename Visit>
void forEachValueIn(std::span<const Use> uses, Visit visit) {
  while (!uses.empty()) {
    size_t count = 1;
    while (count < uses.size() && uses[count].input == uses[0].input) ++count;
    visit(uses.first(count));
    uses = uses.subspan(count);
  }
}

}  // namespace lathe::regbank
