#include "tools/repl/entry.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tools/common/text.h"

namespace lathe::tools::repl {
namespace {

using enum Entry::Kind;

/// Whether `code` starts with `word`, and not with a call of a function of that name.
bool startsWithKeyword(std::string_view code, std::string_view word) {
  return code.substr(0, endOfName(code, 0)) == word &&
         !trimmed(code.substr(word.size())).starts_with('(');
}

Entry::Kind kindOf(std::string_view code) {
  const auto startsWithOneOf = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto word) { return startsWithKeyword(code, word); });
  };
  const size_t equals = code.find('=');
  const bool assigns = equals != std::string_view::npos;
  const std::string_view value = assigns ? trimmed(code.substr(equals + 1)) : "";
  if (code.starts_with(':') || code == "help" || code == "exit" || code == "quit") return Command;
  // These words may name variables too.
  const std::string_view rest = trimmed(code.substr(endOfName(code, 0)));
  const bool computes = rest.find_first_of("=+-*/") == 0;
  if (startsWithKeyword(code, "target") && !computes) return assigns ? Aside : Command;
  if (code.starts_with('!') || startsWithKeyword(code, "source_filename") ||
      (startsWithOneOf({"mir", "attributes"}) && !computes && !rest.empty())) {
    return Aside;
  }
  const bool hasName = assigns && trimmed(code.substr(0, equals)).size() > 1;
  if (hasName && code.starts_with('%') && value.starts_with("type")) return Preamble;
  if (hasName && code.starts_with('$') && value.starts_with("comdat")) return Preamble;
  const bool defines = startsWithOneOf({"define", "declare", "constructor", "destructor"});
  return defines || (code.starts_with('@') && assigns) ? Definition : Call;
}

/// Code that is copied from a web page has these for blanks.
void replaceNoBreakSpaces(std::string& line) {
  constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
  const std::string code = withoutStringsAndComments(line);
  for (size_t at = code.size();
       at != 0 && (at = code.rfind(kNoBreakSpace, at - 1)) != std::string::npos;) {
    line.replace(at, kNoBreakSpace.size(), " ");
  }
}

}  // namespace

std::vector<Entry> EntryReader::add(std::string line) {
  ++lineCount_;
  replaceNoBreakSpaces(line);
  const std::string blanked = withoutStringsAndComments(line);
  const std::string_view code = trimmed(blanked);
  std::vector<Entry> finished;
  const bool startsFunction = startsWithKeyword(code, "define") && !code.starts_with("define:");
  const bool isCommand = code.starts_with(':') && !code.starts_with("::");
  if (isUnfinished() && (startsFunction || isCommand)) finished.push_back(take());
  if (!isUnfinished()) {
    if (code.empty()) return finished;
    entry_ = {.kind = kindOf(code), .firstLine = lineCount_};
    isFunction_ = startsFunction;
    hasParameters_ = false;
    depth_ = 0;
  }
  entry_.text += line + '\n';
  if (endsWith(code)) finished.push_back(take());
  return finished;
}

bool EntryReader::endsWith(std::string_view code) {
  if (entry_.kind != Definition && entry_.kind != Preamble) return true;
  const std::string_view opening = isFunction_ ? "{" : "{[(";
  const std::string_view closing = isFunction_ ? "}" : "}])";
  for (const char byte : code) {
    if (opening.find(byte) != std::string_view::npos) ++depth_;
    if (closing.find(byte) != std::string_view::npos) --depth_;
    hasParameters_ |= byte == '(';
  }
  if (!isFunction_) return code.empty() || (depth_ <= 0 && !code.ends_with(','));
  return code == "}" || (hasParameters_ && depth_ <= 0 && code.ends_with('}'));
}

Entry EntryReader::take() { return std::exchange(entry_, {}); }

}  // namespace lathe::tools::repl
