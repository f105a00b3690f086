// A few words that threads read with no lock while one thread at a time replaces them: a sequence
// lock. A reader that meets a write tries again.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

namespace lathe::runtime {

template <typename T>
class SeqLocked {
 public:
  struct Snapshot {
    T value;
    uint64_t version;
  };

  /// Odd during a write.
  uint64_t version() const { return version_; }

  Snapshot load() const {
    while (true) {
      const uint64_t before = version_;
      Words words;
      for (size_t at = 0; at < words.size(); ++at) words[at] = words_[at];
      if (before % 2 == 0 && before == version_) return {std::bit_cast<T>(words), before};
    }
  }

  void store(const T& value) {
    const auto words = std::bit_cast<Words>(value);
    ++version_;
    for (size_t at = 0; at < words.size(); ++at) words_[at] = words[at];
    ++version_;
  }

 private:
  static constexpr size_t kWordCount = sizeof(T) / sizeof(uint64_t);
  using Words = std::array<uint64_t, kWordCount>;

  std::atomic<uint64_t> version_ = 0;
  std::array<std::atomic<uint64_t>, kWordCount> words_{};
};

}  // namespace lathe::runtime
