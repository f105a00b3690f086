// Links Objects into this process. Host symbols may lie at any distance, no page is ever both
// writable and executable, and exceptions and backtraces pass through the loaded code.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "runtime/debug/perf_map.h"
#include "runtime/loader/symbol_binding.h"
#include "runtime/object/object.h"
#include "runtime/sites/patch_sites.h"

namespace lathe::runtime {

struct LoadOptions {
  /// Small modules share pages, where their constants can be executed too.
  bool packsSmallModules = false;
  bool registersUnwindTables = true;
  bool tellsDebugger = true;
  bool writesPerfMap = isPerfMapRequested();
};

/// Loaded code and data. Dropping it runs its exit handlers and destructors, unless the process's
/// exit already has, and frees everything. That waits for any other thread that has a thread-local
/// object to destroy.
class Image {
 public:
  /// Runs none of the code, and keeps no reference to the objects.
  Image(std::span<const Object> objects, const SymbolResolver& resolve,
        const LoadOptions& options = {});
  Image(Image&&) noexcept;
  Image& operator=(Image&& other) noexcept;
  ~Image();

  /// The address of a symbol that is defined here and not internal, or null.
  void* find(const std::string& name) const;

  const PatchSites& patchSites() const;
  /// Whether dropping it may run code.
  bool mayHaveExitHandlers() const;

  /// Call it once, before any ifunc. Like glibc, it hands every constructor the arguments of
  /// `main`.
  void runConstructors(int argc = 0, char** argv = nullptr, char** environment = nullptr);

 private:
  struct State;
  /// Shared with the threads that have yet to run a destructor of its thread-local objects.
  std::shared_ptr<State> state_;
};

}  // namespace lathe::runtime
