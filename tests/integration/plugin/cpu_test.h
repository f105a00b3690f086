// A fixture for tests that build C and C++ with the plugin, and run it, on each CPU in turn.
#pragma once

#include <string>

#include "support/error.h"
#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {

inline constexpr const char* kUsePlugin = "-fpass-plugin=" LATHE_BINARY_DIR "/lathe-plugin.so";

/// Its parameter is the first part of a triple.
class CpuTest : public ToolTest, public testing::WithParamInterface<std::string> {
 protected:
  static bool isArm() { return GetParam() == "aarch64"; }

  static ProcessResult clang(Words words) {
    words.insert(words.begin(), {kClang, concat("--target=", GetParam(), "-linux-gnu"), "-O2",
                                 "-fuse-ld=lld", "-Qunused-arguments", kUsePlugin});
    return runProcess(std::move(words));
  }

  /// `name` tells the language by its ending. Gives the path of what was built.
  std::string build(std::string_view name, std::string_view source, Words flags) const {
    const std::string output = pathOf(concat(name, ".out"));
    if (name.ends_with(".cpp")) flags.insert(flags.begin(), "--driver-mode=g++");
    flags.insert(flags.begin(), {file(name, source), "-o", output});
    const ProcessResult result = clang(std::move(flags));
    EXPECT_EQ(result.status, 0) << result.errors;
    return output;
  }

  /// The compiler's messages, which must end in an error.
  std::string refusalOf(std::string_view source, Words flags) const {
    flags.insert(flags.end(), {"-c", file("refused.c", source), "-o", pathOf("refused.o")});
    const ProcessResult result = clang(std::move(flags));
    EXPECT_EQ(result.status, 1);
    return result.errors;
  }

  /// The emulated CPU enforces branch targets and signed return addresses.
  static ProcessResult run(Words words) {
    if (isArm()) {
      words.insert(words.begin(),
                   {"qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", "max,pauth-impdef=on"});
    }
    return runProcess(std::move(words));
  }

  static std::string tool(std::string_view name, Words words) {
    words.insert(words.begin(), concat(LATHE_LLVM_TOOLS "/llvm-", name));
    return runToSuccess(words).output;
  }

  static std::string listingOf(const std::string& object, std::string_view function) {
    return tool("objdump",
                {"-r", "--no-show-raw-insn", concat("--disassemble-symbols=", function), object});
  }
};

inline auto cpusThatRun() {
  return testing::ValuesIn(LATHE_RUNS_ARM64 ? std::vector<std::string>{"x86_64", "aarch64"}
                                            : std::vector<std::string>{"x86_64"});
}

inline std::string nameOfCpu(const testing::TestParamInfo<std::string>& info) { return info.param; }

}  // namespace lathe::tools
