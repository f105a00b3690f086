// A shared object that is made up on the spot and handed to the dynamic linker. That puts its
// addresses where unwinders and debuggers look by themselves. It exports nothing and runs nothing.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/loader/mapping.h"

namespace lathe::runtime {

/// For a `[[gnu::destructor]]`: whether the library that has Lathe in it is being unloaded, and may
/// have something to clean up. At exit that is needless, and may wait for a lock for ever.
bool isLatheBeingUnloaded();

class DynamicObject {
 public:
  struct Segment {
    /// None for addresses that are only reserved.
    std::optional<Protection> protection;
    /// A whole number of pages, which start with `bytes` and go on with zeros.
    uint64_t size = 0;
    std::span<const uint8_t> bytes;
    /// A name for `bytes`, which only a debugger sees.
    std::string_view symbol;
    /// Where among them an .eh_frame_hdr starts. It reaches to the end of the segment.
    std::optional<uint64_t> searchTable;
  };

  enum class Binding : uint8_t { Local, Global };

  /// The segments follow each other with no gaps. Null if the system refuses any step. Neither this
  /// nor the destructor may run under a ProcessLock.
  static std::unique_ptr<DynamicObject> load(std::span<const Segment> segments,
                                             Binding symbols = Binding::Local);

  DynamicObject() = default;
  ~DynamicObject();
  DynamicObject(const DynamicObject&) = delete;
  DynamicObject& operator=(const DynamicObject&) = delete;

  /// Of the first segment.
  uint8_t* start() const { return start_; }

 private:
  bool createFile(std::span<const uint8_t> image);
  bool isOwnFile(const char* path) const;
  bool open();

  /// It stays open, since a debugger reads the object by this descriptor's name in /proc.
  int file_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  void* handle_ = nullptr;
  uint8_t* start_ = nullptr;
};

}  // namespace lathe::runtime
