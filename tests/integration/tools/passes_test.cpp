// The command's view of the table of passes, and compiling on several threads.

#include <sstream>

#include "support/error.h"
#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kPrimes = LATHE_SOURCE_DIR "/examples/primes.mir";
constexpr const char* kExpansions = LATHE_SOURCE_DIR "/tests/run/switches_and_loops.mir";

class Passes : public ToolTest {
 protected:
  struct Row {
    std::string name;
    bool isOptional = false;
  };

  static std::vector<Row> rowsFor(const std::string& target) {
    std::istringstream table(lathe({"compile", "--list-passes", "--target", target}).output);
    std::vector<Row> rows;
    for (std::string name, stage, need, rest;
         table >> name >> stage >> need && std::getline(table, rest);)
      rows.push_back({name, need == "optional"});
    return rows;
  }

  /// Enough functions to start threads for, with constants, tables and calls of the library.
  static std::string largeModule(const std::vector<int>& refused = {}) {
    std::string text;
    for (int at = 0; at < 200; ++at) {
      text += concat("declare void @g", at, "()\ndefine double @f", at, "(double %v0, i32 %k) {\n");
      const int steps = 10 + at * 37 % 90;
      for (int step = 0; step < steps; ++step)
        text += concat("  %v", step + 1, " = fmul double %v", step, ", ", (at + step) % 50, ".5\n");
      if (std::ranges::count(refused, at) != 0) text += "  call void @banned()\n";
      text += concat("  call void @g", at, "()\n  switch i32 %k, label %a [");
      for (int each = 0; each < 12; ++each)
        text += concat(" i32 ", each, ", label %", "bcd"[each % 3]);
      text += concat(" ]\na:\n  %r = frem double %v", steps, ", %v0\n  ret double %r\n",
                     "b:\n  ret double 1.0\nc:\n  ret double 2.0\nd:\n  ret double %v1\n}\n");
    }
    return text + "declare void @banned() \"dontcall-error\"=\"no\"\n";
  }
};

TEST_F(Passes, TheTextAfterAnyPassGoesOnToTheSameResult) {
  const std::vector<Row> rows = rowsFor("x86_64");
  ASSERT_GT(rows.size(), 15U);
  for (const Row& row : rows) {
    const ProcessResult text =
        lathe({"compile", "--verify", "--stop-after", row.name, kExpansions});
    ASSERT_EQ(text.status, 0) << row.name << text.errors;
    EXPECT_EQ(lathe({"run", "--verify", "-"}, text.output).status, 0) << row.name;
  }
}

TEST_F(Passes, AnyOptionalPassCanBeLeftOutAndNoOther) {
  const std::string expected = lathe({"run", kPrimes}).output;
  for (const Row& row : rowsFor("x86_64")) {
    const ProcessResult result = lathe({"run", "--verify", "--disable-pass", row.name, kPrimes});
    EXPECT_EQ(result.output, row.isOptional ? expected : "") << row.name;
    EXPECT_EQ(result.errors.find("is required") == std::string::npos, row.isOptional) << row.name;
  }
}

TEST_F(Passes, ADisabledPassDoesNotRun) {
  const std::string zero = "define i32 @f() {\n  ret i32 0\n}\n";
  Words words = {"compile", "-", "--target", "x86_64", "--emit", "asm"};
  EXPECT_THAT(lathe(words, zero).output, HasSubstr("xorl"));
  words.insert(words.end(), {"--disable-pass", "peephole"});
  EXPECT_THAT(lathe(words, zero).output, HasSubstr("movl\t$0"));
}

TEST_F(Passes, AnUnknownOneIsRefusedWithTheTargetsList) {
  EXPECT_THAT(lathe({"compile", kPrimes, "--target", "gfx1100", "--stop-after", "peephole"}).errors,
              testing::AllOf(HasSubstr("unknown pass 'peephole'"), HasSubstr("wait-counts")));
}

TEST_F(Passes, TheTimesAndThePageShowThemOnRequest) {
  Words words = {"compile", kPrimes, "--time", "--emit", "html"};
  const ProcessResult plain = lathe(words);
  EXPECT_THAT(plain.output + plain.errors, Not(HasSubstr("block-layout")));
  words.emplace_back("--show-passes");
  const ProcessResult detailed = lathe(words);
  EXPECT_THAT(detailed.errors, HasSubstr("  block-layout"));
  EXPECT_THAT(detailed.output, HasSubstr("block-layout</summary><pre>The order is bb.0"));
}

TEST_F(Passes, AnyNumberOfThreadsGivesTheSameBytes) {
  const std::string path = file("large.ll", largeModule());
  for (const char* target : {"x86_64", "aarch64"}) {
    const auto objectWith = [&](const char* threads) {
      return runToSuccess({kLathe, "compile", path, "--target", target, "-o", "-", "-j", threads})
          .output;
    };
    const std::string expected = objectWith("1");
    for (const char* threads : {"2", "3", "16", "100000"})
      EXPECT_TRUE(objectWith(threads) == expected) << target << ' ' << threads;
  }
}

TEST_F(Passes, ThreadsReportTheFirstErrorInTheSource) {
  const std::string path =
      file("large.ll", largeModule({150, 153, 154, 199}) + std::string(kUnsupported));
  for (const char* threads : {"-j1", "-j2", "-j8"})
    EXPECT_THAT(lathe({"compile", path, "-o", "-", threads}).errors,
                HasSubstr("in function 'f150'"));
}

}  // namespace
}  // namespace lathe::tools
