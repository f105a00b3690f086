// The perf map holds only this process's lines, and no one else may read or write it.

#include <sys/stat.h>

#include <filesystem>

#include <gmock/gmock.h>

#include "tests/integration/host/host_test.h"
#include "tools/common/files.h"
#include "tools/common/process.h"

namespace lathe {
namespace {

namespace fs = std::filesystem;
using testing::MatchesRegex;

constexpr const char* kOwnLine = "[0-9a-f]+ [0-9a-f]+ f\n";

/// Has `prepare` leave something under the name, loads code, and gives the map.
void expectMapAfter(const std::function<void(const std::string&)>& prepare,
                    const std::string& pattern) {
  inChild([&] {
    const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
    fs::remove(path);
    prepare(path);
    constantCode(Jit({.perfMap = true}), 1);
    EXPECT_EQ(fs::symlink_status(path).permissions(),
              fs::perms::owner_read | fs::perms::owner_write);
    EXPECT_THAT(tools::readFile(path), MatchesRegex(pattern));
    fs::remove(path);
  });
}

void writeWithMode(const std::string& path, mode_t mode) {
  tools::writeFile(path, "1000 10 other\n");
  chmod(path.c_str(), mode);
}

TEST(PerfMap, TakesThePlaceOfAFileThatOthersMayWrite) {
  expectMapAfter([](const std::string& path) { writeWithMode(path, 0666); }, kOwnLine);
}

TEST(PerfMap, TakesThePlaceOfAnEarlierProcesssMap) {
  const auto leaveOldMap = [](const std::string& path) {
    writeWithMode(path, 0600);
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(24));
  };
  expectMapAfter(leaveOldMap, kOwnLine);
}

TEST(PerfMap, IsNotWrittenThroughALinkOrIntoAPipe) {
  const tools::ScratchFolder folder;
  const std::string other = folder.pathOf("other");
  writeWithMode(other, 0600);
  expectMapAfter([&](const std::string& path) { fs::create_symlink(other, path); }, kOwnLine);
  expectMapAfter([&](const std::string& path) { link(other.c_str(), path.c_str()); }, kOwnLine);
  expectMapAfter([](const std::string& path) { mkfifo(path.c_str(), 0600); }, kOwnLine);
  EXPECT_EQ(tools::readFile(other), "1000 10 other\n");
}

TEST(PerfMap, KeepsTheLinesOfAnotherJitInTheProcess) {
  expectMapAfter([](const std::string& path) { writeWithMode(path, 0644); },
                 std::string("1000 10 other\n") + kOwnLine);
}

}  // namespace
}  // namespace lathe
