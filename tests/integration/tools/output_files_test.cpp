// A command that writes a file loses no data and no protection.

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kTwoStores = R"(
  target triple = "amdgcn-amd-amdhsa"
  define amdgpu_kernel void @mark(ptr addrspace(1) %first, ptr addrspace(1) %second) {
    store i8 49, ptr addrspace(1) %first
    store i8 50, ptr addrspace(1) %second
    ret void
  })";

struct stat statusOf(const std::string& path) {
  struct stat status = {};
  stat(path.c_str(), &status);
  return status;
}

class OutputFiles : public ToolTest {
 protected:
  static int compileTo(const std::string& path) {
    return lathe({"compile", "-", "-o", path}, kHello).status;
  }

  ProcessResult launch(const std::string& first, const std::string& second) const {
    return lathe({"launch", file("mark.ll", kTwoStores), "--target", "gfx1100", "--simulate",
                  "--kernel", "mark", "--grid", "1", "--block", "1", "--arg", "inout:" + first,
                  "--arg", "inout:" + second});
  }

  /// In `script`, $0 is the command and $1 is `path`.
  static ProcessResult shell(const std::string& script, const std::string& path) {
    return runProcess({"sh", "-c", script, kLathe, path});
  }
};

TEST_F(OutputFiles, KeepTheirMode) {
  for (const mode_t mode : {0600, 0640, 0755, 0666}) {
    const std::array paths = {file("object", "old"), file("first", "x"), file("second", "x")};
    for (const std::string& path : paths) chmod(path.c_str(), mode);
    ASSERT_EQ(compileTo(paths[0]), 0);
    ASSERT_EQ(launch(paths[1], paths[2]).status, 0);
    EXPECT_EQ(readFile(paths[1]) + readFile(paths[2]), "12");
    for (const std::string& path : paths) EXPECT_EQ(statusOf(path).st_mode & ALLPERMS, mode);
  }
}

TEST_F(OutputFiles, KeepTheirOwner) {
  const std::string path = file("object", "old");
  if (chown(path.c_str(), 1234, 5678) != 0) GTEST_SKIP() << "only root can give a file away";
  ASSERT_EQ(compileTo(path), 0);
  EXPECT_EQ(statusOf(path).st_uid, 1234);
  EXPECT_EQ(statusOf(path).st_gid, 5678);

  // Without the right to give the new file away, the old one is written to.
  writeFile(path, std::string(100'000, 'x'));
  const ProcessResult result =
      runProcess({"setpriv", "--bounding-set=-chown", kLathe, "compile", "-", "-o", path}, kHello);
  ASSERT_EQ(result.status, 0) << result.errors;
  EXPECT_EQ(statusOf(path).st_uid, 1234);
  EXPECT_EQ(readFile(path), lathe({"compile", "-", "-o", "-"}, kHello).output);
}

TEST_F(OutputFiles, KeepTheirExtendedAttributes) {
  const std::string path = file("object", "old");
  if (setxattr(path.c_str(), "user.label", "secret", 6, 0) != 0) {
    GTEST_SKIP() << "the file system has none";
  }
  ASSERT_EQ(compileTo(path), 0);
  std::string label(6, ' ');
  getxattr(path.c_str(), "user.label", label.data(), label.size());
  EXPECT_EQ(label, "secret");
}

TEST_F(OutputFiles, AreMadeAtTheFarEndOfADanglingLink) {
  std::filesystem::create_symlink("target", pathOf("link"));
  ASSERT_EQ(compileTo(pathOf("link")), 0);
  EXPECT_TRUE(std::filesystem::is_symlink(pathOf("link")));
  EXPECT_THAT(readFile(pathOf("target")), StartsWith("\177ELF"));
}

TEST_F(OutputFiles, NeverReplaceTheInputUnderAnyName) {
  const std::string source = file("hello.ll", kHello);
  for (const char* const script :
       {R"("$0" compile - -o "$1" <"$1")", R"("$0" compile /dev/stdin -o "$1" <"$1")",
        R"("$0" compile - -o /dev/stdin <"$1")", R"("$0" compile "$1" -o - >>"$1")"}) {
    EXPECT_THAT(shell(script, source).errors, HasSubstr("the output would replace the input"));
    EXPECT_EQ(readFile(source), kHello) << script;
  }
}

TEST_F(OutputFiles, AStreamThatIsOpenForAppendingKeepsWhatItHas) {
  const std::string log = file("log", "earlier");
  const std::string source = file("hello.ll", kHello);
  ASSERT_EQ(shell(R"("$0" compile - -o /dev/stdout <")" + source + R"(" >>"$1")", log).status, 0);
  EXPECT_THAT(readFile(log), StartsWith("earlier\177ELF"));
}

TEST_F(OutputFiles, OneFileIsNotTwoBuffersToWriteBack) {
  const std::string data = file("data", "x");
  std::filesystem::create_symlink(data, pathOf("soft"));
  std::filesystem::create_hard_link(data, pathOf("hard"));
  for (const char* const name : {"data", "./data", "soft", "hard"}) {
    const ProcessResult result = launch(data, pathOf(name));
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.errors, HasSubstr("is the same file as"));
  }
  EXPECT_EQ(readFile(data), "x");
}

}  // namespace
}  // namespace lathe::tools
