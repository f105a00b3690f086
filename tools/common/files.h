// Reads and writes whole files, where "-" is standard input or output. A regular file is replaced
// in one step, so it is never seen half written, and keeps its owner and its permissions.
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
