#include "regalloc/spill_slots.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace lathe::regalloc {

using namespace mir;

void SpillSlots::assign(Function& function) {
  if (plan_.spilled.empty()) return;
  function_ = &function;
  memberOf_.resize(std::max(memberOf_.size(), function.values.size()));
  members_.clear();
  for (const Value value : plan_.spilled) {
    memberOf_[value] = members_.add({value, MemberId(members_.size())});
    measure(members_[memberOf_[value]]);
  }
  // After a longjmp a slot is read on a path that the control flow graph does not have.
  if (!function.attributes.callsReturnsTwice) {
    joinPhiWebs();
    expelOverlaps();
  }
  handOutSlots();
}

void SpillSlots::measure(Member& member) const {
  const LiveRange& range = liveness_.rangeOf(member.value);
  if (range.isAlwaysSpilled || function_->attributes.callsReturnsTwice) {
    member.to = std::numeric_limits<Position>::max();
    return;
  }
  member.from = range.defPosition;
  member.to = liveness_.use(range.finalUse).position;
  for (const BlockId block : liveness_.blocksEntered(member.value)) {
    member.from = std::min(member.from, liveness_.start(block));
    member.to = std::max(member.to, liveness_.exit(block));
  }
}

bool SpillSlots::canShare(Value lhs, Value rhs) const {
  return slotBytesOf(*function_, lhs) == slotBytesOf(*function_, rhs) &&
         liveness_.rangeOf(lhs).units == liveness_.rangeOf(rhs).units;
}

SpillSlots::MemberId SpillSlots::leaderOf(MemberId id) {
  while (members_[id].leader != id) id = members_[id].leader = members_[members_[id].leader].leader;
  return id;
}

void SpillSlots::joinPhiWebs() {
  const auto canJoin = [&](Value value) {
    return plan_.spills[value].needsSlot && !liveness_.rangeOf(value).isAlwaysSpilled;
  };
  for (const Value phi : plan_.spilled) {
    if (function_->values[phi].opcode != G_PHI || !canJoin(phi)) continue;
    for (const Operand input : function_->defOf(phi).inputs()) {
      if (!canJoin(input.value()) || !canShare(phi, input.value())) continue;
      members_[memberOf_[phi]].isInWeb = members_[memberOf_[input.value()]].isInWeb = true;
      const MemberId leader = leaderOf(memberOf_[phi]);
      members_[leaderOf(memberOf_[input.value()])].leader = leader;
    }
  }
}

/// One for each block that the member is live in. They are half open, as a result may take the
/// slot of an input that dies at the same instruction.
void SpillSlots::addSegments(MemberId id) {
  const Value value = members_[id].value;
  const LiveRange& range = liveness_.rangeOf(value);
  const std::span<const BlockId> entered = liveness_.blocksEntered(value);
  lastNeeded_[range.defBlock] = liveness_.exit(range.defBlock);
  for (const BlockId block : entered) lastNeeded_[block] = liveness_.exit(block);
  for (UseId at = range.firstUse; at; at = liveness_.use(at).next) {
    const Use& use = liveness_.use(at);
    if (use.isLast) lastNeeded_[use.block] = use.position;
  }

  const auto add = [&](BlockId block, Position from) {
    segments_.push_back({leaderOf(id), from, std::max(lastNeeded_[block], from + 1), id});
  };
  add(range.defBlock, range.defPosition);
  for (const BlockId block : entered) add(block, liveness_.start(block));
}

/// Where two members of a web are live at once, the one that comes later gets a slot of its own.
void SpillSlots::expelOverlaps() {
  segments_.clear();
  lastNeeded_.resize(std::max(lastNeeded_.size(), function_->blocks.size()));
  for (const MemberId id : members_.ids()) {
    if (members_[id].isInWeb) addSegments(id);
  }
  std::ranges::sort(segments_);

  Segment previous;
  for (const Segment& segment : segments_) {
    if (members_[segment.member].overlapsWeb) continue;
    if (segment.web == previous.web && segment.from < previous.to) {
      members_[segment.member].overlapsWeb = true;
    } else {
      previous = segment;
    }
  }

  // The old leader may have been expelled, so each web is led by its first remaining member.
  MemberId web;
  MemberId leader;
  for (const Segment& segment : segments_) {
    Member& member = members_[segment.member];
    if (member.overlapsWeb) {
      member.leader = segment.member;
      continue;
    }
    if (std::exchange(web, segment.web) != segment.web) leader = segment.member;
    member.leader = leader;
    members_[leader].from = std::min(members_[leader].from, member.from);
    members_[leader].to = std::max(members_[leader].to, member.to);
  }
}

void SpillSlots::handOutSlots() {
  byStart_.clear();
  for (const MemberId id : members_.ids()) {
    if (members_[id].leader == id) byStart_.push_back(id);
  }
  byEnd_ = byStart_;
  std::ranges::sort(byStart_, {}, [&](MemberId id) { return std::pair(members_[id].from, id); });
  std::ranges::sort(byEnd_, {}, [&](MemberId id) { return std::pair(members_[id].to, id); });

  for (std::vector<MemberId>& vacated : vacatedByShape_) vacated.clear();
  const auto vacatedLike = [&](Value value) -> std::vector<MemberId>& {
    constexpr size_t kSlotSizes = 8;
    const size_t shape = (liveness_.rangeOf(value).units - 1) * kSlotSizes +
                         std::countr_zero(slotBytesOf(*function_, value));
    if (shape >= vacatedByShape_.size()) vacatedByShape_.resize(shape + 1);
    return vacatedByShape_[shape];
  };

  auto ended = byEnd_.begin();
  for (const MemberId id : byStart_) {
    Member& member = members_[id];
    for (; members_[*ended].to < member.from; ++ended) {
      vacatedLike(members_[*ended].value).push_back(*ended);
    }
    if (std::vector<MemberId>& vacated = vacatedLike(member.value); !vacated.empty()) {
      member.slot = members_[vacated.back()].slot;
      vacated.pop_back();
      continue;
    }
    const unsigned bytes = slotBytesOf(*function_, member.value);
    member.slot = SlotId(function_->slots.size());
    for (unsigned unit = 0; unit < liveness_.rangeOf(member.value).units; ++unit) {
      function_->slots.add({bytes, Align(std::min(bytes, 16U)), StackSlot::Kind::Spill});
    }
  }
  for (Member& member : members_) member.slot = members_[member.leader].slot;
}

}  // namespace lathe::regalloc
