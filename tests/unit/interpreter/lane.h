// The plain meaning of each arithmetic opcode, on one lane of up to 128 bits.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "mir/opcode.h"
#include "mir/predicate.h"

namespace lathe::test {

__extension__ using Bits = unsigned __int128;
__extension__ using SignedBits = __int128;
using Quad = __float128;

constexpr Bits maskOf(unsigned bits) { return bits >= 128 ? ~Bits{0} : (Bits{1} << bits) - 1; }
constexpr bool bitAt(Bits bits, unsigned at) { return (bits >> at & 1) != 0; }

Quad floatFrom(Bits bits, unsigned width);
/// Of the nearest float of that width.
Bits bitsOfFloat(Quad number, unsigned width);

inline bool isOneOf(mir::Opcode opcode, std::initializer_list<mir::Opcode> opcodes) {
  return std::ranges::find(opcodes, opcode) != opcodes.end();
}

/// One lane of an instruction: the widths of its result and first input, and its inputs.
struct Step {
  mir::Opcode opcode = mir::G_ADD;
  unsigned width = 0;
  unsigned inputWidth = 0;
  std::array<Bits, 3> in{};
  mir::Predicate predicate = mir::Predicate::Eq;
};

struct LaneResult {
  LaneResult(Bits result, bool overflow = false) : value(result), flag(overflow) {}
  Bits value;
  bool flag;
};

/// None where the result is unspecified.
using Answer = std::optional<LaneResult>;

/// Fails at a division that would trap.
Answer evaluate(const Step& step);

}  // namespace lathe::test
