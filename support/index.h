// Typed 32-bit indices, and the flat tables that they index. An index of one kind cannot be used
// where another is meant.
#pragma once

#include <cassert>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "support/vector.h"

namespace lathe {

/// Default-constructed, it names nothing and is false.
template <typename Tag>
class Index {
 public:
  constexpr Index() = default;
  constexpr explicit Index(size_t index) : index_(static_cast<uint32_t>(index)) {}

  constexpr uint32_t index() const { return index_; }
  constexpr explicit operator bool() const { return index_ != kNone; }
  constexpr auto operator<=>(const Index&) const = default;

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t index_ = kNone;
};

/// The indices from `first` up to but without `last`, for a range-based loop.
template <typename Id>
class IndexRange {
 public:
  struct Iterator {
    uint32_t at;
    Id operator*() const { return Id(at); }
    void operator++() { ++at; }
    bool operator==(const Iterator&) const = default;
  };

  IndexRange(uint32_t first, uint32_t last) : first_(first), last_(last) {}
  Iterator begin() const { return {first_}; }
  Iterator end() const { return {last_}; }

 private:
  uint32_t first_;
  uint32_t last_;
};

/// A vector indexed by `Id`. Clearing keeps its memory, so a stage reuses it for every function.
template <typename Id, typename T>
class Table {
 public:
  T& operator[](Id id) {
    assert(id.index() < items_.size());
    return items_[id.index()];
  }
  const T& operator[](Id id) const {
    assert(id.index() < items_.size());
    return items_[id.index()];
  }

  /// Invalidates references to the other items.
  Id add(T item) {
    items_.push_back(std::move(item));
    return Id(items_.size() - 1);
  }
  void assign(size_t size, const T& item = T()) { items_.assign(size, item); }
  void resize(size_t size, const T& item = T()) { items_.resize(size, item); }
  void reserve(size_t size) { items_.reserve(size); }
  void clear() { items_.clear(); }
  void swap(Table& other) noexcept { items_.swap(other.items_); }

  uint32_t size() const { return static_cast<uint32_t>(items_.size()); }
  bool empty() const { return items_.empty(); }
  bool contains(Id id) const { return id.index() < items_.size(); }
  IndexRange<Id> ids() const { return {0, size()}; }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  Vector<T> items_;
};

}  // namespace lathe
