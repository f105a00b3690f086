// Promotes stack slots to SSA values, as LLVM's mem2reg does. A slot qualifies if its address is
// only ever used to load, store or copy one value, of one size and at one place:
//
//   G_STORE %a, %stack.0                  %c = G_ADD %a, 1
//   %b = G_LOAD %stack.0           =>
//   %c = G_ADD %b, 1
//
// Each such slot becomes a `mir::Variable`, which places the phis. An instruction that gains a
// constant input this way is folded again.
#pragma once

#include "mir/edit/ssa_editor.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class SlotPromotion {
 public:
  /// False if no slot qualified.
  bool run(mir::Function& function);
  /// Whether the last run that promoted anything had to leave variables in memory for its budget.
  bool ranOutOfBudget() const { return ranOutOfBudget_; }

 private:
  /// A pointer to a slot. One that is more aligned than a frame can be has been rounded.
  struct Address {
    mir::SlotId slot;
    int32_t offset = 0;
    int64_t mask = -1;

    bool operator==(const Address&) const = default;
  };

  struct Candidate {
    /// None until it is accessed.
    mir::Type type;
    Address address;
    /// The uses of its address that are not known to be accesses.
    int64_t otherUses = 0;
    bool isRefused = false;
    mir::Variable variable;
    /// Its number once the promoted ones have gone, unless it is one of them.
    mir::SlotId renumbered;
    /// A run of `described_`.
    std::span<const std::pair<mir::SlotId, uint32_t>> described;
  };

  mir::Function& function() const { return editor_.function(); }
  Address addressIn(mir::Value pointer) const;
  Address derivedAddressIn(mir::Value pointer) const;
  Candidate* promotedAt(mir::Value pointer);

  bool findCandidates();
  void survey(const mir::Inst& inst);
  void noteAccess(mir::Value pointer, mir::Type type);
  void refuseStoresBeforeInvokedCalls();

  void rewrite(mir::InstId id);
  bool forwardInputs(mir::Inst inst);
  bool replaceAccess(mir::InstId id, mir::Inst inst);
  void replaceLoad(mir::InstId id, const Candidate& from);
  mir::Value read(const Candidate& from, mir::Type type);
  void write(const Candidate& to, mir::Value value, mir::InstId store);
  mir::Value refolded(mir::Inst inst);
  void removeSlots(uint32_t firstNewInst);

  void takeDebugAddresses();

  mir::SsaEditor editor_;
  Table<mir::SlotId, Candidate> candidates_;
  /// The casts and roundings of promoted slots' addresses.
  Vector<mir::InstId> derived_;
  Vector<mir::InstId> phis_;
  /// The instructions that name a slot: addresses, and the markers of slots that stay.
  Vector<mir::InstId> namers_;
  /// The variables of the source that live in each promoted slot, by their indices.
  Vector<std::pair<mir::SlotId, uint32_t>> described_;
  bool ranOutOfBudget_ = false;
};

}  // namespace lathe::opt
