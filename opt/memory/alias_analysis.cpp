#include "opt/memory/alias_analysis.h"

#include "mir/builtins.h"
#include "opt/matchers.h"

namespace lathe::opt {

using namespace mir;
using Origin = Location::Origin;

namespace {

/// Of the additions between an address and its object.
constexpr int kMostSteps = 8;
constexpr uint64_t kErrorNumberBytes = 4;

Location locateBulk(const Function& function, Inst inst, size_t address) {
  return locate(function, inst.use(address),
                function.constantOf(inst.use(2)).value_or(Location::kUnknownSize));
}

bool overlap(const Location& lhs, const Location& rhs) {
  const uint64_t distance = static_cast<uint64_t>(rhs.offset) - static_cast<uint64_t>(lhs.offset);
  return static_cast<int64_t>(distance) >= 0 ? distance < lhs.size : -distance < rhs.size;
}

bool setsOnlyErrorNumber(const Function& function, Inst inst) {
  return inst.opcode == G_CALL && builtinCalledBy(function, inst) == G_FSQRT;
}

}  // namespace

Location locate(const Function& function, Value address, uint64_t size) {
  Location location = {.size = size};
  for (int step = 0; opcodeOf(function, address) == G_PTR_ADD; ++step) {
    if (step == kMostSteps) {
      if (!location.base) location.base = address;
      location.origin = Origin::Anywhere;
      return location;
    }
    const Inst sum = function.defOf(address);
    if (!location.base) {
      if (const std::optional<int64_t> offset = function.constantOf(sum.use(1))) {
        location.offset = wrappingAdd(location.offset, *offset);
      } else if (!location.index) {
        location.index = sum.use(1);
      } else {
        location.base = address;
      }
    }
    address = sum.use(0);
  }

  const Opcode root = opcodeOf(function, address);
  int64_t offset = 0;
  if (root == G_FRAME_INDEX || root == G_GLOBAL_VALUE) {
    const Inst leaf = function.defOf(address);
    location.origin = root == G_FRAME_INDEX ? Origin::Slot : Origin::Global;
    location.object =
        root == G_FRAME_INDEX ? leaf.input(0).slot().index() : leaf.input(0).symbol().index();
    offset = leaf.input(1).imm();
  } else if (root == G_CONSTANT && function.typeOf(address) == p0) {
    location.origin = Origin::Number;
    offset = *function.constantOf(address);
  } else {
    location.origin = root == G_PARAMETERS ? Origin::Parameter : Origin::Unknown;
    if (!location.base) location.base = address;
  }
  if (!location.base) location.offset = wrappingAdd(location.offset, offset);
  return location;
}

bool isNeverNull(const Function& function, Value pointer) {
  const Opcode opcode = opcodeOf(function, pointer);
  // A GPU's private and shared memory start at 0.
  if ((opcode != G_FRAME_INDEX && opcode != G_GLOBAL_VALUE) || function.machine().isGpu())
    return false;
  const Inst leaf = function.defOf(pointer);
  if (leaf.input(1).imm() < 0) return false;
  if (opcode == G_FRAME_INDEX) return true;
  const Symbol& symbol = function.symbolOf(leaf.input(0).symbol());
  return symbol.isDefined && !symbol.isIndirect;
}

std::optional<int64_t> distanceBetween(const Function& function, Value from, Value to) {
  const Location start = locate(function, from, 0);
  const Location end = locate(function, to, 0);
  if (!start.sharesBaseWith(end) || function.typeOf(from) != function.typeOf(to))
    return std::nullopt;
  return signExtend(wrappingAdd(end.offset, negated(start.offset)), function.typeOf(from).bits());
}

Location locateAccess(const Function& function, Inst access) {
  // Both have their value first and their address second.
  return locate(function, access.first[1].value(),
                function.typeOf(access.first[0].value()).bytes());
}

Location locateWrites(const Function& function, Inst inst) {
  if (inst.opcode == G_STORE && inst.access().isPlain()) return locateAccess(function, inst);
  if (infoOf(inst.opcode).shape == Shape::BulkMemory && inst.access().isPlain())
    return locateBulk(function, inst, 0);
  if (setsOnlyErrorNumber(function, inst)) return {.origin = Origin::ErrorNumber};
  return {};
}

Location locateReads(const Function& function, Inst inst) {
  if (inst.opcode == G_LOAD && inst.access().isPlain()) return locateAccess(function, inst);
  if (infoOf(inst.opcode).shape == Shape::BulkMemory && inst.access().isPlain())
    return locateBulk(function, inst, 1);
  // Its landing pad may read any slot.
  if (isInvokedCall(inst)) return {.origin = Origin::Anywhere};
  if (setsOnlyErrorNumber(function, inst)) return {.origin = Origin::ErrorNumber};
  return {};
}

void AliasAnalysis::begin(const Function& function, const ModuleFacts& facts) {
  function_ = &function;
  facts_ = &facts;
  slots_.assign(function.slots.size(), {.otherUses = 1});
}

/// MIR has no lists of uses. But a slot's address goes nowhere else if its accesses are as many as
/// its uses.
void AliasAnalysis::findPrivateSlots() {
  const Function& function = *function_;
  slots_.assign(function.slots.size());
  if (slots_.empty()) return;
  for (const ValueInfo& value : function.values) {
    if (value.opcode == G_FRAME_INDEX)
      slots_[function.insts[value.def].input(0).slot()].otherUses += value.uses;
  }
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) countAccesses(function.insts[id]);
  }
}

[[gnu::always_inline]] inline void AliasAnalysis::countAccesses(Inst inst) {
  const auto count = [&](Value address, int64_t uses, bool reads) {
    const Opcode opcode = opcodeOf(*function_, address);
    if (opcode != G_FRAME_INDEX && opcode != G_PTR_ADD) return;
    const Location location = locate(*function_, address, 0);
    if (location.origin != Origin::Slot) return;
    slots_[SlotId(location.object)].otherUses += uses;
    slots_[SlotId(location.object)].isRead |= reads;
  };
  switch (inst.opcode) {
    case G_PTR_ADD:
      return count(inst.def(), int64_t{function_->values[inst.def()].uses} - 1, false);
    case G_LOAD:
    case G_STORE:
      if (inst.access().isPlain()) count(inst.first[1].value(), -1, inst.opcode == G_LOAD);
      return;
    case G_MEMCPY:
    case G_MEMMOVE:
    case G_MEMSET:
      if (!inst.access().isPlain()) return;
      count(inst.use(0), -1, false);
      return count(inst.use(1), -1, true);
    default: return;
  }
}

bool AliasAnalysis::mayAlias(const Location& lhs, const Location& rhs) const {
  return lhs.sharesBaseWith(rhs) ? overlap(lhs, rhs) : !areInDistinctObjects(lhs, rhs);
}

bool AliasAnalysis::areInDistinctObjects(const Location& lhs, const Location& rhs) const {
  if (lhs.origin == Origin::Anywhere || rhs.origin == Origin::Anywhere) return false;
  return lhs.origin < rhs.origin ? areDistinct(rhs, lhs) : areDistinct(lhs, rhs);
}

/// `lhs` has the later origin.
bool AliasAnalysis::areDistinct(const Location& lhs, const Location& rhs) const {
  const auto isOwnGlobal = [&](const Location& location) {
    return location.origin == Origin::Global &&
           facts_->globalOf(SymbolId(location.object)) != nullptr;
  };
  switch (lhs.origin) {
    case Origin::ErrorNumber:
      // C reads an int only as such, or by its bytes.
      return rhs.origin == Origin::Slot || isOwnGlobal(rhs) ||
             (rhs.size > kErrorNumberBytes && rhs.size != Location::kUnknownSize);
    case Origin::Global:
      // A symbol that is defined elsewhere may be another name for any of them.
      return rhs.origin == Origin::Slot ||
             (lhs.object != rhs.object && isOwnGlobal(lhs) && isOwnGlobal(rhs));
    case Origin::Slot:
      if (rhs.origin == Origin::Slot) return lhs.object != rhs.object;
      return rhs.origin == Origin::Parameter || isPrivate(lhs);
    default: return false;
  }
}

bool AliasAnalysis::isDereferenceable(const Location& location, Align claimed) const {
  if (location.base || location.index) return false;
  uint64_t size = 0;
  Align align;
  if (location.origin == Origin::Slot) {
    size = function_->slots[SlotId(location.object)].size;
    align = function_->slots[SlotId(location.object)].align;
  } else if (location.origin == Origin::Global) {
    const SymbolId symbol(location.object);
    if (const Global* global = facts_->globalOf(symbol); global && facts_->trustsDefinition(symbol))
      size = global->size;
    align = function_->symbolOf(symbol).align;
  }
  const auto offset = static_cast<uint64_t>(location.offset);
  return offset < size && location.size <= size - offset && claimed <= align.atOffset(offset);
}

}  // namespace lathe::opt
