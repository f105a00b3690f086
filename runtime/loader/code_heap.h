// The memory of all the loaded code in this process, in a few Regions that grow and go with it.
// Loading and freeing cost the same however many modules are alive, and freed room is used again.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/loader/region.h"
#include "runtime/unwind/frame_registration.h"

namespace lathe::runtime {

/// While one lives, more modules are expected, and the heap keeps a few free pages ready for them.
class CodeHeapLease {
 public:
  CodeHeapLease();
  ~CodeHeapLease();
  CodeHeapLease(const CodeHeapLease&) = delete;
  CodeHeapLease& operator=(const CodeHeapLease&) = delete;
};

bool isInCodeHeap(const void* address);

/// The memory of one module. Any thread may make, patch and free blocks.
class Block {
 public:
  /// A larger module gains little from sharing pages.
  static constexpr uint64_t kSmallBytes = 8 << 10;

  struct Extent {
    uint64_t size = 0;
    Align align;
  };

  struct Request {
    /// By Protection.
    std::array<Extent, 3> segments;
    /// How many functions have unwind information.
    size_t functionCount = 0;
    /// Where the system does not allow shared pages, the block gets its own.
    Packing packing = Packing::OwnPages;
    /// Once it is freed, nothing else will get the addresses of its code.
    bool retiresAddresses = false;
  };

  /// Where a segment is written, and where it is used. The bytes start as zeros.
  struct Segment {
    uint8_t* bytes = nullptr;
    uint8_t* address = nullptr;
  };
  /// By Protection.
  using Segments = std::array<Segment, 3>;

  Block() = default;
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  /// Takes room, has `fill(const Segments&)` write it, and makes it ready to run on any core.
  /// `fill` gives the unwind table that it wrote, and may be called again for other addresses.
  template <typename Fill>
  void load(Request request, const Fill& fill) {
    for (;; request.packing = Packing::OwnPages) {
      std::vector<uint8_t> staged;
      const Segments segments = allocate(request, staged);
      if (seal(staged, fill(segments))) return;
    }
  }

  /// The two halves of `load`, for a linker that cannot start again. Segments may point into
  /// `staged`. `seal` frees the block and gives false if the system has stopped allowing shared
  /// pages.
  Segments allocate(Request request, std::vector<uint8_t>& staged);
  bool seal(std::span<const uint8_t> staged, const FrameTable& frames);

  /// A block of code that refers to no place of its own.
  uint8_t* loadStub(std::span<const uint8_t> code, Packing packing);

  /// As `Zone::patch`. Every core runs the new bytes once it returns.
  void patch(uint8_t* place, std::span<const uint8_t> bytes);

  /// Of its writable segment.
  std::span<const uint8_t> variables() const;

 private:
  bool allocateIn(Region& region, const Request& request);
  void allocateInNewRegion(const Request& request, uint64_t codeBytes);
  void freeRanges() noexcept;
  void release() noexcept;

  Region* region_ = nullptr;
  /// By Protection. A segment that is empty has none.
  std::array<Zone::Range*, 3> ranges_{};
  bool retiresAddresses_ = false;
  /// Only for a region that unwinders do not know.
  std::unique_ptr<FrameRegistration> registration_;
};

}  // namespace lathe::runtime
