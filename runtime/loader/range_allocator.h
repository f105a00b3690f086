// Hands out ranges of addresses and takes them back, each in constant time, and never touches the
// memory. It is a segregated fit, as in TLSF: free neighbours coalesce, and holes are filled first.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "support/bits.h"

namespace lathe::runtime {

class RangeAllocator {
 public:
  /// A stretch of addresses that is in use, or a hole between two that are.
  struct Range {
    uint8_t* start = nullptr;
    uint64_t size = 0;
    bool isHole = false;
    Range* below = nullptr;
    Range* above = nullptr;
    /// Among the holes of one size class.
    Range* previous = nullptr;
    Range* next = nullptr;

    uint8_t* end() const { return start + size; }
  };

  /// Every range is a whole number of granules, as `addresses` is.
  RangeAllocator(std::span<uint8_t> addresses, Align granule);
  ~RangeAllocator();
  RangeAllocator(const RangeAllocator&) = delete;
  RangeAllocator& operator=(const RangeAllocator&) = delete;

  bool hasRoom(uint64_t size, Align align) const;
  /// There must be room. `size` is not zero.
  Range* allocate(uint64_t size, Align align);
  void free(Range* range) noexcept;

  /// Nothing from here on is in use.
  uint8_t* top() const { return highest_ ? highest_->end() : addresses_.data(); }

 private:
  /// Each doubling of the size has eight classes.
  static constexpr unsigned kStepBits = 3;
  static constexpr unsigned kClassCount = 64 << kStepBits;

  unsigned classOf(uint64_t size) const;
  Range* findHole(uint64_t size, Align align) const;
  void addHole(Range* range);
  void removeHole(Range* range);
  void insertAbove(Range* below, Range* range);
  void erase(Range* range);

  std::span<uint8_t> addresses_;
  Align granule_;
  /// Never a hole.
  Range* highest_ = nullptr;
  std::array<Range*, kClassCount> holes_{};
  /// A bit for each class that has a hole.
  std::array<uint64_t, kClassCount / 64> hasHoles_{};
};

}  // namespace lathe::runtime
