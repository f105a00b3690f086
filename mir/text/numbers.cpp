#include "mir/text/numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "support/bits.h"

namespace lathe::mir::text {
namespace {

constexpr std::string_view kHexPrefix = "0x";

template <typename Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, uint32_t, uint64_t>;

template <typename Float>
std::string decimalText(Float number) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr};
}

template <typename Float>
std::string exactText(uint64_t word) {
  const auto bits = static_cast<BitsOf<Float>>(word);
  if (bits == std::bit_cast<BitsOf<Float>>(std::numeric_limits<Float>::quiet_NaN())) return "nan";
  const auto number = std::bit_cast<Float>(bits);
  if (std::isnan(number)) return hexText({&word, 1}, 8 * sizeof(Float));
  const std::string text = decimalText(number);
  return isIntegerText(text) ? text + ".0" : text;
}

template <typename Float>
std::optional<Bits> readDecimal(std::string_view text) {
  Float number = 0;
  const char* last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
  if (error != std::errc() || end != last) return std::nullopt;
  return Bits{std::bit_cast<BitsOf<Float>>(number)};
}

/// LLVM writes a float as the bits of the double that equals it.
std::optional<Bits> narrowToFloat(uint64_t doubleBits) {
  const auto wide = std::bit_cast<double>(doubleBits);
  if (std::isfinite(wide) && std::abs(wide) > std::numeric_limits<float>::max()) return {};
  const auto narrow = static_cast<float>(wide);
  if (std::bit_cast<uint64_t>(double{narrow}) != doubleBits) return std::nullopt;
  return Bits{std::bit_cast<uint32_t>(narrow)};
}

/// Returns what is carried out of the top word.
uint64_t multiplyAdd(Bits& words, uint64_t factor, uint64_t carry) {
  for (uint64_t& word : words) {
    const __uint128_t product = __uint128_t{word} * factor + carry;
    word = static_cast<uint64_t>(product);
    carry = static_cast<uint64_t>(product >> 64);
  }
  return carry;
}

struct Digits {
  std::string_view digits;
  bool isNegative = false;
  unsigned base = 10;
};

Digits digitsOf(std::string_view text) {
  const bool isNegative = text.starts_with('-');
  if (isNegative) text.remove_prefix(1);
  if (text.starts_with(kHexPrefix)) return {text.substr(kHexPrefix.size()), isNegative, 16};
  return {text, isNegative};
}

}  // namespace

std::string hexText(std::span<const uint64_t> words, unsigned width) {
  std::string digits;
  for (unsigned bit = 0; bit < width; bit += 4) {
    digits += "0123456789abcdef"[words[bit / 64] >> bit % 64 & lowBits(std::min(4U, width - bit))];
  }
  while (digits.size() > 1 && digits.back() == '0') digits.pop_back();
  return std::string(kHexPrefix).append(digits.rbegin(), digits.rend());
}

std::string floatText(std::span<const uint64_t> words, unsigned width) {
  if (width == 32) return exactText<float>(words[0]);
  if (width == 64) return exactText<double>(words[0]);
  return hexText(words, width);
}

std::string shortestText(float number) { return decimalText(number); }

bool isIntegerText(std::string_view text) {
  const Digits number = digitsOf(text);
  const std::string_view allowed = number.base == 16 ? "0123456789abcdefABCDEF" : "0123456789";
  return !number.digits.empty() &&
         number.digits.find_first_not_of(allowed) == std::string_view::npos;
}

std::optional<Bits> readInteger(std::string_view text, unsigned width) {
  if (!isIntegerText(text)) return std::nullopt;
  const Digits number = digitsOf(text);
  Bits words((width + 63) / 64);
  for (const char digit : number.digits) {
    const unsigned value = digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
    if (multiplyAdd(words, number.base, value) != 0) return std::nullopt;
  }
  const unsigned topWidth = width - 64 * (words.size() - 1);
  if (words.back() > lowBits(topWidth)) return std::nullopt;
  if (!number.isNegative || std::ranges::all_of(words, std::logical_not())) return words;

  for (uint64_t& word : words) word = ~word;
  multiplyAdd(words, 1, 1);
  words.back() &= lowBits(topWidth);
  if (words.back() >> (topWidth - 1) == 0) return std::nullopt;
  return words;
}

std::optional<Bits> readFloat(std::string_view text, unsigned width) {
  if (text.starts_with(kHexPrefix)) {
    if (width != 32 || text.size() != kHexPrefix.size() + 16) return readInteger(text, width);
    const std::optional<Bits> wide = readInteger(text, 64);
    return wide ? narrowToFloat(wide->front()) : std::nullopt;
  }
  if (width == 32) return readDecimal<float>(text);
  if (width == 64) return readDecimal<double>(text);
  return std::nullopt;
}

}  // namespace lathe::mir::text
