// Lays out a stack frame. From high addresses to low it holds the return address, the saved
// registers, large locals, small locals, spill slots and the outgoing arguments.
#pragma once

#include <span>

#include "isel/emit/stack_area.h"
#include "support/vector.h"

namespace lathe::x86 {

class Frame {
 public:
  using Location = isel::StackLocation;

  /// Fails for a frame of 1 GiB or more.
  void layOut(const mir::Function& function);

  bool hasFramePointer() const { return hasFramePointer_; }
  /// The caller may have left rsp unaligned, so slots are found from it once it has been rounded.
  bool isRealigned() const { return isRealigned_; }
  /// In the order in which they are pushed; rbp is first if it is the frame pointer.
  std::span<const mir::Reg> pushedRegisters() const { return pushed_; }
  /// What the prologue subtracts from rsp after the pushes.
  int32_t size() const { return size_; }
  /// By so much the prologue first moves the return address down. See callee_pops.h.
  int32_t reserve() const { return reserve_; }
  int32_t outgoingBytes() const { return area_.outgoingBytes(); }
  Align outgoingAlign() const { return area_.outgoingAlign(); }
  Location locate(mir::SlotId slot) const { return locations_[slot]; }

 private:
  isel::StackArea area_;
  bool hasFramePointer_ = false;
  bool isRealigned_ = false;
  Vector<mir::Reg> pushed_;
  int32_t size_ = 0;
  int32_t reserve_ = 0;
  Table<mir::SlotId, Location> locations_;
};

}  // namespace lathe::x86
