// A fixture that builds the same IR with Lathe and with llc, and runs it on each CPU in turn.
#pragma once

#include "tests/integration/plugin/cpu_test.h"

namespace lathe::tools {

class DifferentialTest : public CpuTest {
 protected:
  static std::string triple() { return concat(GetParam(), "-linux-gnu"); }

  /// These two give the path of an object.
  static std::string byLathe(const std::string& source) {
    runToSuccess(
        {kLathe, "compile", source, "--verify", "--target", triple(), "-o", source + ".lathe.o"});
    return source + ".lathe.o";
  }
  static std::string byLlc(const std::string& source, const std::string& level = "-O1") {
    runToSuccess({concat(LATHE_LLVM_TOOLS, "/llc"), source, level, "-global-isel=0", "-fast-isel=0",
                  "-mtriple", triple(), "-filetype=obj", "-relocation-model=pic", "-o",
                  source + ".llc.o"});
    return source + ".llc.o";
  }

  /// Links the files, and gives what the program prints.
  std::string outputOf(Words files) const {
    files.insert(files.begin(), {kClang, concat("--target=", triple()), "-O1", "-fuse-ld=lld", "-o",
                                 pathOf("program"), "-lm"});
    runToSuccess(files);
    const ProcessResult result = run({pathOf("program")});
    EXPECT_EQ(result.status, 0) << result.errors;
    return result.output;
  }
};

}  // namespace lathe::tools
