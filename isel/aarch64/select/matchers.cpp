#include "isel/aarch64/select/matchers.h"

#include <bit>

#include "isel/aarch64/immediates.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

constexpr unsigned kLargestShiftAfterExtension = 4;
/// Leaves room for a frame offset to be added.
constexpr unsigned kSlotOffsetBits = 30;
constexpr int kMostAddressSteps = 4;

/// For what costs its user nothing. If the value has other users, most will fold it as well.
bool foldsForFree(const Selector& s, Value value) {
  return s.isInCurrentLoop(value) && (s.hasOneUse(value) || !s.isDemanded(value));
}

std::optional<Modified> asPlainExtension(const Selector& s, Value value) {
  const Opcode opcode = s.opcodeOf(value);
  if ((opcode != G_ZEXT && opcode != G_SEXT && opcode != G_AND) || !foldsForFree(s, value)) {
    return std::nullopt;
  }
  const Inst def = s.function().defOf(value);
  const Value source = def.use(0);
  if (opcode == G_AND) {
    const uint64_t mask = asUnsigned(s, def.use(1)).value_or(0);
    if (mask != 0xff && mask != 0xffff && mask != 0xffff'ffff) return std::nullopt;
    return Modified{source, extensionOf(std::bit_width(mask) / 8, false)};
  }
  if (s.typeOf(source) == s1 || (opcode == G_ZEXT && s.hasZerosAbove(source))) return std::nullopt;
  return Modified{source, extensionOf(bytesOf(s, source), opcode == G_SEXT)};
}

void setIndex(const Selector& s, Address& address, Value index, unsigned bytes) {
  index = s.sameBits(index);
  if (constantShiftOf(s, index, G_SHL) == std::countr_zero(bytes) && foldsForFree(s, index)) {
    address.scale = bytes;
    index = s.function().defOf(index).use(0);
  }
  if (const std::optional<Modified> word = asPlainExtension(s, index);
      word && (word->modifier == Modifier::Uxtw || word->modifier == Modifier::Sxtw)) {
    address.extension = operandFor(word->modifier);
    index = word->value;
  }
  address.index = index;
}

/// The relocation for an access counts in its size, so the symbol must be aligned to that.
Address addressOfGlobal(const Selector& s, Value leaf, int32_t displacement, unsigned bytes) {
  const Inst def = s.function().defOf(leaf);
  const SymbolId symbol = def.input(0).symbol();
  const int64_t offset = int64_t{def.input(1).imm()} + displacement;
  const Align align = s.function().symbolOf(symbol).align;
  // The address had better be in a register before a loop starts, and a field seldom comes alone.
  if (s.isNear(symbol) && align.bytes() >= bytes && !s.isInLoop() && offset == 0) {
    return {.base = symbol};
  }
  if (!isAccessOffset(offset, bytes)) return {.base = leaf, .displacement = displacement};
  return {.base = s.function().addressOf(symbol), .displacement = static_cast<int32_t>(offset)};
}

bool predictsZerosAbove(const Selector& s, Value value, int depth) {
  const Opcode opcode = s.opcodeOf(value);
  if (opcode == G_CONSTANT) return true;
  if (s.bankOf(value) != Bank::Gpr) return false;
  const auto inputHas = [&](size_t at) {
    return depth > 0 && predictsZerosAbove(s, s.function().defOf(value).use(at), depth - 1);
  };
  switch (opcode) {
    case G_LOAD:
    case G_ZEXT:
    case G_LSHR:
    case G_UDIV:
    case G_ICMP:
    case G_FCMP: return true;
    case G_AND: return s.typeOf(value) == s32 || inputHas(1) || inputHas(0);
    case G_OR:
    case G_XOR: return s.typeOf(value) == s32 || (inputHas(1) && inputHas(0));
    case G_SELECT: return s.typeOf(value) == s32;
    default: {
      // Each of these ends in an instruction that writes a 32-bit register.
      const bool isArithmetic = opcode >= G_ADD && opcode <= G_CTTZ_ZERO_UNDEF;
      const bool converts = opcode == G_SEXT || (opcode >= G_FPTOSI && opcode <= G_FPTOUI_SAT);
      return s.typeOf(value) == s32 && (isArithmetic || converts);
    }
  }
}

}  // namespace

std::optional<unsigned> constantShiftOf(const Selector& s, Value value, Opcode opcode) {
  if (s.opcodeOf(value) != opcode) return std::nullopt;
  const std::optional<uint64_t> count = asUnsigned(s, s.function().defOf(value).use(1));
  if (!count || *count >= bitsOf(s, value)) return std::nullopt;
  return static_cast<unsigned>(*count);
}

std::optional<Modified> asShifted(const Selector& s, Value value, bool mayRotate) {
  const Opcode opcode = s.opcodeOf(value);
  if (opcode < G_SHL || opcode > (mayRotate ? G_ROTR : G_ASHR)) return std::nullopt;
  const unsigned bits = bitsOf(s, value);
  const std::optional<unsigned> count = constantShiftOf(s, value, opcode);
  if (!count || (bits < 32 && opcode != G_SHL) || !foldsForFree(s, value)) return std::nullopt;
  const Value source = s.function().defOf(value).use(0);
  switch (opcode) {
    case G_SHL: return Modified{source, Modifier::Lsl, *count};
    case G_LSHR: return Modified{source, Modifier::Lsr, *count};
    case G_ASHR: return Modified{source, Modifier::Asr, *count};
    case G_ROTL: return Modified{source, Modifier::Ror, (bits - *count) % bits};
    default: return Modified{source, Modifier::Ror, *count};
  }
}

std::optional<Modified> asExtended(const Selector& s, Value value) {
  const std::optional<unsigned> count = constantShiftOf(s, value, G_SHL);
  if (!count) return asPlainExtension(s, value);
  if (*count > kLargestShiftAfterExtension || !foldsForFree(s, value)) return std::nullopt;
  std::optional<Modified> extended = asPlainExtension(s, s.function().defOf(value).use(0));
  if (extended) extended->amount = *count;
  return extended;
}

std::optional<Modified> asShiftedOrExtended(const Selector& s, Value value) {
  if (const std::optional<Modified> extended = asExtended(s, value)) return extended;
  return asShifted(s, value);
}

BitField lowBitsOf(const Selector& s, Value value, unsigned width) {
  Value shifted = value;
  if (const std::optional<Inst> cut = s.matchSole(value, G_TRUNC)) shifted = cut->use(0);
  const Opcode opcode = s.opcodeOf(shifted);
  if (opcode == G_LSHR || opcode == G_ASHR) {
    const std::optional<unsigned> count = constantShiftOf(s, shifted, opcode);
    if (count && *count + width <= bitsOf(s, shifted) && foldsForFree(s, shifted)) {
      return {s.function().defOf(shifted).use(0), *count, width};
    }
  }
  return {value, 0, width};
}

Address addressOf(const Selector& s, Value pointer, unsigned bytes, bool mayIndex) {
  Address address;
  Value base = s.sameBits(pointer);
  for (int step = 0; step < kMostAddressSteps; ++step) {
    const Opcode opcode = s.opcodeOf(base);
    if (opcode != G_PTR_ADD && opcode != G_ADD) break;
    const Inst sum = s.function().defOf(base);
    const std::optional<int64_t> offset = s.constantOf(sum.use(1));
    if (offset && fitsInt32(*offset) && isAccessOffset(address.displacement + *offset, bytes)) {
      // Folding the step of an induction variable would keep its old value alive beside the new.
      if (s.isDemanded(base) && s.opcodeOf(sum.use(0)) == G_PHI) break;
      address.displacement += static_cast<int32_t>(*offset);
      base = s.sameBits(sum.use(0));
      continue;
    }
    if (!mayIndex || address.displacement != 0 || !foldsForFree(s, base)) break;
    address.base = sum.use(0);
    setIndex(s, address, sum.use(1), bytes);
    return address;
  }

  if (s.opcodeOf(base) == G_GLOBAL_VALUE) {
    return addressOfGlobal(s, base, address.displacement, bytes);
  }
  if (const std::optional<Inst> slot = s.match(base, G_FRAME_INDEX);
      slot && fitsSigned(slot->input(1).imm(), kSlotOffsetBits)) {
    return {.base = slot->input(0), .displacement = address.displacement + slot->input(1).imm()};
  }
  // Addresses on one page get one base, and so share its register.
  if (const std::optional<int64_t> number = s.constantOf(base); number && s.typeOf(base) == p0) {
    const int64_t offset = *number & 0xfff;
    if (isAccessOffset(address.displacement + offset, bytes)) {
      address.displacement += static_cast<int32_t>(offset);
      base = s.function().constant(p0, *number - offset);
    }
  }
  address.base = base;
  return address;
}

/// Loads zero-extend, and so does every instruction that writes a 32-bit register. The selectors
/// keep to what this promises of narrower values.
bool predictsZerosAbove(const Selector& s, Value value) { return predictsZerosAbove(s, value, 2); }

}  // namespace lathe::aarch64
