// Which registers a wave's memory instructions have yet to write. A result counts as there only
// when an `s_waitcnt` has guaranteed it, however the memory system might order its replies.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "tools/simulator/statement.h"

namespace lathe::tools::gpu {

/// Only gfx12 counts scalar loads apart from LDS.
enum Counter : uint8_t { VmCount, LgkmCount, KmCount };
inline constexpr std::array kCounters = {VmCount, LgkmCount, KmCount};

/// How one instruction shows in each counter.
struct Counting {
  enum Order : uint8_t { Uncounted, InOrder, OutOfOrder };
  std::array<Order, 3> in{};
};

inline constexpr Counting kVectorMemory = {{Counting::InOrder, Counting::Uncounted}};
inline constexpr Counting kLdsAccess = {{Counting::Uncounted, Counting::InOrder}};

class Scoreboard {
 public:
  explicit Scoreboard(bool hasSplitCounters) : hasSplitCounters_(hasSplitCounters) {}

  void issueScalar(const Operand& result);
  /// Records an instruction and the registers that it will write, if `result` names any. Fails if
  /// it might overtake an earlier write to them.
  void issue(Counting counting, const Operand& result = {});
  void wait(Counter counter, uint64_t mostOutstanding);

  /// Fails if the register has yet to be written.
  void check(unsigned index) const {
    if (writers_[index] != 0) refuse(index);
  }

 private:
  struct Pending {
    unsigned first;
    unsigned count;
    /// A counter that has been waited for becomes `Uncounted`.
    Counting counting;
    std::array<uint64_t, 3> ticket;

    bool writes(unsigned index) const { return index - first < count; }
  };

  [[noreturn]] void refuse(unsigned index) const;
  bool followsWritersOf(unsigned index, Counting counting) const;

  bool hasSplitCounters_;
  std::vector<Pending> pending_;
  /// How many in-order instructions each counter has seen.
  std::array<uint64_t, 3> issued_{};
  uint16_t writers_[RegisterCount] = {};
};

}  // namespace lathe::tools::gpu
