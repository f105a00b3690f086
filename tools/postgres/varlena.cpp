#include "tools/postgres/varlena.h"

namespace lathe::postgres {
namespace {

std::optional<std::string_view> contentsOf(Datum datum) {
  const auto* const value = reinterpret_cast<const varlena*>(DatumGetPointer(datum));
  if (VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value)) return std::nullopt;
  return std::string_view(VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
}

// The short form of a numeric, which is fixed since it is on disk: 16 bits of header, and then
// digits in base 10,000 with no zero at either end. The weight is the first digit's exponent.
constexpr unsigned kFormMask = 0xc000;
constexpr unsigned kShortForm = 0x8000;
constexpr unsigned kNegative = 0x2000;
constexpr unsigned kScaleShift = 7;
constexpr unsigned kLargestScale = 63;
constexpr unsigned kWeightMask = 0x7f;
constexpr int kWeightLimit = 64;
constexpr int64_t kBase = 10'000;
constexpr size_t kMostDigits = 4;

/// The number is `mantissa` times 10,000 to the power of `exponent`.
struct Decimal {
  int64_t mantissa = 0;
  int exponent = 0;
  /// How many decimal places it shows.
  unsigned scale = 0;
};

[[gnu::always_inline]] inline std::optional<Decimal> decimalOf(Datum datum) {
  const std::optional<std::string_view> bytes = contentsOf(datum);
  if (!bytes || bytes->size() > 2 * (1 + kMostDigits)) return std::nullopt;
  const auto wordAt = [&](size_t at) {
    uint16_t word = 0;
    std::memcpy(&word, bytes->data() + 2 * at, sizeof word);
    return word;
  };
  const unsigned header = wordAt(0);
  if ((header & kFormMask) != kShortForm) return std::nullopt;
  const int words = static_cast<int>(bytes->size() / 2);
  int64_t mantissa = 0;
  for (int at = 1; at < words; ++at) mantissa = mantissa * kBase + wordAt(at);
  const int weight = static_cast<int>((header & kWeightMask) ^ kWeightLimit) - kWeightLimit;
  return Decimal{(header & kNegative) != 0 ? -mantissa : mantissa, weight + 2 - words,
                 header >> kScaleShift & kLargestScale};
}

int64_t datumOf(Decimal number) {
  std::array<uint16_t, kMostDigits + 2> words;
  auto* first = words.end();
  int weight = number.exponent - 1;
  for (uint64_t rest = number.mantissa < 0 ? -static_cast<uint64_t>(number.mantissa)
                                           : number.mantissa;
       rest != 0; rest /= kBase, ++weight) {
    if (rest % kBase != 0 || first != words.end()) *--first = rest % kBase;
  }
  if (number.mantissa == 0) weight = 0;
  if (number.scale > kLargestScale || weight < -kWeightLimit || weight >= kWeightLimit)
    return kTooHard;
  *--first = kShortForm | (number.mantissa < 0 ? kNegative : 0) | number.scale << kScaleShift |
             (weight & kWeightMask);
  const size_t count = words.end() - first;
  auto* const result = static_cast<varlena*>(palloc(VARHDRSZ + 2 * count));
  SET_VARSIZE(result, VARHDRSZ + 2 * count);
  for (size_t at = 0; at < count; ++at) std::memcpy(VARDATA(result) + 2 * at, first + at, 2);
  return static_cast<int64_t>(PointerGetDatum(result));
}

[[gnu::always_inline]] inline std::optional<Decimal> sumOf(Datum lhs, Datum rhs, bool subtracts) {
  std::optional<Decimal> left = decimalOf(lhs);
  std::optional<Decimal> right = decimalOf(rhs);
  if (!left || !right) return std::nullopt;
  if (subtracts) right->mantissa = -right->mantissa;
  if (left->exponent < right->exponent) std::swap(left, right);
  for (; left->exponent > right->exponent; --left->exponent) {
    if (__builtin_mul_overflow(left->mantissa, kBase, &left->mantissa)) return std::nullopt;
  }
  if (__builtin_add_overflow(left->mantissa, right->mantissa, &left->mantissa)) return std::nullopt;
  left->scale = std::max(left->scale, right->scale);
  return left;
}

}  // namespace

int64_t compareNumerics(Datum lhs, Datum rhs) {
  const std::optional<Decimal> difference = sumOf(lhs, rhs, true);
  return difference ? difference->mantissa : kTooHard;
}

int64_t addNumerics(Datum lhs, Datum rhs) {
  const std::optional<Decimal> sum = sumOf(lhs, rhs, false);
  return sum ? datumOf(*sum) : kTooHard;
}

int64_t subtractNumerics(Datum lhs, Datum rhs) {
  const std::optional<Decimal> difference = sumOf(lhs, rhs, true);
  return difference ? datumOf(*difference) : kTooHard;
}

int64_t multiplyNumerics(Datum lhs, Datum rhs) {
  const std::optional<Decimal> left = decimalOf(lhs);
  const std::optional<Decimal> right = decimalOf(rhs);
  int64_t product = 0;
  if (!left || !right || __builtin_mul_overflow(left->mantissa, right->mantissa, &product))
    return kTooHard;
  return datumOf({product, left->exponent + right->exponent, left->scale + right->scale});
}

int64_t distinguishTexts(Datum lhs, Datum rhs) {
  const std::optional<std::string_view> left = contentsOf(lhs);
  const std::optional<std::string_view> right = contentsOf(rhs);
  return left && right ? *left != *right : kTooHard;
}

int64_t distinguishPaddedTexts(Datum lhs, Datum rhs) {
  const auto trimmed = [](std::string_view text) {
    return text.substr(0, text.find_last_not_of(' ') + 1);
  };
  const std::optional<std::string_view> left = contentsOf(lhs);
  const std::optional<std::string_view> right = contentsOf(rhs);
  return left && right ? trimmed(*left) != trimmed(*right) : kTooHard;
}

}  // namespace lathe::postgres
