// The handlers that loaded code leaves with the C library: for the end of the process or of a
// thread, and for a fork. None outlives the code, just as none outlives a shared library.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <string>

#include "runtime/loader/code_heap.h"
#include "runtime/loader/symbol_binding.h"

namespace lathe::runtime {

/// Its address is the code's `__dso_handle`.
class ExitHandlers {
 public:
  static constexpr std::string_view kHandle = "__dso_handle";

  /// Whether a name is the handle, or a function that registers a handler.
  static bool supplies(const std::string& name);
  /// A stub that registers on behalf of this code, unless the host has put a function of its own
  /// under the name.
  void* find(const std::string& name, const SymbolResolver& resolve, Packing packing);

  /// `image` stays alive while a thread has one of its thread-local objects to destroy.
  void belongTo(std::weak_ptr<void> image) { image_ = std::move(image); }
  /// For code that has a `__dso_handle` of its own.
  void adoptHandle(void* handle) { ownHandle_ = handle; }
  void add(void (*handler)(void*), void* argument);

  /// Whether the code has any way to register one.
  bool mayHaveAny() const { return isNamed_; }
  /// Destroys the calling thread's thread-local objects of this code.
  void runForThisThread();
  /// Runs the exit handlers, last first, and forgets those for `quick_exit` and `fork`.
  void run();

 private:
  struct StandIn;
  static std::span<const StandIn> standIns();
  static int addThreadDestructor(void (*destructor)(void*), void* object, void* handle,
                                 ExitHandlers* self);

  std::weak_ptr<void> image_;
  void* ownHandle_ = nullptr;
  bool isNamed_ = false;
  std::atomic<bool> hasThreadDestructors_ = false;
  std::list<Block> stubs_;
};

}  // namespace lathe::runtime
