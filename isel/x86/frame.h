// Lays out a stack frame. From high addresses to low it holds the return address, the saved
// registers, large locals, small locals, spill slots and the outgoing arguments.
#pragma once

#include <span>
#include <vector>

#include "mir/function.h"

namespace lathe::x86 {

class Frame {
 public:
  struct Location {
    mir::Reg base = mir::Reg::None;
    int32_t offset = 0;
  };

  /// Fails for a frame of 1 GiB or more.
  void layOut(const mir::Function& function);

  bool hasFramePointer() const { return hasFramePointer_; }
  /// In the order in which they are pushed; rbp is first if it is the frame pointer.
  std::span<const mir::Reg> pushedRegisters() const { return pushed_; }
  /// What the prologue subtracts from rsp after the pushes.
  int32_t size() const { return size_; }
  /// The bytes at rsp that a dynamic allocation must leave for calls.
  int32_t outgoingBytes() const { return outgoingBytes_; }
  /// What rsp is rounded down to after that, for an argument that is aligned beyond 16 bytes.
  Align outgoingAlign() const { return outgoingAlign_; }
  Location locate(mir::SlotId slot) const { return locations_[slot]; }

 private:
  uint64_t placeLocals(const mir::Function& function);

  bool hasFramePointer_ = false;
  std::vector<mir::Reg> pushed_;
  int32_t size_ = 0;
  int32_t outgoingBytes_ = 0;
  Align outgoingAlign_;
  Table<mir::SlotId, Location> locations_;
};

}  // namespace lathe::x86
