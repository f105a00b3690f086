#include "isel/emit/stack_area.h"

#include <algorithm>

#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

constexpr uint64_t kLargestFrame = uint64_t{1} << 30;

constexpr int kLastPlainRank = 2;

/// Lower ranks lie nearer to the stack pointer, where a short displacement reaches them. An overrun
/// goes upwards, so from an array it meets only other arrays before the canary.
int rankOf(const StackSlot& slot) {
  constexpr uint64_t kSmall = 32;
  if (slot.kind == StackSlot::Kind::Spill) return 0;
  if (slot.kind != StackSlot::Kind::Local) return -1;
  if (slot.exposure != Exposure::None) return kLastPlainRank + static_cast<int>(slot.exposure);
  return slot.size <= kSmall ? 1 : kLastPlainRank;
}

}  // namespace

void StackArea::layOut(const Function& function) {
  const auto outgoing =
      std::ranges::find(function.slots, StackSlot::Kind::Outgoing, &StackSlot::kind);
  makesCalls_ = outgoing != function.slots.end();
  outgoingAlign_ =
      std::max(makesCalls_ ? outgoing->align : kStackAlign, function.attributes.stackAlign);
  // Rounding the stack pointer down any further could step over a guard page.
  if (outgoingAlign_ > Align(kProbeInterval)) {
    fail("the stack cannot be aligned to more than ", kProbeInterval, " bytes");
  }
  outgoingBytes_ = makesCalls_ ? static_cast<int32_t>(kStackAlign.roundUp(outgoing->size)) : 0;

  offsets_.assign(function.slots.size());
  uint64_t end = outgoingBytes_;
  int lastRank = 0;
  for (int rank = 0; rank <= lastRank; ++rank) {
    for (const SlotId id : function.slots.ids()) {
      const StackSlot& slot = function.slots[id];
      lastRank = std::max(lastRank, rankOf(slot));
      if (rankOf(slot) != rank) continue;
      if (slot.align > kStackAlign) fail("a stack slot is aligned to more than 16 bytes");
      if (slot.size >= kLargestFrame || end + slot.size >= kLargestFrame) {
        fail("the stack frame is 1 GiB or larger");
      }
      const uint64_t offset = slot.align.roundUp(end);
      offsets_[id] = static_cast<int32_t>(offset);
      end = offset + extentOf(slot);
    }
  }
  size_ = static_cast<int32_t>(end);
  hasCanary_ = lastRank == kLastPlainRank + static_cast<int>(Exposure::Canary);
}

}  // namespace lathe::isel
