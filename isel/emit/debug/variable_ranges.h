// Works out where a debugger finds each variable at each address. It follows the allocated code: a
// copy adds a place, a write takes one away, and where paths join only the places in common stay.
#pragma once

#include <span>
#include <vector>

#include "isel/emit/stack_area.h"
#include "mir/debug_info.h"

namespace lathe::isel {

/// What a port knows of its registers and of a function's frame.
struct FrameView {
  template <typename Frame>
  static FrameView of(const Frame& frame, uint8_t (*dwarfNumberOf)(mir::Reg)) {
    const auto find = [](const void* erased, mir::SlotId slot) {
      return static_cast<const Frame*>(erased)->locate(slot);
    };
    return {dwarfNumberOf, &frame, find};
  }
  StackLocation locate(mir::SlotId slot) const { return find(frame, slot); }

  uint8_t (*dwarfNumberOf)(mir::Reg) = nullptr;
  const void* frame = nullptr;
  StackLocation (*find)(const void*, mir::SlotId) = nullptr;
};

struct PlacedInst {
  /// From the start of the function.
  uint32_t offset = 0;
  mir::InstId inst;
};

struct VariableRange {
  uint32_t start = 0;
  uint32_t end = 0;
  /// A DWARF location expression.
  std::vector<uint8_t> location;
};

using VariableRanges = Table<mir::DebugVariableId, std::vector<VariableRange>>;

/// `placed` is in the order of the code, which is `size` bytes long. Within the `shared`
/// instructions, only a variable that lives in a slot has a place.
VariableRanges findRanges(const mir::Function& function, std::span<const PlacedInst> placed,
                          std::span<const mir::InstId> shared, uint32_t size,
                          const FrameView& frame);

}  // namespace lathe::isel
