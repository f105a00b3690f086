// Adds a COPY wherever an input is in another bank than its instruction needs: one for each value
// and bank, at the coldest point that dominates its uses. Only where that point is in a loop, and
// it costs less, do uses get copies of their own.
#pragma once

#include <cstdint>
#include <span>

#include "mir/analysis/control_flow.h"
#include "mir/edit/editor.h"
#include "regbank/copy_sites.h"
#include "support/vector.h"

namespace lathe::regbank {

class CopyPlacer {
 public:
  using CopyId = Index<struct CopyTag>;

  struct Copy {
    /// The first of the uses that it serves.
    Use use;
    Site site;
    Place place;
    mir::Value result;
  };

  /// Decides on the copies, and leaves the function as it is.
  void plan(const mir::Function& function, const Demands& demands, const CopySites& sites);
  const Table<CopyId, Copy>& copies() const { return copies_; }
  /// Makes them. If one is on an edge, the blocks get new numbers.
  void apply(mir::Function& function);

 private:
  /// How the uses at and below a fork of the `UseTree` are best served.
  struct Service {
    bool hasUse = false;
    bool hasCopy = false;
    uint32_t copiesBelow = 0;
    double priceBelow = 0;
    CopyId copy;
  };

  void planValue(std::span<const Use> uses);
  bool deservesCopy(const Service& service, const Site& site, mir::Bank bank) const;
  CopyId addCopy(const Use& use, const Site& site);
  bool splitEdges(mir::Function& function);
  void insertCopies(mir::Function& function);

  const mir::Function* function_ = nullptr;
  const CopySites* sites_ = nullptr;
  Vector<Use> uses_;
  /// For each of `uses_`.
  Vector<CopyId> servedBy_;
  Table<CopyId, Copy> copies_;
  UseTree tree_;
  Vector<Service> services_;
  mir::Editor editor_;
  mir::ControlFlowAnalysis controlFlow_;
};

}  // namespace lathe::regbank
