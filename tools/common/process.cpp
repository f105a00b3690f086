#include "tools/common/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <span>
#include <system_error>

#include "support/error.h"
#include "tools/common/files.h"

namespace lathe::tools {
namespace {

constexpr int kSignalStatusBase = 128;

std::chrono::microseconds durationOf(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

/// `streams` are the paths of the standard input, output and error, if they are to change.
pid_t spawn(std::vector<std::string>& words, std::span<const std::string> streams) {
  const std::vector<char*> argv = argumentVectorOf(words);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (size_t stream = 0; stream < streams.size(); ++stream) {
    posix_spawn_file_actions_addopen(&actions, stream, streams[stream].c_str(), O_RDWR | O_CREAT,
                                     S_IRUSR | S_IWUSR);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    fail("cannot run '", words.front(), "': ", std::generic_category().message(error));
  return child;
}

int waitFor(pid_t process, rusage* usage) {
  int status = 0;
  while (wait4(process, &status, 0, usage) < 0) {
    if (errno != EINTR) fail("cannot wait for a process: ", std::generic_category().message(errno));
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : kSignalStatusBase + WTERMSIG(status);
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "lathe-XXXXXX";
  if (!mkdtemp(pattern.data())) {
    fail("cannot make a temporary folder: ", std::generic_category().message(errno));
  }
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::vector<char*> argumentVectorOf(std::vector<std::string>& words) {
  std::vector<char*> argv(words.size() + 1);
  for (size_t at = 0; at < words.size(); ++at) argv[at] = words[at].data();
  return argv;
}

pid_t startProcess(std::vector<std::string> words) { return spawn(words, {}); }

int waitFor(pid_t process) { return waitFor(process, nullptr); }

ProcessResult runProcess(std::vector<std::string> words, std::string_view input) {
  const ScratchFolder folder;
  const std::array streams = {folder.pathOf("in"), folder.pathOf("out"), folder.pathOf("err")};
  writeFile(streams[STDIN_FILENO], input);
  rusage usage = {};
  const int status = waitFor(spawn(words, streams), &usage);
  return {.status = status,
          .output = readFile(streams[STDOUT_FILENO]),
          .errors = readFile(streams[STDERR_FILENO]),
          .cpuTime = durationOf(usage.ru_utime) + durationOf(usage.ru_stime)};
}

ProcessResult runToSuccess(const std::vector<std::string>& words) {
  ProcessResult result = runProcess(words);
  if (result.status != 0) {
    fail("'", words.front(), "' ended with status ", result.status, ":\n", result.errors,
         result.output);
  }
  return result;
}

}  // namespace lathe::tools
