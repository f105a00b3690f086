// Holds a vector of any length in vector registers: a short one in the low lanes of one, a long one
// in several. A vector of pointers is held as 64-bit integers, and one of s1 as masks, whose lanes
// stay as wide as what was compared until a user wants them otherwise.
#pragma once

#include <optional>

#include "isel/legalize/vector/unit.h"

namespace lathe::isel {

class Packer {
 public:
  using Value = mir::Value;
  using Type = mir::Type;
  /// Of one type, in scratch memory. Lanes past the vector's end hold anything.
  using Registers = std::span<Value>;

  explicit Packer(Rewriter& rewriter) : r(rewriter), unit(rewriter.vectorUnit()) {}

  static bool isMask(Type type) { return type.isVector() && type.element() == mir::s1; }
  /// Whether vector registers can hold it. Any other vector is a list of scalars.
  static bool holds(Type type);

  /// The registers for a vector of this many lanes: the widest that it half fills.
  Type registerTypeFor(Type vector, unsigned laneBits) const;
  /// The width of its lanes in registers. A mask that is in none yet gets one register.
  unsigned laneBitsOf(Value vector) const;
  static unsigned usualLaneBitsOf(Type type);

  /// `laneBits` can differ from the type's own only for a mask.
  Registers registersOf(Value vector, unsigned laneBits);
  Registers registersOf(Value vector) { return registersOf(vector, laneBitsOf(vector)); }
  /// The same, in registers of 128 bits.
  Registers narrowRegistersOf(Value vector, unsigned laneBits);
  Registers narrowRegistersOf(Value vector) {
    return narrowRegistersOf(vector, laneBitsOf(vector));
  }
  /// Takes registers of either width. None if one of them is.
  Value assemble(Type type, std::span<const Value> registers);

  /// Doubles or halves the lanes of 128-bit registers until they have `laneBits`. The last step
  /// may give wide registers.
  Registers resize(Resize how, Registers registers, unsigned lanes, unsigned laneBits);
  /// Registers of 128 bits, as many as hold `lanes`.
  Registers halved(std::span<const Value> registers, unsigned lanes);

  /// Puts a list of scalars in registers here, so that no user in a loop has to.
  Value settled(Value vector);
  std::span<Value> lanesOf(Value vector);
  /// An s64 with a bit for each lane of a mask of at most 64, and zeros above.
  Value bitsOfMask(Value mask);
  /// As `Rewriter::recut`; false leaves it to that.
  bool recut(std::span<const Value> values, Type type, std::span<Value> pieces);

  Rewriter& r;
  VectorUnit& unit;

 private:
  Registers fromLanes(Value vector, unsigned laneBits);
  Registers regrouped(std::span<const Value> registers, Type vector);
  Registers registersOfBits(std::span<const Value> values);
  Value maskOfBits(Type type, Value bits);
};

/// Does an instruction on vectors in their registers. None leaves it to be done lane by lane.
std::optional<Outcome> pack(Rewriter& r, mir::Inst inst);

// Its families. Each gives no value where `pack` gives none.

mir::Value packConversion(Packer& p, mir::Inst inst);
/// Lane accesses, shuffles and reductions.
mir::Value packAcrossLanes(Packer& p, mir::Inst inst);

}  // namespace lathe::isel
