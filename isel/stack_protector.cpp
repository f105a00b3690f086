#include "isel/stack_protector.h"

#include <algorithm>

#include "isel/emit/stack_area.h"
#include "isel/select/operands.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// How many bytes the instruction touches through its input `at`, if it does nothing else with it.
std::optional<uint64_t> bytesTouched(const Function& function, Inst inst, size_t at) {
  if (inst.opcode == G_LOAD) return function.typeOf(inst.def()).bytes();
  if (inst.opcode == G_STORE && at == 1) return function.typeOf(inst.use(0)).bytes();
  if (infoOf(inst.opcode).shape == Shape::BulkMemory) return function.constantOf(inst.use(2));
  return std::nullopt;
}

void markTakenAddresses(Function& function) {
  for (const Inst inst : function.insts) {
    for (size_t at = 0; at < inst.inputs().size(); ++at) {
      if (!inst.input(at).isValue() || function.values[inst.use(at)].opcode != G_FRAME_INDEX)
        continue;
      const Inst address = function.defOf(inst.use(at));
      StackSlot& slot = function.slots[address.input(0).slot()];
      const auto offset = static_cast<uint64_t>(address.input(1).imm());
      const std::optional<uint64_t> bytes = bytesTouched(function, inst, at);
      if (bytes && offset <= slot.size && *bytes <= slot.size - offset) continue;
      slot.exposure = std::max(slot.exposure, Exposure::AddressTaken);
    }
  }
}

Operand guardOf(Function& function) {
  if (const std::optional<StackGuard>& guard = function.module().stackGuard) {
    return guard->variable ? guard->variable : imm(guard->threadOffset);
  }
  if (const std::optional<int32_t> offset = function.machine().stackGuardOffset)
    return imm(*offset);
  return function.librarySymbol("__stack_chk_guard", SymbolKind::Data);
}

}  // namespace

void planStackProtector(Function& function) {
  const StackProtector level = function.attributes.stackProtector;
  if (level == StackProtector::None || canaryOf(function)) return;
  if (level >= StackProtector::Strong) markTakenAddresses(function);
  const auto isExposed = [](const StackSlot& slot) { return slot.exposure != Exposure::None; };
  if (level == StackProtector::Always || std::ranges::any_of(function.slots, isExposed) ||
      hasAnyOf(function, G_DYN_STACKALLOC)) {
    function.slots.add({.size = 8, .align = Align(8), .exposure = Exposure::Canary});
  }
}

SlotId canaryOf(const Function& function) {
  if (function.attributes.stackProtector == StackProtector::None) return {};
  const auto found = std::ranges::find(function.slots, Exposure::Canary, &StackSlot::exposure);
  return found == function.slots.end() ? SlotId() : SlotId(found - function.slots.begin());
}

void emitOnCanary(Selector& s, Opcode opcode) {
  if (!s.canary) return;
  s.outgoingSlot(0);
  s.emit(opcode, 8, {s.temporary(s64)},
         {s.canary, guardOf(s.function()), s.function().librarySymbol("__stack_chk_fail")});
}

}  // namespace lathe::isel
