// Pages from the operating system. No protection that they can be given is both writable and
// executable.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "support/bits.h"

namespace lathe::runtime {

enum class Protection : uint8_t { Executable, ReadOnly, Writable };

/// Zeroed, writable pages.
class Mapping {
 public:
  static Align pageAlign();

  /// `size` is a whole number of pages, and not zero.
  Mapping(size_t size, Align align);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  uint8_t* start() const { return start_; }

 private:
  /// More than was asked for, if the alignment is above a page's.
  size_t mappedSize_;
  void* mapped_;
  uint8_t* start_ = nullptr;
};

/// Addresses that take no memory and allow no access until `protect` opens them. They replace what
/// is at `place`, unless that is null. Gives null on failure.
uint8_t* reserveAddresses(uint8_t* place, size_t size);

void protect(std::span<uint8_t> pages, Protection protection);

/// Puts `pages` in the place of others, in one step for any thread that runs or reads there. On
/// failure it unmaps them and gives false.
bool movePages(std::span<uint8_t> pages, uint8_t* place);

/// For many bytes: libstdc++ 12's `ranges::copy` takes them one at a time.
inline void copyBytes(std::span<const uint8_t> bytes, uint8_t* place) {
  std::copy_n(bytes.data(), bytes.size(), place);
}

/// Whether a file may be this long. Going over the limit would end the host with a signal.
bool fitsFileSizeLimit(uint64_t size);

}  // namespace lathe::runtime
