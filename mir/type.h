// GlobalISel's low-level types: scalars (s32), pointers (p0) and vectors of either (<4 x s32>).
// A type gives a size and a shape. It does not say integer or float; opcodes and signatures do.
#pragma once

#include <cstdint>
#include <string>

namespace lathe::mir {

class Type {
 public:
  static constexpr unsigned kMaxScalarBits = 0xffff;
  static constexpr unsigned kMaxLanes = 1024;
  static constexpr unsigned kMaxAddressSpace = 30;

  /// No type; it is false.
  constexpr Type() = default;

  static constexpr Type scalar(unsigned bits) { return Type(bits); }
  static constexpr Type pointer(unsigned addressSpace, unsigned bits = 64) {
    return Type(bits | (addressSpace + 1) << kPointerShift);
  }
  /// Of a GPU's address spaces, some have pointers of other sizes.
  static constexpr Type pointerInto(unsigned addressSpace) {
    switch (addressSpace) {
      case 3:
      case 5: return pointer(addressSpace, 32);
      case 7: return pointer(addressSpace, 160);
      case 8: return pointer(addressSpace, 128);
      default: return pointer(addressSpace);
    }
  }
  /// As in GlobalISel, a vector of one lane is its element.
  static constexpr Type vector(unsigned lanes, Type element) {
    return Type(element.raw_ | (lanes - 1) << kLanesShift);
  }

  constexpr explicit operator bool() const { return raw_ != 0; }
  constexpr bool isScalar() const { return raw_ != 0 && raw_ <= kMaxScalarBits; }
  constexpr bool isPointer() const { return !isVector() && raw_ > kMaxScalarBits; }
  constexpr bool isVector() const { return raw_ >> kLanesShift != 0; }

  constexpr unsigned lanes() const { return (raw_ >> kLanesShift) + 1; }
  constexpr Type element() const { return Type(raw_ & ((1U << kLanesShift) - 1)); }
  constexpr unsigned elementBits() const { return raw_ & kMaxScalarBits; }
  constexpr unsigned bits() const { return elementBits() * lanes(); }
  /// The bytes that a load or store of this type touches.
  constexpr unsigned bytes() const { return (bits() + 7) / 8; }
  /// Of a pointer, or a vector of pointers.
  constexpr unsigned addressSpace() const { return (element().raw_ >> kPointerShift) - 1; }
  /// The same number of lanes of another element.
  constexpr Type withElement(Type other) const { return vector(lanes(), other); }

  /// Distinct for each type, for hashing.
  constexpr uint32_t raw() const { return raw_; }
  constexpr bool operator==(const Type&) const = default;

 private:
  static constexpr unsigned kPointerShift = 16;
  static constexpr unsigned kLanesShift = 21;

  constexpr explicit Type(uint32_t raw) : raw_(raw) {}

  uint32_t raw_ = 0;
};

inline constexpr Type s1 = Type::scalar(1);
inline constexpr Type s8 = Type::scalar(8);
inline constexpr Type s16 = Type::scalar(16);
inline constexpr Type s32 = Type::scalar(32);
inline constexpr Type s64 = Type::scalar(64);
inline constexpr Type s128 = Type::scalar(128);
inline constexpr Type p0 = Type::pointer(0);
// A GPU's global, shared (LDS), constant and private memory. There p0 reaches any of them.
inline constexpr Type p1 = Type::pointerInto(1);
inline constexpr Type p3 = Type::pointerInto(3);
inline constexpr Type p4 = Type::pointerInto(4);
inline constexpr Type p5 = Type::pointerInto(5);
// A place in a buffer, and the descriptor of a buffer.
inline constexpr Type p7 = Type::pointerInto(7);
inline constexpr Type p8 = Type::pointerInto(8);

/// Writes the type as MIR text spells it.
void appendTo(std::string& text, Type type);

}  // namespace lathe::mir
