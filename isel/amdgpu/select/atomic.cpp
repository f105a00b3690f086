// Atomic updates and fences.

#include "isel/amdgpu/generation.h"
#include "isel/amdgpu/legalize/atomics.h"
#include "isel/amdgpu/select/addresses.h"
#include "isel/amdgpu/select/select.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

Opcode requireRow(const Selector& s, Inst inst, Opcode update, bool isOnHalves, bool isShared) {
  const Opcode row =
      rowForUpdate(update, isOnHalves ? Type::vector(2, s16) : s.typeOf(inst.def()), isShared);
  if (hasRow(gpuOf(s), row)) return row;
  fail("cannot compile '", print(s.function(), inst), "': ", nameOf(gpuOf(s).arch),
       " has no instruction for it");
}

/// Outside LDS, a compare-exchange takes the new value and the expected one in one tuple.
Source bothOf(Selector& s, Value replacement, Value expected) {
  const Value both = temporaryFor(s, Bank::Vector, 2 * size_t{unitsOf(s, expected)});
  const Source first = sourceOf(s, replacement);
  emitSequence(s, both, first, sourceOf(s, expected));
  return sourceOf(s, both);
}

/// `old` is none if nothing needs it. The rows for LDS give it anyway.
void emitUpdate(Selector& s, Inst inst, Value old, std::initializer_list<Source> data) {
  const Type pointer = s.typeOf(inst.use(0));
  const bool isShared = pointer == p3;
  const Opcode row = requireRow(s, inst, inst.opcode, inst.has(kOnHalves), isShared);
  if (isShared) old = inst.def();
  Access access = inst.access();
  if (isShared) access.scope = std::min(access.scope, Scope::Workgroup);
  const CachePolicy policy =
      generationOf(gpuOf(s)).memory.rulesFor(access.scope).update | (old ? kReturnsOldValue : 0);

  std::array<Operand, 6> operands = {old};
  const isel::Operands address = addressOf(s, inst.use(0));
  auto* end = std::ranges::copy(address.items(), operands.begin() + (old ? 1 : 0)).out;
  for (const Source& each : data) *end++ = inBank(s, Bank::Vector, each);
  emitOrdering(s, Release, access);
  s.emit(row, kOrdered | (isShared ? 0 : accessVariant(segmentFor(s, pointer), policy)),
         old ? 1 : 0, {operands.begin(), end});
  emitOrdering(s, Acquire, access);
}

void selectUpdate(Selector& s, Inst inst) {
  emitUpdate(s, inst, s.isDemanded(inst.def()) ? inst.def() : Value(), {sourceOf(s, inst.use(1))});
}

void selectCompareExchange(Selector& s, Inst inst) {
  const Source expected = sourceOf(s, inst.use(1));
  if (s.typeOf(inst.use(0)) != p3) {
    emitUpdate(s, inst, inst.def(), {bothOf(s, inst.use(2), inst.use(1))});
  } else if (gpuOf(s).has(GpuTrait::SwapsCompareExchange)) {
    emitUpdate(s, inst, inst.def(), {sourceOf(s, inst.use(2)), expected});
  } else {
    emitUpdate(s, inst, inst.def(), {expected, sourceOf(s, inst.use(2))});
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

}  // namespace

void emitOrdering(Selector& s, Opcode pseudo, Access access) {
  const Ordering oneWay = pseudo == Release ? Ordering::Release : Ordering::Acquire;
  if (access.scope >= Scope::Workgroup &&
      (access.ordering == oneWay || access.ordering >= Ordering::AcqRel))
    s.emit(pseudo, 0, {}, {imm(static_cast<int>(access.scope))});
}

// The old value comes back in the registers of the data.
void selectBufferUpdate(Selector& s, Inst inst) {
  const Opcode update = rowFor(intrinsicOf(inst)).access;
  const Opcode row =
      requireRow(s, inst, update, intrinsicOf(inst) == Intrinsic::BufferAddHalves, false);
  const size_t descriptorIndex = descriptorIndexOf(inst);
  for (size_t at = 1; at < descriptorIndex; ++at) {
    if (s.typeOf(inst.use(at)) != s.typeOf(inst.def())) refuseOperands(s.function(), inst);
  }
  const Source given =
      descriptorIndex == 2 ? sourceOf(s, inst.use(1)) : bothOf(s, inst.use(1), inst.use(2));
  const Value data = wholeInBank(s, Bank::Vector, given);
  const Address address = bufferAddressOf(s, inst);
  const Operand descriptor = inBank(s, Bank::Scalar, sourceOf(s, inst.use(descriptorIndex)));
  const CachePolicy policy = *s.constantOf(inst.inputs().back().value()) & 31 & ~kReturnsOldValue;
  const uint8_t variant = accessVariant(Segment::Buffer, policy) | kOrdered;
  if (!s.isDemanded(inst.def())) return s.emit(row, variant, {}, {address, data, descriptor});
  constexpr unsigned kDataOperand = 4;
  const Value after = temporaryFor(s, Bank::Vector, given.units);
  s.emit(row, variant | accessVariant({}, kReturnsOldValue),
         {Operand::constrained(after, Constraint::Tied, kDataOperand)},
         {address, data, descriptor});
  emitPart(s, inst.def(), after, 0);
}

void addAtomicRules(isel::SelectionRules& rules) {
  for (unsigned update = G_ATOMICRMW_XCHG; update < G_ATOMIC_CMPXCHG_WITH_SUCCESS; ++update)
    rules.on({static_cast<Opcode>(update)}, selectUpdate);
  rules.on({G_ATOMIC_CMPXCHG_WITH_SUCCESS}, selectCompareExchange);
  rules.on({G_FENCE}, selectFence);
}

}  // namespace lathe::amdgpu
