// Keeps objects whose memory is worth reusing, and lends each to one thread at a time.
#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace lathe::jit {

/// It must outlive its loans.
template <typename T>
class Pool {
 public:
  struct GiveBack {
    Pool* pool = nullptr;
    void operator()(T* item) const { pool->keep(std::unique_ptr<T>(item)); }
  };
  using Loan = std::unique_ptr<T, GiveBack>;

  Pool() { idle_.reserve(kMostIdle); }

  /// An idle object as its last user left it, or else a new one made from `arguments`.
  template <typename... Arguments>
  Loan borrow(Arguments&&... arguments) {
    std::unique_ptr<T> item = takeIdle();
    if (!item) item = std::make_unique<T>(std::forward<Arguments>(arguments)...);
    return Loan(item.release(), {this});
  }

 private:
  static constexpr size_t kMostIdle = 64;

  std::unique_ptr<T> takeIdle() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<T> item = std::move(idle_.back());
    idle_.pop_back();
    return item;
  }

  void keep(std::unique_ptr<T> item) {
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < kMostIdle) idle_.push_back(std::move(item));
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace lathe::jit
