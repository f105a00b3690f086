// Builds legal code on whole vector registers, with lanes of 8 to 64 bits. A port derives from it
// to say what its instructions can do; this class spells out the rest in terms of those.
//
// A *mask* is a register each of whose lanes is all ones or all zeros.
#pragma once

#include <span>

#include "isel/legalize/rewriter.h"
#include "isel/legalize/vector/constants.h"
#include "isel/legalize/vector/pattern.h"
#include "support/vector.h"

namespace lathe::isel {

constexpr mir::Type registerType(unsigned bits, unsigned laneBits) {
  return mir::Type::vector(bits / laneBits, mir::Type::scalar(laneBits));
}

/// What happens to a lane as its width doubles or halves.
enum class Resize : uint8_t {
  /// Zero extension, or truncation.
  Unsigned,
  /// Sign extension.
  Signed,
  Mask,
  /// Between float and double.
  Float,
  /// Between a signed 32-bit integer and a double.
  IntegerAndDouble,
};

class VectorUnit {
 public:
  using Value = mir::Value;
  using Type = mir::Type;
  using Inputs = std::initializer_list<Value>;

  explicit VectorUnit(Rewriter& rewriter) : r(rewriter) {}
  virtual ~VectorUnit() = default;

  /// Forgets the last function's values.
  void reset() {
    recentConstants_.clear();
    bounds_.clear();
  }

  // Making registers and taking them apart (unit.cpp).

  Type typeOf(Value value) const { return r.typeOf(value); }
  unsigned laneBitsOf(Value value) const { return typeOf(value).elementBits(); }
  bool isWide(Value value) const { return typeOf(value).bits() > 128; }
  /// The same bits in lanes of another width.
  Value as(unsigned laneBits, Value value);
  Value constant(Type type, const VectorBits& bits);
  Value constant(Type type, int64_t everyLane);
  Value constantByLane(Type type, auto bitsAt) {
    VectorBits bits;
    for (unsigned at = 0; at < type.lanes(); ++at) bits.setLane(type.elementBits(), at, bitsAt(at));
    return constant(type, bits);
  }
  std::optional<VectorBits> bitsOf(Value value) const {
    return constantBitsOf(r.function(), value);
  }
  /// The scalar that is in every lane, if that is known.
  Value splatOf(Value value);
  /// Lanes that are missing at the end are undefined.
  Value build(Type type, std::span<const Value> lanes);
  Value splat(Type type, Value element);
  /// Whether the lanes of a 128-bit register are known as scalars, so that reading one is free.
  bool hasKnownLanes(Value value) const;
  Value extract(Value value, unsigned lane);
  Value insert(Value value, unsigned lane, Value element);
  Halves halvesOf(Value wide);
  Value join(Value low, Value high);
  /// A legal generic instruction.
  Value emit(mir::Opcode opcode, Type type, std::span<const mir::Operand> inputs);

  // Computing (unit_arithmetic.cpp).

  /// An opcode whose inputs and result have one type. It gives none if that is better done lane by
  /// lane, or if an input is none. Sums, logic and shifts by a constant never give none.
  Value apply(mir::Opcode opcode, Value first, Value second = {}, Value third = {});
  Value apply(mir::Opcode opcode, Value lhs, int64_t rhs) {
    return lhs ? apply(opcode, lhs, constant(typeOf(lhs), rhs)) : lhs;
  }
  Value invert(Value value) { return apply(mir::G_XOR, value, -1); }
  Value blend(Value mask, Value ifSet, Value ifClear);
  /// Of 128-bit registers, in lanes of the pattern's width. The result has the first one's type.
  Value shuffle(Value first, Value second, Pattern pattern);

  // What a port provides. Those with a body here have a general way.

  /// A mask. Floats have 32 or 64 bits.
  virtual Value compare(mir::Predicate predicate, Value lhs, Value rhs) = 0;
  /// One half of the lanes of a 128-bit register, in another such.
  virtual Value widen(Resize resize, Value value, bool isHigh) = 0;
  /// All of them in a 256-bit register; none if the halves are as quick.
  virtual Value widenWhole(Resize /*resize*/, Value /*value*/) { return {}; }
  /// The lanes of two 128-bit registers in one.
  virtual Value narrow(Resize resize, Value low, Value high);
  /// The lesser or greater of floats that are no NaNs, and of which any zero will do. None if the
  /// exact way is as quick.
  virtual Value orderedExtreme(bool /*isLesser*/, Value /*lhs*/, Value /*rhs*/) { return {}; }
  /// An s32 with a bit for each lane of a 128-bit mask, and zeros above.
  virtual Value bitsOfMask(Value mask) = 0;
  /// A 128-bit register whose first lane combines all; none if no instruction does that.
  virtual Value combineLanes(mir::Opcode /*step*/, Value /*value*/) { return {}; }
  /// Gives the result of one that is not legal as it is, or refuses it.
  virtual Value lowerIntrinsic(mir::Inst inst) = 0;

 protected:
  /// A register's lanes, as signed numbers, are those of `source` held between two bounds.
  struct Clamp {
    Value source;
    int64_t least = 0;
    int64_t most = 0;
  };

  /// The port's own way to `apply` an opcode that is not legal; none leaves it to the general one.
  virtual Value expand(mir::Opcode opcode, Value first, Value second) = 0;
  /// The pattern reads the first input, is in the widest lanes that can express it, and is not the
  /// identity. The inputs have such lanes, and are the same if only one is read.
  virtual Value permute(Value first, Value second, const Pattern& pattern) = 0;
  /// `blend`, once the cases that logic does better are out of the way.
  virtual Value mix(Value mask, Value ifSet, Value ifClear) = 0;
  /// These two are for ports with 256-bit registers.
  virtual Halves cutInHalves(Value /*wide*/) { r.refuse(); }
  virtual Value joinHalves(Value /*low*/, Value /*high*/) { r.refuse(); }

  /// One of the port's instructions, as an intrinsic. With no type it has no result.
  Value emitIntrinsic(mir::IntrinsicId intrinsic, Type type, std::span<const Value> inputs,
                      bool hasEffect);
  Value applyToHalves(mir::Opcode opcode, Value first, Value second, Value third);
  Value number(int64_t immediate) { return r.constant(mir::s32, immediate); }
  std::optional<int64_t> splatNumberOf(Value value);
  /// Looks through minima and maxima with constants.
  Clamp clampOf(Value value, int depth = 0);
  /// Looks through bit casts between vectors.
  Value uncast(Value value) const;
  /// The mask of the lanes that the pattern takes from its second input.
  Value maskOfSecond(const Pattern& pattern);

  Rewriter& r;

 private:
  /// How far to look through a chain of casts or inversions, each of which may have its users.
  static constexpr int kMostLinks = 8;

  struct KnownConstant {
    VectorBits bits;
    Value value;
  };

  /// A minimum or maximum with a constant that took several instructions.
  struct Bound {
    Value result;
    mir::Opcode opcode;
    Value input;
    Value limit;
  };

  Value foldConstants(mir::Opcode opcode, Value lhs, Value rhs);
  Value spellOut(mir::Opcode opcode, Value first, Value second, Value third);

  /// So that equal constants share a register.
  Vector<KnownConstant> recentConstants_;
  Vector<Bound> bounds_;
};

}  // namespace lathe::isel
