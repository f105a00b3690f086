// Code that is packed many modules to a page, and is loaded and patched with no system call. Each
// chunk is a memory file that is mapped twice: code is written through one view and runs in the
// other.
//
// A fork leaves both processes running the same file, and the child with no view to write through.
// Neither writes to that file again: whichever needs to change the chunk first moves to a copy.
#pragma once

#include <vector>

#include "runtime/loader/process_locks.h"
#include "runtime/loader/zone.h"

namespace lathe::runtime {

/// Its user holds the lock of the code heap, and trims it before it goes, which unmaps the views.
class DualMappedZone final : public Zone {
 public:
  /// False where memory files are refused, and under emulators that miss a change of code through
  /// another view, as qemu 7 and Valgrind do.
  static bool isSupported();

  explicit DualMappedZone(std::span<uint8_t> addresses);

  bool seal(const Range& range, std::span<const uint8_t> staged) override;
  void patch(uint8_t* place, std::span<const uint8_t> bytes) override;

 private:
  struct Chunk {
    bool isMapped = false;
    uint8_t* writableView = nullptr;
    /// When the view was made. It may be used only until the next fork.
    ForkEpoch epoch;
  };

  void prepare(const Range& range) override;
  bool discard(std::span<uint8_t> pages) noexcept override;

  Chunk& stateOf(const uint8_t* place);
  bool write(uint8_t* place, std::span<const uint8_t> bytes);
  bool writeInChunk(uint8_t* place, std::span<const uint8_t> bytes);
  bool moveToNewFile(std::span<uint8_t> chunk);
  static void dropView(Chunk& chunk);

  std::vector<Chunk> chunks_;
};

}  // namespace lathe::runtime
