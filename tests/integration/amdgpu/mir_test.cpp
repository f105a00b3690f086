// Kernels in MIR text: what a GPU cannot do is refused, and long chains of anything compile.

#include <functional>

#include <gmock/gmock.h>

#include "jit/llvm/large_stack.h"
#include "jit/pipeline/pipeline.h"
#include "mir/text/text.h"
#include "runtime/object_file.h"
#include "support/error.h"
#include "tools/simulator/simulator.h"

namespace lathe::amdgpu {
namespace {

namespace hsa = runtime::hsa;
using testing::ElementsAre;
using testing::HasSubstr;

void onSmallStack(const std::function<void()>& work) { jit::onStackOf(256 << 10, work); }

/// The code object, or else the error.
std::string compile(const std::string& text, OptLevel level = OptLevel::O2) {
  Result<std::string> outcome = std::string();
  onSmallStack([&] {
    outcome = guarded([&] {
      const mir::Program program = mir::parse(text, jit::machineFor(Arch::Gfx90a));
      jit::Pipeline pipeline(Arch::Gfx90a);
      jit::BuiltFunctions functions(program);
      pipeline.compile(*program.module, functions, {.level = level, .verify = true});
      return runtime::writeElf(pipeline.finish());
    });
  });
  return outcome ? *outcome : outcome.error().message();
}

std::string kernel(const std::string& body, std::string_view name = "run") {
  return concat("\ndefine amdgpu_kernel void @", name, "(p1 %out) {\n",
                "%me:s32 = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)\n", body,
                "\nG_RETURN\n}\n");
}

std::string function(std::string_view header, const std::string& body = "") {
  return concat("\ndefine ", header, " {\n", body, "\nG_RETURN\n}\n");
}

/// `count` copies, in which # stands for the number of the copy and ^ for the next.
std::string repeated(unsigned count, std::string_view pattern) {
  std::string text;
  for (unsigned at = 0; at < count; ++at) {
    for (const char letter : pattern)
      text += letter == '#' ? concat(at) : letter == '^' ? concat(at + 1) : concat(letter);
  }
  return text;
}

/// What each of three work-items has in `%result`, an s32, after `body`.
std::array<uint32_t, 3> resultsOf(const std::string& body, const std::string& callees = "") {
  const std::string code = compile(callees + kernel(body + R"(
    %wide:s64 = G_ZEXT %me
    %offset = G_SHL %wide, 2
    %mine = G_PTR_ADD %out, %offset
    G_STORE %result, %mine :: (align 4))"));
  if (!hsa::isElf(code)) fail(code);
  std::array<uint32_t, 3> words{};
  char* bytes = reinterpret_cast<char*>(words.data());
  tools::gpu::simulate(hsa::readCodeObject(code), "run",
                       {{3, 1, 1}, {3, 1, 1}, {hsa::Buffer{{bytes, sizeof words}, bytes}}});
  return words;
}

/// Without the optimiser, which would delete what has no use.
void expectRefusal(const std::string& text, const std::string& reason) {
  const std::string outcome = compile(text, OptLevel::O1);
  EXPECT_THAT(hsa::isElf(outcome) ? "it compiles" : outcome, HasSubstr(reason))
      << text.substr(0, 300);
}

TEST(Refusals, OfSignaturesAndCalls) {
  expectRefusal(function("amdgpu_kernel void @f(p5 byval(16) %x)"), "a p5 cannot point");
  expectRefusal(function("void @f(p3 byval(16) %x)"), "must be in private memory");
  expectRefusal(function("void @f(p5 byval(2147483644) %x, p5 byval(2147483644) %y)"),
                "more than 256 KiB of stack");
  expectRefusal(function("void @f(i65535 %x)"), "more than 32768 bits");
  expectRefusal(function("void @f(p3 %g)", "G_CALL void %g()"), "no code in LDS");
  expectRefusal(function("void @f()", "musttail G_CALL @f()"), "no musttail calls");
}

TEST(Refusals, OfIntrinsicsWithOtherTypes) {
  for (const char* call :
       {"%x:p3 = G_INTRINSIC intrinsic(@llvm.amdgcn.wavefrontsize)",
        "%x:s1 = G_INTRINSIC intrinsic(@llvm.amdgcn.is.shared), i64 5",
        "%x:s32 = G_INTRINSIC intrinsic(@llvm.amdgcn.ds.swizzle), %me, i256 5",
        "%v:<1024 x s128> = G_LOAD %out\n"
        "%x:<1024 x s128> = G_INTRINSIC intrinsic(@llvm.amdgcn.readfirstlane), %v"}) {
    expectRefusal(kernel(call), "the intrinsic does not take these types");
  }
}

TEST(Refusals, OfAddressesThatWouldBeWrong) {
  expectRefusal(kernel("%x:p3 = G_ADDRSPACE_CAST %out\nG_STORE %me, %x"), "only flat addresses");
  expectRefusal("@g = global zero 4" + kernel("G_STORE p1 @g + 2147483647, %out"), "too large");
  const std::string store = kernel("G_STORE %me, p3 @x");
  expectRefusal("@x = global zero 4" + store, "'x' is used as LDS");
  expectRefusal("@y = global zero 4, section \".lds\"\n@x = alias @y" + store,
                "'x' is used as LDS");
  expectRefusal("@x = global i32 1, section \".lds\"" + store, "LDS cannot be initialised");
}

TEST(Refusals, OfKernelsThatALoaderCouldNotFind) {
  expectRefusal("@run.kd = global zero 4" + kernel(""), "taken by the descriptor");
  expectRefusal(function("internal amdgpu_kernel void @0()"), "a kernel needs a name");
}

TEST(Refusals, OfLaterStagesThatBreakTheirRules) {
  const auto after = [](std::string_view stage, std::string_view body) {
    return concat("define amdgpu_kernel void @run(p1", stage == "legalize" ? " %out" : "",
                  ") after ", stage, " {\n", body, "\n}");
  };
  expectRefusal(after("legalize", "G_STORE i256 1, p1 null\nG_RETURN"), "is not legal");
  expectRefusal(after("legalize", "G_STORE i32 1, %out\nG_RETURN"), "must load its arguments");
  expectRefusal(after("select", "Parameters 32\nJump"), "wrong number of successors");
  expectRefusal(after("select", R"(%v:vgpr(s32){$v0} = Parameters 32
                                   %pair:sgpr(s64) = REG_SEQUENCE %v, %v
                                   EndProgram)"),
                "wrong operands");
  for (const char* line : {"$s0 = v_mov_b32 1", "$v255 = v_add_f64 $v0, $v0", "$v0 = v_mov_b32 eq",
                           "s_nop -2", "$v0 = load_dword.2 [$v0 * 1 + 4096]", "$s0 = ScalarAdd64 1",
                           "$s0 = COPY.4 $v0", "Call", "Release"}) {
    expectRefusal(after("regalloc", concat("Parameters 32\n", line, "\nEndProgram")),
                  "wrong operands");
  }
}

TEST(Refusals, OfMoreMasksThanCanBeKept) {
  expectRefusal(
      kernel(repeated(3000, "%c# = G_ICMP intpred(eq), %me, #\nG_BRCOND %c#, %case#\nnext#:\n") +
             repeated(3000, "case#:\nG_STORE i32 #, %out\n")),
      "too many places at once");
}

TEST(LongChains, OfBranchesThatEachDependOnTheLast) {
  // Each link swaps 1 and 2, and makes 1 of anything else.
  EXPECT_THAT(resultsOf("%x0 = COPY %me\n" + repeated(1500, R"(
    %c# = G_ICMP intpred(eq), %x#, 1
    G_BRCOND %c#, %a#, %b#
  a#:
    G_BR %join#
  b#:
    G_BR %join#
  join#:
    %x^:s32 = G_PHI 2, %a#, 1, %b#)") +
                        "\n%result = COPY %x1500"),
              ElementsAre(2, 1, 2));
}

TEST(LongChains, OfLoopsThatEachDependOnTheLast) {
  // Each link counts up to the result of the one before.
  EXPECT_THAT(resultsOf("%x0 = G_ADD %me, 1\n" + repeated(1500, R"(
  before#:
    G_BR %loop#
  loop#:
    %i#:s32 = G_PHI 0, %before#, %x^, %loop#
    %x^ = G_ADD %i#, 1
    %c# = G_ICMP intpred(ult), %x^, %x#
    G_BRCOND %c#, %loop#)") +
                        "\nend:\n%result = COPY %x1500"),
              ElementsAre(1, 2, 3));
}

TEST(LongChains, OfBlocksThatTakeNoCode) {
  EXPECT_THAT(resultsOf(repeated(10'000, "G_FENCE :: (syncscope(\"workgroup\") release)\nb#:\n") +
                        "%result = G_ADD %me, 7"),
              ElementsAre(7, 8, 9));
}

TEST(LongChains, OfMergesAndUnmerges) {
  EXPECT_THAT(resultsOf("%x0:s64 = G_ZEXT %me\n" + repeated(10'001, R"(
    %low#:s32, %high#:s32 = G_UNMERGE_VALUES %x#
    %x^:s64 = G_MERGE_VALUES %high#, %low#)") +
                        "\n%zero:s32, %result:s32 = G_UNMERGE_VALUES %x10001"),
              ElementsAre(0, 1, 2));
}

TEST(Calls, ATailCallGivesOnlyTheResultOfItsOwnReturn) {
  EXPECT_THAT(resultsOf("%long = G_CALL @choose(%me)\n%result:s32 = G_TRUNC %long", R"(
    define i64 @seven() {
      G_RETURN 7
    }
    define i64 @choose(i32 %x) {
      %isOne = G_ICMP intpred(eq), %x, 1
      G_BRCOND %isOne, %calling, %other
    calling:
      %called = tail G_CALL @seven()
      G_RETURN %called
    other:
      G_RETURN 5
    })"),
              ElementsAre(5, 7, 5));
}

TEST(CallGraph, GivesEachKernelWhatAllOfACycleNeeds) {
  const auto withFrame = [](unsigned bytes, const char* more) {
    return concat("%stack.0 = local ", bytes, "\nG_STORE i32 1, %stack.0 :: (volatile)\n", more);
  };
  const std::string code = compile(
      "@tile = global zero 48, section \".lds\"" +
          function("void @ping()", withFrame(1000, "G_STORE i32 1, p3 @tile\nG_CALL @pong()")) +
          function("void @pong()", withFrame(2000, "G_CALL @ping()\nG_CALL @leaf()")) +
          function("void @leaf()", withFrame(4000, "")) + kernel("G_CALL @ping()", "first") +
          kernel("G_CALL @pong()", "second") + kernel("G_CALL @leaf()", "third") +
          kernel("%f:p0 = G_LOAD %out\nG_CALL void %f()", "fourth"),
      OptLevel::O1);
  const hsa::CodeObject object = hsa::readCodeObject(code);
  for (const char* name : {"first", "second", "fourth"}) {
    const hsa::Descriptor& descriptor = object.kernel(name).descriptor;
    EXPECT_EQ(descriptor.scratchBytes / 1000, 7) << name;
    EXPECT_EQ(descriptor.ldsBytes, 48) << name;
    EXPECT_TRUE(descriptor.hasDynamicStack()) << name;
  }
  const hsa::Descriptor& plain = object.kernel("third").descriptor;
  EXPECT_EQ(plain.scratchBytes, 4000);
  EXPECT_EQ(plain.ldsBytes, 0);
  EXPECT_FALSE(plain.hasDynamicStack());
}

}  // namespace
}  // namespace lathe::amdgpu
