#include "tools/common/text.h"

#include <algorithm>

#include "mir/text/spelling.h"

namespace lathe::tools {

std::vector<std::string_view> linesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\f\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string withoutStringsAndComments(std::string_view text) {
  enum class State : uint8_t { Code, String, Escape, Comment };
  std::string code(text);
  State state = State::Code;
  for (char& byte : code) {
    if (byte == '\n' || (state == State::String && byte == '"')) {
      state = State::Code;
    } else if (state == State::Code && byte != ';') {
      if (byte == '"') state = State::String;
    } else {
      if (state == State::Code) {
        state = State::Comment;
      } else if (state != State::Comment) {
        state = state == State::String && byte == '\\' ? State::Escape : State::String;
      }
      byte = ' ';
    }
  }
  return code;
}

size_t endOfName(std::string_view text, size_t at) {
  while (at < text.size() && mir::text::isNameByte(text[at])) ++at;
  return at;
}

}  // namespace lathe::tools
