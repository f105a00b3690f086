// Loads, stores, atomics, fences and the stack pointer. The cache bits and the order of waits and
// cache operations are those of the memory model in LLVM's "User Guide for AMDGPU Backend".

#include <algorithm>
#include <bit>

#include "isel/amdgpu/select/addresses.h"
#include "isel/amdgpu/select/select.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

/// By the logarithm of the size in bytes.
using RowsBySize = std::array<Opcode, 5>;
constexpr RowsBySize kLoads = {load_ubyte, load_ushort, load_dword, load_dwordx2, load_dwordx4};
constexpr RowsBySize kStores = {store_byte, store_short, store_dword, store_dwordx2, store_dwordx4};
constexpr RowsBySize kSharedLoads = {ds_read_u8, ds_read_u16, ds_read_b32, ds_read_b64,
                                     ds_read_b128};
constexpr RowsBySize kSharedStores = {ds_write_b8, ds_write_b16, ds_write_b32, ds_write_b64,
                                      ds_write_b128};

/// In the order of their rows, in each of the four groups.
constexpr std::array kUpdates = {G_ATOMICRMW_XCHG, G_ATOMICRMW_ADD,
                                 G_ATOMICRMW_AND,  G_ATOMICRMW_OR,
                                 G_ATOMICRMW_XOR,  G_ATOMICRMW_MIN,
                                 G_ATOMICRMW_UMIN, G_ATOMICRMW_MAX,
                                 G_ATOMICRMW_UMAX, G_ATOMIC_CMPXCHG_WITH_SUCCESS};

size_t sizeIndexOf(const Selector& s, Value value) {
  return std::countr_zero(s.typeOf(value).bytes());
}

uint8_t segmentFor(Type pointer) {
  return static_cast<uint8_t>(pointer == p0   ? Segment::Flat
                              : pointer == p5 ? Segment::Private
                                              : Segment::Global);
}

/// The variant of a load or store. A volatile one goes past all caches.
uint8_t variantFor(const Selector& s, Type pointer, Access access, bool loads) {
  if (pointer == p3) return 0;
  Scope scope = access.ordering == Ordering::NotAtomic ? Scope::SingleThread : access.scope;
  if (access.isVolatile) scope = Scope::System;
  const auto bitIf = [](bool isSet, uint8_t bit) { return isSet ? bit : 0; };
  const uint8_t segment = segmentFor(pointer);
  switch (gpuOf(s).caches) {
    case Gpu::Caches::Gfx90a:
      return segment | bitIf(loads && scope >= Scope::Agent, kFirstCacheBit);
    case Gpu::Caches::Gfx942:
      return segment | bitIf(scope == Scope::Workgroup || scope == Scope::System, kFirstCacheBit) |
             bitIf(scope >= Scope::Agent, kSecondCacheBit);
    default:
      return segment | bitIf(loads && scope >= Scope::Workgroup, kFirstCacheBit) |
             bitIf(access.isVolatile, kSecondCacheBit);
  }
}

/// Within a wave, memory instructions keep their order by themselves.
void emitOrdering(Selector& s, Opcode pseudo, Access access) {
  const Ordering oneWay = pseudo == Release ? Ordering::Release : Ordering::Acquire;
  if (access.scope < Scope::Workgroup ||
      (access.ordering != oneWay && access.ordering < Ordering::AcqRel))
    return;
  s.emit(pseudo, 0, {}, {imm(static_cast<int>(access.scope))});
}

void finishVolatile(Selector& s, Type pointer, Access access) {
  if (access.isVolatile && pointer != p3) s.emit(WaitForAll, 0, {}, {});
}

void selectScalarLoad(Selector& s, Inst inst) {
  constexpr std::array kRows = {s_load_dword, s_load_dwordx2, s_load_dwordx4};
  if (s.typeOf(inst.def()).bits() < 32) fail("the scalar unit loads only whole words");
  const size_t size = sizeIndexOf(s, inst.def()) - 2;
  // A load that is run again after a fault may have written some of its words already.
  const bool isEarly = size > 0 && gpuOf(s).replaysFaults;
  const Operand def =
      Operand::constrained(inst.def(), isEarly ? Constraint::Early : Constraint::Register);
  s.emit(kRows[size], 0, {def}, {scalarAddressOf(s, inst.use(0))});
}

void selectLoad(Selector& s, Inst inst) {
  if (!isVector(s, inst.def())) return selectScalarLoad(s, inst);
  const Type pointer = s.typeOf(inst.use(0));
  const Address address = addressOf(s, inst.use(0));
  if (inst.access().ordering == Ordering::SeqCst) s.emit(WaitForAll, 0, {}, {});
  s.emit((pointer == p3 ? kSharedLoads : kLoads)[sizeIndexOf(s, inst.def())],
         variantFor(s, pointer, inst.access(), true), {inst.def()}, {address});
  finishVolatile(s, pointer, inst.access());
  emitOrdering(s, Acquire, inst.access());
}

void selectStore(Selector& s, Inst inst) {
  const Type pointer = s.typeOf(inst.use(1));
  const Address address = addressOf(s, inst.use(1));
  const Operand data = inBank(s, Bank::Vector, sourceOf(s, inst.use(0)));
  emitOrdering(s, Release, inst.access());
  s.emit((pointer == p3 ? kSharedStores : kStores)[sizeIndexOf(s, inst.use(0))],
         variantFor(s, pointer, inst.access(), false), {}, {address, data});
  finishVolatile(s, pointer, inst.access());
}

/// `old` is none if nothing needs it. The rows for LDS give it anyway.
void emitUpdate(Selector& s, Inst inst, Value old, std::initializer_list<Source> data) {
  const Type pointer = s.typeOf(inst.use(0));
  const bool isPair = unitsOf(s, inst.def()) == 2;
  const Opcode first = pointer == p3 ? (isPair ? ds_wrxchg_rtn_b64 : ds_wrxchg_rtn_b32)
                                     : (isPair ? atomic_swap_x2 : atomic_swap);
  const auto row =
      static_cast<Opcode>(first + (std::ranges::find(kUpdates, inst.opcode) - kUpdates.begin()));
  if (pointer == p3 && !old) old = inst.def();
  const bool reachesHost =
      gpuOf(s).caches == Gpu::Caches::Gfx942 && inst.access().scope == Scope::System;
  const unsigned variant = pointer == p3 ? 0
                                         : segmentFor(pointer) | (old ? kFirstCacheBit : 0) |
                                               (reachesHost ? kSecondCacheBit : 0);

  std::array<Operand, 6> operands = {old};
  const isel::Operands address = addressOf(s, inst.use(0));
  auto* end = std::ranges::copy(address.items(), operands.begin() + (old ? 1 : 0)).out;
  for (const Source& each : data) *end++ = inBank(s, Bank::Vector, each);
  emitOrdering(s, Release, inst.access());
  s.emit(row, variant, old ? 1 : 0, {operands.begin(), end});
  emitOrdering(s, Acquire, inst.access());
}

void selectUpdate(Selector& s, Inst inst) {
  emitUpdate(s, inst, s.isDemanded(inst.def()) ? inst.def() : Value(), {sourceOf(s, inst.use(1))});
}

void selectCompareExchange(Selector& s, Inst inst) {
  const Source expected = sourceOf(s, inst.use(1));
  const Source replacement = sourceOf(s, inst.use(2));
  if (s.typeOf(inst.use(0)) != p3) {
    const Value both = temporaryFor(s, Bank::Vector, 2 * size_t{expected.units});
    emitSequence(s, both, replacement, expected);
    emitUpdate(s, inst, inst.def(), {sourceOf(s, both)});
  } else if (gpuOf(s).isGfx11()) {
    emitUpdate(s, inst, inst.def(), {replacement, expected});
  } else {
    emitUpdate(s, inst, inst.def(), {expected, replacement});
  }
  if (!s.isDemanded(inst.def(1))) return;
  constexpr unsigned kEqual = 2;
  emit(s, expected.units == 2 ? v_cmp_u64 : v_cmp_u32, {inst.def(1)},
       std::array{sourceOf(s, inst.def()), expected}, Operand::ofKeyword(kEqual));
}

void selectFence(Selector& s, Inst inst) {
  emitOrdering(s, Release, inst.access());
  emitOrdering(s, Acquire, inst.access());
}

/// A prefetch is a hint that these GPUs have no way to take.
void selectPrefetch(Selector& /*s*/, Inst /*inst*/) {}

void selectBarrier(Selector& s, Inst inst) {
  for (const Operand input : inst.inputs()) {
    if (!s.function().values[s.holderOf(input.value())].isRematerializable)
      s.emit(Keep, 0, {}, {input});
  }
}

Source stackShift(const Selector& s) { return Source::constant(stackShiftOf(gpuOf(s))); }

Source roundedUp(Selector& s, const Source& value, int64_t alignment) {
  const Source padded = compute(s, s_add_u32, {value, Source::constant(alignment - 1)});
  return compute(s, s_and_b32, {padded, Source::constant(-alignment)});
}

void selectStackAllocate(Selector& s, Inst inst) {
  s.function().attributes.keepsFramePointer = true;
  const Source top = compute(s, s_lshr_b32, {Source::named(stackPointer), stackShift(s)});
  const Source start = roundedUp(s, top, inst.input(1).imm());
  const Source end = compute(s, s_add_u32, {start, halfOf(s, inst.use(0), 0)});
  emit(s, s_lshl_b32, {stackPointer}, {roundedUp(s, end, kStackAlign.bytes()), stackShift(s)});
  emitCopy(s, inst.def(), start);
}

void selectStackSave(Selector& s, Inst inst) {
  s.function().attributes.keepsFramePointer = true;
  emit(s, s_lshr_b32, {inst.def()}, {Source::named(stackPointer), stackShift(s)});
}

void selectStackRestore(Selector& s, Inst inst) {
  s.function().attributes.keepsFramePointer = true;
  emit(s, s_lshl_b32, {stackPointer}, {sourceOf(s, inst.use(0)), stackShift(s)});
}

Address inFrame(SlotId slot, uint32_t offset) { return {slot, {}, static_cast<int32_t>(offset)}; }

}  // namespace

bool selectSignedLoad(Selector& s, Value result, Value narrow) {
  const std::optional<Inst> load = s.matchLoad(narrow);
  if (!load) return false;
  const Type pointer = s.typeOf(load->use(0));
  const bool isByte = s.typeOf(narrow) == s8;
  const Opcode row =
      pointer == p3 ? (isByte ? ds_read_i8 : ds_read_i16) : (isByte ? load_sbyte : load_sshort);
  s.emit(row, variantFor(s, pointer, load->access(), true), {result}, {addressOf(s, load->use(0))});
  return true;
}

void emitFrameLoad(Selector& s, Value result, SlotId slot, uint32_t offset) {
  s.emit(load_dword, segmentFor(p5), {result}, {inFrame(slot, offset)});
}

void emitFrameStore(Selector& s, const Source& word, SlotId slot, uint32_t offset) {
  s.emit(store_dword, segmentFor(p5), {}, {inFrame(slot, offset), inBank(s, Bank::Vector, word)});
}

void emitCopyToFrame(Selector& s, Value from, uint32_t size, SlotId slot, uint32_t offset) {
  const Operand source = inBank(s, Bank::Vector, sourceOf(s, from));
  constexpr uint32_t kReach = 4096;
  Operand base = source;
  for (uint32_t done = 0; done < size;) {
    if (done != 0 && done % kReach == 0) {
      base = compute(s, v_add_u32, {Source::constant(done), {.place = source, .isVector = true}})
                 .place;
    }
    const size_t sizeIndex = std::bit_width(std::min(size - done, 4U)) - 1;
    const Value piece = temporaryFor(s, Bank::Vector);
    s.emit(kLoads[sizeIndex], segmentFor(p5), {piece},
           {Address{{}, base, static_cast<int32_t>(done % kReach)}});
    s.emit(kStores[sizeIndex], segmentFor(p5), {}, {inFrame(slot, offset + done), piece});
    done += 1 << sizeIndex;
  }
}

void addMemoryRules(isel::SelectionRules& rules) {
  rules.on({G_LOAD}, selectLoad);
  rules.on({G_STORE}, selectStore);
  for (const Opcode update : kUpdates) rules.on({update}, selectUpdate);
  rules.on({G_ATOMIC_CMPXCHG_WITH_SUCCESS}, selectCompareExchange);
  rules.on({G_FENCE}, selectFence);
  rules.on({G_PREFETCH}, selectPrefetch);
  rules.on({G_BARRIER}, selectBarrier);
  rules.on({G_DYN_STACKALLOC}, selectStackAllocate);
  rules.on({G_STACKSAVE}, selectStackSave);
  rules.on({G_STACKRESTORE}, selectStackRestore);
}

}  // namespace lathe::amdgpu
