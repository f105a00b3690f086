// Room for small pieces of code, many to a page, at no system call each. The pages are mapped
// twice: code is written through one view and runs in the other, so no mapping is writable and
// executable.
//
// No byte is ever handed out twice. A forked child shares the pages, and so its code stays intact
// whatever the parent goes on to compile and free. A chunk goes when the last code in it does.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "support/bits.h"

namespace lathe::runtime {

/// Any number of threads may share one. What it hands out may outlive it.
class CodePool {
 public:
  /// Two views of the same zeroed bytes. Each stays mapped while a pointer into it lives.
  struct Room {
    std::shared_ptr<uint8_t> writable;
    std::shared_ptr<uint8_t> executable;
  };

  /// Nothing if the code is large enough for pages of its own, or the system allows no second view.
  std::optional<Room> allocate(uint64_t size, Align align);

 private:
  std::mutex mutex_;
  Room chunk_;
  uint64_t used_ = 0;
  /// The one process that may write to the chunk.
  pid_t writer_ = 0;
};

}  // namespace lathe::runtime
