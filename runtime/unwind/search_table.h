// An .eh_frame_hdr (Linux Standard Base, section 10.6.2) that changes while unwinders search it,
// with no lock, even from a signal handler.
//
// It has an entry for each granule of a zone of code. The entries of a module's granules list its
// functions in order, and the last is repeated to fill them. An entry of free room names its own
// granule and a function of no size. So an entry always points into the range that it belongs to,
// and a binary search for an address in live code takes the same turns whatever else changes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/unwind/frame_registration.h"
#include "support/bits.h"

namespace lathe::runtime {

/// It lies right after the code. One thread at a time may change it.
class SearchTable {
 public:
  /// Before the header comes an .eh_frame with the function of no size.
  static constexpr uint64_t kHeaderOffset = 52;

  /// Whether the table's 32-bit distances span so much code.
  static bool reaches(uint64_t codeBytes);
  static uint64_t sizeFor(uint64_t codeBytes, Align granule);
  /// The start of a table that lists no function.
  static std::vector<uint8_t> initialBytes(uint64_t codeBytes);

  /// `table` is whole pages that start with `initialBytes`.
  SearchTable(std::span<uint8_t> code, std::span<uint8_t> table, Align granule);

  /// `range` is whole granules, and more than there are functions. False if their records are out
  /// of reach.
  bool add(std::span<const uint8_t> range, std::span<const FrameDescription> functions);
  void remove(std::span<const uint8_t> range);
  /// There is no code from `top` on.
  void shrinkTo(const uint8_t* top);

 private:
  size_t indexOf(const uint8_t* place) const { return (place - code_.data()) >> granule_.log2(); }
  int64_t distanceTo(const uint8_t* place) const { return place - (table_.data() + kHeaderOffset); }
  void set(size_t index, const FrameDescription& function);
  void clear(size_t first, size_t end);
  void setCount(size_t count);

  std::span<uint8_t> code_;
  std::span<uint8_t> table_;
  Align granule_;
  size_t count_ = 1;
};

}  // namespace lathe::runtime
