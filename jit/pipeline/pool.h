// Keeps objects whose memory is worth reusing, and lends each to one thread at a time. It has no
// lock, so a child may use it whatever its parent's threads were doing at the fork.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <utility>

#include "runtime/object/object.h"

namespace lathe::jit {

/// Whether the compiler of a module has grown too large to keep. Its memory is a few hundred bytes
/// for each instruction that went in or came out, and such a module pays little to get that anew.
inline bool isTooLargeToKeep(size_t sourceItems, const runtime::Object& output) {
  constexpr size_t kMostItems = 32 << 10;
  constexpr size_t kMostCodeBytes = 8 * kMostItems;
  size_t codeBytes = 0;
  for (const runtime::UnwindEntry& function : output.unwindEntries) codeBytes += function.size;
  return sourceItems + output.symbols.size() > kMostItems || codeBytes > kMostCodeBytes;
}

/// It must outlive its loans.
template <typename T>
class Pool {
 public:
  struct GiveBack {
    Pool* pool = nullptr;
    void operator()(T* item) const { pool->keep(item); }
  };
  using Loan = std::unique_ptr<T, GiveBack>;

  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    for (const std::atomic<T*>& slot : idle_) delete slot.load();
  }

  /// An idle object as its last user left it, or else a new one made from `arguments`.
  template <typename... Arguments>
  Loan borrow(Arguments&&... arguments) {
    for (std::atomic<T*>& slot : idle_) {
      T* const item = slot.load(std::memory_order_relaxed) ? slot.exchange(nullptr) : nullptr;
      if (item) return Loan(item, {this});
    }
    return Loan(new T(std::forward<Arguments>(arguments)...), {this});
  }

  /// Ends a loan by freeing the object.
  static void discard(Loan& loan) { delete loan.release(); }

 private:
  void keep(T* item) {
    for (std::atomic<T*>& slot : idle_) {
      T* vacant = nullptr;
      if (!slot.load(std::memory_order_relaxed) && slot.compare_exchange_strong(vacant, item))
        return;
    }
    delete item;
  }

  std::array<std::atomic<T*>, 64> idle_{};
};

}  // namespace lathe::jit
