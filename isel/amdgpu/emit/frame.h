// Lays out a lane's stack frame, which grows upwards. From the stack pointer at entry it holds the
// stack arguments and the saved vector registers; then, after any realignment, spill slots and
// locals. Scalar registers are spilled and saved in the lanes of vector registers set aside for
// that.
#pragma once

#include <span>

#include "isel/amdgpu/machine.h"
#include "support/vector.h"

namespace lathe::amdgpu {

/// The allocator must leave this many of a function's last vector registers for scalar spills.
inline constexpr unsigned kWithheldVectors = 8;
/// How many vector registers the function may use, those included.
unsigned vectorLimitOf(const mir::Function& function);
bool makesCalls(const mir::Function& function);

class Frame {
 public:
  struct Location {
    /// None in an entry point, whose frame starts at address 0.
    mir::Reg base = mir::Reg::None;
    uint32_t offset = 0;
  };

  struct Lane {
    mir::Reg holder = mir::Reg::None;
    uint8_t lane = 0;
  };

  /// Of allocated code. Fails if the frame or the spilled scalars are more than the GPU has room
  /// for.
  void layOut(const mir::Function& function);

  Location locate(mir::SlotId slot) const { return slots_[slot].location; }
  /// Of a slot that holds a scalar register.
  Lane laneOf(mir::SlotId slot) const { return laneAt(slots_[slot].lane); }

  /// The prologue saves the scalars in lanes, in this order, and the two kinds of vector register
  /// one after the other from `saveOffset`. An entry point saves nothing.
  std::span<const mir::Reg> savedScalars() const { return savedScalars_; }
  std::span<const mir::Reg> savedHolders() const {
    return std::span(holders_).first(isEntryPoint_ ? 0 : holders_.size());
  }
  std::span<const mir::Reg> savedVectors() const { return savedVectors_; }
  Lane laneAt(uint32_t index) const {
    return {holders_[index / waveSize_], static_cast<uint8_t>(index % waveSize_)};
  }
  uint32_t saveOffset() const { return saveOffset_; }

  /// Whether the stack pointer is moved past the frame.
  bool movesStackPointer() const { return movesStackPointer_; }
  /// If so, the frame pointer is rounded up to `align`, at least `headSize` past the base pointer.
  bool isRealigned() const { return !isEntryPoint_ && align_ > kStackAlign; }
  Align align() const { return align_; }
  uint32_t headSize() const {
    return saveOffset_ + 4 * (savedHolders().size() + savedVectors_.size());
  }
  uint32_t size() const { return size_; }
  bool hasDynamicSize() const { return hasDynamicSize_; }

 private:
  static constexpr uint32_t kInMemory = UINT32_MAX;

  struct Slot {
    Location location;
    uint32_t lane = kInMemory;
  };

  void listSaved(const mir::Function& function);
  void listSavedForShader(const mir::Function& function);
  void scanCode(const mir::Function& function);
  void chooseHolders(const mir::Function& function);
  void placeSlots(const mir::Function& function);

  bool isEntryPoint_ = false;
  unsigned waveSize_ = 0;
  Table<mir::SlotId, Slot> slots_;
  Vector<mir::Reg> savedScalars_;
  Vector<mir::Reg> savedVectors_;
  Vector<mir::Reg> holders_;
  uint32_t laneCount_ = 0;
  /// No vector register from this one on is in use.
  unsigned firstFreeVector_ = 0;
  uint32_t saveOffset_ = 0;
  uint32_t size_ = 0;
  Align align_;
  bool movesStackPointer_ = false;
  bool hasDynamicSize_ = false;
};

}  // namespace lathe::amdgpu
