// The clang plugin, used as a build would use it.

#include <filesystem>

#include "tests/integration/plugin/cpu_test.h"

namespace lathe::tools {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kThrows = R"(
extern "C" int puts(const char*);
struct Noisy { ~Noisy() { puts("unwound"); } };
[[gnu::noinline]] void thrower(int value) { Noisy noisy; throw value + 41; }
int main(int argc, char**) { try { thrower(argc); } catch (int caught) { return caught; } }
)";

class PluginTest : public ToolTest {
 protected:
  ProcessResult build(std::string_view source, Words flags) const {
    flags.insert(flags.begin(), {kClang, "--driver-mode=g++", kUsePlugin,
                                 file("source.cpp", source), "-o", output()});
    return runProcess(std::move(flags));
  }
  std::string output() const { return pathOf("output"); }

  std::string listingOf(std::string_view source, Words flags) const {
    flags.emplace_back("-c");
    EXPECT_EQ(build(source, std::move(flags)).errors, "");
    return runToSuccess({LATHE_LLVM_TOOLS "/llvm-objdump", "-d", output()}).output;
  }

  void expectRefusal(const ProcessResult& result, const std::string& message) const {
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.errors, HasSubstr("error: lathe: " + message));
    EXPECT_FALSE(std::filesystem::exists(output()));
  }
};

TEST_F(PluginTest, BuildsAProgramWithLathe) {
  for (const char* level : {"-O0", "-O2"}) {
    ASSERT_EQ(build(kThrows, {level, "-g"}).errors, "");
    EXPECT_THAT(readFile(output()), HasSubstr("Lathe "));
    const ProcessResult result = runProcess({output()});
    EXPECT_EQ(result.status, 42);
    EXPECT_EQ(result.output, "unwound\n");
  }
}

TEST_F(PluginTest, FollowsTheTargetAndItsFeatures) {
  const char* source = "int count(long bits) { return __builtin_popcountl(bits); }";
  EXPECT_THAT(listingOf(source, {"--target=x86_64-linux-gnu"}), Not(HasSubstr("popcnt")));
  EXPECT_THAT(listingOf(source, {"--target=x86_64-linux-gnu", "-march=haswell"}),
              HasSubstr("popcnt"));
  EXPECT_THAT(listingOf(source, {"--target=aarch64-linux-gnu"}), HasSubstr("littleaarch64"));
}

TEST_F(PluginTest, NeverLeavesTheWorkToLlvm) {
  expectRefusal(build(kThrows, {"-S"}), "the plugin writes objects, not assembly");
  expectRefusal(build(kThrows, {"-c", "--target=arm64-apple-macosx"}),
                "the plugin writes only ELF");
  expectRefusal(
      build("extern \"C\" [[gnu::ms_abi]] void foreign() {}", {"-c", "--target=x86_64-linux-gnu"}),
      "in function 'foreign': the calling convention win64cc is not supported");
}

}  // namespace
}  // namespace lathe::tools
