// The stack maps and patch points of loaded code: rewrites them, and reads the frames that stop at
// them. Calls and handlers come and go while threads run the site.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/loader/code_heap.h"
#include "runtime/object/object.h"
#include "runtime/sites/seq_locked.h"
#include "runtime/sites/stopped_frame.h"

namespace lathe::runtime {

class StoppedFrame;

/// A client's function and context, and the code that knows how to call them.
struct SiteHandler {
  void (*invoke)(const SiteHandler&, StoppedFrame&) = nullptr;
  void (*function)() = nullptr;
  void* context = nullptr;
};

class PatchSite : private Stop {
 public:
  /// Where the loader has put a site.
  struct Layout {
    Block::Segment function;
    /// Only for a site that has a switch.
    Block::Segment stub;
    /// What a patch point calls at first.
    const void* target = nullptr;
  };

  /// Writes the switch and the stub into a block that is being filled.
  PatchSite(const Object& object, const StackMap& map, Block& block, const Layout& layout);

  const StackMap& map() const { return map_; }
  const uint8_t* address() const { return address_; }
  size_t valueCount() const { return map_.locations.size() - (map_.recordsResult ? 1 : 0); }
  const ValueLocation& value(size_t index) const {
    return map_.locations[index + (map_.recordsResult ? 1 : 0)];
  }

  /// The rest of the site becomes nops. No thread may be within it.
  void write(std::vector<uint8_t> code);
  /// Null for no call.
  void writeCall(const void* callee);
  /// A frame that the handler does not make leave goes on. A stack map is disarmed first.
  void writeStop(const SiteHandler& handler);

 private:
  friend class StoppedFrame;

  enum class State : uint8_t { Off, On, Overwritten };

  static void handleStop(Stop& stop, SavedRegisters& registers);
  void findUnwindRules(const Object& object);
  void requireSwitch() const;
  void aimAt(const void* callee);
  void disarm(uint64_t handlerVersion);

  StackMap map_;
  Block& block_;
  uint8_t* address_;
  const uint8_t* stub_;
  /// As it was loaded.
  std::vector<uint8_t> original_;
  const void* originalTarget_;
  /// The unwind rules that hold there.
  UnwindStep frame_;
  std::vector<UnwindStep> saves_;
  State state_ = State::Off;
  SeqLocked<SiteHandler> handler_;
};

/// In the order of the code. Any number of threads may use them.
using PatchSites = std::vector<std::unique_ptr<PatchSite>>;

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
  friend class PatchSite;

  void popFrame();

  const PatchSite& site_;
  SavedRegisters& registers_;
  std::optional<uint64_t> leaving_;
};

}  // namespace lathe::runtime
