#include <csignal>
#include <filesystem>

#include "support/error.h"
#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using RunCommand = ToolTest;
using CompileCommand = ToolTest;
using About = ToolTest;

constexpr const char* kExecutor = LATHE_LLVM_TOOLS "/llvm-jitlink-executor";

void expectHello(const ProcessResult& result) {
  EXPECT_EQ(result.output, "hello\n");
  EXPECT_EQ(result.errors, "");
  EXPECT_EQ(result.status, 42);
}

TEST_F(About, GivesHelpAndVersion) {
  EXPECT_THAT(lathe({"--help"}).output, HasSubstr("lathe run FILE"));
  for (const char* word : {"lathe repl", "lathe launch", "--executor", "html", "--explain-banks"}) {
    EXPECT_THAT(lathe({"--help"}).output, HasSubstr(word));
  }
  EXPECT_THAT(lathe({"compile", "--help"}).output, HasSubstr("--stop-after"));
  EXPECT_THAT(lathe({"--version"}).output, ContainsRegex("^Lathe [0-9.]+\n$"));
}

TEST_F(RunCommand, TellsFormatsApartByContent) {
  expectHello(lathe({"run", file("text.bc", kHello)}));
  expectHello(lathe({"run", file("bitcode.mir", bitcodeOf(kHello))}));
  expectHello(lathe({"run", "-", "-O0", "--verify"}, kHello));
  expectHello(lathe({"run", "-"}, concat("\xef\xbb\xbf; G_ADD\r\n", kHello)));
}

TEST_F(RunCommand, TakesTheMirOfEveryStage) {
  for (const char* stage : {"translate", "legalize", "regbank", "select", "regalloc", "emit"}) {
    SCOPED_TRACE(stage);
    expectHello(lathe({"run", "-"}, lathe({"compile", "-", "--stop-after", stage}, kHello).output));
  }
}

TEST_F(RunCommand, PassesArgumentsAndEnvironment) {
  const std::string program = file("echo.ll", R"(
    declare i32 @puts(ptr)
    @environ = external global ptr
    define i32 @main(i32 %argc, ptr %argv, ptr %envp) {
      %slot = getelementptr ptr, ptr %argv, i64 2
      %second = load ptr, ptr %slot
      call i32 @puts(ptr %second)
      %environment = load ptr, ptr @environ
      %same = icmp eq ptr %envp, %environment
      %status = select i1 %same, i32 %argc, i32 99
      ret i32 %status
    })");
  const ProcessResult result = lathe({"run", program, "--", "one", "--help"});
  EXPECT_EQ(result.output, "--help\n");
  EXPECT_EQ(result.status, 3);
}

TEST_F(RunCommand, LinksSeveralFiles) {
  const std::string caller = file("a.ll", R"(
    declare i32 @f()
    define i32 @main() { %r = call i32 @f()  ret i32 %r })");
  EXPECT_EQ(lathe({"run", caller, file("b.ll", "define i32 @f() { ret i32 7 }")}).status, 7);
}

TEST_F(RunCommand, LoadsLibrariesAndReachesTheirThreadLocalVariables) {
  const std::string library = pathOf("libseven.so");
  runToSuccess(
      {kClang, "-shared", "-fPIC", file("seven.c", "_Thread_local int seven = 7;"), "-o", library});
  const std::string program = file("a.ll", R"(
    @seven = external thread_local global i32
    define i32 @main() { %n = load i32, ptr @seven  ret i32 %n })");
  EXPECT_EQ(lathe({"run", program, "--load", library}).status, 7);
  EXPECT_THAT(lathe({"run", program}).errors, HasSubstr("unresolved symbol"));
  EXPECT_THAT(lathe({"run", program, "--load", pathOf("none.so")}).errors,
              HasSubstr("cannot load a library"));
}

TEST_F(RunCommand, TakesTheLargestCommonSymbolAsALinkerDoes) {
  const std::string small = file("a.ll", R"(
    @shared = common global i32 0
    @next = global i32 0
    define i32 @main() {
      store i32 9, ptr getelementptr (i32, ptr @shared, i64 99999)
      %n = load i32, ptr @next
      ret i32 %n
    })");
  const std::string large = file("b.ll", "@shared = common global [100000 x i32] zeroinitializer");
  EXPECT_EQ(lathe({"run", small, large}).status, 0);
  for (const std::string& path : {small, large}) lathe({"compile", path, "-o", path + ".o"});
  runToSuccess({kClang, small + ".o", large + ".o", "-o", pathOf("program")});
  EXPECT_EQ(runProcess({pathOf("program")}).status, 0);
}

TEST_F(RunCommand, StartsAndEndsAsALinkedProgramDoes) {
  constexpr std::string_view kLifetime = R"(
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @a, ptr null}]
    @llvm.global_dtors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @c, ptr null}]
    declare i32 @putchar(i32)
    declare i32 @atexit(ptr)
    declare void @exit(i32)
    define internal void @a() { call i32 @putchar(i32 97)  ret void }
    define internal void @b() { call i32 @putchar(i32 98)  ret void }
    define internal void @c() { call i32 @putchar(i32 99)  ret void }
    define i32 @main() { call i32 @atexit(ptr @b) )";
  for (const char* ending : {"ret i32 5 }", "call void @exit(i32 5)  unreachable }"}) {
    for (const Words& words : {Words{"run", "-"}, Words{"run", "-", "--executor", kExecutor}}) {
      const ProcessResult result = lathe(words, concat(kLifetime, ending));
      EXPECT_EQ(result.output, "abc");
      EXPECT_EQ(result.status, 5);
    }
  }
}

TEST_F(RunCommand, KeepsAFunctionThatOnlyTheBackEndCalls) {
  constexpr std::string_view kOwnLibrary = R"(
    define internal double @fmod(double %dividend, double %divisor) {
      %narrow = fptrunc double %dividend to float
      %rest = frem float %narrow, 2.0
      %wide = fpext float %rest to double
      ret double %wide
    }
    define internal float @fmodf(float %dividend, float %divisor) { ret float 42.0 }
    define i32 @main(i32 %count) {
      %divisor = sitofp i32 %count to double
      %rest = frem double 7.0, %divisor
      %status = fptosi double %rest to i32
      ret i32 %status
    })";
  for (const char* threads : {"1", "2"})
    EXPECT_EQ(lathe({"run", "-", "-j", threads}, kOwnLibrary).status, 42);
}

TEST_F(RunCommand, ConstructsAnInlineVariableOnce) {
  constexpr std::string_view kVariable = R"(
    $count = comdat any
    @count = linkonce_odr global i32 0, comdat
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @start, ptr @count}]
    define internal void @start() comdat($count) {
      atomicrmw add ptr @count, i32 1 seq_cst
      ret void
    })";
  const std::string first = file("a.ll", std::string(kVariable));
  const std::string second = file(
      "b.ll", concat(kVariable, "define i32 @main() { %n = load i32, ptr @count  ret i32 %n }"));
  EXPECT_EQ(lathe({"run", first, second}).status, 1);
  EXPECT_EQ(lathe({"run", first, second, "--executor", kExecutor}).status, 1);
}

TEST_F(RunCommand, LetsEveryFormOfNewAndDeleteReachTheProgramsOwn) {
  const std::string source = file("own.cpp", R"(
    #include <cstdio>
    #include <new>
    alignas(64) char pool[64];
    void* operator new(std::size_t size) {
      if (size > sizeof pool) throw std::bad_alloc();
      return std::putchar('n'), pool;
    }
    void* operator new(std::size_t, std::align_val_t align) { return std::printf("N%zu", align), pool; }
    void operator delete(void*) noexcept { std::putchar('d'); }
    void operator delete(void*, std::align_val_t align) noexcept { std::printf("D%zu", align); }
    int main() {
      const auto align = std::align_val_t(32);
      operator delete[](operator new[](8), 8);
      operator delete(operator new(8, std::nothrow), std::nothrow);
      operator delete[](operator new[](8, align, std::nothrow), 8, align);
      return operator new[](100, std::nothrow) == nullptr ? 0 : 1;
    })");
  runToSuccess(
      {kClang, "-w", "-c", "-emit-llvm", "-fsized-deallocation", source, "-o", pathOf("own.bc")});
  for (const ProcessResult& result : {lathe({"run", pathOf("own.bc")}),
                                      lathe({"run", pathOf("own.bc"), "--executor", kExecutor})}) {
    EXPECT_EQ(result.output, "ndndN32D32");
    EXPECT_EQ(result.status, 0);
  }
}

TEST_F(RunCommand, GivesAModuleWithoutALayoutTheTargets) {
  EXPECT_EQ(lathe({"run", "-"}, R"(
    define i32 @main() {
      ret i32 ptrtoint (ptr getelementptr ({i8, i64}, ptr null, i32 0, i32 1) to i32)
    })")
                .status,
            8);
}

TEST_F(RunCommand, RunsInAnExecutor) {
  expectHello(lathe({"run", "-", "--executor", concat("env 'A=b c' ", kExecutor)}, kHello));
  const ProcessResult result = lathe({"run", "-", "--executor", kExecutor, "--", "one", "two"}, R"(
    declare i32 @puts(ptr)
    define i32 @main(i32 %argc, ptr %argv) {
      %slot = getelementptr ptr, ptr %argv, i64 2
      %second = load ptr, ptr %slot
      call i32 @puts(ptr %second)
      ret i32 %argc
    })");
  EXPECT_EQ(result.output, "two\n");
  EXPECT_EQ(result.status, 3);
}

TEST_F(RunCommand, TellsWhatWentWrongInAnExecutor) {
  const auto run = [](const char* executor, std::string_view callee) {
    return lathe({"run", "-", "--executor", executor},
                 concat("declare void @", callee, "() define i32 @main() { call void @", callee,
                        "() ret i32 0 }"));
  };
  EXPECT_EQ(run(kExecutor, "abort").status, 128 + SIGABRT);
  const ProcessResult unresolved = run(kExecutor, "nowhere");
  EXPECT_EQ(unresolved.status, 1);
  EXPECT_THAT(unresolved.errors, ContainsRegex("^<stdin>: error: cannot link .*nowhere"));
  EXPECT_THAT(run("false", "abort").errors, HasSubstr("'false' did not answer as an ORC executor"));
  EXPECT_THAT(run("/no/executor", "abort").errors, HasSubstr("cannot run '/no/executor'"));
}

TEST_F(CompileCommand, KeepsTheSignOfAnAbsoluteAddressInAsm) {
  const std::string object = pathOf("asm.o");
  ASSERT_EQ(lathe({"compile", "-", "--target=x86_64", "-o", object}, R"(
    define i64 @f() {
      %address = call i64 asm "movq $$elsewhere, $0", "=r"()
      ret i64 %address
    })")
                .status,
            0);
  EXPECT_THAT(runToSuccess({LATHE_LLVM_TOOLS "/llvm-readelf", "-r", object}).output,
              HasSubstr("R_X86_64_32S"));
}

TEST_F(CompileCommand, WritesAnObjectThatLinks) {
  ASSERT_EQ(lathe({"compile", "-", "--target=x86_64", "-o", pathOf("hello.o")}, kHello).status, 0);
  runToSuccess({kClang, pathOf("hello.o"), "-o", pathOf("hello")});
  expectHello(runProcess({pathOf("hello")}));
  EXPECT_EQ(lathe({"compile", "-", "-o", "-"}, kHello).output, readFile(pathOf("hello.o")));
}

/// The text as a careless editor might save it.
std::string untidied(std::string_view text) {
  std::string untidy = "\xef\xbb\xbf";
  for (const char byte : text.substr(0, text.size() - 1)) {
    untidy += byte == ' ' ? "\t" : byte == '\n' ? " \t\r\n" : std::string(1, byte);
  }
  return untidy;
}

TEST_F(CompileCommand, TakesUntidyTextAsItTakesCleanText) {
  for (const char* text :
       {"define i32 @größe(i32 %ä) {\n  %ö = G_ADD %ä, 1 ; Ünë\n  G_BR %ü\nü:\n  G_RETURN %ö\n}\n",
        "define i32 @\"größe\"(i32 %\"ä\") {\n  %r = add i32 %\"ä\", 1 ; Ünë\n  ret i32 %r\n}\n",
        "target aarch64\n@größe = global zero 8\n", "define i32 @\"größe\"() {G_RETURN 1}\n"}) {
    const ProcessResult clean = lathe({"compile", "-", "-o", "-"}, text);
    EXPECT_THAT(clean.output, HasSubstr("größe")) << clean.errors;
    const ProcessResult untidy = lathe({"compile", file("ünë", untidied(text)), "-o", "-"});
    EXPECT_TRUE(untidy.output == clean.output) << text << untidy.errors;
  }
}

TEST_F(CompileCommand, PutsComdatsInGroupsThatALinkerKeepsOnce) {
  // Without groups, these strong definitions would clash.
  const std::string shared = R"(
    $f = comdat any
    $pair = comdat any
    @seven = constant i32 7, comdat($pair)
    define i32 @f() comdat { %n = load i32, ptr @seven  ret i32 %n })";
  const std::string first = file("a.ll", shared);
  const std::string second =
      file("b.ll", shared + "define i32 @main() { %r = call i32 @f()  ret i32 %r }");
  for (const std::string& path : {first, second}) lathe({"compile", path, "-o", path + ".o"});
  runToSuccess({kClang, first + ".o", second + ".o", "-o", pathOf("program")});
  EXPECT_EQ(runProcess({pathOf("program")}).status, 7);
}

TEST_F(CompileCommand, WritesThroughLinksAndIntoDevices) {
  const std::string target = file("target", "old");
  std::filesystem::create_symlink(target, pathOf("link"));
  EXPECT_EQ(lathe({"compile", "-", "-o", pathOf("link")}, kHello).status, 0);
  EXPECT_THAT(readFile(target), StartsWith("\177ELF"));
  EXPECT_THAT(lathe({"compile", "-", "-o", "/dev/stdout"}, kHello).output, StartsWith("\177ELF"));
}

TEST_F(CompileCommand, ListsAssemblyWithSymbols) {
  const std::string listing = lathe({"compile", "-", "--emit", "asm"}, kHello).output;
  EXPECT_THAT(listing, ContainsRegex("\nmain:\n.*\tcallq\tputs\n.*\tretq\n"));
  EXPECT_THAT(listing, HasSubstr("\t.byte\t104, 101, 108, 108, 111, 0\n"));
}

TEST_F(CompileCommand, UsesOnlyTheFeaturesOfTheNamedCpu) {
  constexpr std::string_view kCount =
      "define i32 @f(i32 %x) { %n = call i32 @llvm.ctpop.i32(i32 %x)  ret i32 %n }";
  EXPECT_THAT(lathe({"compile", "-", "--emit=asm"}, kCount).output,
              testing::AllOf(HasSubstr("retq"), Not(HasSubstr("popcnt"))));
  EXPECT_THAT(lathe({"compile", "-", "--emit=asm", "--cpu=haswell"}, kCount).output,
              HasSubstr("popcnt"));
}

constexpr std::string_view kCrossing = R"(
  define float @"</pre><script>&"(i32 %bits) {
    %square = G_FMUL %bits, %bits
    G_RETURN %square
  })";

TEST_F(CompileCommand, ExplainsBanksBesideItsOutput) {
  constexpr std::string_view kCopy = "copy      %0 to fpr in bb.0";
  EXPECT_THAT(lathe({"compile", "-", "--explain-banks", "-o", pathOf("f.o")}, kCrossing).output,
              HasSubstr(kCopy));
  EXPECT_EQ(readFile(pathOf("f.o")), lathe({"compile", "-", "-o", "-"}, kCrossing).output);
  const ProcessResult listed = lathe({"compile", "-", "--explain-banks", "--emit=asm"}, kCrossing);
  EXPECT_THAT(listed.errors, HasSubstr(kCopy));
  EXPECT_THAT(listed.output, Not(HasSubstr(kCopy)));
}

TEST_F(CompileCommand, WritesAPageThatFollowsAValueThroughTheStages) {
  const std::string page =
      lathe({"compile", "-", "--emit=html", "--target=x86_64"}, kCrossing).output;
  EXPECT_THAT(
      page, ContainsRegex(
                ">translate<.*class=bank0 data-value=0>%0<"
                ".*>regbank<.*class=bank2 data-value=0>%1<"
                ".*>regalloc<.*class=bank2 data-value=0>\\$xmm0<.*class=bank1 data-value=0>\\$rdi<"
                ".*>emit<.*mulss"));
  EXPECT_THAT(page, HasSubstr("&lt;/pre&gt;&lt;script&gt;&amp;"));
  EXPECT_THAT(page, Not(HasSubstr("<script>&")));
  EXPECT_THAT(page, Not(ContainsRegex("src=|http|<link")));
  EXPECT_THAT(lathe({"compile", "-", "--emit=html", "--stop-after=regbank"}, kHello).output,
              testing::AllOf(HasSubstr(">regbank<"), Not(HasSubstr(">select<"))));
}

TEST_F(CompileCommand, ShowsAnyNameAsText) {
  const std::string input = file("<b>\xff\n.ll", R"(
    define void @"<b>&\22\0A\0A\1B\FF"() section "<b>\0A\0A\FF" {
      call void @"<b>&\22\0A\0A\1B\FF"()
      ret void
    })");
  const std::string page = lathe({"compile", input, "--emit=html"}).output;
  EXPECT_THAT(
      page,
      HasSubstr(R"(>emit</summary><pre><span class=label>&lt;b&gt;&amp;&quot;\0A\0A\1B\FF:<)"));
  EXPECT_THAT(page, Not(HasSubstr("<b>")));
  for (const std::string& text : {page, lathe({"compile", input, "--emit=asm"}).output}) {
    EXPECT_EQ(text.find_first_of("\xff\033"), std::string::npos);
  }
}

TEST_F(CompileCommand, TakesTheGpuFromTheCpuOption) {
  for (const char* target : {"-O2", "--target=amdgcn-amd-amdhsa"}) {
    EXPECT_THAT(lathe({"compile", "-", "--emit=mir", "--cpu=gfx942", target}, kCrossing).output,
                HasSubstr("target gfx942\n"));
  }
  EXPECT_THAT(lathe({"compile", "-", "--emit=html", "--cpu=gfx1100"}, kCrossing).output,
              HasSubstr("<b class=bank2>vgpr<"));
}

TEST_F(CompileCommand, ReportsTheTimeOfEachStage) {
  EXPECT_THAT(lathe({"compile", "-", "-o", "-", "--time"}, kHello).errors,
              ContainsRegex("^translate +[0-9.]+ ms\noptimize .*\nlegalize .*\nemit .*\ntotal "));
}

TEST_F(CompileCommand, WritesADescriptorThatLlvmDecodesBeforePrivateConstants) {
  const std::string kernel = file("kernel.ll", R"(
    @text = private addrspace(4) constant [3 x i8] c"abc"
    define amdgpu_kernel void @run(ptr addrspace(1) %out) {
      store ptr addrspace(4) @text, ptr addrspace(1) %out
      ret void
    })");
  ASSERT_EQ(lathe({"compile", kernel, "--target=gfx1100", "-o", pathOf("kernel")}).errors, "");
  const std::string objdump = LATHE_LLVM_TOOLS "/llvm-objdump";
  EXPECT_THAT(runProcess({objdump, "-D", "-j", ".rodata", pathOf("kernel")}).output,
              HasSubstr(".end_amdhsa_kernel"));
}

}  // namespace
}  // namespace lathe::tools
