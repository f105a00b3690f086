// DPP: a vector instruction's first source comes from other lanes, in a fixed pattern.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tools/simulator/statement.h"
#include "tools/simulator/wave.h"

namespace lathe::tools::gpu {

class LanePattern {
 public:
  /// Takes the statement's DPP modifiers, if it has any.
  static std::optional<LanePattern> takeFrom(Statement& statement);

  /// Moves the values between lanes, and returns the lanes that the instruction still writes.
  uint64_t apply(Lanes& values, uint64_t exec) const;

 private:
  /// Negative for a lane that has no source.
  std::array<int8_t, kMostLanes> sources_{};
  uint64_t enabled_ = 0;
  /// A lane without a source reads zero, where it would otherwise be left out.
  bool fillsWithZero_ = false;
  bool readsInactiveLanes_ = false;
};

}  // namespace lathe::tools::gpu
