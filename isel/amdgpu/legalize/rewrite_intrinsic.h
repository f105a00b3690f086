// Brings an intrinsic from the form that LLVM gives it into one that the selector takes. That has
// no vectors and nothing wider than 128 bits, and moves only words between lanes.
#pragma once

#include "mir/edit/editor.h"

namespace lathe::amdgpu {

/// Builds what stands for the instruction and replaces its results, or gives false if it can stay.
/// Fails for operands that the intrinsic does not take.
bool rewriteIntrinsic(mir::Editor& editor, mir::Inst inst);

}  // namespace lathe::amdgpu
