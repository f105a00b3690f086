// The vector of the hot paths. Compilers inline all of `std::vector::push_back`, growth included,
// which makes its callers too large to inline and has them save registers that they seldom need.
#pragma once

#include <algorithm>
#include <vector>

#include "support/table_memory.h"

namespace lathe {

template <typename T>
class Vector : public std::vector<T, TableAllocator<T>> {
  using Base = std::vector<T, TableAllocator<T>>;

 public:
  using Base::Base;

  [[gnu::always_inline]] void push_back(T item) {
    if (isFull()) [[unlikely]] {
      grow();
    }
    if (isFull()) __builtin_unreachable();
    Base::push_back(std::move(item));
  }

 private:
  bool isFull() const { return this->size() == this->capacity(); }
  [[gnu::noinline, gnu::cold]] void grow() { this->reserve(std::max<size_t>(2 * this->size(), 8)); }
};

}  // namespace lathe
