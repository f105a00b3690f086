#include "isel/x86/frame.h"

#include <algorithm>

#include "isel/x86/machine.h"
#include "support/error.h"

namespace lathe::x86 {

using namespace mir;

namespace {

constexpr Align kStackAlign(16);
/// Signal handlers leave this much alone below rsp, so a leaf need not reserve it.
constexpr int32_t kRedZoneBytes = 128;
constexpr uint64_t kLargestFrame = uint64_t{1} << 30;

/// Lower ranks lie nearer to rsp, where a one-byte displacement reaches them.
int rankOf(const StackSlot& slot) {
  constexpr uint64_t kSmall = 32;
  if (slot.kind == StackSlot::Kind::Spill) return 0;
  if (slot.kind == StackSlot::Kind::Local) return slot.size <= kSmall ? 1 : 2;
  return -1;
}

}  // namespace

void Frame::layOut(const Function& function) {
  hasFramePointer_ = function.attributes.keepsFramePointer;
  pushed_.clear();
  if (hasFramePointer_) pushed_.push_back(rbp);
  function.savedRegisters.forEach([&](Reg reg) { pushed_.push_back(reg); });

  const auto outgoing =
      std::ranges::find(function.slots, StackSlot::Kind::Outgoing, &StackSlot::kind);
  const bool makesCalls = outgoing != function.slots.end();
  outgoingAlign_ = makesCalls ? outgoing->align : kStackAlign;
  outgoingBytes_ = makesCalls ? static_cast<int32_t>(kStackAlign.roundUp(outgoing->size)) : 0;
  const uint64_t used = placeLocals(function);

  // rsp was a multiple of 16 before the call pushed the return address.
  const auto pushedBytes = static_cast<int32_t>(8 * (pushed_.size() + 1));
  const auto total = static_cast<int32_t>(kStackAlign.roundUp(used + pushedBytes));
  const bool fitsRedZone = total - pushedBytes <= kRedZoneBytes && !function.attributes.noRedZone;
  const bool staysPut = !makesCalls && !hasFramePointer_ && (used == 0 || fitsRedZone);
  size_ = staysPut ? 0 : total - pushedBytes;

  for (const SlotId id : function.slots.ids()) {
    const StackSlot& slot = function.slots[id];
    if (slot.kind == StackSlot::Kind::Outgoing) {
      locations_[id] = {rsp, 0};
      continue;
    }
    const int32_t fromCallersRsp = slot.kind == StackSlot::Kind::Incoming
                                       ? static_cast<int32_t>(slot.offset)
                                       : locations_[id].offset - total;
    locations_[id] = hasFramePointer_ ? Location{rbp, fromCallersRsp + 16}
                                      : Location{rsp, fromCallersRsp + pushedBytes + size_};
  }
}

/// Gives each its offset from the bottom of the frame, and returns where the last one ends.
uint64_t Frame::placeLocals(const Function& function) {
  locations_.assign(function.slots.size());
  uint64_t end = outgoingBytes_;
  for (int rank = 0; rank <= 2; ++rank) {
    for (const SlotId id : function.slots.ids()) {
      const StackSlot& slot = function.slots[id];
      if (rankOf(slot) != rank) continue;
      if (slot.align > kStackAlign) fail("a stack slot is aligned to more than 16 bytes");
      if (slot.size >= kLargestFrame - end) fail("the stack frame is 1 GiB or larger");
      const uint64_t offset = slot.align.roundUp(end);
      locations_[id].offset = static_cast<int32_t>(offset);
      end = offset + std::max<uint64_t>(slot.size, 1);
    }
  }
  return end;
}

}  // namespace lathe::x86
