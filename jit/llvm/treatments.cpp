#include "jit/llvm/treatments.h"

#include <algorithm>
#include <array>
#include <vector>

#include <llvm/ADT/StringExtras.h>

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

bool matches(std::string_view pattern, std::string_view name) {
  if (pattern.ends_with('*')) return name.starts_with(pattern.substr(0, pattern.size() - 1));
  if (pattern.starts_with('*')) return name.ends_with(pattern.substr(1));
  return pattern == name;
}

struct Pattern {
  Subject subject;
  std::string_view text;
};

std::vector<Pattern> listRefused() {
  std::vector<Pattern> refused;
  for (const Row& row : kRows) {
    if (row.treatment != Treatment::Refused) continue;
    for (const std::string_view pattern : llvm::split(row.patterns, ','))
      refused.push_back({row.subject, pattern});
  }
  std::ranges::sort(refused, {}, &Pattern::subject);
  return refused;
}

}  // namespace

std::optional<Treatment> treatmentOf(Subject subject, std::string_view name) {
  if (isRefused(subject, name)) return Treatment::Refused;
  for (const Row& row : kRows) {
    if (row.subject != subject) continue;
    for (const std::string_view pattern : llvm::split(row.patterns, ',')) {
      if (matches(pattern, name)) return row.treatment;
    }
  }
  return std::nullopt;
}

bool isRefused(Subject subject, std::string_view name) {
  // Never destroyed, since a host's thread may still compile while the process exits.
  static const auto& kRefused = *new std::vector(listRefused());
  return std::ranges::any_of(std::ranges::equal_range(kRefused, subject, {}, &Pattern::subject),
                             [&](const Pattern& pattern) { return matches(pattern.text, name); });
}

}  // namespace lathe::jit
