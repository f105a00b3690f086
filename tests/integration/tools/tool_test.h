// A fixture for tests that run the built programs as a user would, on files in a scratch folder.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "tools/common/files.h"
#include "tools/common/process.h"

namespace lathe::tools {

inline constexpr const char* kLathe = LATHE_BINARY_DIR "/lathe";
inline constexpr const char* kClang = LATHE_LLVM_TOOLS "/clang";

inline constexpr std::string_view kHello = R"(
@text = private constant [6 x i8] c"hello\00"
declare i32 @puts(ptr)
define i32 @main() {
  call i32 @puts(ptr @text)
  ret i32 42
}
)";

/// Valid IR that Lathe does not compile.
inline constexpr std::string_view kUnsupported = R"(
define void @scalable(ptr %p) {
  store <vscale x 4 x i32> zeroinitializer, ptr %p
  ret void
}
)";

class ToolTest : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  static ProcessResult lathe(Words words, std::string_view input = "") {
    words.insert(words.begin(), kLathe);
    return runProcess(std::move(words), input);
  }

  std::string pathOf(std::string_view name) const { return folder_.pathOf(name); }

  /// Writes a file and returns its path.
  std::string file(std::string_view name, std::string_view contents) const {
    writeFile(pathOf(name), contents);
    return pathOf(name);
  }

  std::string bitcodeOf(std::string_view ir) const {
    return runToSuccess({LATHE_LLVM_TOOLS "/llvm-as", file("source.ll", ir), "-o", "-"}).output;
  }

 private:
  ScratchFolder folder_;
};

}  // namespace lathe::tools
