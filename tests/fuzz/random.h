// Choices that are the same for a seed on every machine, which <random>'s distributions are not.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace lathe::fuzz {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  __uint128_t wideBits() {
    const __uint128_t high = bits();
    return high << 64 | bits();
  }
  unsigned below(size_t limit) { return static_cast<unsigned>(engine_() % limit); }
  bool oneIn(unsigned count) { return below(count) == 0; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <typename T>
  const T& among(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace lathe::fuzz
