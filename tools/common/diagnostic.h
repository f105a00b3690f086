// The tools' one form of message: `FILE:LINE:COLUMN: error: ...`, with as much of the place as is
// known.
#pragma once

#include <functional>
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

void report(std::string place, const Error& error);

/// Runs the body of a tool's `main`. An error is reported, and gives the exit status 1.
int runTool(const char* name, const std::function<int()>& work);

}  // namespace lathe::tools
