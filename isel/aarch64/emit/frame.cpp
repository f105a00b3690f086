#include "isel/aarch64/emit/frame.h"

#include "isel/aarch64/abi.h"
#include "isel/callee_pops.h"

namespace lathe::aarch64 {

using namespace mir;

bool Frame::keepsWholeVectors() const {
  return function_->ownSignature().convention == CallingConvention::PreserveAll;
}

void Frame::layOut(const Function& function) {
  function_ = &function;
  reserve_ = isel::tailCallReserveOf(function, TailCall);
  area_.layOut(function);
  size_ = static_cast<int32_t>(isel::kStackAlign.roundUp(area_.size()));
  const bool keepsFramePointer = function.attributes.keepsFramePointer;
  hasRecord_ =
      keepsFramePointer || area_.makesCalls() || size_ > kLargestInOneStep || keepsWholeVectors();
  movesStackPointer_ = keepsFramePointer && (area_.outgoingAlign() > isel::kStackAlign ||
                                             isel::hasAnyOf(function, Allocate, WriteStackPointer));

  saved_.clear();
  if (hasRecord_) saved_.push_back({fp, lr});
  (function.savedRegisters - unpreservedBy(function.ownSignature())).forEach([&](Reg reg) {
    if (!saved_.empty() && saved_.back().second == Reg::None &&
        isVector(saved_.back().first) == isVector(reg)) {
      saved_.back().second = reg;
    } else {
      saved_.push_back({reg});
    }
  });
}

isel::StackLocation Frame::locate(SlotId id) const {
  const StackSlot& slot = function_->slots[id];
  if (slot.kind == StackSlot::Kind::Incoming) {
    const int32_t offset = savedBytes() + reserve_ + static_cast<int32_t>(slot.offset);
    return movesStackPointer_ ? isel::StackLocation{fp, offset}
                              : isel::StackLocation{sp, size_ + offset};
  }
  if (!movesStackPointer_ || slot.kind == StackSlot::Kind::Outgoing)
    return {sp, area_.offsetOf(id)};
  // An overrun must still go towards the canary.
  if (area_.hasCanary()) return {fp, area_.offsetOf(id) - size_};
  // Turned upside down, the area has its spill slots within a short offset of x29.
  const auto extent = static_cast<int32_t>(isel::StackArea::extentOf(slot));
  return {fp, area_.outgoingBytes() - area_.offsetOf(id) - extent};
}

}  // namespace lathe::aarch64
