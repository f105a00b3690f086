// A table whose items never move. One thread may add to it while others read what they were told
// of.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <memory>

#include "support/index.h"

namespace lathe {

/// The items are in chunks, each twice as large as the one before.
template <typename Id, typename T>
class StableTable {
 public:
  T& operator[](Id id) { return at(id); }
  const T& operator[](Id id) const { return at(id); }

  Id add(T item) {
    const Id id(size());
    const auto [chunk, offset] = locate(id);
    if (!chunks_[chunk]) chunks_[chunk] = std::make_unique<Chunk>(size_t{kFirstChunk} << chunk);
    chunks_[chunk][offset] = std::move(item);
    size_.store(id.index() + 1, std::memory_order_relaxed);
    return id;
  }
  /// Keeps the memory. No other thread may be reading.
  void clear() { size_.store(0, std::memory_order_relaxed); }

  uint32_t size() const { return size_.load(std::memory_order_relaxed); }
  bool contains(Id id) const { return id.index() < size(); }
  IndexRange<Id> ids() const { return {0, size()}; }

 private:
  using Chunk = T[];  // NOLINT(modernize-avoid-c-arrays): its length is not a constant.
  static constexpr uint32_t kFirstChunk = 4;

  static std::pair<unsigned, uint32_t> locate(Id id) {
    const uint32_t shifted = id.index() + kFirstChunk;
    const unsigned chunk = std::bit_width(shifted) - std::bit_width(kFirstChunk);
    return {chunk, shifted - (kFirstChunk << chunk)};
  }
  T& at(Id id) const {
    assert(contains(id));
    const auto [chunk, offset] = locate(id);
    return chunks_[chunk][offset];
  }

  std::array<std::unique_ptr<Chunk>, 30> chunks_;
  std::atomic<uint32_t> size_ = 0;
};

}  // namespace lathe
