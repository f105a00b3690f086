#include "runtime/debug/perf_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <optional>
#include <sstream>
#include <system_error>
#include <tuple>
#include <utility>

#include "runtime/debug/printable.h"
#include "runtime/loader/mapping.h"
#include "runtime/loader/process_locks.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

std::string hexadecimal(uint64_t number) {
  std::array<char, 16> digits;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr};
}

double secondsOf(const timespec& time) { return double(time.tv_sec) + 1e-9 * double(time.tv_nsec); }

double now(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return secondsOf(time);
}

bool precedesThisProcess(const timespec& time) {
  // The start is the 22nd field of the line, and the 20th after a name that may hold anything.
  constexpr int kFieldsBefore = 19;
  // A file's times come from a clock that lags by up to a tick.
  constexpr double kSlack = 0.02;
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line, '\0');
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  for (int skipped = 0; skipped < kFieldsBefore; ++skipped) fields >> line;
  uint64_t ticks = 0;
  if (!(fields >> ticks)) return false;
  const double age = now(CLOCK_BOOTTIME) - double(ticks) / double(sysconf(_SC_CLK_TCK));
  return secondsOf(time) < now(CLOCK_REALTIME) - age - kSlack;
}

/// Whether a file can only have been written by this process, perhaps by another of its JITs.
bool isOwnMap(int file) {
  static constinit std::optional<std::pair<pid_t, ino_t>> accepted;
  struct stat status = {};
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink != 1 ||
      status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return false;
  }
  const std::pair identity(getpid(), status.st_ino);
  if (identity != accepted && precedesThisProcess(status.st_mtim)) return false;
  accepted = identity;
  // The addresses are no one else's business.
  return (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 || fchmod(file, S_IRUSR | S_IWUSR) == 0;
}

/// Anyone may have left a file, a link or a pipe under the name, and so may an earlier process that
/// had this one's number. A new file takes their place.
int openMap(const std::string& path) {
  constexpr int kFlags = O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const int found = open(path.c_str(), kFlags);
  const bool isMissing = found < 0 && errno == ENOENT;
  if (found >= 0 && isOwnMap(found)) return found;
  if (found < 0 && errno != ENOENT && errno != ELOOP && errno != ENXIO && errno != EACCES)
    return -1;
  if (found >= 0) close(found);
  if (!isMissing && unlink(path.c_str()) != 0) return -1;
  const int made = open(path.c_str(), kFlags | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  if (made >= 0 || errno != EEXIST) return made;
  // Another JIT has just made it.
  const int shared = open(path.c_str(), kFlags);
  if (shared < 0 || isOwnMap(shared)) return shared;
  close(shared);
  errno = EEXIST;
  return -1;
}

/// Adds all of `lines` or none. Gives 0, or the number of the error.
int appendWhole(int file, std::string_view lines) {
  const off_t size = lseek(file, 0, SEEK_END);
  if (size < 0) return errno;
  if (!fitsFileSizeLimit(size + lines.size())) return EFBIG;
  // One write in append mode keeps the lines whole among those of other JITs.
  const ssize_t written = write(file, lines.data(), lines.size());
  if (written < 0) return errno;
  if (written == std::ssize(lines)) return 0;
  std::ignore = ftruncate(file, size);
  return ENOSPC;
}

}  // namespace

bool isPerfMapRequested() {
  const char* const setting = secure_getenv("LATHE_PERF_MAP");
  return setting && std::string_view(setting) == "1";
}

void addToPerfMap(const LoadedCode& loaded) {
  std::string lines;
  for (const LoadedCode::Function& function : loaded.functions) {
    lines += concat(hexadecimal(function.address), ' ', hexadecimal(function.size), ' ',
                    printable(function.name), '\n');
  }
  const std::string path = concat("/tmp/perf-", getpid(), ".map");
  const std::scoped_lock lock(mutexOf(ProcessLock::PerfMap));
  const int file = openMap(path);
  const int error = file < 0 ? errno : appendWhole(file, lines);
  if (file >= 0) close(file);
  if (error != 0) fail("cannot write ", path, ": ", std::generic_category().message(error));
}

}  // namespace lathe::runtime
