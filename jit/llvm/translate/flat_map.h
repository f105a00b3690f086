// An open-addressing map for the addresses of LLVM's objects. Emptying it takes constant time, and
// each use touches a part of its memory in proportion to that use alone.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "support/vector.h"

namespace lathe::jit::translate {

/// `Key` is a pointer, or has a `hash()`. Objects that lie side by side get slots side by side,
/// which spares cache misses; `kSpacingLog2` says how many bytes apart they usually are.
template <typename Key, typename Mapped, unsigned kSpacingLog2 = 4>
class FlatMap {
 public:
  FlatMap() { reset(); }

  void reset(size_t expectedSize = 0) {
    const size_t capacity = std::bit_ceil(std::max(kLeastCapacity, 2 * expectedSize));
    if (++generation_ == 0) {
      slots_.clear();
      generation_ = 1;
    }
    if (slots_.size() < capacity) slots_.resize(capacity);
    mask_ = capacity - 1;
    room_ = capacity / 2;
  }

  /// Null if the key is absent. Good until the next `insert`.
  const Mapped* find(const Key& key) const {
    for (uint64_t at = hashOf(key) >> kSpacingLog2;; at += stepOf(key)) {
      const Slot& slot = slots_[at & mask_];
      if (slot.generation != generation_) return nullptr;
      if (slot.key == key) return &slot.mapped;
    }
  }

  /// The key must be absent.
  void insert(const Key& key, Mapped mapped) {
    if (room_ == 0) [[unlikely]] {
      grow();
    }
    --room_;
    uint64_t at = hashOf(key) >> kSpacingLog2;
    while (slots_[at & mask_].generation == generation_) at += stepOf(key);
    slots_[at & mask_] = {key, generation_, mapped};
  }

  /// Calls `make` for a key that is absent. `make` may insert other keys.
  template <typename Make>
  Mapped findOrMake(const Key& key, Make make) {
    if (const Mapped* known = find(key)) return *known;
    const Mapped made = make();
    insert(key, made);
    return made;
  }

 private:
  static constexpr size_t kLeastCapacity = 128;

  /// It is empty unless its generation is the map's.
  struct Slot {
    Key key{};
    uint32_t generation = 0;
    Mapped mapped{};
  };

  static uint64_t hashOf(const Key& key) {
    if constexpr (std::is_pointer_v<Key>) {
      return std::bit_cast<uintptr_t>(key);
    } else {
      return key.hash();
    }
  }

  /// Neighbours fill long runs of slots, so a collision jumps away. An odd step visits every slot.
  static uint64_t stepOf(const Key& key) { return (hashOf(key) * 0x9e3779b97f4a7c15 >> 32) | 1; }

  [[gnu::noinline]] void grow() {
    moving_.clear();
    for (size_t at = 0; at <= mask_; ++at) {
      if (slots_[at].generation == generation_) moving_.push_back(slots_[at]);
    }
    reset(4 * moving_.size());
    for (const Slot& slot : moving_) insert(slot.key, slot.mapped);
  }

  Vector<Slot> slots_;
  Vector<Slot> moving_;
  size_t mask_ = 0;
  size_t room_ = 0;
  uint32_t generation_ = 0;
};

}  // namespace lathe::jit::translate
