// The types and values of the LLVM IR that the fuzzer writes.
#pragma once

#include <string>

#include "support/error.h"
#include "tests/fuzz/random.h"

namespace lathe::fuzz {

struct IrType {
  unsigned bits = 32;
  bool isFloat = false;
  /// 1 for a scalar.
  unsigned lanes = 1;

  bool isVector() const { return lanes > 1; }
  IrType withLanes(unsigned count) const { return {bits, isFloat, count}; }
  IrType element() const { return withLanes(1); }
  IrType integers(unsigned width) const { return {width, false, lanes}; }
  IrType flags() const { return integers(1); }
  bool operator==(const IrType&) const = default;

  static IrType random(Random& random, unsigned lanes) {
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

inline void appendTo(std::string& text, const IrType& type) {
  const std::string element = !type.isFloat     ? concat('i', type.bits)
                              : type.bits == 16 ? "half"
                              : type.bits == 32 ? "float"
                                                : "double";
  text += type.isVector() ? concat('<', type.lanes, " x ", element, '>') : element;
}

struct IrValue {
  IrType type;
  /// A name or a constant.
  std::string text;
};

/// With its type before it.
inline void appendTo(std::string& text, const IrValue& value) {
  text += concat(value.type, ' ', value.text);
}

}  // namespace lathe::fuzz
