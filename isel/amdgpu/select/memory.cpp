// Loads, stores and the stack pointer.

#include <algorithm>
#include <bit>

#include "isel/amdgpu/generation.h"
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

size_t sizeIndexOf(const Selector& s, Value value) {
  return std::countr_zero(s.typeOf(value).bytes());
}

constexpr uint8_t kInFrame = accessVariant(Segment::Private);

/// The variant of a load or store.
uint8_t variantFor(const Selector& s, Type pointer, Access access, bool loads) {
  const uint8_t ordered = access.isPlain() ? 0 : kOrdered;
  if (pointer == p3) return ordered;
  return accessVariant(segmentFor(s, pointer),
                       generationOf(gpuOf(s)).memory.policyFor(access, loads)) |
         ordered;
}

void emitWait(Selector& s, Awaited awaited = Awaited::All) {
  s.emit(WaitForAll, static_cast<unsigned>(awaited), {}, {});
}

/// An access to LDS concerns no wave outside the group.
Access orderOf(Type pointer, Access access) {
  if (pointer == p3) access.scope = std::min(access.scope, Scope::Workgroup);
  return access;
}

bool isVolatileInMemory(Type pointer, Access access) {
  return access.isVolatile && access.ordering == Ordering::NotAtomic && pointer != p3;
}

void selectScalarLoad(Selector& s, Inst inst) {
  constexpr std::array kRows = {s_load_dword, s_load_dwordx2, s_load_dwordx4};
  if (s.typeOf(inst.def()).bits() < 32) fail("the scalar unit loads only whole words");
  const size_t size = sizeIndexOf(s, inst.def()) - 2;
  // A load that is run again after a fault may have written some of its words already.
  const bool isEarly = size > 0 && gpuOf(s).has(GpuTrait::ReplaysFaults);
  const Operand def =
      Operand::constrained(inst.def(), isEarly ? Constraint::Early : Constraint::Register);
  s.emit(kRows[size], 0, {def}, {scalarAddressOf(s, inst.use(0))});
}

void selectLoad(Selector& s, Inst inst) {
  if (!isVector(s, inst.def())) return selectScalarLoad(s, inst);
  const Type pointer = s.typeOf(inst.use(0));
  const Address address = addressOf(s, inst.use(0));
  const Access access = orderOf(pointer, inst.access());
  if (access.ordering == Ordering::SeqCst && access.scope >= Scope::Workgroup)
    emitWait(s, generationOf(gpuOf(s)).memory.rulesFor(access.scope).awaited);
  s.emit((pointer == p3 ? kSharedLoads : kLoads)[sizeIndexOf(s, inst.def())],
         variantFor(s, pointer, access, true), {inst.def()}, {address});
  if (isVolatileInMemory(pointer, access)) emitWait(s);
  emitOrdering(s, Acquire, access);
}

void selectStore(Selector& s, Inst inst) {
  const Type pointer = s.typeOf(inst.use(1));
  const Address address = addressOf(s, inst.use(1));
  const Operand data = inBank(s, Bank::Vector, sourceOf(s, inst.use(0)));
  const Access access = orderOf(pointer, inst.access());
  const bool isVolatile = isVolatileInMemory(pointer, access);
  emitOrdering(s, Release, access);
  if (isVolatile && gpuOf(s).has(GpuTrait::SystemStoresOvertake)) emitWait(s);
  s.emit((pointer == p3 ? kSharedStores : kStores)[sizeIndexOf(s, inst.use(0))],
         variantFor(s, pointer, access, false), {}, {address, data});
  if (isVolatile) emitWait(s);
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

void selectBufferTransfer(Selector& s, Inst inst) {
  const bool loads = inst.defCount != 0;
  const Value data = loads ? inst.def() : inst.use(1);
  const unsigned bits = s.typeOf(data).bits();
  if (!s.typeOf(data).isScalar() || bits < 8 || !std::has_single_bit(bits))
    refuseOperands(s.function(), inst);
  // The highest bit of the policy says that the access is volatile.
  const int64_t given = *s.constantOf(inst.inputs().back().value());
  const CachePolicy policy =
      (given & 31) | generationOf(gpuOf(s)).memory.policyFor({.isVolatile = given < 0}, loads);
  const uint8_t variant = accessVariant(Segment::Buffer, policy) | (given < 0 ? kOrdered : 0);
  const Address address = bufferAddressOf(s, inst);
  const Operand descriptor =
      inBank(s, Bank::Scalar, sourceOf(s, inst.use(descriptorIndexOf(inst))));
  if (loads) {
    s.emit(kLoads[sizeIndexOf(s, data)], variant, {data}, {address, descriptor});
  } else {
    const Operand stored = inBank(s, Bank::Vector, sourceOf(s, data));
    if (given < 0 && gpuOf(s).has(GpuTrait::SystemStoresOvertake)) emitWait(s);
    s.emit(kStores[sizeIndexOf(s, data)], variant, {}, {address, stored, descriptor});
  }
  if (given < 0) emitWait(s);
}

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
  s.emit(load_dword, kInFrame, {result}, {inFrame(slot, offset)});
}

void emitFrameStore(Selector& s, const Source& word, SlotId slot, uint32_t offset) {
  s.emit(store_dword, kInFrame, {}, {inFrame(slot, offset), inBank(s, Bank::Vector, word)});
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
    s.emit(kLoads[sizeIndex], kInFrame, {piece},
           {Address{{}, base, static_cast<int32_t>(done % kReach)}});
    s.emit(kStores[sizeIndex], kInFrame, {}, {inFrame(slot, offset + done), piece});
    done += 1 << sizeIndex;
  }
}

void addMemoryRules(isel::SelectionRules& rules) {
  rules.on({G_LOAD}, selectLoad);
  rules.on({G_STORE}, selectStore);
  rules.on({G_PREFETCH}, selectPrefetch);
  rules.on({G_BARRIER}, selectBarrier);
  rules.on({G_DYN_STACKALLOC}, selectStackAllocate);
  rules.on({G_STACKSAVE}, selectStackSave);
  rules.on({G_STACKRESTORE}, selectStackRestore);
}

}  // namespace lathe::amdgpu
