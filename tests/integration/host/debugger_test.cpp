// gdb shows the frames of loaded code, though Lathe keeps its list to itself. This program has
// another JIT's global symbols in it, as one has that links LLVM statically.

#include <filesystem>
#include <vector>

#include <gmock/gmock.h>

#include "tests/integration/host/host_test.h"
#include "tools/common/process.h"

struct OtherJitsDescriptor {
  uint32_t version = 1;
  uint32_t action = 0;
  void* changed = nullptr;
  void* first = nullptr;
};

extern "C" {
[[gnu::used]] OtherJitsDescriptor otherDescriptor __asm__("__jit_debug_descriptor");
[[gnu::used]] void notifyForOtherJit() __asm__("__jit_debug_register_code");
void notifyForOtherJit() { __asm__ volatile(""); }
}

namespace lathe {
namespace {

using testing::ContainsRegex;
using Words = std::vector<std::string>;

void doNothing() {}

/// The tests below run this one under gdb.
TEST(Debugger, AnotherJitsListStaysUntouched) {
  const Jit jit;
  const Code relay = relayCode(jit, 1);
  // It is written into a page that has a breakpoint by now.
  const Code neighbour = constantCode(jit, 8);
  EXPECT_EQ(run(neighbour), 8);
  EXPECT_EQ(run(relay, &doNothing), 1);
  EXPECT_EQ(otherDescriptor.first, nullptr);
  EXPECT_EQ(otherDescriptor.changed, nullptr);
}

std::string gdbOn(const std::string& program, const Words& commands, const Words& more) {
  Words words = {"gdb", "-batch", "-nx", "-ex", "set breakpoint pending on"};
  for (const std::string& command : commands) words.insert(words.end(), {"-ex", command});
  words.push_back(program);
  words.insert(words.end(), more.begin(), more.end());
  return tools::runToSuccess(words).output;
}

class UnderGdb : public testing::Test {
 protected:
  void SetUp() override {
    if (LATHE_IS_SANITIZED)
      GTEST_SKIP() << "a sanitizer traces its own process, and has a huge core";
  }

  static void expectFramesIn(const std::string& program) {
    const std::string shown = gdbOn(
        program,
        {"break innermost", "run --gtest_filter=Debugger.Another*", "backtrace", "continue"}, {});
    EXPECT_THAT(shown, ContainsRegex(
                           "Breakpoint 1, [^\n]* in innermost [^\n]*\n#0 [^\n]*\n#1 [^\n]* in f "));
    EXPECT_THAT(shown, ContainsRegex("exited normally"));
  }

  /// A copy of this program that has been through llvm-objcopy.
  std::string copyWith(const std::string& option) const {
    tools::runToSuccess({LATHE_LLVM_TOOLS "/llvm-objcopy", option, self, folder.pathOf("copy")});
    return folder.pathOf("copy");
  }

  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  const tools::ScratchFolder folder;
};

TEST_F(UnderGdb, FramesHaveNamesBesideAnotherJit) { expectFramesIn(self); }

TEST_F(UnderGdb, FramesHaveNamesInAStrippedProgram) { expectFramesIn(copyWith("--strip-all")); }

TEST_F(UnderGdb, FramesHaveNamesInACoreDump) {
  const std::string program = LATHE_BINARY_DIR "/tests/host-second-lathe";
  const std::string core = folder.pathOf("core");
  gdbOn(program, {"break viaFirst", "run " LATHE_BINARY_DIR "/liblathe-c.so", "gcore " + core}, {});
  EXPECT_THAT(gdbOn(program, {"backtrace"}, {core}),
              ContainsRegex("#0 [^\n]* in viaFirst [^\n]*\n#1 [^\n]* in viaSecond "));
}

TEST_F(UnderGdb, FramesHaveNamesBesideLlvm) {
  EXPECT_THAT(gdbOn(LATHE_BINARY_DIR "/tests/host-beside-llvm",
                    {"break fromLathe", "run debugger", "backtrace"}, {}),
              ContainsRegex("#0 [^\n]* in fromLathe [^\n]*\n#1 [^\n]* in fromLlvm "));
}

}  // namespace
}  // namespace lathe
