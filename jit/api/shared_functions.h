// The functions that a JIT's modules call by name, through a pointer that a later definition may
// replace. No thread is ever stopped for that, so replaced code stays until the client lets it go.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jit/api/types.h"
#include "runtime/loader/loader.h"

namespace lathe::api {

/// Any number of threads may use it. All code that names one of its functions keeps it alive.
class SharedFunctions {
 public:
  using Image = std::shared_ptr<runtime::Image>;

  struct Entry {
    Entry(std::string name, Prototype prototype, void* first)
        : name(std::move(name)), prototype(std::move(prototype)), latest(first) {}

    std::string name;
    Prototype prototype;
    /// What a call loads.
    std::atomic<void*> latest;
    /// A function that only jumps to the latest. Null until its address is needed.
    std::atomic<void*> forwarder = nullptr;
    Image owner;
  };

  /// Fails if the name has another prototype. The entry stays where it is.
  Entry& entryFor(std::string_view name, const Prototype& prototype);
  /// Each of `entries` now leads to the function of its name in `image`.
  void publish(std::span<Entry* const> entries, const Image& image);
  /// Gives the entry's forwarder, which is this one unless another thread came first.
  void* adoptForwarder(Entry& entry, void* address, const Image& image);
  void releaseReplaced();

 private:
  std::map<std::string, Entry, std::less<>> entries_;
  std::vector<Image> forwarders_;
  std::vector<Image> replaced_;
};

}  // namespace lathe::api
