// Makes a name, which may hold any bytes, fit for a line of text that a person or a tool reads.
#pragma once

#include <string>
#include <string_view>

namespace lathe::runtime {

/// Valid UTF-8 with no control character. Any other byte is written as in MIR text, like `\0A`.
std::string printable(std::string_view name);

}  // namespace lathe::runtime
