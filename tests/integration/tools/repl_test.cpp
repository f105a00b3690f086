// Drives `lathe repl` through a pipe.

#include <sstream>

#include "support/error.h"
#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kAdd = R"(define i32 @add(i32 %a, i32 %b) {
  %sum = G_ADD %a, %b
  G_RETURN %sum
}
)";

constexpr std::string_view kTwice = R"(define i32 @twice(i32 %x) {
  %sum = call i32 @add(i32 %x, i32 %x)
  ret i32 %sum
}
)";

class PipedRepl : public ToolTest {
 protected:
  /// Gives the output without the lines that report compile times.
  std::string type(const auto&... pieces) {
    const ProcessResult result = lathe({"repl", "--verify"}, concat(pieces...));
    EXPECT_EQ(result.status, 0);
    errors = result.errors;
    std::istringstream lines(result.output);
    std::string output;
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("compiled ")) output += line + '\n';
    }
    return output;
  }

  std::string errors;
};

TEST_F(PipedRepl, ComputesExpressionsAndKeepsVariables) {
  EXPECT_EQ(type(kAdd, "1 + 2 * -3\n(1 + 2) / 2.0\nx = add(1, 2)\nadd(x, x-1)\nx = x * 1.5\n-x\n"),
            "-5\n1.5\n3\n5\n4.5\n-4.5\n");
  EXPECT_EQ(errors, "");
}

TEST_F(PipedRepl, ComputesWithHexadecimalNumbersAndSignedZeros) {
  EXPECT_EQ(type("0x10 + 0.5\nzero = 0.0\n1 / -zero\n"), "16.5\n0.0\n-inf\n");
}

TEST_F(PipedRepl, LetsAVariableHaveTheNameOfAKeyword) {
  EXPECT_EQ(type("target = 5\nmir = target + 1\nmir * 2\n"), "5\n6\n12\n");
}

TEST_F(PipedRepl, KeepsAFunctionIfTheConstructorBesideItsSuccessorFails) {
  const std::string path = file("fails.ll", R"(
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @start, ptr null}]
    declare void @nowhere()
    define internal void @start() { call void @nowhere()  ret void }
    define i32 @add(i32 %a, i32 %b) { ret i32 0 })");
  EXPECT_THAT(type(kAdd, ":load ", path, "\nadd(40, 2)\n"), testing::EndsWith("42\n"));
  EXPECT_THAT(errors, HasSubstr("not defined"));
}

TEST_F(PipedRepl, SaysWhyAFunctionHasNoCode) {
  const std::string path = file("internal.ll", R"(
    define internal i32 @unused() { ret i32 1 }
    define internal i32 @small() { ret i32 2 }
    define i32 @user() { %slot = alloca i32  %n = call i32 @small()  ret i32 %n })");
  type(":load ", path, "\n:asm unused\n:asm small\n");
  EXPECT_THAT(errors, ContainsRegex("is unused.*was inlined"));
}

TEST_F(PipedRepl, ReadsAndWritesAGlobalByItsName) {
  EXPECT_EQ(
      type(
          "@g = global i32 5\ndefine i32 @read(ptr %p) {\n %v = load i32, ptr %p\n ret i32 %v\n}\n",
          "g\ng = g + 1\nread(g)\nabs(g)\n"),
      "5\n6\n6\n6\n");
}

TEST_F(PipedRepl, TakesHelpExitAndQuitWithoutAColon) {
  EXPECT_THAT(type("help\n"), HasSubstr(":asm"));
  EXPECT_EQ(type("exit\n1\n"), "");
  EXPECT_EQ(type("quit\n1\n"), "");
}

TEST_F(PipedRepl, SharesAThreadLocalVariableBetweenEntries) {
  EXPECT_EQ(
      type("@own = thread_local global i32 4\n",
           "define i32 @f() {\n%p = G_THREAD_LOCAL @own\n%n:s32 = G_LOAD %p\nG_RETURN %n\n}\n",
           "define i32 @g() {\nstore i32 5, ptr @own\nret i32 0\n}\n", "f()\ng()\nf()\n"),
      "4\n0\n5\n");
}

TEST_F(PipedRepl, CompilesAndCallsWithNoPromptOrColour) {
  const ProcessResult result = lathe({"repl"}, concat(kAdd, "add(2, 3)"));
  EXPECT_THAT(result.output, ContainsRegex("^compiled add in [0-9.]+ (µs|ms)\n5\n$"));
  EXPECT_EQ(result.errors, "");
}

TEST_F(PipedRepl, TakesTextAsEditorsSaveIt) {
  EXPECT_EQ(
      type("\xef\xbb\xbf", "define i32 @f()\r\n{ ; }\r\n\r\n\xc2\xa0 ret i32 7\r}\r@f();\r\n"),
      "7\n");
  EXPECT_EQ(errors, "");
  EXPECT_THAT(lathe({"repl"}, std::string_view("f\0(\0)\0", 6)).errors, HasSubstr("UTF-16"));
}

TEST_F(PipedRepl, CallsEarlierFunctionsAndTheCLibrary) {
  EXPECT_EQ(type(kAdd, kTwice, R"(
    define void @show(i32 %x) {
      %doubled = G_CALL @twice(%x)
      G_CALL @printf("<%d>\n", %doubled)
      G_RETURN
    }
    show(add(1, 2))
    sqrt(2.25)
    printf("%s %.1f\n", "half", fabsf(-0.5))
    declare i32 @ffs(i32)
    ffs(8))"),
            "<6>\n1.5\nhalf 0.5\n9\n4\n");
  EXPECT_EQ(errors, "");
}

TEST_F(PipedRepl, PrintsEachKindOfResult) {
  EXPECT_EQ(type(R"(
    define {i1, i8, ptr} @several() { ret {i1, i8, ptr} {i1 true, i8 -3, ptr null} }
    define zeroext i8 @byte() { ret i8 -3 }
    define i128 @square(i128 %x) { %r = mul i128 %x, %x  ret i128 %r }
    define <2 x float> @negate(<2 x float> %v) { %r = fneg <2 x float> %v  ret <2 x float> %r }
    several()
    byte()
    square(-0x100000000)
    negate(<1, -2.5>))"),
            "{true, -3, null}\n253\n18446744073709551616\n<-1.0, 2.5>\n");
}

TEST_F(PipedRepl, EarlierCallersSeeANewDefinitionOfTheSameSignature) {
  EXPECT_EQ(
      type(":load ",
           file("both.ll", concat(kTwice, "define dso_local i32 @add(i32, i32) { ret i32 0 }")),
           "\n", "twice(5)\n", kAdd, "twice(5)\n",
           "define double @add(double %x) { ret double %x }\nadd(0.5)\ntwice(6)\n"),
      "0\n10\n0.5\n12\n");
  EXPECT_EQ(errors, "note: earlier callers keep to i32 @add(i32, i32)\n");
}

TEST_F(PipedRepl, AFunctionMayBeDefinedAfterItsCaller) {
  EXPECT_EQ(type(kTwice, "twice(4)\n", kAdd, "twice(4)\n"), "8\n");
  EXPECT_EQ(errors,
            "note: 'add' is not defined yet\n"
            "<stdin>:5: error: the code called a function that is not defined: 'add'\n");
}

TEST_F(PipedRepl, ADefinitionTakesThePlaceOfTheCLibrarys) {
  EXPECT_EQ(type(R"(
    define i32 @f() { %r = call i32 @toupper(i32 97)  ret i32 %r }
    f()
    define internal i32 @toupper(i32 %c) { ret i32 -1 }
    f())"),
            "65\n-1\n");
}

TEST_F(PipedRepl, AnErrorNamesItsPlaceAndChangesNothing) {
  EXPECT_EQ(type(kAdd, R"(define i32 @add(i32 %a, i32 %b) {
  %sum = G_ADD %typo, 1
  G_RETURN %sum
}
add(1)
add(1.5, 2)
define i32 @unclosed() {
define i64 @wrong() { %r = call i64 @add(i64 1)  ret i64 %r }
:nonsense
add(2, 3)
define i32 @cut() {)"),
            "5\n");
  for (const char* error :
       {"<stdin>:6:16: error: '%typo' is not defined",
        "<stdin>:9:1: error: i32 @add(i32, i32) takes 2", "<stdin>:10:5: error: '1.5'",
        "<stdin>:11:25: error:", "<stdin>:12: error: the call i64 @add(i64) does not match",
        "unknown command ':nonsense'", "<stdin>:15:20: error:"}) {
    EXPECT_THAT(errors, HasSubstr(error));
  }
}

TEST_F(PipedRepl, LoadsAnIfuncWhoseResolverIsShared) {
  const std::string path = file("ifunc.ll", R"(
    define internal i32 @four() { ret i32 4 }
    define ptr @choose() { ret ptr @four }
    @chosen = ifunc i32 (), ptr @choose
    define i32 @f() { %r = call i32 @chosen()  ret i32 %r })");
  EXPECT_EQ(type(":load ", path, "\nf()"), "4\n");
}

TEST_F(PipedRepl, KeepsItsOwnNamesApartFromTheUsers) {
  EXPECT_EQ(type(R"(
    define i32 @f.body() { ret i32 1 }
    define i32 @f() { ret i32 2 }
    define i32 @lathe.call() { ret i32 3 }
    f.body()
    lathe.call())"),
            "1\n3\n");
}

TEST_F(PipedRepl, NonsenseSpoilsNoLaterEntry) {
  EXPECT_EQ(type(R"(= comdat any
    % = type i32
    %s = type nonsense
    declare i100000 @ffs(i100000)
    ffs(1)
    define i32 @f() { %sum = add i32 1, 2  ret i32 %sum }
    f())"),
            "3\n");
  EXPECT_THAT(errors, ContainsRegex(":1:1: error: .*:2:5: error: .*:5:5: error: the signature"));
}

TEST_F(PipedRepl, ACrashLeavesMemoryAsItWas) {
  EXPECT_EQ(type(R"(
    @count = global i64 0
    define i64 @bump(ptr %copy) {
      %old = load i64, ptr @count
      %new = add i64 %old, 1
      store i64 %new, ptr @count
      store i64 %new, ptr %copy
      ret i64 %new
    }
    define void @endless() { call void @endless()  call i32 @rand()  ret void }
    bump(count)
    bump(null)
    exit(3)
    abort()
    endless()
    bump(@count))"),
            "1\n2\n");
  EXPECT_THAT(
      errors,
      ContainsRegex(":12: error: the call crashed: Segmentation fault.*"
                    ":13: error: the call exited with status 3.*:14: .*Aborted.*:15: .*crashed"));
}

TEST_F(PipedRepl, TakesAModuleAsClangWritesIt) {
  const std::string source = file("points.c", R"(
    #include <stdio.h>
    struct Point { int x, y; };
    int scale = 3;
    __attribute__((noinline)) static int sum(struct Point* p, int i) { return p[i].x * scale + p[i].y; }
    int show(int x) { struct Point p[2] = {{0, 0}, {x, 1}}; return printf("[%d]\n", sum(p, x & 1)); })");
  for (const char* level : {"-O0", "-O2"}) {
    const std::string ir =
        runToSuccess({kClang, level, "-g", "-S", "-emit-llvm", source, "-o-"}).output;
    EXPECT_EQ(type(ir, "show(5)"), "[16]\n5\n");
    EXPECT_THAT(errors, Not(HasSubstr("error")));
    EXPECT_EQ(type(":load ", file("with blank.bc", bitcodeOf(ir)), "\nshow(5)\nsum(null, 0)"),
              "[16]\n5\n");
    EXPECT_THAT(errors, HasSubstr("'sum' cannot be called: it is internal to its file"));
  }
}

TEST_F(PipedRepl, ShowsCodeForAnotherTargetAndStillCallsIt) {
  EXPECT_THAT(type(kAdd, ":asm add aarch64"), HasSubstr("add\tw0, w0, w1"));
  EXPECT_THAT(type(":target aarch64\n", kAdd, kTwice, ":asm\ntwice(4)"),
              ContainsRegex("\tbl\tadd\n.*\n8\n$"));
  EXPECT_EQ(errors, "");
}

TEST_F(PipedRepl, ShowsAKernelThatItCannotCall) {
  EXPECT_THAT(type(":target gfx942\n", kAdd, R"(
    @shared = internal addrspace(3) global i32 undef
    define amdgpu_kernel void @kernel(ptr addrspace(1) %p) {
      %x = load i32, ptr addrspace(3) @shared
      %sum = call i32 @add(i32 %x, i32 1)
      store i32 %sum, ptr addrspace(1) %p
      ret void
    }
    :stages
    kernel(null))"),
              ContainsRegex(":vgpr.*after emit.*; \\+ add\n.*s_endpgm"));
  EXPECT_THAT(errors, HasSubstr("'kernel' cannot be called"));
}

TEST_F(PipedRepl, ShowsTheStagesBanksAndCodeOfOneFunction) {
  const std::string both = concat(kAdd, kTwice, ":target x86_64\n");
  EXPECT_THAT(
      type(both, ":stages add"),
      ContainsRegex(
          "after translate\n.*G_ADD.*after regbank.*gpr.*after regalloc.*after emit\nadd:\n"));
  EXPECT_THAT(type(both, ":asm"), ContainsRegex("\ntwice:\n.*\tadd\n.*retq\n$"));
  EXPECT_THAT(type(both, ":banks @add"), HasSubstr("@add:\n  no value is ambiguous"));
  EXPECT_EQ(type(both, ":list\n:quit\nadd(1, 1)"),
            "target x86_64\ni32 @add(i32, i32)\ni32 @twice(i32)\n");
  EXPECT_THAT(type(":help"), HasSubstr(":stages [FUNCTION [TARGET]]"));
}

}  // namespace
}  // namespace lathe::tools
