// The floats that SSE lacks. An x86_fp80 is 80 bits in ordinary registers, and each operation sends
// it through memory and the x87's stack, which is empty in between. A half is converted by F16C.
#pragma once

#include "isel/legalize/rules.h"

namespace lathe::x86 {

inline constexpr mir::Type kExtended = mir::Type::scalar(80);

/// Takes every operation on an x86_fp80, and leaves the rest to `isel::lowerOutsize`.
mir::Value lowerExtended(isel::Rewriter& r, mir::Inst inst);
/// For a float, a double or an x86_fp80.
void pushOnX87(isel::Rewriter& r, mir::Value value);
mir::Value popFromX87(isel::Rewriter& r, mir::Type type);

bool hasF16c(const mir::Function& function, mir::Inst inst);
mir::Value extendHalf(isel::Rewriter& r, mir::Inst inst);
mir::Value truncateToHalf(isel::Rewriter& r, mir::Inst inst);

}  // namespace lathe::x86
