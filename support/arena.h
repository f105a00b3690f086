// A bump allocator, and a growable list that lives in one. Memory never moves, so spans into an
// arena stay good until `reset`, which keeps the memory for the next function.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "support/table_memory.h"

namespace lathe {

class Arena {
 public:
  /// Room for `count` items, not initialised.
  template <typename T>
  T* allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    const size_t bytes = (count * sizeof(T) + kAlignment - 1) & ~(kAlignment - 1);
    if (bytes > static_cast<size_t>(end_ - next_)) [[unlikely]] {
      openChunk(bytes);
    }
    void* memory = next_;
    next_ += bytes;
    return static_cast<T*>(memory);
  }

  template <typename T>
  std::span<T> copy(std::span<const T> items) {
    T* memory = allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), memory);
    return {memory, items.size()};
  }

  std::string_view copy(std::string_view text) {
    return {copy(std::span<const char>(text)).data(), text.size()};
  }

  /// For an arena that is still empty and will hold about this much, which may be less than its
  /// first chunk would.
  void expect(size_t bytes) {
    if (chunks_.empty()) chunks_.push_back(makeChunk(bytes));
  }

  void reset() {
    chunksInUse_ = 0;
    next_ = end_ = nullptr;
  }

 private:
  static constexpr size_t kAlignment = 8;

  struct ChunkDeleter {
    size_t size;
    void operator()(std::byte* memory) const { freeTableMemory(memory, size); }
  };
  using Chunk = std::unique_ptr<std::byte, ChunkDeleter>;

  static Chunk makeChunk(size_t size) {
    return {static_cast<std::byte*>(allocateTableMemory(size)), ChunkDeleter{size}};
  }
  static size_t sizeOf(const Chunk& chunk) { return chunk.get_deleter().size; }

  void openChunk(size_t atLeast);

  std::vector<Chunk> chunks_;
  size_t chunksInUse_ = 0;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
};

/// A copy shares its items with the original; assigning `{}` starts afresh and leaves them intact.
template <typename T>
class List {
 public:
  List() = default;
  /// Takes over items that already live in an arena.
  explicit List(std::span<T> items)
      : items_(items.data()), size_(static_cast<uint32_t>(items.size())), capacity_(size_) {}

  void reserve(Arena& arena, size_t capacity) {
    if (capacity <= capacity_) return;
    T* larger = arena.allocate<T>(capacity);
    std::uninitialized_copy(begin(), end(), larger);
    items_ = larger;
    capacity_ = static_cast<uint32_t>(capacity);
  }

  void append(Arena& arena, T item) {
    if (size_ == capacity_) [[unlikely]] {
      reserve(arena, std::max<size_t>(2 * size_t{size_}, kFirstCapacity));
    }
    std::construct_at(items_ + size_++, item);
  }

  void truncate(size_t size) {
    assert(size <= size_);
    size_ = static_cast<uint32_t>(size);
  }

  T& operator[](size_t at) const {
    assert(at < size_);
    return items_[at];
  }
  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  T& back() const { return (*this)[size_ - 1]; }
  std::span<T> span() const { return {items_, size_}; }

 private:
  static constexpr size_t kFirstCapacity = std::max<size_t>(2, 32 / sizeof(T));

  T* items_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

}  // namespace lathe
