// A range of integers of one width, which may wrap round from the greatest to zero. Every compare
// with a constant holds on one such.
#pragma once

#include <optional>

#include "mir/build/builder.h"
#include "opt/matchers.h"

namespace lathe::opt {

struct IntegerRange {
  uint64_t first = 0;
  /// One less than the count, so that it can hold every number, but not none.
  uint64_t extent = 0;
  /// The greatest number of the width.
  uint64_t mask = 0;

  /// The numbers x for which `x PREDICATE bound` holds, unless there are none.
  static constexpr std::optional<IntegerRange> where(mir::Predicate predicate, int64_t bound,
                                                     unsigned bits) {
    using namespace mir::outcome;
    const uint64_t mask = lowBits(bits);
    const uint64_t number = static_cast<uint64_t>(bound) & mask;
    if (predicate == mir::Predicate::Eq) return IntegerRange{number, 0, mask};
    if (predicate == mir::Predicate::Ne) return IntegerRange{(number + 1) & mask, mask - 1, mask};
    const uint64_t least = isSigned(predicate) ? mask / 2 + 1 : 0;
    const uint64_t strictness = holdsFor(predicate, kEqual) ? 0 : 1;
    const bool isBelow = holdsFor(predicate, kLess);
    const uint64_t room = (isBelow ? number - least : least - 1 - number) & mask;
    if (room < strictness) return std::nullopt;
    return IntegerRange{isBelow ? least : (number + strictness) & mask, room - strictness, mask};
  }

  constexpr bool contains(const IntegerRange& other) const {
    const uint64_t distance = (other.first - first) & mask;
    return extent == mask || (distance <= extent && other.extent <= extent - distance);
  }
  /// Whether the compare holds for all of these numbers or for none, if either is so.
  constexpr std::optional<bool> decides(mir::Predicate predicate, int64_t bound) const {
    const auto bits = static_cast<unsigned>(std::popcount(mask));
    for (const bool truth : {true, false}) {
      const auto range = where(truth ? predicate : inverted(predicate), bound, bits);
      if (range && range->contains(*this)) return truth;
    }
    return std::nullopt;
  }
  /// The numbers that are in both, if those make one range.
  constexpr std::optional<IntegerRange> intersection(const IntegerRange& other) const {
    if (contains(other)) return other;
    if (other.contains(*this)) return *this;
    const uint64_t intoThis = (other.first - first) & mask;
    const uint64_t intoOther = (first - other.first) & mask;
    if ((intoThis <= extent) == (intoOther <= other.extent)) return std::nullopt;
    return intoThis <= extent ? IntegerRange{other.first, extent - intoThis, mask}
                              : IntegerRange{first, other.extent - intoOther, mask};
  }
};

/// A compare of `subject`, or of that plus a constant, with a constant.
struct RangeTest {
  mir::Value subject;
  IntegerRange range;
};

/// The numbers for which the flag is `truth`.
inline std::optional<RangeTest> asRangeTest(const mir::Function& function, mir::Value flag,
                                            bool truth) {
  if (opcodeOf(function, flag) != mir::G_ICMP) return std::nullopt;
  const mir::Inst test = function.defOf(flag);
  const mir::Type type = function.typeOf(test.use(1));
  const std::optional<int64_t> bound = function.constantOf(test.use(2));
  if (!bound || !isWord(type)) return std::nullopt;
  const mir::Predicate predicate = test.input(0).predicate();
  auto range = IntegerRange::where(truth ? predicate : inverted(predicate), *bound, type.bits());
  if (!range) return std::nullopt;
  const WithConstant sum = withConstant(function, mir::G_ADD, test.use(1));
  range->first = (range->first - sum.number) & range->mask;
  return RangeTest{sum ? sum.input : test.use(1), *range};
}

/// Those for which both are, if the two test one value and that makes one range.
inline std::optional<RangeTest> asJointRangeTest(const mir::Function& function, mir::Value first,
                                                 bool firstTruth, mir::Value second,
                                                 bool secondTruth) {
  const std::optional<RangeTest> left = asRangeTest(function, first, firstTruth);
  const std::optional<RangeTest> right =
      left ? asRangeTest(function, second, secondTruth) : std::nullopt;
  if (!right || left->subject != right->subject) return std::nullopt;
  const std::optional<IntegerRange> range = left->range.intersection(right->range);
  return range ? std::optional(RangeTest{left->subject, *range}) : std::nullopt;
}

/// One compare, without a sign: `c >= '0' && c <= '9'` is `c - '0' <= 9`.
inline mir::Value buildRangeTest(mir::Builder& builder, const RangeTest& test, bool isInside) {
  const mir::Value offset =
      builder.binary(mir::G_ADD, test.subject, negated(static_cast<int64_t>(test.range.first)));
  return builder.compare(isInside ? mir::Predicate::Ule : mir::Predicate::Ugt, offset,
                         static_cast<int64_t>(test.range.extent));
}

}  // namespace lathe::opt
