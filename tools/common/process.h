// Runs other programs, with no shell in between, and gives them a folder to work in.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace lathe::tools {

/// A new, empty folder that is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string pathOf(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

struct ProcessResult {
  /// As a shell gives it: 128 + N for a process that signal N ended.
  int status = 0;
  std::string output;
  std::string errors;
  std::chrono::microseconds cpuTime{};
};

/// Pointers into `words` and then a null, as `main` takes them.
std::vector<char*> argumentVectorOf(std::vector<std::string>& words);

/// Starts a process that shares this one's standard streams. Fails if it cannot start.
pid_t startProcess(std::vector<std::string> words);
/// Gives its status as a shell would.
int waitFor(pid_t process);

/// Looks the first word up in PATH, and waits for the process to end. Fails if it cannot start.
ProcessResult runProcess(std::vector<std::string> words, std::string_view input = "");
/// The same, but fails with the process's own messages unless it succeeds.
ProcessResult runToSuccess(const std::vector<std::string>& words);

}  // namespace lathe::tools
