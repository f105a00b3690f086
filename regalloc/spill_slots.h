// Gives spilled values their stack slots. A phi and its inputs (a phi web) are coalesced into one
// slot where their live ranges do not overlap, which saves copying memory on edges. A linear scan
// over the ranges then uses each slot again once its values are dead.
#pragma once

#include <vector>

#include "regalloc/plan.h"
#include "support/vector.h"

namespace lathe::regalloc {

/// The bytes of one unit of a value in a slot. Whole integer registers are stored, since selected
/// code may rely on the zeros above a narrow value.
inline unsigned slotBytesOf(const mir::Function& function, mir::Value value) {
  const mir::ValueInfo& info = function.values[value];
  return std::min(info.type.bits() <= 64 ? 8 : std::bit_ceil(info.type.bytes()),
                  function.machine().bank(info.bank).unitBits / 8);
}

class SpillSlots {
 public:
  SpillSlots(const Liveness& liveness, const Plan& plan) : liveness_(liveness), plan_(plan) {}

  void assign(mir::Function& function);
  /// Each unit of a tuple has a slot of its own.
  mir::SlotId slotOf(mir::Value value, unsigned unit) const {
    return mir::SlotId(members_[memberOf_[value]].slot.index() + unit);
  }

 private:
  using MemberId = Index<struct MemberTag>;

  struct Member {
    mir::Value value;
    /// Leads to the member whose slot this one shares.
    MemberId leader;
    /// From the first to the last position at which it, or for a leader its web, is live.
    Position from = 0;
    Position to = 0;
    mir::SlotId slot;
    bool isInWeb = false;
    bool overlapsWeb = false;
  };

  struct Segment {
    MemberId web;
    Position from = 0;
    Position to = 0;
    MemberId member;

    auto operator<=>(const Segment&) const = default;
  };

  bool canShare(mir::Value lhs, mir::Value rhs) const;
  MemberId leaderOf(MemberId id);
  void joinPhiWebs();
  void addSegments(MemberId id);
  void expelOverlaps();
  void measure(Member& member) const;
  void handOutSlots();

  const Liveness& liveness_;
  const Plan& plan_;
  mir::Function* function_ = nullptr;
  /// Meaningful for spilled values only.
  Table<mir::Value, MemberId> memberOf_;
  Table<MemberId, Member> members_;
  Vector<Segment> segments_;
  Table<mir::BlockId, Position> lastNeeded_;
  Vector<MemberId> byStart_;
  Vector<MemberId> byEnd_;
  Vector<std::vector<MemberId>> vacatedByShape_;
};

}  // namespace lathe::regalloc
