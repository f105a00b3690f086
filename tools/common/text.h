// Looks at text in MIR or LLVM IR without parsing it. The two agree on names, strings and comments.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lathe::tools {

/// Without their line feeds.
std::vector<std::string_view> linesOf(std::string_view text);
std::string_view trimmed(std::string_view text);

/// The same text, with blanks in place of comments and of what stands between quotes.
std::string withoutStringsAndComments(std::string_view text);
/// The first place from `at` on that cannot be part of a name.
size_t endOfName(std::string_view text, size_t at);

}  // namespace lathe::tools
