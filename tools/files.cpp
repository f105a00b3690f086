#include "tools/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "support/error.h"

namespace lathe::tools {
namespace {

constexpr mode_t kNewFileMode = 0666;

[[noreturn]] void failTo(std::string_view action) {
  fail("cannot ", action, " the file: ", std::generic_category().message(errno));
}

class Descriptor {
 public:
  /// Takes what `open` or the like returned. `action` is "read" or "write", for messages.
  Descriptor(int number, std::string_view action) : number_(number), action_(action) {
    if (number < 0) failTo(action);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  std::string readAll() const {
    std::string contents;
    std::array<char, size_t{1} << 16> chunk;
    while (const ssize_t count = read(number_, chunk.data(), chunk.size())) {
      contents.append(chunk.data(), transferred(count));
    }
    return contents;
  }

  void writeAll(std::string_view contents) const {
    while (!contents.empty()) {
      contents.remove_prefix(transferred(write(number_, contents.data(), contents.size())));
    }
  }

 private:
  size_t transferred(ssize_t count) const {
    if (count < 0 && errno != EINTR) failTo(action_);
    return count < 0 ? 0 : count;
  }

  int number_;
  std::string_view action_;
};

/// Devices, pipes and names for open files such as /dev/stdout must not be renamed over.
bool isReplaceable(const std::string& path) {
  if (path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/")) {
    return false;
  }
  struct stat status = {};
  return stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode);
}

void replace(const std::string& path, std::string_view contents) {
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) failTo("write");
  // Through a symbolic link, it is the file at the far end that changes.
  std::error_code isNew;
  std::filesystem::path target = std::filesystem::canonical(path, isNew);
  if (isNew) target = path;

  // Processes in different containers can have one number and one folder.
  std::string temporary;
  int created = -1;
  for (unsigned attempt = 0; attempt == 0 || (created < 0 && errno == EEXIST); ++attempt) {
    temporary = target.parent_path() / concat(".lathe-", getpid(), '-', attempt, ".tmp");
    created = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL, kNewFileMode);
  }
  const Descriptor file(created, "write");
  try {
    file.writeAll(contents);
    if (rename(temporary.c_str(), target.c_str()) != 0) failTo("write");
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace

std::string readFile(const std::string& path) {
  return Descriptor(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY), "read")
      .readAll();
}

void writeFile(const std::string& path, std::string_view contents) {
  if (path == "-") return Descriptor(dup(STDOUT_FILENO), "write").writeAll(contents);
  if (isReplaceable(path)) return replace(path, contents);
  Descriptor(open(path.c_str(), O_WRONLY | O_TRUNC), "write").writeAll(contents);
}

}  // namespace lathe::tools
