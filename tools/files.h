// Reads and writes whole files, where "-" is standard input or output. A regular file is replaced
// in one step, so it is never seen half written.
#pragma once

#include <string>
#include <string_view>

namespace lathe::tools {

/// Their errors do not repeat the path.
std::string readFile(const std::string& path);
void writeFile(const std::string& path, std::string_view contents);

}  // namespace lathe::tools
