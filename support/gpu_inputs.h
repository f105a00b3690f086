// What a GPU's runtime and hardware hand to a kernel besides its arguments. Each costs registers or
// set-up, so a function asks only for those that it or its callees may read.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/bit_set.h"

namespace lathe {

enum class GpuInput : uint8_t {
  // These arrive in registers.
  DispatchPacket,
  Queue,
  Arguments,
  HiddenArguments,
  DispatchId,
  GroupX,
  GroupY,
  GroupZ,
  ItemX,
  ItemY,
  ItemZ,
  // These are services among the hidden arguments.
  Hostcall,
  MultigridSync,
  Heap,
  DefaultQueue,
  CompletionAction,
};

using GpuInputs = BitSet<GpuInput, 64>;

inline constexpr GpuInputs kGpuRegisterInputs =
    GpuInputs::range(GpuInput::DispatchPacket, GpuInput::ItemZ);

/// The section of the variables that each work-group has its own copy of, in LDS.
inline constexpr std::string_view kSharedSection = ".lds";

/// The most work-items that a work-group can have.
inline constexpr uint16_t kLargestWorkGroup = 1024;

}  // namespace lathe
