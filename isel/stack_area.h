// Places the slots that a function keeps below its saved registers. From low addresses to high
// they are the outgoing arguments, spill slots, small locals and large locals.
#pragma once

#include "mir/function.h"

namespace lathe::isel {

inline constexpr Align kStackAlign(16);

/// Where a slot is, once the frame around the area is known.
struct StackLocation {
  mir::Reg base = mir::Reg::None;
  int32_t offset = 0;
};

class StackArea {
 public:
  /// Fails for an area of 1 GiB or more.
  void layOut(const mir::Function& function);

  bool makesCalls() const { return makesCalls_; }
  /// The bytes at the stack pointer that a dynamic allocation must leave for calls.
  int32_t outgoingBytes() const { return outgoingBytes_; }
  /// What the stack pointer is rounded down to, for an argument that is aligned beyond 16 bytes.
  Align outgoingAlign() const { return outgoingAlign_; }
  /// Where the last slot ends.
  int32_t size() const { return size_; }
  /// From the bottom of the area, for any slot but an incoming one.
  int32_t offsetOf(mir::SlotId slot) const { return offsets_[slot]; }
  /// The room that a slot takes: never none, and a multiple of its alignment.
  static uint64_t extentOf(const mir::StackSlot& slot) {
    return slot.align.roundUp(slot.size == 0 ? 1 : slot.size);
  }

 private:
  bool makesCalls_ = false;
  int32_t outgoingBytes_ = 0;
  Align outgoingAlign_;
  int32_t size_ = 0;
  Table<mir::SlotId, int32_t> offsets_;
};

}  // namespace lathe::isel
