#include "runtime/perf_map.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <system_error>

#include "support/error.h"

namespace lathe::runtime {
namespace {

std::string hexadecimal(uint64_t number) {
  std::array<char, 16> digits;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr};
}

}  // namespace

bool isPerfMapRequested() {
  const char* const setting = secure_getenv("LATHE_PERF_MAP");
  return setting && std::string_view(setting) == "1";
}

void addToPerfMap(const LoadedCode& loaded) {
  std::string lines;
  for (const LoadedCode::Function& function : loaded.functions) {
    lines += concat(hexadecimal(function.address), ' ', hexadecimal(function.size), ' ');
    for (const char letter : function.name) lines += letter == '\n' ? ' ' : letter;
    lines += '\n';
  }
  // One write in append mode keeps the lines whole among those of other threads and other JITs.
  const std::string path = concat("/tmp/perf-", getpid(), ".map");
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
  const bool isWritten = file >= 0 && write(file, lines.data(), lines.size()) >= 0;
  const int error = errno;
  if (file >= 0) close(file);
  if (!isWritten) fail("cannot write ", path, ": ", std::generic_category().message(error));
}

}  // namespace lathe::runtime
