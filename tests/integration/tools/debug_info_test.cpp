// Debug information and stack maps, as the tools that read them see them.

#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

constexpr std::string_view kProgram = R"(struct Point { int x, y; };
__attribute__((noinline)) int norm(struct Point* point, int scale) {
  int sum = point->x * point->x + point->y * point->y;
  volatile int seen = sum;
  return seen * scale + sum;
}
int main(void) {
  struct Point point = {3, 4};
  volatile int scale = 2;
  return norm(&point, scale) != 75;
}
)";

class DebugInfo : public ToolTest {
 protected:
  std::string irOf(const std::string& source, Words flags) const {
    flags.insert(flags.begin(), {kClang, "-c", "-emit-llvm", source, "-o", pathOf("program.bc")});
    runToSuccess(flags);
    return pathOf("program.bc");
  }

  std::string objectOf(const std::string& input, const std::string& target) const {
    runToSuccess({kLathe, "compile", "--verify", input, "--target", target, "-o", pathOf("out.o")});
    return pathOf("out.o");
  }

  /// What gdb prints for the commands, once `lathe run` has stopped at the place.
  static std::string debug(const std::string& input, const std::string& place,
                           const Words& commands) {
    Words words = {"gdb", "-batch",         "-nx", "-ex", "set breakpoint pending on",
                   "-ex", "break " + place, "-ex", "run"};
    for (const std::string& command : commands) words.insert(words.end(), {"-ex", command});
    words.insert(words.end(), {"--args", kLathe, "run", input});
    return runToSuccess(words).output;
  }
};

TEST_F(DebugInfo, GdbStopsAtALineAndShowsVariablesAndCallers) {
  for (const char* level : {"-O0", "-O1"}) {
    const std::string output = debug(irOf(file("norm.c", kProgram), {"-g", level}), "norm.c:5",
                                     {"print sum", "print *point", "backtrace 2"});
    EXPECT_THAT(output, HasSubstr("$1 = 25\n$2 = {x = 3, y = 4}\n"));
    EXPECT_THAT(output,
                ContainsRegex("#0  norm \\(point=0x[0-9a-f]+, scale=2\\) at [^\n]*norm.c:5\n"
                              "#1 [^\n]* in main \\(\\) at [^\n]*norm.c:10\n"));
  }
}

TEST_F(DebugInfo, GdbShowsTheFramesThatLatheInlined) {
  const std::string source = file("nest.c", R"(volatile int seen;
static void inner(int depth) {
  seen = depth;
}
static void outer(int depth) {
  seen = 1;
  inner(depth + 1);
}
int main(int count) {
  outer(count);
  return 0;
}
)");
  const std::string ir = irOf(source, {"-w", "-g", "-O2", "-Xclang", "-disable-llvm-passes"});
  EXPECT_THAT(lathe({"compile", ir, "--emit", "asm"}).output, testing::Not(HasSubstr("inner")));
  EXPECT_THAT(debug(ir, "nest.c:3", {"backtrace 3"}),
              ContainsRegex("#0  inner \\([^\n]* [^\n]*nest.c:3\n"
                            "#1  outer \\([^\n]*nest.c:7\n#2  main \\([^\n]*nest.c:10\n"));
}

TEST_F(DebugInfo, DoesNotChangeWhatTheOptimiserDoes) {
  for (const std::string name : {"linear.c", "sprintf.c", "rays.cpp"}) {
    const auto codeWith = [&](const char* debug) {
      const std::string ir =
          irOf(LATHE_SOURCE_DIR "/bench/workloads/" + name,
               {"--target=x86_64-linux-gnu", "-O2", "-Xclang", "-disable-llvm-passes", debug});
      const std::string object = objectOf(ir, "x86_64");
      runToSuccess({LATHE_LLVM_TOOLS "/llvm-dwarfdump", "--verify", object});
      return runToSuccess({LATHE_LLVM_TOOLS "/llvm-readobj", "--hex-dump=.text", object}).output;
    };
    EXPECT_TRUE(codeWith("-g") == codeWith("-g0")) << name;
  }
}

TEST_F(DebugInfo, MirTextNamesLinesAndValues) {
  const std::string program = file("program.mir", R"(
    define i32 @main(i32 %count) {
      loc "script.txt", 3, 1
      %more = G_ADD %count, 41
      dbg value "more", i32, %more
      loc "script.txt", 4, 1
      %less = G_XOR %more, 42
      G_RETURN %less
    })");
  EXPECT_THAT(debug(program, "script.txt:4", {"print more"}), HasSubstr("$1 = 42\n"));
}

TEST_F(DebugInfo, IsValidAndLeavesTheCodeAsItIs) {
  const std::string source = LATHE_SOURCE_DIR "/tests/integration/import/conventions.c";
  for (const std::string target : {"x86_64-linux-gnu", "aarch64-linux-gnu"}) {
    const auto codeWith = [&](const char* level, const char* debug) {
      const std::string object =
          objectOf(irOf(source, {"--target=" + target, level, debug}), target);
      runToSuccess({LATHE_LLVM_TOOLS "/llvm-dwarfdump", "--verify", object});
      return runToSuccess({LATHE_LLVM_TOOLS "/llvm-readobj", "--hex-dump=.text", object}).output;
    };
    for (const char* level : {"-O0", "-O2"})
      EXPECT_TRUE(codeWith(level, "-g") == codeWith(level, "-g0")) << target << level;
  }
}

TEST_F(DebugInfo, LlvmReadsTheStackMapSection) {
  const std::string input = file("sites.ll", R"(
    define void @f(i64 %a, double %b) {
      %slot = alloca i64
      call void (i64, i32, ...) @llvm.experimental.stackmap(i64 7, i32 8, i64 %a, double %b,
                                                            ptr %slot, i32 5, i64 78187493530)
      ret void
    })");
  for (const auto& [target, registers] :
       {std::pair("x86_64", "Register R#5, size: 8\n *#2: Register R#17"),
        std::pair("aarch64", "Register R#0, size: 8\n *#2: Register R#64")}) {
    const std::string section =
        runToSuccess({LATHE_LLVM_TOOLS "/llvm-readobj", "--stackmap", objectOf(input, target)})
            .output;
    EXPECT_THAT(section, ContainsRegex("Version: 3\n.*Record ID: 7,"));
    EXPECT_THAT(section, ContainsRegex(registers));
    EXPECT_THAT(section, ContainsRegex("#3: Direct .*#4: Constant 5,.*#5: .*\\(78187493530\\)"));
  }
}

}  // namespace
}  // namespace lathe::tools
