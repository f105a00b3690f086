// What each G_ATOMICRMW_* computes, for whoever makes a loop of one.
#pragma once

#include "mir/build/builder.h"

namespace lathe::mir {

/// What the update `opcode` writes over `old`.
Value buildUpdate(Builder& builder, Opcode opcode, Value old, Value operand);
Flagged buildCompareExchange(Builder& builder, Value pointer, Value expected, Value replacement,
                             Access access);

/// Of a compare-exchange in such a loop.
inline constexpr double kProbabilityOfExchange = 16.0 / 17;

}  // namespace lathe::mir
