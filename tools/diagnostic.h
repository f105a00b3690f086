// The tools' one form of message: `FILE:LINE:COLUMN: error: ...`, with as much of the place as is
// known.
#pragma once

#include <cstdio>
#include <string>
#include <utility>

#include "support/error.h"

namespace lathe::tools {

/// An error that belongs to a file.
class FileError : public Error {
 public:
  FileError(const Error& error, std::string file) : Error(error), file_(std::move(file)) {}
  const std::string& file() const { return file_; }

 private:
  std::string file_;
};

/// Runs `work`, and blames its errors on `file`.
template <typename Work>
auto inFile(const std::string& file, Work&& work) {
  auto result = guarded(std::forward<Work>(work));
  if (!result) throw FileError(result.error(), file);
  return std::move(*result);
}

inline void report(std::string place, const Error& error) {
  if (error.position()) place += concat(':', error.position()->line, ':', error.position()->column);
  std::fprintf(stderr, "%s: error: %s\n", place.c_str(), error.what());
}

/// Runs the body of a tool's `main`. An error is reported, and gives the exit status 1.
template <typename Work>
int runTool(const char* name, Work&& work) {
  const Result<int> status = guarded([&] {
    try {
      return std::forward<Work>(work)();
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
