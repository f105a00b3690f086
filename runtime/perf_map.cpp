#include "runtime/perf_map.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <tuple>

#include "runtime/printable.h"
#include "support/error.h"

namespace lathe::runtime {
namespace {

std::string hexadecimal(uint64_t number) {
  std::array<char, 16> digits;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr};
}

/// Adds all of `lines` or none. Gives 0, or the number of the error.
int appendWhole(int file, std::string_view lines) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const off_t size = lseek(file, 0, SEEK_END);
  rlimit limit{};
  if (size < 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0) return errno;
  // Going over the limit would end the host with a signal.
  if (size + lines.size() > limit.rlim_cur) return EFBIG;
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
  // Anyone may have left a link or a pipe under that name.
  constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const int file = open(path.c_str(), kFlags, 0600);
  const int error = file < 0 ? errno : appendWhole(file, lines);
  if (file >= 0) close(file);
  if (error != 0) fail("cannot write ", path, ": ", std::generic_category().message(error));
}

}  // namespace lathe::runtime
