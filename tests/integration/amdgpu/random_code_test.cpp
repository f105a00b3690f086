// LLVM finds no wait or nop missing from random code that has been through the passes that place
// them. It crowds into a few registers, so it meets hazards that kernels seldom do.

#include <algorithm>
#include <map>
#include <random>

#include <gtest/gtest.h>

#include "isel/amdgpu/emit/dependencies.h"
#include "isel/amdgpu/emit/encoder.h"
#include "isel/amdgpu/emit/wait_states.h"
#include "isel/amdgpu/emit/waits.h"
#include "support/error.h"
#include "tests/integration/amdgpu/review.h"
#include "tests/integration/amdgpu/samples.h"

namespace lathe::amdgpu {
namespace {

using mir::Opcode;
using mir::Operand;

/// Those with hazards of their own.
constexpr std::array kRareOpcodes = {v_readlane_b32, v_readfirstlane_b32, v_writelane_b32,
                                     v_div_fmas_f32, v_div_scale_f64,     store_dwordx4};

class Generator {
 public:
  explicit Generator(const Gpu& gpu) {
    std::map<Format, std::vector<Op>> byFormat;
    for (const Opcode opcode : realOpcodes()) {
      const Format format = encodingOf(opcode).format;
      if (format == Format::Sopp || format == Format::Sopk) continue;
      if (opcode == s_setpc_b64 || opcode == s_swappc_b64 || opcode == s_barrier_signal) continue;
      const bool isRare = std::ranges::count(kRareOpcodes, opcode) > 0;
      if (!hasRow(gpu, opcode)) continue;
      std::ranges::copy(samplesOf(opcode, gpu),
                        std::back_inserter(isRare ? kinds_.emplace_back() : byFormat[format]));
    }
    for (auto& [format, ops] : byFormat) kinds_.push_back(std::move(ops));
  }

  Listing kernel() {
    constexpr unsigned kBlocks = 8;
    Listing listing;
    listing.resize(kBlocks);
    // Each kernel keeps to a few kinds of instruction, so that there are runs of them.
    std::ranges::shuffle(kinds_, random_);
    const size_t kindCount = 2 + below(5);
    // Where paths meet, LLVM takes the latency of one product for that of another.
    const bool isStraight =
        std::ranges::any_of(std::span(kinds_).first(kindCount), [](const auto& ops) {
          return ops[0].format() == Format::Mfma || ops[0].format() == Format::Dot;
        });
    for (unsigned at = 0; at < kBlocks; ++at) {
      Vector<Op>& ops = listing[LabelId(at)].ops;
      for (unsigned count = 1 + below(8); count > 0; --count) {
        const Op op = oneOf(kinds_[below(kindCount)]);
        // As in a fence.
        if (op.format() == Format::Cache) ops.push_back({WaitForAll});
        ops.push_back(op);
      }
      if (at + 1 == kBlocks) {
        ops.push_back({s_endpgm});
        break;
      }
      listing[LabelId(at + 1)].predecessors.emplace_back(at);
      if (isStraight || below(2) == 0) continue;
      const LabelId target(1 + below(kBlocks - 1));
      ops.push_back({.opcode = s_cbranch_scc1, .target = target});
      listing[target].predecessors.emplace_back(at);
    }
    return listing;
  }

 private:
  unsigned below(size_t limit) { return random_() % limit; }

  void crowd(Operand& operand) {
    if (!operand.is(mir::OperandKind::Reg)) return;
    if (isVector(operand.reg())) {
      operand = vgpr(4 * below(4));
    } else if (indexOf(operand.reg()) < kScalarCount) {
      operand = sgpr(4 + 4 * below(3));
    }
  }

  Op oneOf(const std::vector<Op>& samples) {
    Op op = samples[below(samples.size())];
    for (Operand& result : op.results) crowd(result);
    for (Operand& input : op.inputs) crowd(input);
    crowd(op.base);
    crowd(op.index);
    if (op.isIn(Segment::Buffer) && op.results[0].is(mir::OperandKind::Reg) &&
        !encodingOf(op.opcode).inputs.empty())
      op.inputs[0] = op.results[0];
    if (op.opcode == v_div_scale_f32 || op.opcode == v_div_scale_f64)
      op.inputs = {vgpr(0), vgpr(0), vgpr(4)};
    return op;
  }

  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random_{1};
  std::vector<std::vector<Op>> kinds_;
};

TEST(RandomCode, LacksNoWaitOrNop) {
  constexpr unsigned kKernels = 300;
  for (const Arch arch : kGpus) {
    const Gpu& gpu = *gpuOf(arch);
    Generator generator(gpu);
    Encoder encoder;
    std::vector<LlvmFunction> functions;
    while (functions.size() < kKernels) {
      Listing listing = generator.kernel();
      placeWaits(gpu, listing);
      placeWaitStates(gpu, listing);
      awaitDependencies(gpu, /*isEntryPoint=*/true, listing);
      encoder.run(gpu, listing);
      functions.push_back(llvmMirOfKernel(encoder.words(), arch));
    }
    const Result<std::string> outcome = guarded([&] { return whatLlvmAddsTo(functions, arch); });
    const std::string additions = outcome ? *outcome : outcome.error().message();
    EXPECT_TRUE(additions.empty()) << nameOf(arch) << ' ' << additions;
  }
}

}  // namespace
}  // namespace lathe::amdgpu
