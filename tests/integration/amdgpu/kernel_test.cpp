// Lathe's code object of each kernel gives, in the simulator, what the kernel's host build gives,
// and LLVM finds no wait or nop missing from it.

#include <algorithm>

#include <gmock/gmock.h>

#include "bench/kernels/harness/harness.h"
#include "support/error.h"
#include "tests/integration/amdgpu/building.h"
#include "tests/integration/amdgpu/review.h"
#include "tests/integration/amdgpu/samples.h"

namespace lathe::amdgpu {
namespace {

namespace kernels = bench::kernels;
using Source = std::filesystem::path;
using testing::HasSubstr;

class Kernel : public testing::TestWithParam<Source> {};

// One case does it all, so that nothing is built twice.
TEST_P(Kernel, MatchesItsHostBuildAndLacksNoWaitOrNop) {
  const std::vector<uint32_t> expected = kernels::runOnHost(GetParam());
  for (const Arch gpu : kGpus) {
    SCOPED_TRACE(nameOf(gpu));
    std::vector<LlvmFunction> functions;
    for (const std::string_view level : {"-O0", "-O2"}) {
      const Result<std::string> difference = guarded([&] {
        const std::string code = buildWithLathe(kernels::irOf(GetParam(), nameOf(gpu), level), gpu);
        for (LlvmFunction& function : llvmMirOf(code, gpu))
          functions.emplace_back(std::move(function)).name += concat(" from ", level);
        return kernels::differenceOf(kernels::runOnSimulator(code).words, expected);
      });
      EXPECT_EQ(difference ? *difference : difference.error().message(), "") << level;
    }
    const std::string additions = whatLlvmAddsTo(functions, gpu);
    EXPECT_TRUE(additions.empty()) << additions;
  }
}

std::vector<Source> coverageSources() {
  std::vector<Source> sources =
      kernels::sourcesIn(LATHE_SOURCE_DIR "/tests/integration/simulator/kernels");
  sources.emplace_back(LATHE_SOURCE_DIR "/tests/integration/amdgpu/kernels/shuffles.c");
  return sources;
}

std::string stemOf(const testing::TestParamInfo<Source>& info) { return info.param.stem(); }

INSTANTIATE_TEST_SUITE_P(Benchmark, Kernel, testing::ValuesIn(kernels::benchmarkSources()), stemOf);
INSTANTIATE_TEST_SUITE_P(Coverage, Kernel, testing::ValuesIn(coverageSources()), stemOf);

/// What LLVM adds to a small kernel in which `replacement` has taken the place of each instruction
/// with this opcode.
std::string additionsAfterDamage(Arch gpu, std::string_view opcode, const char* replacement = "") {
  constexpr std::string_view kIr = R"(
    define amdgpu_kernel void @run(ptr addrspace(1) %buffer) {
      %item = call i32 @llvm.amdgcn.workitem.id.x()
      %place = getelementptr float, ptr addrspace(1) %buffer, i32 %item
      %number = load float, ptr addrspace(1) %place
      %root = call float @llvm.amdgcn.sqrt.f32(float %number)
      %sum = fadd float %root, %number
      store float %sum, ptr addrspace(1) %place
      ret void
    })";
  std::vector<LlvmFunction> functions = llvmMirOf(buildWithLathe(kIr, gpu), gpu);
  EXPECT_EQ(whatLlvmAddsTo(functions, gpu), "");
  std::ranges::replace_if(
      functions.at(0).lines,
      [&](std::string_view line) { return line.starts_with(concat(opcode, ' ')); }, replacement);
  std::erase(functions.at(0).lines, "");
  return whatLlvmAddsTo(functions, gpu);
}

TEST(Review, FindsAMissingWait) {
  EXPECT_THAT(additionsAfterDamage(Arch::Gfx90a, "S_WAITCNT"), HasSubstr("+ S_WAITCNT "));
}

TEST(Review, FindsAWaitThatIsTooLoose) {
  // One load of each kind may still be under way.
  EXPECT_THAT(additionsAfterDamage(Arch::Gfx90a, "S_WAITCNT", "S_WAITCNT 369"),
              HasSubstr("+ S_WAITCNT "));
}

TEST(Review, FindsAMissingNop) {
  EXPECT_THAT(additionsAfterDamage(Arch::Gfx942, "S_NOP"), HasSubstr("+ S_NOP 0"));
}

TEST(Review, FindsAMissingWaitForATranscendental) {
  EXPECT_THAT(additionsAfterDamage(Arch::Gfx1100, "S_WAITCNT_DEPCTR"),
              HasSubstr("+ S_WAITCNT_DEPCTR "));
}

}  // namespace
}  // namespace lathe::amdgpu
