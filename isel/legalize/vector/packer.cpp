#include "isel/legalize/vector/packer.h"

#include <algorithm>
#include <bit>

namespace lathe::isel {

using namespace mir;
using Registers = Packer::Registers;

namespace {

bool isLaneWidth(unsigned bits) { return bits >= 8 && bits <= 64 && std::has_single_bit(bits); }

size_t registersFor(unsigned lanes, Type type) { return (lanes + type.lanes() - 1) / type.lanes(); }

}  // namespace

bool Packer::holds(Type type) {
  const Type element = type.element();
  return type.isVector() &&
         (element == s1 || element == p0 || (element.isScalar() && isLaneWidth(element.bits())));
}

Type Packer::registerTypeFor(Type vector, unsigned laneBits) const {
  const bool isLong = vector.lanes() * laneBits > 128;
  return registerType(isLong ? r.rules().vectors.widestBits : 128, laneBits);
}

unsigned Packer::usualLaneBitsOf(Type type) {
  return isMask(type) ? std::max(128 / std::bit_ceil(type.lanes()), 8U) : type.elementBits();
}

unsigned Packer::laneBitsOf(Value vector) const {
  const Registers held = r.registersIn(vector);
  return held.empty() ? usualLaneBitsOf(r.typeOf(vector)) : unit.laneBitsOf(held[0]);
}

Registers Packer::fromLanes(Value vector, unsigned laneBits) {
  const Type type = registerTypeFor(r.typeOf(vector), laneBits);
  const bool holdsFlags = isMask(r.typeOf(vector));
  const std::span<Value> lanes = r.lanesOf(vector);
  for (Value& lane : lanes) {
    if (holdsFlags) {
      lane = r.resize(G_SEXT, type.element(), lane);
    } else if (r.typeOf(lane).isPointer()) {
      lane = r.cast(G_PTRTOINT, s64, lane);
    }
  }
  const Registers registers = r.scratch(registersFor(lanes.size(), type));
  for (size_t at = 0; at < registers.size(); ++at) {
    const std::span<const Value> rest = lanes.subspan(at * type.lanes());
    registers[at] = unit.build(type, rest.first(std::min<size_t>(rest.size(), type.lanes())));
  }
  return registers;
}

Registers Packer::registersOf(Value vector, unsigned laneBits) {
  const Registers registers = r.registersIn(vector);
  if (registers.empty()) return fromLanes(vector, laneBits);
  if (unit.laneBitsOf(registers[0]) == laneBits) return registers;
  const Type type = r.typeOf(vector);
  return regrouped(resize(Resize::Mask, halved(registers, type.lanes()), type.lanes(), laneBits),
                   type);
}

Registers Packer::narrowRegistersOf(Value vector, unsigned laneBits) {
  return halved(registersOf(vector, laneBits), r.typeOf(vector).lanes());
}

Registers Packer::halved(std::span<const Value> registers, unsigned lanes) {
  const Registers narrow =
      r.scratch(registersFor(lanes, registerType(128, unit.laneBitsOf(registers[0]))));
  size_t next = 0;
  for (const Value each : registers) {
    if (next == narrow.size()) break;
    const Halves halves = unit.isWide(each) ? unit.halvesOf(each) : Halves{each};
    narrow[next++] = halves.low;
    if (halves.high && next < narrow.size()) narrow[next++] = halves.high;
  }
  return narrow;
}

/// In registers of the width that the vector's length calls for.
Registers Packer::regrouped(std::span<const Value> registers, Type vector) {
  const Type type = registerTypeFor(vector, unit.laneBitsOf(registers[0]));
  if (type.bits() == 128) return halved(registers, vector.lanes());
  const Registers wide = r.scratch(registersFor(vector.lanes(), type));
  size_t next = 0;
  for (Value& each : wide) {
    each = registers[next++];
    if (unit.isWide(each)) continue;
    const bool hasHigh = next < registers.size();
    each = unit.join(each, hasHigh ? registers[next++] : r.function().undefined(r.typeOf(each)));
  }
  return wide;
}

Value Packer::assemble(Type type, std::span<const Value> registers) {
  if (std::ranges::find(registers, Value()) != registers.end()) return {};
  const Registers held = regrouped(registers, type);
  return r.typeOf(held[0]) == type ? held[0] : r.vectorIn(type, held);
}

Registers Packer::resize(Resize how, Registers registers, unsigned lanes, unsigned laneBits) {
  for (unsigned bits = unit.laneBitsOf(registers[0]); bits > laneBits; bits /= 2) {
    const Registers fewer = r.scratch((registers.size() + 1) / 2);
    for (size_t at = 0; at < fewer.size(); ++at) {
      const Value low = registers[2 * at];
      const bool hasHigh = 2 * at + 1 < registers.size();
      fewer[at] = unit.narrow(
          how, low, hasHigh ? registers[2 * at + 1] : r.function().undefined(r.typeOf(low)));
    }
    registers = fewer;
  }
  for (unsigned bits = 2 * unit.laneBitsOf(registers[0]); bits <= laneBits; bits *= 2) {
    const Registers more = r.scratch(registersFor(lanes, registerType(128, bits)));
    size_t count = 0;
    for (size_t at = 0; at < registers.size(); ++at) {
      const bool needsHigh = 2 * at + 1 < more.size();
      const Value whole =
          needsHigh && bits == laneBits ? unit.widenWhole(how, registers[at]) : Value();
      more[count++] = whole ? whole : unit.widen(how, registers[at], false);
      if (!whole && needsHigh) more[count++] = unit.widen(how, registers[at], true);
    }
    registers = more.first(count);
  }
  return registers;
}

Value Packer::settled(Value vector) {
  const Type type = r.typeOf(vector);
  if (!holds(type) || isMask(type) || !r.isListOfLanes(vector)) return vector;
  return assemble(type, fromLanes(vector, type.elementBits()));
}

std::span<Value> Packer::lanesOf(Value vector) {
  const Type type = r.typeOf(vector);
  const Registers registers = narrowRegistersOf(vector);
  const unsigned perRegister = r.typeOf(registers[0]).lanes();
  const std::span<Value> lanes = r.scratch(type.lanes());
  Value flags;
  for (unsigned at = 0; at < lanes.size(); ++at) {
    const Value source = registers[at / perRegister];
    if (isMask(type) && !unit.hasKnownLanes(source)) {
      if (at % perRegister == 0) flags = unit.bitsOfMask(source);
      lanes[at] = r.truncate(s1, r.binary(G_LSHR, flags, at % perRegister));
      continue;
    }
    const Value lane = unit.extract(source, at % perRegister);
    lanes[at] = type.element().isPointer() ? r.cast(G_INTTOPTR, p0, lane)
                                           : r.truncate(type.element(), lane);
  }
  return lanes;
}

Value Packer::bitsOfMask(Value mask) {
  const Type type = r.typeOf(mask);
  const Registers registers =
      narrowRegistersOf(mask, std::min(laneBitsOf(mask), usualLaneBitsOf(type)));
  const unsigned perRegister = r.typeOf(registers[0]).lanes();
  Value bits;
  for (size_t at = 0; at < registers.size(); ++at) {
    const Value part = r.resize(G_ZEXT, s64, unit.bitsOfMask(registers[at]));
    bits = at == 0 ? part : r.binary(G_OR, bits, r.binary(G_SHL, part, at * perRegister));
  }
  if (type.lanes() % perRegister == 0) return bits;
  return r.binary(G_AND, bits, r.bitRun(s64, 0, type.lanes()));
}

/// Each lane tests its own bit.
Value Packer::maskOfBits(Type type, Value bits) {
  const unsigned laneBits = std::max(usualLaneBitsOf(type), std::bit_ceil(type.lanes()));
  const Type each = registerTypeFor(type, laneBits);
  const Value everywhere = unit.splat(each, r.truncate(each.element(), bits));
  const Registers registers = r.scratch(registersFor(type.lanes(), each));
  for (size_t at = 0; at < registers.size(); ++at) {
    const Value own = unit.constantByLane(
        each, [&](unsigned lane) { return uint64_t{1} << (at * each.lanes() + lane); });
    registers[at] = unit.compare(Predicate::Eq, unit.apply(G_AND, everywhere, own), own);
  }
  return assemble(type, registers);
}

/// The values side by side in registers with any lanes; empty if they do not line up with those.
Registers Packer::registersOfBits(std::span<const Value> values) {
  const Type type = r.typeOf(values[0]);
  if (type.isVector()) {
    if (!holds(type) || isMask(type) || r.packedBitsOf(values[0])) return {};
    if (values.size() == 1) return registersOf(values[0]);
    return r.rules().fitsRegister(type) ? halved(values, values.size() * type.lanes())
                                        : Registers();
  }
  if (type == s128) {
    const Registers registers = r.scratch(values.size());
    const Type words = registerType(128, 64);
    std::ranges::transform(values, registers.begin(), [&](Value value) {
      if (!r.function().values[value].isRematerializable) {
        return unit.emit(G_BITCAST, words, std::array{Operand(value)});
      }
      const auto [low, high] = r.halvesOf(value);
      return unit.build(words, std::array{low, high});
    });
    return registers;
  }
  if (!type.isScalar() || !isLaneWidth(type.bits()) || values.size() * type.bits() > 128) return {};
  const Registers only = r.scratch(1);
  only[0] = unit.build(registerType(128, type.bits()), values);
  return only;
}

bool Packer::recut(std::span<const Value> values, Type type, std::span<Value> pieces) {
  const Type from = r.typeOf(values[0]);
  const bool isOneToOne = values.size() == 1 && pieces.size() == 1 && from.bits() == type.bits();
  if (isOneToOne && isMask(from) && type.isScalar() && type.bits() <= 64) {
    if (r.registersIn(values[0]).empty()) return false;
    pieces[0] = r.truncate(type, bitsOfMask(values[0]));
    return true;
  }
  if (isOneToOne && isMask(type) && from.isScalar() && from.bits() <= 16) {
    pieces[0] = maskOfBits(type, values[0]);
    return true;
  }

  const bool wantsScalars = type == s128 || (type.isScalar() && isLaneWidth(type.bits()));
  const bool wantsVectors =
      holds(type) && !isMask(type) && (pieces.size() == 1 || r.rules().fitsRegister(type));
  if (!wantsScalars && !wantsVectors) return false;
  Registers registers = registersOfBits(values);
  if (registers.empty()) return false;
  const unsigned laneBits = std::min(type.elementBits(), 64U);
  for (Value& each : registers) each = unit.as(laneBits, each);
  const unsigned lanes = pieces.size() * type.bits() / laneBits;
  if (registers.size() * r.typeOf(registers[0]).lanes() < lanes) return false;
  if (wantsVectors && pieces.size() == 1) {
    pieces[0] = assemble(type, registers);
    return true;
  }

  registers = halved(registers, lanes);
  for (size_t at = 0; at < pieces.size(); ++at) {
    const Registers rest = registers.subspan(at * type.bits() / 128);
    if (wantsVectors) {
      pieces[at] = assemble(type, rest.first(type.bits() / 128));
    } else if (type != s128) {
      pieces[at] = unit.extract(rest[0], at % (128 / laneBits));
    } else if (unit.hasKnownLanes(rest[0])) {
      pieces[at] = r.join(unit.extract(rest[0], 0), unit.extract(rest[0], 1));
    } else {
      pieces[at] = unit.emit(G_BITCAST, s128, std::array{Operand(rest[0])});
    }
  }
  return true;
}

}  // namespace lathe::isel
