// `lathe launch` as a user runs it, on the simulator and on a stand-in for ROCm's runtime.

#include "support/error.h"
#include "tests/integration/simulator/assembly.h"
#include "tests/integration/tools/tool_test.h"

namespace lathe::tools::gpu {
namespace {

using testing::HasSubstr;

/// Adds `in[i]` and `more` to `out[i]`, bytewise.
constexpr std::string_view kAdd = R"(
define amdgpu_kernel void @add(ptr addrspace(1) %out, ptr addrspace(1) %in, i8 %more)
    "amdgpu-flat-work-group-size"="1,64" {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr i8, ptr addrspace(1) %out, i32 %i
  %from = getelementptr i8, ptr addrspace(1) %in, i32 %i
  %old = load i8, ptr addrspace(1) %to
  %step = load i8, ptr addrspace(1) %from
  %partial = add i8 %old, %step
  %sum = add i8 %partial, %more
  store i8 %sum, ptr addrspace(1) %to
  ret void
}
)";

class Launch : public ToolTest {
 protected:
  /// Launches `add` on a machine with the `gpu` that is set, with `more` after the usual words.
  ProcessResult launch(const Words& more) const {
    Words words = {"env",
                   concat("LD_LIBRARY_PATH=", LATHE_MOCK_HSA),
                   "MOCK_HSA_GPU=" + gpu,
                   "MOCK_HSA_FAIL=" + failing,
                   concat(LATHE_BINARY_DIR, "/lathe"),
                   "launch",
                   code,
                   "--kernel",
                   "add",
                   "--grid",
                   "3",
                   "--block",
                   "64",
                   "--arg",
                   "inout:" + file("out", "abc"),
                   "--arg",
                   "in:" + file("in", "\1\2\3")};
    words.insert(words.end(), more.begin(), more.end());
    return runProcess(words);
  }

  void expectSum(const Words& more, const std::string& message) const {
    const ProcessResult result = launch(more);
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.errors, testing::MatchesRegex(message));
    EXPECT_EQ(readFile(pathOf("out")), "ace");
    EXPECT_EQ(readFile(pathOf("in")), "\1\2\3");
  }

  void expectError(const Words& more, const std::string& message) const {
    const ProcessResult result = launch(more);
    EXPECT_EQ(result.status, 1) << message;
    EXPECT_THAT(result.errors, HasSubstr(message));
    EXPECT_THAT(result.errors, testing::Not(HasSubstr("leaks")));
    EXPECT_EQ(readFile(pathOf("out")), "abc");
  }

  std::string code = file("add.hsaco", codeObjectOf(kAdd));
  std::string gpu;
  std::string failing;
};

TEST_F(Launch, SimulatesWhereTheGpuIsMissingAndSaysSo) {
  expectSum(
      {"--arg", "i8:-1"},
      "lathe: simulated gfx1100 .this machine has no gfx1100.: [0-9]+ instructions in 1 wave\n");
  gpu = "gfx942";
  expectSum({"--arg", "u8:0xff"}, ".*has no gfx1100, only gfx942.*");
  failing = "hsa_init";
  expectSum({"--arg", "bytes:" + file("more", "\xff")}, ".*simulated.*runtime does not start.*");
}

TEST_F(Launch, UsesTheGpuUnlessToldToSimulate) {
  gpu = "gfx1100";
  expectSum({"--arg", "i8:-1"}, "");
  expectSum({"--arg", "i8:-1", "--simulate"}, "lathe: simulated gfx1100: .*");
}

TEST_F(Launch, ReportsEachFailureOfTheRuntimeAndReleasesEverything) {
  gpu = "gfx1100";
  expectError({"--arg", "i8:0", "--grid", "4"}, "cannot finish the kernel: the queue faulted");
  for (const char* function :
       {"signal_create", "queue_create", "code_object_reader_create_from_memory",
        "executable_create_alt", "executable_load_agent_code_object", "executable_freeze",
        "executable_get_symbol_by_name", "memory_allocate", "memory_copy"}) {
    failing = concat("hsa_", function);
    expectError({"--arg", "i8:0"}, ": out of resources");
  }
}

TEST_F(Launch, WritesNothingBackWhenTheSimulatorStops) {
  expectError({"--arg", "i8:1", "--grid", "4"},
              "add.hsaco: error: the simulator stopped: group 0,0,0 wave 0: at 0x");
}

TEST_F(Launch, RefusesWhatDoesNotMatchTheKernel) {
  expectError({}, "kernel 'add' takes 3 arguments, not 2");
  expectError({"--arg", "f32:1"},
              "argument 3 of kernel 'add' is a 1-byte value, not a 4-byte value");
  expectError({"--arg", "local:8"}, "not a block of LDS");
  expectError({"--arg", "i8:0", "--kernel", "sub"},
              "there is no kernel 'sub'; the code object has add");
  expectError({"--arg", "i8:0", "--block", "13,5"}, "a block of 13,5,1 is beyond the limit of 64");
  expectError({"--arg", "i8:0", "--lds", "65537"}, "needs 65537 bytes of LDS");
  expectError({"--arg", "i8:0", "--target", "gfx942"}, "is for gfx1100, not for gfx942");
  expectError({"--arg", "i8:0", "--target", "amdgcn-amd-amdhsa--gfx90a"},
              "is for gfx1100, not for");
}

TEST_F(Launch, RefusesBadOptions) {
  for (const char* number : {"i8:128", "i8:-129", "u8:-1", "u32:1x", "f16:1e9", "f32:1e99"}) {
    expectError({"--arg", number}, "is not a number of the type");
  }
  expectError({"--arg", "u24:1"}, "unknown kind of argument 'u24'");
  expectError({"--arg", "5"}, "takes KIND:VALUE");
  expectError({"--arg", "in:" + pathOf("missing")}, "missing: error: ");
  for (const char* grid : {"0", "1,2,3,4", "4294967296", "8,"})
    expectError({"--grid", grid}, "one to three positive numbers");
  expectError({"--fast"}, "unknown option '--fast'");
  EXPECT_THAT(lathe({"launch", code, "--kernel", "add"}).errors, HasSubstr("'--grid'"));
  EXPECT_THAT(lathe({"launch", "--help"}).output, HasSubstr("inout:PATH"));
}

TEST_F(Launch, RefusesFilesThatItCannotRun) {
  code = file("cut", readFile(code).substr(0, 1000));
  expectError({"--arg", "i8:0"}, "cut: error: the code object is truncated or damaged");
  code = file("other", codeObjectOf(kAdd, "gfx908"));
  expectError({"--arg", "i8:0"}, "unknown GPU 'gfx908': the simulator has gfx803, gfx90a, gfx942");
  code = LATHE_MOCK_HSA "/libhsa-runtime64.so.1";
  expectError({}, "this ELF file is not for an AMD GPU");
  code = file("hello.ll", kHello);
  expectError({}, "which is no GPU");
}

}  // namespace
}  // namespace lathe::tools::gpu
