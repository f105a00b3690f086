// Changes whole words and lines for libFuzzer. Its own changes to bytes seldom get past a parser.

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "mir/opcode.h"
#include "tests/fuzz/random.h"

namespace lathe::fuzz {
namespace {

using Pieces = std::vector<std::string>;

bool isInWord(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
         std::string_view("_.%$@-").find(c) != std::string_view::npos;
}

/// Words, and single other characters.
Pieces wordsOf(std::string_view text) {
  Pieces words;
  for (size_t at = 0; at < text.size(); ++at) {
    if (at == 0 || !isInWord(text[at]) || !isInWord(text[at - 1])) words.emplace_back();
    words.back() += text[at];
  }
  return words;
}

Pieces linesOf(std::string_view text) {
  Pieces lines(1);
  for (const char c : text) {
    lines.back() += c;
    if (c == '\n') lines.emplace_back();
  }
  return lines;
}

bool isType(std::string_view word) {
  return word == "ptr" || word == "float" || word == "double" ||
         (word.size() > 1 && word.find_first_of("isp") == 0 &&
          word.find_first_not_of("0123456789", 1) == std::string_view::npos);
}

std::string opcodeLike(std::string_view word, Random& random) {
  const auto& all = mir::kGenericOpcodes;
  const auto* known = std::ranges::find(all, word, &mir::OpcodeInfo::name);
  const bool keepsShape = known != all.end() && !random.oneIn(4);
  for (;;) {
    const mir::OpcodeInfo& other = all[random.below(all.size())];
    if (!keepsShape || other.shape == known->shape) return std::string(other.name);
  }
}

std::string wordLike(const std::string& word, const Pieces& others, Random& random) {
  if (word.starts_with("G_")) return opcodeLike(word, random);
  if (isType(word)) {
    return random.among({"i1",        "i7",        "i8",          "i16",       "i32",
                         "i64",       "i80",       "i128",        "i200",      "half",
                         "float",     "double",    "x86_fp80",    "fp128",     "p0",
                         "p1",        "p3",        "p5",          "p9",        "<2 x i1>",
                         "<3 x i32>", "<16 x i8>", "<4 x float>", "<4 x i64>", "<2 x p0>"});
  }
  if (word.find_first_not_of("-0123456789") == std::string::npos) {
    return random.among({"0", "1", "-1", "2", "3", "16", "64", "255", "4096", "65535", "65536",
                         "2147483647", "-2147483648", "4294967296", "-9223372036854775808"});
  }
  const auto kindOf = [](unsigned char c) {
    return std::isupper(c) ? 'A' : std::islower(c) ? 'a' : c;
  };
  for (size_t tries = 0; tries < others.size(); ++tries) {
    const std::string& other = random.among(others);
    if (kindOf(other[0]) == kindOf(word[0])) return other;
  }
  return word;
}

Pieces withChangedWord(Pieces words, Random& random) {
  for (size_t tries = 0; tries < words.size(); ++tries) {
    std::string& chosen = words[random.below(words.size())];
    if (!isInWord(chosen[0])) continue;
    const std::string old = chosen;
    chosen = wordLike(old, words, random);
    if (random.oneIn(2)) std::ranges::replace(words, old, std::string(chosen));
    break;
  }
  return words;
}

Pieces withChangedLine(Pieces lines, Random& random) {
  std::string& one = lines[random.below(lines.size())];
  std::string& other = lines[random.below(lines.size())];
  switch (random.below(3)) {
    case 0: one.clear(); break;
    case 1: one += std::string(other); break;
    default: std::swap(one, other);
  }
  return lines;
}

}  // namespace
}  // namespace lathe::fuzz

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(char* data, size_t size, size_t maxSize);

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t maxSize, unsigned seed) {
  using namespace lathe::fuzz;
  Random random(seed);
  if (random.oneIn(3)) return LLVMFuzzerMutate(data, size, maxSize);
  const std::string_view text(data, size);
  const Pieces pieces = random.oneIn(4) ? withChangedLine(linesOf(text), random)
                                        : withChangedWord(wordsOf(text), random);
  size = 0;
  for (const std::string& piece : pieces) size += piece.copy(data + size, maxSize - size);
  return size;
}
// NOLINTEND(readability-identifier-naming)
