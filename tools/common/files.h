// Reads and writes whole files, where "-" is standard input or output. A regular file keeps its
// owner and its permissions. Where a new one can have those, it is replaced in one step, and so is
// never seen half written.
#pragma once

#include <string>
#include <string_view>

namespace lathe::tools {

/// Their errors do not repeat the path.
std::string readFile(const std::string& path);
void writeFile(const std::string& path, std::string_view contents);

/// Whether writing to `output` would change the regular file that `input` is read from, under
/// whatever names.
bool isSameFile(const std::string& input, const std::string& output);

}  // namespace lathe::tools
