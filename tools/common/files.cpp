#include "tools/common/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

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

  int number() const { return number_; }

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

/// The descriptor that a name such as /dev/stdout stands for. Opening the name would empty a file
/// that the shell has opened to append to.
std::optional<int> descriptorNamed(std::string_view path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int number = 0;
    const auto [end, error] = std::from_chars(path.begin() + folder.size(), path.end(), number);
    if (error == std::errc() && end == path.end()) return number;
  }
  return std::nullopt;
}

/// Devices, pipes and names for open files must not be renamed over.
bool isReplaceable(const std::string& path) {
  if (path == "/dev/stdin" || path.starts_with("/proc/")) return false;
  struct stat status = {};
  return stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode);
}

/// Through a symbolic link, it is the file at the far end that changes, or that is made.
std::filesystem::path farEndOf(std::filesystem::path path) {
  constexpr unsigned kMostLinks = 40;
  std::error_code isNoLink;
  for (unsigned links = 0; links < kMostLinks; ++links) {
    const std::filesystem::path next = std::filesystem::read_symlink(path, isNoLink);
    if (isNoLink) break;
    path = path.parent_path() / next;
  }
  return path;
}

/// What a call gives that returns the size it needs when it is given no room.
std::optional<std::string> fetched(const auto& call) {
  std::string bytes(std::max<ssize_t>(call(nullptr, 0), 0), '\0');
  const ssize_t size = call(bytes.data(), bytes.size());
  if (size < 0 || size > std::ssize(bytes)) return std::nullopt;
  bytes.resize(size);
  return bytes;
}

/// They hold access control lists and security labels. Capabilities go, as they do on any write.
bool copyAttributes(const char* from, int to) {
  // The new file may have inherited one from its folder.
  fremovexattr(to, "system.posix_acl_access");
  const std::string names =
      fetched([&](char* room, size_t size) { return listxattr(from, room, size); }).value_or("");
  for (const char* name = names.c_str(); *name != 0; name += std::string_view(name).size() + 1) {
    if (std::string_view(name) == "security.capability") continue;
    const std::optional<std::string> value =
        fetched([&](char* room, size_t size) { return getxattr(from, name, room, size); });
    if (!value || fsetxattr(to, name, value->data(), value->size(), 0) != 0) return false;
  }
  return true;
}

bool copyProtection(const char* from, const struct stat& status, int to) {
  return fchown(to, status.st_uid, status.st_gid) == 0 && copyAttributes(from, to) &&
         fchmod(to, status.st_mode & ALLPERMS) == 0;
}

/// Room is set aside first, so that a full disk leaves the file as it was.
void overwrite(const char* path, std::string_view contents) {
  const Descriptor file(open(path, O_WRONLY), "write");
  if (!contents.empty() &&
      fallocate(file.number(), FALLOC_FL_KEEP_SIZE, 0, std::ssize(contents)) != 0 &&
      errno != EOPNOTSUPP) {
    failTo("write");
  }
  file.writeAll(contents);
  if (ftruncate(file.number(), std::ssize(contents)) != 0) failTo("write");
}

void replace(const std::string& path, std::string_view contents) {
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) failTo("write");
  const std::filesystem::path target = farEndOf(path);
  struct stat old = {};
  const bool exists = stat(target.c_str(), &old) == 0;

  // Processes in different containers can have one number and one folder.
  std::string temporary;
  int created = -1;
  for (unsigned attempt = 0; attempt == 0 || (created < 0 && errno == EEXIST); ++attempt) {
    temporary = target.parent_path() / concat(".lathe-", getpid(), '-', attempt, ".tmp");
    created = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL,
                   exists ? S_IRUSR | S_IWUSR : kNewFileMode);
  }
  // A folder that takes no new file may hold one that can be written.
  if (created < 0 && errno == EACCES && exists) return overwrite(target.c_str(), contents);
  const Descriptor file(created, "write");
  try {
    file.writeAll(contents);
    if (!exists || copyProtection(target.c_str(), old, file.number())) {
      if (rename(temporary.c_str(), target.c_str()) != 0) failTo("write");
      return;
    }
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
  // No new file can be the same, as when the old one is another user's.
  unlink(temporary.c_str());
  overwrite(target.c_str(), contents);
}

std::optional<std::pair<dev_t, ino_t>> identityOf(const std::string& path, int standardStream) {
  struct stat status = {};
  const int failure = path == "-" ? fstat(standardStream, &status) : stat(path.c_str(), &status);
  if (failure != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

}  // namespace

std::string readFile(const std::string& path) {
  return Descriptor(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY), "read")
      .readAll();
}

void writeFile(const std::string& path, std::string_view contents) {
  if (const std::optional<int> number = descriptorNamed(path)) {
    return Descriptor(dup(*number), "write").writeAll(contents);
  }
  if (isReplaceable(path)) return replace(path, contents);
  Descriptor(open(path.c_str(), O_WRONLY | O_TRUNC), "write").writeAll(contents);
}

bool isSameFile(const std::string& input, const std::string& output) {
  const auto identity = identityOf(input, STDIN_FILENO);
  return identity && identity == identityOf(output, STDOUT_FILENO);
}

}  // namespace lathe::tools
