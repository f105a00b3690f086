// Pages from the operating system. They start out zeroed and writable, and no protection that they
// can be given is both writable and executable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "support/bits.h"

namespace lathe::runtime {

enum class Protection : uint8_t { Executable, ReadOnly, Writable };

class Mapping {
 public:
  static Align pageAlign();

  /// `size` is a whole number of pages, and not zero.
  Mapping(size_t size, Align align);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  uint8_t* start() const { return start_; }
  /// `offset` and `size` are whole numbers of pages.
  void protect(size_t offset, size_t size, Protection protection);
  /// Once the pages are freed, nothing else will get their addresses.
  void retainAddresses() { retainsAddresses_ = true; }

 private:
  /// More than was asked for, if the alignment is above a page's.
  size_t mappedSize_;
  void* mapped_;
  uint8_t* start_ = nullptr;
  bool retainsAddresses_ = false;
};

/// Changes code in a Mapping by putting changed copies of its pages in their place, in one step.
void replaceCode(uint8_t* place, std::span<const uint8_t> bytes);

}  // namespace lathe::runtime
