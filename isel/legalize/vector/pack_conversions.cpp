// Conversions of vectors in registers. Lanes change their width in steps of a factor of two.
#include <algorithm>

#include "isel/legalize/vector/packer.h"

namespace lathe::isel {

using namespace mir;
using Registers = Packer::Registers;

namespace {

/// A vector on its way through a conversion. It has no registers once a step has failed.
class Conversion {
 public:
  Conversion(Packer& p, Value input, unsigned laneBits)
      : p_(p), lanes_(p.r.typeOf(input).lanes()), registers_(p.registersOf(input, laneBits)) {}

  Conversion& resize(Resize how, unsigned laneBits) {
    if (registers_.empty() || p_.unit.laneBitsOf(registers_[0]) == laneBits) return *this;
    registers_ = p_.resize(how, p_.halved(registers_, lanes_), lanes_, laneBits);
    return *this;
  }

  Conversion& apply(Opcode opcode, auto... constant) {
    for (Value& each : registers_) each = p_.unit.apply(opcode, each, int64_t{constant}...);
    if (std::ranges::find(registers_, Value()) != registers_.end()) registers_ = {};
    return *this;
  }

  /// Makes a mask of each lane's lowest bit.
  Conversion& spreadLowestBit() {
    for (Value& each : registers_) {
      const Value one = p_.unit.constant(p_.r.typeOf(each), 1);
      each = p_.unit.compare(Predicate::Eq, p_.unit.apply(G_AND, each, one), one);
    }
    return *this;
  }

  Value finish(Type type) { return registers_.empty() ? Value() : p_.assemble(type, registers_); }

 private:
  Packer& p_;
  unsigned lanes_;
  Registers registers_;
};

/// To `bits` at least.
Conversion extended(Packer& p, Value input, bool isSigned, unsigned bits) {
  const Type type = p.r.typeOf(input);
  if (Packer::isMask(type)) {
    Conversion flags(p, input, bits);
    return isSigned ? flags : flags.apply(G_LSHR, bits - 1);
  }
  return Conversion(p, input, type.elementBits())
      .resize(isSigned ? Resize::Signed : Resize::Unsigned, std::max(bits, type.elementBits()));
}

Value toFloat(Packer& p, Opcode opcode, Type type, Value input) {
  const unsigned from = p.r.typeOf(input).elementBits();
  const unsigned to = type.elementBits();
  // Going by way of a double would round twice.
  if (to < 32 || from > to) return {};
  const bool isSigned = opcode == G_SITOFP;
  if (from == to) return Conversion(p, input, from).apply(opcode).finish(type);
  if (from == 32 && !isSigned) {
    // Below the exponent of 2^52, the low bits of a double count ones.
    constexpr int64_t kTwoTo52 = 0x4330'0000'0000'0000;
    return extended(p, input, false, 64).apply(G_OR, kTwoTo52).apply(G_FSUB, kTwoTo52).finish(type);
  }
  Conversion words = extended(p, input, isSigned, 32);
  return (to == 32 ? words.apply(G_SITOFP) : words.resize(Resize::IntegerAndDouble, 64))
      .finish(type);
}

/// What is out of range gives any value, so a narrow result may come from a signed word.
Value toInteger(Packer& p, Opcode opcode, Type type, Value input) {
  const unsigned from = p.r.typeOf(input).elementBits();
  const unsigned to = type.elementBits();
  if (from < 32 || to == 1) return {};
  Conversion number(p, input, from);
  if (to > 32 || (to == 32 && opcode == G_FPTOUI)) {
    number.resize(Resize::Float, std::max(from, to)).apply(opcode);
  } else if (from == 32) {
    number.apply(G_FPTOSI);
  } else {
    number.resize(Resize::IntegerAndDouble, 32);
  }
  return number.resize(Resize::Unsigned, to).finish(type);
}

}  // namespace

Value packConversion(Packer& p, Inst inst) {
  const Value input = inst.use(0);
  const Type type = p.r.typeOf(inst.def());
  const unsigned from = p.r.typeOf(input).elementBits();
  const unsigned to = type.elementBits();
  switch (inst.opcode) {
    case G_ZEXT:
    case G_ANYEXT:
    case G_SEXT: return extended(p, input, inst.opcode == G_SEXT, to).finish(type);
    case G_TRUNC:
      if (to == 1) return Conversion(p, input, from).spreadLowestBit().finish(type);
      return Conversion(p, input, from).resize(Resize::Unsigned, to).finish(type);
    case G_FPEXT:
    case G_FPTRUNC:
      if (std::min(from, to) != 32) return {};
      return Conversion(p, input, from).resize(Resize::Float, to).finish(type);
    case G_SITOFP:
    case G_UITOFP: return toFloat(p, inst.opcode, type, input);
    case G_FPTOSI:
    case G_FPTOUI: return toInteger(p, inst.opcode, type, input);
    default: return {};
  }
}

}  // namespace lathe::isel
