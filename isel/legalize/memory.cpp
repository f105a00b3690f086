// Loads and stores of types that no register holds, and copies and fills. Memory is little-endian.
#include <algorithm>
#include <bit>

#include "isel/legalize/actions.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// How far to look for the users of a vector load.
constexpr size_t kLookAhead = 24;

/// The first of the two accesses that stand for one of a whole number of bytes.
Type lowPartOf(Type type) { return Type::scalar(std::bit_floor(type.bits() - 1)); }

Value loadScalar(Rewriter& r, Type type, Value pointer, Access access) {
  const Type stored = Type::scalar(8 * type.bytes());
  if (stored != type) return r.truncate(type, r.load(stored, pointer, access));

  const Type lowType = lowPartOf(type);
  const Value low = r.load(lowType, pointer, access);
  const Value high =
      r.load(Type::scalar(type.bits() - lowType.bits()), pointer, access, lowType.bytes());
  if (lowType.bits() >= r.rules().word().bits()) {
    return r.truncate(type, r.join(low, r.resize(G_ANYEXT, lowType, high)));
  }
  const Value upper = r.binary(G_SHL, r.resize(G_ANYEXT, type, high), lowType.bits());
  return r.binary(G_OR, r.resize(G_ZEXT, type, low), upper);
}

void storeScalar(Rewriter& r, Value value, Value pointer, Access access) {
  const Type type = r.typeOf(value);
  const Type stored = Type::scalar(8 * type.bytes());
  if (stored != type) return r.store(r.resize(G_ZEXT, stored, value), pointer, access);

  const Type lowType = lowPartOf(type);
  const Value wide = r.resize(G_ANYEXT, Type::scalar(2 * lowType.bits()), value);
  const Halves halves =
      lowType.bits() >= r.rules().word().bits()
          ? r.halvesOf(wide)
          : Halves{r.truncate(lowType, wide), r.binary(G_LSHR, wide, lowType.bits())};
  r.store(halves.low, pointer, access);
  r.store(r.truncate(Type::scalar(type.bits() - lowType.bits()), halves.high), pointer, access,
          lowType.bytes());
}

/// The integer with all the bits of a vector.
Type packedTypeOf(const Rewriter& r, Type vector) {
  if (vector.bits() > kMaxIntegerBits) {
    r.refuse(concat("a vector whose lanes share bytes has ", kMaxIntegerBits,
                    " bits at most in memory"));
  }
  return Type::scalar(vector.bits());
}

/// Whether lanes cannot be accessed one by one: they share bytes, or the access must stay whole.
bool mustBePacked(Type type, Access access) {
  return type.elementBits() % 8 != 0 || (!access.isPlain() && type.bits() <= kMaxPackedBits);
}

/// Whether all the users of a vector are close by and want its bits, not its lanes.
bool isOnlyMoved(const Rewriter& r, Value vector) {
  const Function& function = r.function();
  uint32_t moves = 0;
  for (const InstId id : r.upcoming().first(std::min(kLookAhead, r.upcoming().size()))) {
    const Inst user = function.insts[id];
    if ((user.opcode == G_STORE || user.opcode == G_BITCAST) && user.use(0) == vector) {
      moves += user.opcode == G_STORE || !r.typeOf(user.def()).isVector() ? 1 : 0;
    }
  }
  return moves != 0 && moves == function.values[vector].uses;
}

Value loadVector(Rewriter& r, Value original, Value pointer, Access access) {
  const Type type = r.typeOf(original);
  const auto loadBits = [&] { return r.load(packedTypeOf(r, type), pointer, access); };
  if (type.bits() <= kMaxPackedBits && isOnlyMoved(r, original)) {
    return r.packedVector(type, loadBits());
  }
  if (mustBePacked(type, access)) return r.reinterpret(type, loadBits());

  const std::span<Value> lanes = r.scratch(type.lanes());
  for (size_t at = 0; at < lanes.size(); ++at) {
    lanes[at] = r.load(type.element(), pointer, access, at * type.element().bytes());
  }
  return r.gather(lanes);
}

void storeVector(Rewriter& r, Value vector, Value pointer, Access access) {
  if (const Value bits = r.packedBitsOf(vector)) return r.store(bits, pointer, access);

  const Type type = r.typeOf(vector);
  const std::span<const Value> lanes = r.lanesOf(vector);
  const bool isConstant =
      std::ranges::all_of(lanes, [&](Value lane) { return r.isConstantOrUndefined(lane); });
  if (mustBePacked(type, access) || (isConstant && type.bits() <= kMaxPackedBits)) {
    return r.store(r.reinterpret(packedTypeOf(r, type), vector), pointer, access);
  }
  for (size_t at = 0; at < lanes.size(); ++at) {
    if (r.isUndefined(lanes[at])) continue;
    r.store(lanes[at], pointer, access, at * type.element().bytes());
  }
}

/// Covers `size` bytes with as few accesses as can be. The last may overlap the one before it.
class Tiling {
 public:
  Tiling(uint64_t size, Type widest)
      : size_(size), step_(std::min<uint64_t>(std::bit_floor(size | 1), widest.bytes())) {}

  uint64_t count() const { return size_ / step_ + (size_ % step_ != 0 ? 1 : 0); }
  Type typeAt(uint64_t at) const { return Type::scalar(8 * bytesAt(at)); }
  uint64_t offsetAt(uint64_t at) const { return std::min(at * step_, size_ - bytesAt(at)); }

 private:
  uint64_t bytesAt(uint64_t at) const { return std::bit_ceil(std::min(step_, size_ - at * step_)); }

  uint64_t size_;
  uint64_t step_;
};

Type widestPieceOf(const Rewriter& r) {
  return r.function().attributes.noImplicitFloat ? r.rules().word()
                                                 : r.rules().bulkMemory.widestPiece;
}

void fillInline(Rewriter& r, Value to, Value byte, const Tiling& tiling, Access access) {
  const Type widest = tiling.typeAt(0);
  constexpr Uint128 kOnes = ~Uint128{0} / 0xff;
  const std::optional<int64_t> known = r.function().constantOf(byte);
  const Value pattern =
      known ? r.wideConstant(widest, kOnes * static_cast<uint8_t>(*known))
            : r.binary(G_MUL, r.resize(G_ZEXT, widest, byte), r.wideConstant(widest, kOnes));
  for (uint64_t at = 0; at < tiling.count(); ++at) {
    r.store(r.truncate(tiling.typeAt(at), pattern), to, access, tiling.offsetAt(at));
  }
}

}  // namespace

Value divideAccess(Rewriter& r, Inst inst) {
  const Value value = inst.first[0].value();
  const Value pointer = inst.first[1].value();
  const Type type = r.typeOf(value);
  if (type.isPointer()) r.refuse();
  if (inst.opcode == G_LOAD) {
    return type.isVector() ? loadVector(r, value, pointer, inst.access())
                           : loadScalar(r, type, pointer, inst.access());
  }
  if (type.isVector()) {
    storeVector(r, value, pointer, inst.access());
  } else {
    storeScalar(r, value, pointer, inst.access());
  }
  return {};
}

void copyInline(Rewriter& r, Value to, Value from, uint64_t size, Access access, bool mayOverlap) {
  const Tiling tiling(size, widestPieceOf(r));
  const std::span<Value> pieces = r.scratch(tiling.count());
  size_t stored = 0;
  for (size_t at = 0; at < pieces.size(); ++at) {
    pieces[at] = r.load(tiling.typeAt(at), from, access, tiling.offsetAt(at));
    const bool waits = mayOverlap || at + 1 < stored + r.rules().bulkMemory.piecesAtOnce;
    if (waits && at + 1 < pieces.size()) continue;
    for (; stored <= at; ++stored) r.store(pieces[stored], to, access, tiling.offsetAt(stored));
  }
}

void lowerBulkMemory(Rewriter& r, Inst inst) {
  const BulkMemoryRules& rules = r.rules().bulkMemory;
  const Value to = inst.use(0);
  const Value source = inst.use(1);
  const std::optional<int64_t> size = r.function().constantOf(inst.use(2));
  if (size == 0) return;
  const bool mayInline = size && inst.access().isPlain();

  if (inst.opcode != G_MEMSET) {
    const bool mayOverlap = inst.opcode == G_MEMMOVE;
    if (mayInline && Tiling(*size, rules.widestPiece).count() <= rules.maxCopyPieces) {
      return copyInline(r, to, source, *size, inst.access(), mayOverlap);
    }
    callLibrary(r, mayOverlap ? "memmove" : "memcpy", {}, {{to}, {source}, {inst.use(2)}});
    return;
  }
  if (mayInline) {
    // Only a constant is cheap to repeat over more than a word.
    const Tiling tiling(*size,
                        r.function().isConstant(source) ? widestPieceOf(r) : r.rules().word());
    if (tiling.count() <= rules.maxFillPieces) {
      return fillInline(r, to, source, tiling, inst.access());
    }
  }
  callLibrary(r, "memset", {}, {{to}, {r.resize(G_ZEXT, s32, source)}, {inst.use(2)}});
}

}  // namespace lathe::isel
