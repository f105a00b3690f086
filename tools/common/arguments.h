// Walks a command line. An option's value is the next word, or follows an equals sign.
#pragma once

#include <charconv>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/error.h"

namespace lathe::tools {

/// A number from 1 up, as the value of `option`.
inline unsigned parseCount(std::string_view option, std::string_view text) {
  unsigned count = 0;
  const char* const end = std::to_address(text.end());
  if (std::from_chars(std::to_address(text.begin()), end, count).ptr != end || count == 0)
    fail("'", option, "' takes a number from 1 up, not '", text, "'");
  return count;
}

class Arguments {
 public:
  Arguments(int argc, char** argv) : rest_(argc > 0 ? argv + 1 : argv, argv + argc) {}

  bool empty() const { return rest_.empty(); }

  std::string take() {
    const char* word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  /// Takes the next word if it is `word`.
  bool takeIf(std::string_view word) {
    if (empty() || rest_.front() != word) return false;
    take();
    return true;
  }

  bool takeHelp() { return takeIf("--help") || takeIf("-h"); }

  /// Takes the option and its value, if it is next.
  std::optional<std::string> takeValueOf(std::string_view option) {
    std::string value;
    if (takeIf(option)) {
      if (!empty()) value = take();
    } else if (!empty() && std::string_view(rest_.front()).starts_with(concat(option, '='))) {
      value = take().substr(option.size() + 1);
    } else if (!empty() && option == "-j" && std::string_view(rest_.front()).starts_with(option)) {
      // As for make.
      value = take().substr(option.size());
    } else {
      return std::nullopt;
    }
    if (value.empty()) fail("'", option, "' needs a value");
    return value;
  }

  /// The same for a value that is a number from 1 up.
  std::optional<unsigned> takeCountOf(std::string_view option) {
    const std::optional<std::string> text = takeValueOf(option);
    return text ? std::optional(parseCount(option, *text)) : std::nullopt;
  }

  /// Takes the next word, which must not look like an option.
  std::string takeFile() {
    std::string word = take();
    if (word.starts_with('-') && word != "-") fail("unknown option '", word, "'; try --help");
    return word;
  }

 private:
  std::span<char*> rest_;
};

}  // namespace lathe::tools
