// Runs a row of the vector unit in every active lane, with all that an encoding can add: parts of
// registers, input and output modifiers, DPP, and the wave's rounding and denormal modes.
#pragma once

#include <optional>

#include "tools/simulator/lane_pattern.h"
#include "tools/simulator/operation.h"
#include "tools/simulator/wave.h"

namespace lathe::tools::gpu {

struct VectorInstruction {
  /// What becomes of the rest of a register when only a part is the result.
  enum class Rest : uint8_t { Cleared, SignExtended, Kept };

  struct Outcome {
    Lanes values;
    uint64_t flags = 0;
    uint64_t written = 0;
  };

  Operation operation;
  /// The type that the row computes in.
  Type type;
  Operand result;
  Rest rest = Rest::Cleared;
  Operand sources[3];
  unsigned sourceCount = 0;
  Operand flagsIn;
  Operand flagsOut;
  bool writesExec = false;
  bool clamps = false;
  double outputScale = 1;
  /// As `Lane::option`.
  unsigned option = 0;
  /// As `Wave::indexedOperands`.
  unsigned indexedOperands = 0;
  std::optional<LanePattern> pattern;

  /// The two steps are apart so that a pair of instructions can both read before either writes.
  void compute(Wave& wave, Outcome& outcome) const { compute(wave, wave.exec(), outcome); }
  void compute(Wave& wave, uint64_t lanes, Outcome& outcome) const;
  void commit(Wave& wave, Outcome& outcome) const;

 private:
  Operand located(Wave& wave, Operand operand, unsigned position) const;
  uint64_t finish(double real, const Mode& mode) const;
};

}  // namespace lathe::tools::gpu
