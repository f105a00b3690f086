// Lays out a stack frame. From high addresses to low it holds the saved registers, the frame record
// and the stack area. Every function that calls has a record, so profilers can follow the chain.
#pragma once

#include <span>

#include "isel/emit/stack_area.h"
#include "support/vector.h"

namespace lathe::aarch64 {

class Frame {
 public:
  /// Sixteen bytes for two registers of one bank, or for one.
  struct SavedPair {
    mir::Reg first;
    mir::Reg second = mir::Reg::None;
  };

  /// Up to here one instruction makes the frame, so the unwind rules can follow sp. With what the
  /// caller may have left untouched, it makes one page.
  static constexpr int32_t kLargestInOneStep = 3072;

  void layOut(const mir::Function& function);

  /// x29 then points at the first saved pair, which is x29 and x30.
  bool hasRecord() const { return hasRecord_; }
  /// Whether the body changes sp, so that slots are found from x29.
  bool movesStackPointer() const { return movesStackPointer_; }
  /// The body itself restores all 128 bits of each vector register. Their saved low halves are
  /// only for the unwinder.
  bool keepsWholeVectors() const;
  /// From the lowest address up.
  std::span<const SavedPair> savedPairs() const { return saved_; }
  int32_t savedBytes() const { return static_cast<int32_t>(16 * saved_.size()); }
  /// What the prologue subtracts from sp after saving registers.
  int32_t size() const { return size_; }
  /// What it subtracts before that. See callee_pops.h.
  int32_t reserve() const { return reserve_; }
  const isel::StackArea& area() const { return area_; }
  isel::StackLocation locate(mir::SlotId id) const;

 private:
  const mir::Function* function_ = nullptr;
  isel::StackArea area_;
  bool hasRecord_ = false;
  bool movesStackPointer_ = false;
  Vector<SavedPair> saved_;
  int32_t size_ = 0;
  int32_t reserve_ = 0;
};

}  // namespace lathe::aarch64
