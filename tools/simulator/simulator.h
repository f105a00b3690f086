// Runs a kernel of a finished code object without a GPU, and stops at anything that would leave
// the result to chance on one. docs/launch.md lists the rules.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/gpu/hsa/code_object.h"
#include "runtime/gpu/hsa/dispatch.h"

namespace lathe::tools::gpu {

struct Statistics {
  uint64_t waves = 0;
  /// Each counts once for each wave that ran it, whatever its active lanes.
  uint64_t instructions = 0;
};

/// Copies the buffers back only if the whole grid ends well, and otherwise fails with the wave, the
/// address and the instruction.
Statistics simulate(const runtime::hsa::CodeObject& object, std::string_view kernel,
                    const runtime::hsa::Dispatch& dispatch, uint64_t mostInstructions = UINT64_MAX);

/// Does all that `simulate` does before the first instruction, and fails as that would.
void checkLaunch(const runtime::hsa::CodeObject& object, std::string_view kernel,
                 const runtime::hsa::Dispatch& dispatch);

}  // namespace lathe::tools::gpu
