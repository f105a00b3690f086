// Runs the programs of examples/ and the latency benchmark.

#include <gmock/gmock.h>

#include "tools/common/process.h"

namespace lathe::tools {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string outputOf(std::vector<std::string> words) {
  words[0].insert(0, LATHE_BINARY_DIR "/");
  return runToSuccess(words).output;
}

TEST(Examples, Tutorials) {
  EXPECT_EQ(outputOf({"example-tutorial"}),
            "43\n3.5\n144\nin function 'mixed', block 'entry', instruction 1 (add): the operands "
            "differ in type: i32 and f64\n");
  EXPECT_EQ(outputOf({"example-tutorial-c"}), "5\n");
}

TEST(Examples, Language) {
  EXPECT_EQ(outputOf({"example-language", LATHE_SOURCE_DIR "/examples/collatz.tiny"}),
            "6171\n261\n");
  const auto run = [](std::string_view program) {
    return runProcess({LATHE_BINARY_DIR "/example-language", "/dev/stdin"}, program);
  };
  EXPECT_EQ(run("fn main() { print(10 - 2 - -3 * (1 + 1) >= 14); }").output, "1\n");
  EXPECT_THAT(run("fn main() {\n x = 1; }").errors, HasSubstr("line 2: unknown variable 'x'"));
  EXPECT_THAT(run("fn main() { print(1, 2); }").errors, HasSubstr("i64(i64), not i64(i64, i64)"));
}

TEST(Examples, Query) {
  EXPECT_THAT(outputOf({"example-query", "20000"}),
              ContainsRegex("^count [1-9][^\n]*as the interpreter has it.*speed-up"));
  EXPECT_THAT(outputOf({"example-query", "0"}), HasSubstr("count 0, sum 0"));
}

TEST(Examples, InlineCache) {
  EXPECT_EQ(outputOf({"example-inline-cache"}),
            "square: 9, after 1 lookups\nsquare: 16, after 1 lookups\nsquare: 25, after 1 lookups\n"
            "triangle: 18, after 2 lookups\ntriangle: 32, after 2 lookups\n");
}

TEST(Examples, Deoptimisation) {
  EXPECT_EQ(outputOf({"example-deoptimise"}),
            "10! = 3628800\nleft the compiled code at step 13, with 479001600\n"
            "20! = 2432902008176640000\n");
}

TEST(Examples, LatencyBenchmark) {
  EXPECT_THAT(outputOf({"lathe-latency", "1", "100"}),
              ContainsRegex("LLVM -O0.*configure.*LinkGraphLayer.*lathe::Jit.*100 times"));
}

}  // namespace
}  // namespace lathe::tools
