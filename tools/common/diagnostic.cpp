#include "tools/common/diagnostic.h"

#include <cstdio>

namespace lathe::tools {

void report(std::string place, const Error& error) {
  if (error.position()) place += concat(':', error.position()->line, ':', error.position()->column);
  std::fprintf(stderr, "%s: error: %s\n", place.c_str(), error.what());
}

int runTool(const char* name, const std::function<int()>& work) {
  const Result<int> status = guarded([&] {
    try {
      return work();
    } catch (const FileError& error) {
      report(error.file(), error);
      return 1;
    }
  });
  if (status) return *status;
  report(name, status.error());
  return 1;
}

}  // namespace lathe::tools
