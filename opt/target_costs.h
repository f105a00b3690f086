// What the optimiser needs to know of a target.
#pragma once

#include "mir/function.h"

namespace lathe::opt {

/// An operation on one vector register. For a conversion, the lanes are those of its integer side.
struct LaneOperation {
  mir::Opcode opcode = mir::G_ADD;
  unsigned laneBits = 0;
  /// The second input is a constant.
  bool isByConstant = false;
};

struct TargetCosts {
  bool (*fusesProducts)(Features) = nullptr;
  /// The width of the registers that loops are vectorised for. Null for a target that has none.
  unsigned (*vectorBits)(Features) = nullptr;
  /// In instructions, or 0 if it would be done lane by lane.
  unsigned (*vectorCost)(Features, LaneOperation) = nullptr;
  /// Counters are worth widening and addresses worth rebasing, since an address can add a 64-bit
  /// index.
  bool hasIndexedAddresses = false;
};

}  // namespace lathe::opt
