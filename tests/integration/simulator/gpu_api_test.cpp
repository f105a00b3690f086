// <lathe/gpu.h>, on the stand-in for ROCm's runtime.

#include <dlfcn.h>

#include <cstdlib>

#include <gmock/gmock.h>
#include <lathe/gpu.h>

#include "tests/integration/simulator/assembly.h"

namespace lathe {
namespace {

constexpr std::string_view kScale = R"(
define amdgpu_kernel void @scale(ptr addrspace(1) %out, ptr addrspace(1) %in, float %factor) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr float, ptr addrspace(1) %out, i32 %i
  %from = getelementptr float, ptr addrspace(1) %in, i32 %i
  %value = load float, ptr addrspace(1) %from
  %scaled = fmul float %value, %factor
  store float %scaled, ptr addrspace(1) %to
  ret void
}
)";

class GpuApi : public testing::Test {
 protected:
  void SetUp() override {
    // A library that is already loaded answers to its name.
    ASSERT_NE(dlopen(LATHE_MOCK_HSA "/libhsa-runtime64.so.1", RTLD_NOW), nullptr);
    setenv("MOCK_HSA_GPU", "gfx942", 1);
  }

  static std::string outcomeOf(const Gpu& gpu, std::string_view code, const KernelLaunch& launch) {
    return gpu.launch(code, launch).value_or(Failure{}).message;
  }
};

TEST_F(GpuApi, RunsAKernelThatWasCompiledForTheGpusName) {
  const Expected<Gpu> gpu = Gpu::open();
  const std::string code = tools::gpu::codeObjectOf(kScale, gpu->name());
  const float in[3] = {1, 2, 3};
  float out[3] = {};
  const KernelLaunch launch = {"scale",
                               {3},
                               {64},
                               {KernelArgument::inOut(out, sizeof out),
                                KernelArgument::in(in, sizeof in), KernelArgument::value(2.5F)}};
  EXPECT_EQ(outcomeOf(*gpu, code, launch), "");
  EXPECT_THAT(out, testing::ElementsAre(2.5, 5, 7.5));
}

TEST_F(GpuApi, ReturnsItsFailures) {
  const Expected<Gpu> missing = Gpu::open("gfx90a");
  EXPECT_EQ(missing.error().message, "this machine has no gfx90a, only gfx942");
  EXPECT_EQ(outcomeOf(*missing, "", {}), "no GPU is open");

  const Gpu gpu = *Gpu::open("gfx942");
  EXPECT_THAT(outcomeOf(gpu, "text", {}), testing::HasSubstr("not a code object"));
  EXPECT_EQ(outcomeOf(gpu, tools::gpu::codeObjectOf(kScale), {"scale"}),
            "the code object is for gfx1100, not for gfx942");
  EXPECT_EQ(outcomeOf(gpu, tools::gpu::codeObjectOf(kScale, "gfx942"),
                      {"scale", {}, {}, {KernelArgument::local(4)}}),
            "kernel 'scale' takes 3 arguments, not 1");
}

}  // namespace
}  // namespace lathe
