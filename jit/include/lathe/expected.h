// How Lathe's C++ API reports failure. Nothing in it aborts or prints. Only the strings and vectors
// that these headers make can throw, when there is no memory for them.
#pragma once

#include <string>
#include <type_traits>
#include <utility>

namespace lathe {

struct Failure {
  /// Starts with the place of the mistake.
  std::string message;
  /// In MIR text, counted from 1. They are 0 for any other failure.
  unsigned line = 0;
  unsigned column = 0;
};

/// A value, or why there is none. After a failure it holds an empty `T`, so that a chain of calls
/// is safe without a check at each step. An empty `Code` passes the failure on.
template <typename T>
class [[nodiscard]] Expected {
 public:
  Expected(T value) : value_(std::move(value)), hasValue_(true) {}
  Expected(Failure failure) : failure_(std::move(failure)) {
    if constexpr (std::is_constructible_v<T, const Failure&>) value_ = T(failure_);
  }

  explicit operator bool() const { return hasValue_; }
  T& operator*() & { return value_; }
  const T& operator*() const& { return value_; }
  T operator*() && { return std::move(value_); }
  T* operator->() { return &value_; }
  const T* operator->() const { return &value_; }
  const Failure& error() const { return failure_; }

 private:
  T value_{};
  Failure failure_;
  bool hasValue_ = false;
};

}  // namespace lathe
