#include <cmath>

#include <llvm/Support/JSON.h>

#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Bench : public ToolTest {
 protected:
  static ProcessResult bench(Words words) {
    words.insert(words.begin(), {LATHE_BINARY_DIR "/lathe-bench", "--rounds=1"});
    return runProcess(std::move(words));
  }

  static double figureOf(const llvm::json::Object& figures, const char* topic, const char* column) {
    const llvm::json::Object* row = figures.getObject(topic);
    return row ? row->getNumber(column).value_or(NAN) : NAN;
  }
};

TEST_F(Bench, PrintsATableForEachTopic) {
  const ProcessResult result =
      bench({file("greeting.c", "int puts(const char*); int main() { puts(\"hi\"); }")});
  EXPECT_EQ(result.status, 0) << result.errors;
  for (const std::string topic : {"Compile time, ms", "Compile time, ns", "Lathe's stages",
                                  "Run time", "Code size", "Peak memory"}) {
    EXPECT_THAT(result.output,
                ContainsRegex(topic + "[^\n]*\n[^\n]+\n  greeting( +[0-9.]+)+\n  geometric mean"));
  }
}

TEST_F(Bench, RunsLlvmsOptimiserOnRawIrAndTimesEachPass) {
  const ProcessResult result = bench({"--opt=raw", "--json=-", file("sum.c", R"(
    int main() {
      int sum = 0;
      for (int i = 0; i < 1000; i++) sum += i * i;
      return sum != 332833500;
    })")});
  ASSERT_EQ(result.status, 0) << result.errors;
  const llvm::json::Value json = llvm::cantFail(llvm::json::parse(result.output));
  const llvm::json::Object& means = *json.getAsObject()->getObject("geometric_mean");
  // No back end alone turns that loop into a constant.
  EXPECT_LT(figureOf(means, "code_bytes", "llvm-O2"), 16);
  EXPECT_GT(figureOf(means, "pass_percent", "simplify"), 0);
}

TEST_F(Bench, DrawsEachBackEndAndRefusesAChartOfNothing) {
  const ProcessResult result = bench({"--svg=-", file("hello.ll", kHello)});
  EXPECT_EQ(result.status, 0) << result.errors;
  for (const std::string backend : {"lathe", "llvm-O0", "llvm-O2"}) {
    EXPECT_THAT(
        result.output,
        ContainsRegex("<circle cx=\"[0-9.]+\" cy=\"[0-9.]+\"[^\n]*\n<text[^>]*>" + backend));
  }
  EXPECT_THAT(bench({"--svg=-", "--compile-only", file("hello.ll", kHello)}).errors,
              HasSubstr("a chart needs run times"));
}

TEST_F(Bench, KeepsRefusedModulesOutOfTheMeans) {
  const ProcessResult result =
      bench({"--json=-", file("hello.ll", kHello), file("refused.ll", kUnsupported),
             file("library.ll", "define void @f() { ret void }")});
  ASSERT_EQ(result.status, 0) << result.errors;
  const llvm::json::Value json = llvm::cantFail(llvm::json::parse(result.output));
  const llvm::json::Array& modules = *json.getAsObject()->getArray("modules");
  const llvm::json::Object& means = *json.getAsObject()->getObject("geometric_mean");
  ASSERT_EQ(modules.size(), 3);
  const llvm::json::Object& hello = *modules[0].getAsObject();
  const llvm::json::Object& library = *modules[2].getAsObject();
  EXPECT_EQ(hello.getString("outcome").value_or("").str(), "ran");
  EXPECT_EQ(modules[1].getAsObject()->getString("outcome").value_or("").str(), "refused");
  EXPECT_EQ(library.getString("outcome").value_or("").str(), "compiled");

  EXPECT_EQ(figureOf(hello, "compile_ns_per_instruction", "instructions"), 2);
  EXPECT_NEAR(
      figureOf(means, "code_bytes", "lathe"),
      std::sqrt(figureOf(hello, "code_bytes", "lathe") * figureOf(library, "code_bytes", "lathe")),
      1e-6);
  EXPECT_NEAR(figureOf(means, "run_ms", "lathe"), figureOf(hello, "run_ms", "lathe"), 1e-6);
}

TEST_F(Bench, FailsWhenBuildsPrintDifferently) {
  const std::string program = file("pid.c", R"(#include <stdio.h>
                                               #include <unistd.h>
                                               int main() { printf("%d", getpid()); })");
  const ProcessResult result = bench({program});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output, HasSubstr("pid: outputs differ"));

  const ProcessResult unrun = bench({program, "--compile-only"});
  EXPECT_EQ(unrun.status, 0);
  EXPECT_THAT(unrun.output, Not(HasSubstr("Run time")));
}

}  // namespace
}  // namespace lathe::tools
