// AArch64's branches, as instruction words that still lack their distance. asmjit would only encode
// them for a label of its own.
#pragma once

#include <cstdint>

#include "isel/aarch64/machine.h"

namespace lathe::aarch64 {

class Branch {
 public:
  constexpr explicit Branch(uint32_t word) : word_(word) {}

  static constexpr Branch always() { return Branch(kAlways); }
  static constexpr Branch call() { return Branch(kAlways | 1U << 31); }
  static constexpr Branch on(Condition condition) {
    return Branch(kOnCondition | static_cast<uint32_t>(condition));
  }
  static constexpr Branch ifZero(mir::Reg reg, unsigned bytes) {
    return Branch(kIfZero | (bytes == 8 ? 1U << 31 : 0) | codeOf(reg));
  }
  static constexpr Branch ifClear(mir::Reg reg, unsigned bit) {
    return Branch(kIfClear | bit / 32 << 31 | bit % 32 << 19 | codeOf(reg));
  }

  /// Of one that has a condition.
  constexpr Branch inverted() const {
    return Branch(word_ ^ (word_ >> 24 == kOnCondition >> 24 ? 1 : 1U << 24));
  }
  /// Distances count in bytes from the branch itself.
  constexpr bool reaches(int64_t distance) const { return fitsSigned(distance, fieldBits() + 2); }
  constexpr uint32_t to(int64_t distance) const {
    const auto field = static_cast<uint32_t>(distance >> 2 & lowBits(fieldBits()));
    return word_ | field << (fieldBits() == 26 ? 0 : 5);
  }

 private:
  static constexpr uint32_t kAlways = 0x1400'0000;
  static constexpr uint32_t kOnCondition = 0x5400'0000;
  static constexpr uint32_t kIfZero = 0x3400'0000;
  static constexpr uint32_t kIfClear = 0x3600'0000;

  constexpr unsigned fieldBits() const {
    const uint32_t kind = word_ & 0x7e00'0000;
    return kind == kAlways ? 26 : kind == kIfClear ? 14 : 19;
  }

  uint32_t word_;
};

}  // namespace lathe::aarch64
