// Kernels and shaders start as each driver starts them, and then find their stack, their constants
// and their callees. LLVM's object goes first, to show that the simulator plays the driver rightly.

#include <gmock/gmock.h>

#include "support/error.h"
#include "tests/integration/amdgpu/building.h"
#include "tests/integration/amdgpu/samples.h"
#include "tools/simulator/driver_object.h"
#include "tools/simulator/simulator.h"

namespace lathe::amdgpu {
namespace {

namespace hsa = runtime::hsa;
using testing::HasSubstr;

constexpr uint32_t kGroupSize = 96, kItems = 2 * kGroupSize, kSeed = 1000;
constexpr std::array<uint32_t, 4> kWeights = {3, 5, 7, 11};
/// More words than there are registers.
constexpr uint32_t kLiveWords = 288;

/// `main` keeps many values across a call that changes its frame through a pointer.
constexpr std::string_view kBody = R"(
    %frame = alloca [64 x i32], addrspace(5)
    %first = mul i32 %group, 96
    %me = add i32 %first, %item
    %slot = and i32 %me, 63
    %place = getelementptr i32, ptr addrspace(5) %frame, i32 %slot
    %start = add i32 %me, %seed
    store volatile i32 %start, ptr addrspace(5) %place
    %mine = getelementptr i32, ptr addrspace(1) %out, i32 %me
    %many = load volatile <288 x i32>, ptr addrspace(1) %in, align 4
    call CALLEE void @scale(ptr addrspace(5) %place, i32 %me)
    %sum = call i32 @llvm.vector.reduce.add(<288 x i32> %many)
    READ
    %result = add i32 %scaled, %sum
    store i32 %result, ptr addrspace(1) %mine
    ret void
  }
  @weights = internal addrspace(4) constant [4 x i32] [i32 3, i32 5, i32 7, i32 11]
  define internal CALLEE void @scale(ptr addrspace(5) %place, i32 %me) noinline "amdgpu-agpr-alloc"="0" {
    %own = alloca i32, addrspace(5)
    %which = and i32 %me, 3
    %at = getelementptr i32, ptr addrspace(4) @weights, i32 %which
    %weight = load i32, ptr addrspace(4) %at
    store volatile i32 %weight, ptr addrspace(5) %own
    %again = load volatile i32, ptr addrspace(5) %own
    %old = load i32, ptr addrspace(5) %place
    %new = mul i32 %old, %again
    store i32 %new, ptr addrspace(5) %place
    ret void
  })";

std::string moduleOf(GpuAbi abi, Arch gpu, bool isShader) {
  const bool hasGroupRegisters = !gpuOf(gpu)->has(GpuTrait::GroupIdsInTrapRegisters);
  const char* const readsGroup = "%group = call i32 @llvm.amdgcn.workgroup.id.x()\n";
  const std::string head =
      isShader
          ? concat("define amdgpu_cs void @main(", abi == GpuAbi::Pal ? "i32 inreg %table, " : "",
                   "ptr addrspace(1) inreg %out, ptr addrspace(1) inreg %in, i32 inreg %seed, ",
                   hasGroupRegisters ? "i32 inreg %group, i32 inreg %y, i32 inreg %z, " : "",
                   "i32 %item) \"amdgpu-agpr-alloc\"=\"0\" {\n",
                   hasGroupRegisters ? "" : readsGroup)
          : concat("define amdgpu_kernel void @main(ptr addrspace(1) %out, ptr addrspace(1) %in, ",
                   "i32 %seed) \"amdgpu-flat-work-group-size\"=\"1,128\" "
                   "\"amdgpu-agpr-alloc\"=\"0\" {\n",
                   readsGroup, "%item = call i32 @llvm.amdgcn.workitem.id.x()\n");
  // Only under HSA does LLVM set up flat scratch on every GPU.
  const char* const read = abi == GpuAbi::Hsa
                               ? "%flat = addrspacecast ptr addrspace(5) %place to ptr\n"
                                 "%scaled = load volatile i32, ptr %flat"
                               : "%scaled = load volatile i32, ptr addrspace(5) %place";
  return filledIn(filledIn(concat(head, kBody), "CALLEE", isShader ? "amdgpu_gfx" : ""), "READ",
                  read);
}

/// What is wrong, if anything.
std::string faultOf(const std::string& object) {
  std::string out(4 * kItems, 0);
  std::array<uint32_t, kLiveWords> in{};
  for (uint32_t at = 0; at < kLiveWords; ++at) in[at] = at;
  const std::string inBytes = hsa::valueOf(in).bytes;
  const Status status = guarded([&] {
    tools::gpu::simulate(tools::gpu::readGpuObject(object), "main",
                         {{kItems, 1, 1},
                          {kGroupSize, 1, 1},
                          {hsa::inOut(out), hsa::Buffer{inBytes}, hsa::valueOf(kSeed)}});
  });
  if (!status) return status.error().message();
  std::array<uint32_t, kItems> expected{};
  for (uint32_t me = 0; me < kItems; ++me)
    expected[me] = (me + kSeed) * kWeights[me % 4] + kLiveWords * (kLiveWords - 1) / 2;
  return out == hsa::valueOf(expected).bytes ? "" : "a wrong result";
}

class EntryPoints : public testing::TestWithParam<Arch> {};

TEST_P(EntryPoints, RunUnderEveryAbi) {
  for (const GpuAbi abi : {GpuAbi::Hsa, GpuAbi::Pal, GpuAbi::Mesa, GpuAbi::Bare}) {
    for (const bool isShader : {false, true}) {
      if (isShader && abi == GpuAbi::Hsa) continue;
      SCOPED_TRACE(concat(tripleOf(abi), isShader ? " shader" : " kernel"));
      const std::string ir = moduleOf(abi, GetParam(), isShader);
      EXPECT_EQ(faultOf(buildWithLlc(ir, GetParam(), abi)), "") << "llc";
      EXPECT_EQ(faultOf(buildWithLathe(ir, GetParam(), abi)), "");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Gpus, EntryPoints, testing::ValuesIn(kGpus),
                         [](const auto& info) { return std::string(nameOf(info.param)); });

std::string refusalOf(std::string_view ir, GpuAbi abi) {
  const Result<std::string> object =
      guarded([&] { return buildWithLathe(ir, Arch::Gfx1030, abi); });
  return object ? "it compiles" : object.error().message();
}

TEST(Abis, RefuseWhatTheirDriversCannotStart) {
  EXPECT_THAT(refusalOf("define amdgpu_ps void @f() { ret void }", GpuAbi::Pal),
              HasSubstr("amdgpu_ps"));
  EXPECT_THAT(refusalOf("define amdgpu_cs void @f() { ret void }", GpuAbi::Hsa),
              HasSubstr("no shaders"));
  EXPECT_THAT(refusalOf("define amdgpu_cs void @f() { ret void }\n"
                        "define amdgpu_cs void @g() { ret void }",
                        GpuAbi::Pal),
              HasSubstr("one compute entry point"));
  EXPECT_THAT(refusalOf(R"(define amdgpu_cs void @f(ptr addrspace(1) inreg %out) {
                             call void @g(ptr addrspace(1) %out)
                             ret void
                           }
                           define void @g(ptr addrspace(1) %out) noinline {
                             %id = call i64 @llvm.amdgcn.dispatch.id()
                             store i64 %id, ptr addrspace(1) %out
                             ret void
                           })",
                        GpuAbi::Mesa),
              HasSubstr("shader"));
}

TEST(Metadata, StatesTheRequiredGroup) {
  const std::string object = buildWithLathe(
      "define amdgpu_kernel void @f() !reqd_work_group_size !{i32 8, i32 4, i32 2} { ret void }",
      Arch::Gfx1100);
  EXPECT_EQ(hsa::readCodeObject(object).kernel("f").requiredGroup, (hsa::Extent{8, 4, 2}));
}

}  // namespace
}  // namespace lathe::amdgpu
