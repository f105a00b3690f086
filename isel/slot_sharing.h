// Lets local slots share memory where their lifetime markers say that they are never alive
// together, and removes the markers. A slot that no G_LIFETIME_START names is alive throughout.
#pragma once

#include "mir/function.h"
#include "support/vector.h"

namespace lathe::isel {

/// Keeps its memory from one function to the next.
class SlotSharing {
 public:
  void run(mir::Function& function);

 private:
  /// Only the largest slots take part, which keeps the work linear.
  static constexpr size_t kMostSlots = 256;
  using Member = Index<struct SharingTag>;
  using Members = BitSet<uint16_t, kMostSlots>;

  struct Marker {
    mir::BlockId block;
    mir::SlotId slot;
    bool starts = false;
  };

  void takeMarkers(mir::Function& function);
  void chooseMembers(const mir::Function& function);
  void findConflicts(const mir::Function& function);
  void share(mir::Function& function);

  /// In the order of the code.
  Vector<Marker> markers_;
  /// Largest first.
  Vector<mir::SlotId> members_;
  Table<mir::SlotId, Member> memberOf_;
  Vector<Members> conflicts_;
  Table<mir::BlockId, Members> aliveOnEntry_;
};

}  // namespace lathe::isel
