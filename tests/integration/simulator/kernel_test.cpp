// The simulator gives, for LLVM's code object of each kernel, what the kernel's host build gives.

#include <gtest/gtest.h>

#include "bench/kernels/harness/harness.h"
#include "tools/simulator/model.h"

namespace lathe::bench::kernels {
namespace {

using Source = std::filesystem::path;

class LlvmKernel : public testing::TestWithParam<Source> {};

TEST_P(LlvmKernel, MatchesItsHostBuild) {
  const std::vector<uint32_t> expected = runOnHost(GetParam());
  // Code that is not optimised is long and slow, so each kernel tries it on one GPU.
  const size_t unoptimised = GetParam().stem().native().size() % tools::gpu::kModels.size();
  const auto check = [&](std::string_view gpu, std::string_view level) {
    const kernels::Run run =
        runOnSimulator(compileWithLlvm(irOf(GetParam(), gpu, level), gpu, level));
    EXPECT_EQ(differenceOf(run.words, expected), "") << gpu << ' ' << level;
  };
  for (const tools::gpu::Model& model : tools::gpu::kModels) check(model.name, "-O2");
  check(tools::gpu::kModels[unoptimised].name, "-O0");
}

std::string nameOf(const testing::TestParamInfo<Source>& info) { return info.param.stem(); }

INSTANTIATE_TEST_SUITE_P(Benchmark, LlvmKernel, testing::ValuesIn(benchmarkSources()), nameOf);
INSTANTIATE_TEST_SUITE_P(Coverage, LlvmKernel,
                         testing::ValuesIn(sourcesIn(LATHE_SOURCE_DIR
                                                     "/tests/integration/simulator/kernels")),
                         nameOf);

}  // namespace
}  // namespace lathe::bench::kernels
