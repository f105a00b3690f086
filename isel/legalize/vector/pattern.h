// What a shuffle of one or two 128-bit registers does, and the questions that ports ask of it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace lathe::isel {

/// For each lane of the result, a lane of the first input, or from `size()` on of the second.
class Pattern {
 public:
  static constexpr int kAny = -1;

  Pattern(int size, auto laneAt) : size_(size) {
    for (int at = 0; at < size; ++at) lanes_[at] = static_cast<int16_t>(laneAt(at));
  }

  int size() const { return size_; }
  unsigned laneBits() const { return 128 / size_; }
  int operator[](int at) const { return lanes_[at]; }
  void set(int at, int lane) { lanes_[at] = static_cast<int16_t>(lane); }

  bool readsFirst() const { return readsFrom(0); }
  bool readsSecond() const { return readsFrom(size_); }

  /// A pattern that reads one input matches as if that were both.
  bool matches(auto laneAt) const {
    const int limit = readsSecond() ? 2 * size_ : size_;
    for (int at = 0; at < size_; ++at) {
      if (lanes_[at] != kAny && lanes_[at] != laneAt(at) % limit) return false;
    }
    return true;
  }
  bool isIdentity() const {
    return matches([](int at) { return at; });
  }
  /// Takes lanes from each input in turn, starting with lane `first` of both.
  bool interleavesFrom(int first) const {
    return matches([&](int at) { return first + at / 2 + at % 2 * size_; });
  }
  bool takesEveryOtherFrom(int first) const {
    return matches([&](int at) { return first + 2 * at; });
  }
  /// Where it starts, if it is a run of lanes that starts in the first input.
  std::optional<int> startOfRun() const {
    const int at = firstChosen();
    const int start = (lanes_[at] - at + size_) % size_;
    return matches([&](int each) { return start + each; }) ? std::optional(start) : std::nullopt;
  }
  std::optional<int> repeatedLane() const {
    const int lane = lanes_[firstChosen()];
    return matches([&](int /*at*/) { return lane; }) ? std::optional(lane) : std::nullopt;
  }

  /// The same for the inputs the other way round.
  Pattern swapped() const {
    return {size_, [&](int at) { return lanes_[at] == kAny ? kAny : lanes_[at] ^ size_; }};
  }
  /// What it takes from input 0 or 1 alone.
  Pattern partFrom(int input) const {
    return {size_, [&](int at) {
              return lanes_[at] != kAny && lanes_[at] / size_ == input ? lanes_[at] % size_ : kAny;
            }};
  }
  /// The same in lanes of twice the width, if it keeps pairs together.
  std::optional<Pattern> widened() const {
    bool keepsPairs = size_ > 2;
    const Pattern wide(size_ / 2, [&](int at) {
      const int low = lanes_[2 * at];
      const int high = lanes_[2 * at + 1];
      const int pair = std::max(low, high) / 2;
      keepsPairs &= (low == kAny || low == 2 * pair) && (high == kAny || high == 2 * pair + 1);
      return low == kAny && high == kAny ? kAny : pair;
    });
    return keepsPairs ? std::optional(wide) : std::nullopt;
  }
  Pattern inBytes() const {
    const int bytes = 16 / size_;
    return {16, [&](int at) {
              return lanes_[at / bytes] == kAny ? kAny : lanes_[at / bytes] * bytes + at % bytes;
            }};
  }

 private:
  bool readsFrom(int first) const {
    return std::any_of(lanes_.begin(), lanes_.begin() + size_,
                       [&](int lane) { return lane >= first && lane < first + size_; });
  }
  int firstChosen() const {
    int at = 0;
    while (at + 1 < size_ && lanes_[at] == kAny) ++at;
    return at;
  }

  std::array<int16_t, 16> lanes_{};
  int size_;
};

}  // namespace lathe::isel
