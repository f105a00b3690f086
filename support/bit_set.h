// A fixed-size set of small numbers that, unlike std::bitset, can list its members quickly.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace lathe {

/// `Member` is an enumeration whose values lie below `kCapacity`.
template <typename Member, size_t kCapacity>
class BitSet {
 public:
  static constexpr size_t kWords = (kCapacity + 63) / 64;

  constexpr BitSet() = default;
  constexpr BitSet(std::initializer_list<Member> members) {
    for (const Member member : members) insert(member);
  }

  /// Every member from `first` to `last`, both included.
  static constexpr BitSet range(Member first, Member last) {
    BitSet set;
    for (auto at = static_cast<size_t>(first); at <= static_cast<size_t>(last); ++at) {
      set.insert(static_cast<Member>(at));
    }
    return set;
  }

  constexpr bool contains(Member member) const {
    return (words_[wordOf(member)] & bitOf(member)) != 0;
  }
  constexpr void insert(Member member) { words_[wordOf(member)] |= bitOf(member); }
  constexpr void erase(Member member) { words_[wordOf(member)] &= ~bitOf(member); }

  constexpr bool empty() const { return *this == BitSet(); }
  constexpr unsigned size() const {
    unsigned count = 0;
    for (const uint64_t word : words_) count += std::popcount(word);
    return count;
  }

  /// Members 64 * `index` and up, for searches that combine several sets without copying them.
  constexpr uint64_t word(size_t index) const { return words_[index]; }

  template <typename Visit>
  constexpr void forEach(Visit visit) const {
    for (size_t index = 0; index < kWords; ++index) {
      for (uint64_t rest = words_[index]; rest != 0; rest &= rest - 1) {
        visit(static_cast<Member>(index * 64 + std::countr_zero(rest)));
      }
    }
  }

  constexpr BitSet& operator|=(const BitSet& other) {
    for (size_t at = 0; at < kWords; ++at) words_[at] |= other.words_[at];
    return *this;
  }
  constexpr BitSet& operator&=(const BitSet& other) {
    for (size_t at = 0; at < kWords; ++at) words_[at] &= other.words_[at];
    return *this;
  }
  constexpr BitSet& operator-=(const BitSet& other) {
    for (size_t at = 0; at < kWords; ++at) words_[at] &= ~other.words_[at];
    return *this;
  }
  friend constexpr BitSet operator|(BitSet lhs, const BitSet& rhs) { return lhs |= rhs; }
  friend constexpr BitSet operator&(BitSet lhs, const BitSet& rhs) { return lhs &= rhs; }
  friend constexpr BitSet operator-(BitSet lhs, const BitSet& rhs) { return lhs -= rhs; }
  constexpr bool operator==(const BitSet&) const = default;

 private:
  static constexpr size_t wordOf(Member member) { return static_cast<size_t>(member) / 64; }
  static constexpr uint64_t bitOf(Member member) {
    return uint64_t{1} << (static_cast<size_t>(member) % 64);
  }

  std::array<uint64_t, kWords> words_{};
};

}  // namespace lathe
