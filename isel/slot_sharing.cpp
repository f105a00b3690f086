#include "isel/slot_sharing.h"

#include <algorithm>

#include "mir/debug_info.h"

namespace lathe::isel {

using namespace mir;

void SlotSharing::run(Function& function) {
  const auto isLocal = [](const StackSlot& slot) { return slot.kind == StackSlot::Kind::Local; };
  if (std::ranges::none_of(function.slots, isLocal)) return;
  takeMarkers(function);
  // After longjmp a slot is read again though its life had ended.
  if (!function.attributes.optimize || function.attributes.callsReturnsTwice) return;
  chooseMembers(function);
  if (members_.size() < 2) return;
  findConflicts(function);
  share(function);
}

void SlotSharing::takeMarkers(Function& function) {
  markers_.clear();
  for (const BlockId block : function.blocks.ids()) {
    List<InstId>& insts = function.blocks[block].insts;
    uint32_t kept = 0;
    for (const InstId id : insts) {
      const Inst inst = function.insts[id];
      if (inst.opcode == G_LIFETIME_START || inst.opcode == G_LIFETIME_END) {
        markers_.push_back({block, inst.input(0).slot(), inst.opcode == G_LIFETIME_START});
      } else {
        insts[kept++] = id;
      }
    }
    insts.truncate(kept);
  }
}

void SlotSharing::chooseMembers(const Function& function) {
  members_.clear();
  for (const Marker& marker : markers_) {
    if (marker.starts) members_.push_back(marker.slot);
  }
  std::ranges::sort(members_, {},
                    [&](SlotId slot) { return std::pair(~function.slots[slot].size, slot); });
  members_.erase(std::ranges::unique(members_).begin(), members_.end());
  members_.resize(std::min(members_.size(), kMostSlots));
  memberOf_.assign(function.slots.size());
  for (size_t at = 0; at < members_.size(); ++at) memberOf_[members_[at]] = Member(at);
}

/// Two slots conflict if one may be alive where the other starts.
void SlotSharing::findConflicts(const Function& function) {
  constexpr int kMostRounds = 8;
  conflicts_.assign(members_.size(), {});
  aliveOnEntry_.assign(function.blocks.size());
  for (int round = 0; round < kMostRounds; ++round) {
    bool isSettled = true;
    auto marker = markers_.begin();
    for (const BlockId block : function.blocks.ids()) {
      Members alive = aliveOnEntry_[block];
      for (; marker != markers_.end() && marker->block == block; ++marker) {
        const Member member = memberOf_[marker->slot];
        if (member && marker->starts) conflicts_[member.index()] |= alive;
        if (member) marker->starts ? alive.insert(member.index()) : alive.erase(member.index());
      }
      for (const Edge& edge : function.blocks[block].successors) {
        Members& entry = aliveOnEntry_[edge.block];
        isSettled &= edge.block > block || (alive - entry).empty();
        entry |= alive;
      }
    }
    if (isSettled) return;
  }
  members_.clear();
}

void SlotSharing::share(Function& function) {
  struct Home {
    SlotId slot;
    Members tenants;
    Members conflicts;
  };
  std::vector<Home> homes;
  std::vector<SlotId> homeOf(members_.size());
  for (size_t at = 0; at < members_.size(); ++at) {
    auto home = std::ranges::find_if(homes, [&](const Home& each) {
      return !each.conflicts.contains(at) && (each.tenants & conflicts_[at]).empty();
    });
    if (home == homes.end()) home = homes.insert(home, {members_[at]});
    home->tenants.insert(at);
    home->conflicts |= conflicts_[at];
    homeOf[at] = home->slot;
    if (home->slot == members_[at]) continue;
    StackSlot& vacated = function.slots[members_[at]];
    function.slots[home->slot].align = std::max(function.slots[home->slot].align, vacated.align);
    vacated = {};
  }
  if (homes.size() == members_.size()) return;

  const auto move = [&](Operand& slot) {
    if (const Member member = memberOf_[slot.slot()]) slot = homeOf[member.index()];
  };
  for (const Inst& inst : function.insts) {
    if (inst.opcode == G_FRAME_INDEX) move(inst.input(0));
  }
  if (!function.debug) return;
  for (DebugValue& value : function.debug->values) {
    if (value.place.is(OperandKind::Slot)) move(value.place);
  }
}

}  // namespace lathe::isel
