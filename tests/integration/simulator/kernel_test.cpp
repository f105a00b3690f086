// The simulator gives, for LLVM's code object of each kernel, what the kernel's host build gives.

#include <gtest/gtest.h>

#include "bench/kernels/harness/harness.h"

namespace lathe::bench::kernels {
namespace {

using Source = std::filesystem::path;

class LlvmKernel : public testing::TestWithParam<Source> {};

TEST_P(LlvmKernel, MatchesItsHostBuild) {
  const std::vector<uint32_t> expected = runOnHost(GetParam());
  std::vector<std::string_view> gpus = {"gfx90a",  "gfx942",  "gfx950", "gfx1030",
                                        "gfx1100", "gfx1151", "gfx1201"};
  // Code that is not optimised is long and slow, so each kernel tries it on one GPU.
  const size_t unoptimised = GetParam().stem().native().size() % gpus.size();
  // Outside a kernel, LLVM 22 looks for gfx803's apertures at an address near zero.
  if (GetParam().stem() != "frames" && GetParam().stem() != "calls") gpus.emplace_back("gfx803");
  const auto check = [&](std::string_view gpu, std::string_view level) {
    const kernels::Run run =
        runOnSimulator(compileWithLlvm(irOf(GetParam(), gpu, level), gpu, level));
    EXPECT_EQ(differenceOf(run.words, expected), "") << gpu << ' ' << level;
  };
  for (const std::string_view gpu : gpus) check(gpu, "-O2");
  check(gpus[unoptimised], "-O0");
}

std::string nameOf(const testing::TestParamInfo<Source>& info) { return info.param.stem(); }

INSTANTIATE_TEST_SUITE_P(Benchmark, LlvmKernel, testing::ValuesIn(benchmarkSources()), nameOf);
INSTANTIATE_TEST_SUITE_P(Coverage, LlvmKernel,
                         testing::ValuesIn(sourcesIn(LATHE_SOURCE_DIR
                                                     "/tests/integration/simulator/kernels")),
                         nameOf);

}  // namespace
}  // namespace lathe::bench::kernels
