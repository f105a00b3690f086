#include "jit/llvm/treatments.h"

#include <algorithm>
#include <array>
#include <span>

namespace lathe::jit {
namespace {

struct Row {
  Subject subject;
  Treatment treatment;
  std::string_view patterns;
};

constexpr auto kRows = std::to_array<Row>({
#define TREAT(subject, treatment, patterns) {Subject::subject, Treatment::treatment, patterns},
#include "jit/llvm/treatments.def"
#undef TREAT
});

struct Pattern {
  enum class Wildcard : uint8_t { None, AtEnd, AtStart };

  bool matches(std::string_view name) const {
    if (wildcard == Wildcard::None) return name == text;
    return wildcard == Wildcard::AtEnd ? name.starts_with(text) : name.ends_with(text);
  }

  std::string_view text;
  Wildcard wildcard = Wildcard::None;
};

constexpr Pattern patternOf(std::string_view text) {
  if (text.back() == '*') return {text.substr(0, text.size() - 1), Pattern::Wildcard::AtEnd};
  return text[0] == '*' ? Pattern{text.substr(1), Pattern::Wildcard::AtStart} : Pattern{text};
}

/// A row's list is split while Lathe is built, so that a process's first compile need not.
template <size_t kRow>
constexpr auto kPatternsOf = [] {
  constexpr std::string_view kList = kRows[kRow].patterns;
  std::array<Pattern, std::ranges::count(kList, ',') + 1> patterns;
  size_t start = 0;
  for (Pattern& pattern : patterns) {
    const size_t end = std::min(kList.find(',', start), kList.size());
    pattern = patternOf(kList.substr(start, end - start));
    start = end + 1;
  }
  return patterns;
}();

constexpr auto kPatterns = []<size_t... kRow>(std::index_sequence<kRow...>) {
  return std::array{std::span<const Pattern>(kPatternsOf<kRow>)...};
}(std::make_index_sequence<kRows.size()>());

bool rowHas(size_t row, std::string_view name) {
  return std::ranges::any_of(kPatterns[row],
                             [&](const Pattern& each) { return each.matches(name); });
}

template <size_t... kRow>
bool isRefusedByAny(Subject subject, std::string_view name, std::index_sequence<kRow...> /*rows*/) {
  return ((kRows[kRow].treatment == Treatment::Refused && kRows[kRow].subject == subject &&
           rowHas(kRow, name)) ||
          ...);
}

}  // namespace

std::optional<Treatment> treatmentOf(Subject subject, std::string_view name) {
  if (isRefused(subject, name)) return Treatment::Refused;
  for (size_t row = 0; row < kRows.size(); ++row) {
    if (kRows[row].subject == subject && rowHas(row, name)) return kRows[row].treatment;
  }
  return std::nullopt;
}

bool isRefused(Subject subject, std::string_view name) {
  return isRefusedByAny(subject, name, std::make_index_sequence<kRows.size()>());
}

}  // namespace lathe::jit
