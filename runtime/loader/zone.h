// A stretch of addresses whose pages all have one protection, so that the kernel needs few mappings
// for any number of modules. It counts the users of each page, and gives unused pages back.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/loader/mapping.h"
#include "runtime/loader/range_allocator.h"

namespace lathe::runtime {

/// One thread at a time may use it.
class Zone {
 public:
  using Range = RangeAllocator::Range;

  /// Pages are mapped and replaced in chunks, which bounds the number of mappings.
  static constexpr Align kChunk{256 << 10};
  /// So that writing a new module does not take a line from a core that uses its neighbour.
  static constexpr Align kCacheLine{64};

  /// `addresses` are reserved, and a whole number of chunks.
  Zone(std::span<uint8_t> addresses, Align granule);
  virtual ~Zone() = default;

  bool hasRoom(uint64_t size, Align align) const { return allocator_.hasRoom(size, align); }
  /// There must be room.
  Range* allocate(uint64_t size, Align align);
  /// Ends the filling of a range. `staged` is its contents, if the zone is not filled in place.
  /// False if the system now refuses what this kind of zone needs.
  virtual bool seal(const Range& range, std::span<const uint8_t> staged) = 0;
  /// Changes code that may be running. A thread fetches a byte of x86-64 or an instruction of
  /// AArch64 as either the old or the new.
  virtual void patch(uint8_t* place, std::span<const uint8_t> bytes);

  void free(Range* range) noexcept;
  /// Gives up the memory of a range, but not its addresses.
  void retire(const Range& range) noexcept;
  /// Gives back the few unused pages that are kept to spare the next module a page fault.
  void trim() noexcept;

  uint8_t* top() const { return allocator_.top(); }
  bool isEmpty() const { return top() == addresses_.data(); }

 protected:
  struct Page {
    uint16_t users = 0;
    /// It may take memory, and hold what an earlier user left.
    bool isDirty = false;
    bool isIdle = false;
    /// A thread is filling it in place, with no lock held.
    bool isOpen = false;
  };

  /// Readies a new range. Its pages do not count it yet.
  virtual void prepare(const Range& range) = 0;
  /// Gives back pages that have no users. False if they keep their contents.
  virtual bool discard(std::span<uint8_t> pages) noexcept = 0;

  std::span<uint8_t> addresses() const { return addresses_; }
  uint64_t pageBytes() const { return page_.bytes(); }
  /// Of the pages that some bytes touch, as far as they have ever been used.
  std::span<Page> pagesOf(const uint8_t* start, uint64_t size);
  uint8_t* startOf(const Page& page) const;
  /// The chunk that holds `place`.
  std::span<uint8_t> chunkAt(const uint8_t* place) const;
  /// Copies those of `pages` that have users to the same offsets in `copy`.
  void copyUsedPages(std::span<const uint8_t> pages, uint8_t* copy);

 private:
  void replaceAround(uint8_t* place, std::span<const uint8_t> bytes);

  std::span<uint8_t> addresses_;
  Align page_ = Mapping::pageAlign();
  RangeAllocator allocator_;
  std::vector<Page> pages_;
  /// Pages that have lost their last user since the last `trim`.
  std::array<uint32_t, 64> idle_{};
  size_t idleCount_ = 0;
};

/// Private pages, which are filled in place. Modules share a page only if it stays writable.
class PrivateZone final : public Zone {
 public:
  PrivateZone(std::span<uint8_t> addresses, Protection protection);

  bool seal(const Range& range, std::span<const uint8_t> staged) override;

 private:
  void prepare(const Range& range) override;
  bool discard(std::span<uint8_t> pages) noexcept override;

  Protection protection_;
  /// How much of a writable zone has been opened.
  uint64_t writableBytes_ = 0;
};

}  // namespace lathe::runtime
