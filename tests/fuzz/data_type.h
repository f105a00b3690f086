// The types and values of the programs that the fuzzer writes. LLVM IR and MIR spell them alike.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <string>

#include "support/error.h"
#include "tests/fuzz/random.h"
#include "tests/unit/interpreter/lane.h"

namespace lathe::fuzz {

struct DataType {
  unsigned bits = 32;
  bool isFloat = false;
  /// 1 for a scalar.
  unsigned lanes = 1;

  bool isVector() const { return lanes > 1; }
  DataType withLanes(unsigned count) const { return {bits, isFloat, count}; }
  DataType element() const { return withLanes(1); }
  DataType integers(unsigned width) const { return {width, false, lanes}; }
  DataType flags() const { return integers(1); }
  /// What holds it in memory, with no padding bits.
  DataType stored() const { return {std::bit_ceil(std::max(bits, 8U)), isFloat, lanes}; }
  unsigned bytes() const { return bits * lanes / 8; }
  auto operator<=>(const DataType&) const = default;

  static DataType random(Random& random, unsigned lanes) {
    if (random.oneIn(4)) return {random.oneIn(16) ? 16 : random.among({32U, 64U}), true, lanes};
    const bool isOdd = random.oneIn(lanes == 1 ? 4 : 24) && lanes <= 8;
    return {isOdd ? random.among({2U, 5U, 13U, 24U, 33U, 48U, 63U, 65U, 96U, 128U, 128U})
                  : random.among({1U, 8U, 8U, 16U, 16U, 32U, 32U, 32U, 64U, 64U}),
            false, lanes};
  }
  static unsigned randomLanes(Random& random) {
    return random.among({2U, 2U, 3U, 4U, 4U, 4U, 5U, 7U, 8U, 8U, 8U, 12U, 16U, 16U, 32U});
  }
};

inline void appendTo(std::string& text, const DataType& type) {
  const std::string element = !type.isFloat     ? concat('i', type.bits)
                              : type.bits == 16 ? "half"
                              : type.bits == 32 ? "float"
                              : type.bits == 64 ? "double"
                                                : "fp128";
  text += type.isVector() ? concat('<', type.lanes, " x ", element, '>') : element;
}

struct TypedValue {
  DataType type;
  /// A name or a constant.
  std::string text;
  /// Of a literal in MIR.
  std::optional<test::Bits> everyLane;
};

/// With its type before it.
inline void appendTo(std::string& text, const TypedValue& value) {
  text += concat(value.type, ' ', value.text);
}

}  // namespace lathe::fuzz
