// Loads, stores and the stack, and the constants and addresses that are made where needed.

#include <array>
#include <bit>

#include "isel/aarch64/immediates.h"
#include "isel/aarch64/select/select.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

Value materializeInFloatBank(Selector& s, Value constant) {
  const Type type = s.typeOf(constant);
  const std::array<uint64_t, 2> words = wordsOf(s, constant);
  const auto withOperand = [&](Opcode opcode, unsigned bytes, Operand operand) {
    return s.rematerializable(opcode, bytes, type, Bank::Fpr, {&operand, 1});
  };
  if (words[0] == 0 && words[1] == 0) return withOperand(FZero, 8, imm(0));
  if (type == s32 || type == s64) {
    const auto single = std::bit_cast<float>(static_cast<uint32_t>(words[0]));
    const uint64_t asDouble = type == s64 ? words[0] : std::bit_cast<uint64_t>(double{single});
    if (isFloatImmediate(asDouble)) {
      return withOperand(FMovImm, type.bytes(), s.function().addLiteral({&asDouble, 1}));
    }
  }
  const bool isWide = type.bits() > 64;
  if (const Value bytes = isWide ? materializeRepeatedByte(s, constant) : Value()) return bytes;
  const Operands address = literalAddress(s, std::span(words).first(isWide ? 2 : 1));
  return s.rematerializable(Load, type.bytes(), type, Bank::Fpr, address.items());
}

Value materializeNumber(Selector& s, Value constant) {
  const unsigned bytes = wideBytesOf(s, constant);
  const Operand bits = numberOperand(s, *asUnsigned(s, constant), bytes);
  return s.rematerializable(Mov, bytes, s.typeOf(constant), Bank::Gpr, {&bits, 1});
}

/// A pointer, as another and a number of bytes.
struct Displaced {
  Displaced(const Selector& s, Value pointer) : base(pointer) {
    const std::optional<Inst> sum = s.match(pointer, G_PTR_ADD);
    const int64_t number = sum ? s.constantOf(sum->use(1)).value_or(INT64_MAX) : INT64_MAX;
    if (!sum || !fitsInt32(number)) return;
    base = sum->use(0);
    offset = number;
  }

  Value base;
  int64_t offset = 0;
};

/// Leaves a load to an earlier one of its neighbour in memory. The emitter pairs only accesses that
/// end up side by side, and those of the stack, whose offsets it alone knows.
bool deferToNeighbour(Selector& s, Inst load) {
  const unsigned bytes = bytesOf(s, load.def());
  const Displaced own(s, load.use(0));
  if (bytes < 4 || s.function().values[own.base].isRematerializable) return false;
  return s.deferTo(G_LOAD, [&](Inst other) -> std::optional<int32_t> {
    const Displaced theirs(s, other.use(0));
    const int64_t distance = own.offset - theirs.offset;
    const bool pairs = theirs.base == own.base && std::abs(distance) == bytes &&
                       bytesOf(s, other.def()) == bytes &&
                       s.bankOf(other.def()) == s.bankOf(load.def()) &&
                       isPairOffset(std::min(theirs.offset, own.offset), bytes) &&
                       s.matchLoadAt(s.current(), other.def());
    return pairs ? std::optional<int32_t>(distance) : std::nullopt;
  });
}

void emitLoadPair(Selector& s, Inst load, Selector::Deferred neighbour) {
  const Displaced own(s, load.use(0));
  const bool isLower = neighbour.distance > 0;
  s.emit(
      LoadPair, bytesOf(s, load.def()),
      {isLower ? load.def() : neighbour.result, isLower ? neighbour.result : load.def()},
      {Address{own.base}.plus(static_cast<int32_t>(own.offset) + std::min(neighbour.distance, 0))});
}

void selectLoad(Selector& s, Inst inst) {
  const Access access = inst.access();
  const unsigned bytes = bytesOf(s, inst.def());
  if (access.ordering > Ordering::Monotonic) {
    return s.emit(LoadAcquire, bytes, {inst.def()}, {Address{inst.use(0)}});
  }
  if (const Selector::Deferred neighbour = s.deferredTo(inst.def()); neighbour.result)
    return emitLoadPair(s, inst, neighbour);
  if (access.isPlain() && deferToNeighbour(s, inst)) return;
  s.emit(access.isPlain() ? Load : LoadAlone, bytes, {inst.def()},
         {addressOf(s, inst.use(0), bytes)});
}

/// Zero takes no vector register, and outside a loop no other constant stays in one.
void emitWideConstantStore(Selector& s, Value constant, Value pointer) {
  const std::array<uint64_t, 2> words = wordsOf(s, constant);
  if (words[0] == 0 && words[1] == 0) {
    const Address address = addressOf(s, pointer, 8, /*mayIndex=*/false);
    s.emit(Store, 8, {}, {xzr, address});
    return s.emit(Store, 8, {}, {xzr, address.plus(8)});
  }
  if (!s.isInLoop()) {
    constant = s.temporary(s128, Bank::Fpr);
    emitLoad(s, constant, literalAddress(s, words));
  }
  emitStore(s, constant, addressOf(s, pointer, 16));
}

void selectStore(Selector& s, Inst inst) {
  const Access access = inst.access();
  const Value value = inst.use(0);
  const unsigned bytes = bytesOf(s, value);
  if (access.ordering > Ordering::Monotonic) {
    return s.emit(StoreRelease, bytes, {}, {registerOrZero(s, value), Address{inst.use(1)}});
  }
  if (!access.isPlain())
    return s.emit(StoreAlone, bytes, {}, {value, addressOf(s, inst.use(1), bytes)});
  if (bytes == 16 && s.function().values[value].isRematerializable) {
    return emitWideConstantStore(s, value, inst.use(1));
  }
  emitStore(s, value, addressOf(s, inst.use(1), bytes));
}

/// The operation of `prfm` says in bit 4 that it is for a store, in bits 2 and 1 to which level of
/// the cache, and in bit 0 that the data is used once.
void selectPrefetch(Selector& s, Inst inst) {
  const int locality = inst.input(2).imm() & 3;
  const int policy = locality == 0 ? 1 : (3 - locality) << 1;
  const Displaced place(s, inst.use(0));
  const bool folds = place.offset >= 0 && place.offset % 8 == 0 && isAccessOffset(place.offset, 8);
  s.emit(Prefetch, 8, {},
         {folds ? place.base : inst.use(0), imm((inst.input(1).imm() != 0 ? 16 : 0) | policy),
          imm(folds ? place.offset / 8 : 0)});
}

void emitRoundedDown(Selector& s, Value result, Value value, int32_t extra, int32_t alignment) {
  const Value padded = s.temporary(s64);
  emitAddNumber(s, 8, padded, value, extra);
  s.emit(And, 8, {result}, {padded, imm(-alignment)});
}

}  // namespace

void emitLoad(Selector& s, Value result, const Address& address) {
  s.emit(Load, bytesOf(s, result), {result}, {address});
}

void emitStore(Selector& s, Value value, const Address& address) {
  const unsigned bytes = bytesOf(s, value);
  s.emit(Store, bytes, {}, {bytes == 16 ? value : registerOrZero(s, value), address});
}

void addMemoryRules(SelectionRules& rules) {
  rules.materialize =
      materialize<Undefined, AddressOf, LoadGot, materializeNumber, materializeInFloatBank>;
  rules.on({G_LOAD}, selectLoad);
  rules.on({G_STORE}, selectStore);
  rules.on({G_PREFETCH}, selectPrefetch);
  rules.on({G_BARRIER}, selectBarrier<Keep>);
  rules.on({G_DYN_STACKALLOC}, selectStackAllocate<Allocate, emitRoundedDown>);
  rules.on({G_STACKSAVE}, selectStackSave<ReadStackPointer>);
  rules.on({G_STACKRESTORE}, selectStackRestore<WriteStackPointer>);
}

}  // namespace lathe::aarch64
