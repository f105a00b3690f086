#include "isel/x86/emit/frame.h"

#include "isel/callee_pops.h"
#include "isel/x86/abi.h"
#include "support/error.h"

namespace lathe::x86 {

using namespace mir;

namespace {

/// Signal handlers leave this much alone below rsp, so a leaf need not reserve it.
constexpr int32_t kRedZoneBytes = 128;

}  // namespace

void Frame::layOut(const Function& function) {
  hasFramePointer_ = function.attributes.keepsFramePointer;
  isRealigned_ = function.attributes.stackAlign != Align();
  if (isRealigned_ && isel::hasAnyOf(function, Allocate, WriteStackPointer)) {
    fail("a function that realigns its stack cannot also allocate on it at run time");
  }
  pushed_.clear();
  if (hasFramePointer_) pushed_.push_back(rbp);
  (function.savedRegisters - unpreservedBy(function.ownSignature())).forEach([&](Reg reg) {
    pushed_.push_back(reg);
  });

  reserve_ = isel::tailCallReserveOf(function, TailCall);
  area_.layOut(function);
  const int32_t used = area_.size();

  // rsp was a multiple of 16 before the call pushed the return address.
  const auto pushedBytes = static_cast<int32_t>(8 * (pushed_.size() + 1));
  const auto total = static_cast<int32_t>(isel::kStackAlign.roundUp(used + pushedBytes));
  const bool fitsRedZone = total - pushedBytes <= kRedZoneBytes && !function.attributes.noRedZone;
  const bool staysPut = !area_.makesCalls() && !hasFramePointer_ && (used == 0 || fitsRedZone);
  size_ = staysPut ? 0 : total - pushedBytes;

  locations_.assign(function.slots.size());
  for (const SlotId id : function.slots.ids()) {
    const StackSlot& slot = function.slots[id];
    if (slot.kind == StackSlot::Kind::Outgoing ||
        (isRealigned_ && slot.kind != StackSlot::Kind::Incoming)) {
      locations_[id] = {rsp, area_.offsetOf(id)};
      continue;
    }
    const int32_t fromCallersRsp = slot.kind == StackSlot::Kind::Incoming
                                       ? static_cast<int32_t>(slot.offset) + reserve_
                                       : area_.offsetOf(id) - total;
    locations_[id] = hasFramePointer_ ? Location{rbp, fromCallersRsp + 16}
                                      : Location{rsp, fromCallersRsp + pushedBytes + size_};
  }
}

}  // namespace lathe::x86
