// The stack maps and patch points of loaded code: rewrites them, and reads the frames that stop at
// them.
#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <vector>

#include "runtime/mapping.h"
#include "runtime/object.h"
#include "runtime/stopped_frame.h"

namespace lathe::runtime {

struct PatchSite {
  StackMap map;
  uint8_t* address = nullptr;
  /// As it was loaded.
  std::vector<uint8_t> original;
  /// The unwind rules that hold there.
  UnwindStep frame;
  std::vector<UnwindStep> saves;

  size_t valueCount() const { return map.locations.size() - (map.recordsResult ? 1 : 0); }
  const ValueLocation& value(size_t index) const {
    return map.locations[index + (map.recordsResult ? 1 : 0)];
  }
};

class StoppedFrame {
 public:
  StoppedFrame(const PatchSite& site, SavedRegisters& registers)
      : site_(site), registers_(registers) {}

  const PatchSite& site() const { return site_; }
  /// Its first 8 bytes, with zeros above a shorter one.
  uint64_t value(size_t index) const;
  /// Of a patch point.
  void setResult(uint64_t bits);
  /// The function will not go on, but return this to its caller.
  void leaveWith(uint64_t bits) { leaving_ = bits; }

 private:
  friend class PatchSites;

  void popFrame();

  const PatchSite& site_;
  SavedRegisters& registers_;
  std::optional<uint64_t> leaving_;
};

/// Any number of threads may use it. Its code must have pages to itself.
class PatchSites {
 public:
  using Handler = std::function<void(StoppedFrame&)>;

  void add(const Object& object, const StackMap& map, uint8_t* function);
  const std::vector<PatchSite>& all() const { return sites_; }

  /// The rest of the site becomes nops.
  void write(size_t index, std::vector<uint8_t> code);
  void writeCall(size_t index, const void* target);
  /// A frame that the handler does not make leave goes on: after a patch point, or at a stack map,
  /// which first gets its own bytes back.
  void writeStop(size_t index, Handler handler);

 private:
  struct Hook : Stop {
    PatchSites* owner = nullptr;
    size_t index = 0;
    Handler handler;
    Mapping page{Mapping::pageAlign().bytes(), Align()};
  };

  static void handle(Stop& stop, SavedRegisters& registers);

  std::vector<PatchSite> sites_;
  std::mutex mutex_;
  /// A thread may still be in one that has been replaced.
  std::list<Hook> hooks_;
};

}  // namespace lathe::runtime
