#include "isel/aarch64/frame.h"

#include <algorithm>

#include "isel/aarch64/machine.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

/// Up to here one instruction makes the frame, so the unwind rules can follow sp.
constexpr int32_t kLargestWithoutRecord = 4080;

bool writesStackPointer(const Function& function) {
  return std::ranges::any_of(function.insts, [](const Inst& inst) {
    return inst.opcode == Allocate || inst.opcode == WriteStackPointer;
  });
}

}  // namespace

void Frame::layOut(const Function& function) {
  function_ = &function;
  area_.layOut(function);
  size_ = static_cast<int32_t>(isel::kStackAlign.roundUp(area_.size()));
  const bool keepsFramePointer = function.attributes.keepsFramePointer;
  hasRecord_ = keepsFramePointer || area_.makesCalls() || size_ > kLargestWithoutRecord;
  movesStackPointer_ = keepsFramePointer &&
                       (area_.outgoingAlign() > isel::kStackAlign || writesStackPointer(function));

  saved_.clear();
  if (hasRecord_) saved_.push_back({fp, lr});
  function.savedRegisters.forEach([&](Reg reg) {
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
    const int32_t offset = savedBytes() + static_cast<int32_t>(slot.offset);
    return movesStackPointer_ ? isel::StackLocation{fp, offset}
                              : isel::StackLocation{sp, size_ + offset};
  }
  if (!movesStackPointer_ || slot.kind == StackSlot::Kind::Outgoing)
    return {sp, area_.offsetOf(id)};
  // Turned upside down, the area has its spill slots within a short offset of x29.
  const auto extent = static_cast<int32_t>(isel::StackArea::extentOf(slot));
  return {fp, area_.outgoingBytes() - area_.offsetOf(id) - extent};
}

}  // namespace lathe::aarch64
