// The ways in which Lathe compiles a batch: for which machine, and how hard it tries.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/object/object.h"
#include "support/target.h"
#include "tests/fuzz/batch.h"

namespace lathe::fuzz {

enum class Mode : uint8_t {
  Optimized,
  Unoptimized,
  /// Without the optimiser, with very few registers, and hardly any budget for liveness.
  Starved,
};

struct Way {
  Arch arch = Arch::X86_64;
  std::string_view cpu;
  Caller caller = Caller::Cpu;
  Mode mode = Mode::Optimized;
  std::string_view disabledPass;
};

void appendTo(std::string& text, const Way& way);

/// Every mode for every CPU and GPU whose code can run here.
std::vector<Way> allWays();
/// Every mode for one x86-64 level, one AArch64 and one GPU each, which the seed chooses.
std::vector<Way> someWays(uint64_t seed);

/// The batch's own text, or for C the IR that clang hands to LLVM's optimiser.
std::string inputOf(const Batch& batch, Arch arch, Caller caller);

/// Under the verifier and the allocator's checker. This machine's code is for a JIT.
runtime::Object compile(const Batch& batch, const Way& way);

}  // namespace lathe::fuzz
