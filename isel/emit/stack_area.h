// Places the slots that a function keeps below its saved registers. From low addresses to high
// they are the outgoing arguments, spill slots, small locals and large locals, and under a stack
// protector the exposed locals and the canary.
#pragma once

#include <algorithm>

#include "mir/function.h"

namespace lathe::isel {

inline constexpr Align kStackAlign(16);
/// A guard page is no smaller. No frame leaves so many bytes in a row untouched.
inline constexpr int32_t kProbeInterval = 4096;

/// Where a slot is, once the frame around the area is known.
struct StackLocation {
  mir::Reg base = mir::Reg::None;
  int32_t offset = 0;
};

inline bool hasAnyOf(const mir::Function& function, auto... opcodes) {
  return std::ranges::any_of(
      function.insts, [&](const mir::Inst& inst) { return ((inst.opcode == opcodes) || ...); });
}

class StackArea {
 public:
  /// Fails for an area of 1 GiB or more.
  void layOut(const mir::Function& function);

  bool hasCanary() const { return hasCanary_; }
  bool makesCalls() const { return makesCalls_; }
  /// The bytes at the stack pointer that a dynamic allocation must leave for calls.
  int32_t outgoingBytes() const { return outgoingBytes_; }
  /// What the stack pointer is rounded down to, if an argument or the function asks for more than
  /// 16 bytes.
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
  bool hasCanary_ = false;
  bool makesCalls_ = false;
  int32_t outgoingBytes_ = 0;
  Align outgoingAlign_;
  int32_t size_ = 0;
  Table<mir::SlotId, int32_t> offsets_;
};

}  // namespace lathe::isel
