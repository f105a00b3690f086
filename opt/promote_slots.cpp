#include "opt/promote_slots.h"

#include <algorithm>

#include "mir/debug_info.h"

namespace lathe::opt {

using namespace mir;

namespace {

bool derivesAddress(Opcode opcode) { return opcode == G_ADDRSPACE_CAST || opcode == G_PTRMASK; }

bool mayBeSlot(const Function& function, Value pointer) {
  const Opcode opcode = function.values[pointer].opcode;
  return opcode == G_FRAME_INDEX || derivesAddress(opcode);
}

/// The type that a plain G_MEMCPY of 1, 2, 4 or 8 bytes moves, or none for any other.
Type copiedType(const Function& function, Inst copy) {
  const auto bytes = static_cast<uint64_t>(function.constantOf(copy.use(2)).value_or(0));
  return copy.access().isPlain() && bytes <= 8 && std::has_single_bit(bytes)
             ? Type::scalar(8 * bytes)
             : Type();
}

}  // namespace

bool SlotPromotion::run(Function& function) {
  // After longjmp a slot must hold what was last stored, which SSA form cannot say.
  if (function.slots.empty() || function.attributes.callsReturnsTwice) return false;
  editor_.begin(function);
  if (!findCandidates()) return false;
  derived_.clear();
  phis_.clear();
  const uint32_t firstNewInst = function.insts.size();
  if (function.debug) takeDebugAddresses();
  for (const BlockId block : function.blocks.ids())
    editor_.rewrite(block, [&](InstId id) { rewrite(id); });
  // These are the last uses of aliases, so the commit need not search for any.
  for (const InstId id : phis_) editor_.forwardInputs(function.insts[id]);
  if (function.debug) function.debug->sortValues();
  editor_.commit();
  removeSlots(firstNewInst);
  const size_t slotCount = function.slots.size();
  editor_.finish();
  ranOutOfBudget_ = function.slots.size() > slotCount;
  return true;
}

[[gnu::always_inline]] inline SlotPromotion::Address SlotPromotion::addressIn(Value pointer) const {
  const ValueInfo& info = function().values[pointer];
  if (info.opcode != G_FRAME_INDEX)
    return derivesAddress(info.opcode) ? derivedAddressIn(pointer) : Address();
  const Operand* const operands = function().insts[info.def].first;
  return {operands[1].slot(), operands[2].imm()};
}

SlotPromotion::Address SlotPromotion::derivedAddressIn(Value pointer) const {
  constexpr int kMostDerivations = 4;
  Address address;
  for (int step = 0; derivesAddress(function().values[pointer].opcode); ++step) {
    const Inst def = function().defOf(pointer);
    const int64_t mask =
        def.opcode == G_PTRMASK ? function().constantOf(def.use(1)).value_or(0) : -1;
    if (step == kMostDerivations || mask >= 0) return {};
    address.mask &= mask;
    pointer = def.use(0);
  }
  if (function().values[pointer].opcode != G_FRAME_INDEX) return {};
  const Inst def = function().defOf(pointer);
  return {def.input(0).slot(), def.input(1).imm(), address.mask};
}

[[gnu::always_inline]] inline SlotPromotion::Candidate* SlotPromotion::promotedAt(Value pointer) {
  const SlotId slot = addressIn(pointer).slot;
  return slot && !candidates_[slot].renumbered ? &candidates_[slot] : nullptr;
}

/// MIR has no lists of uses. But a slot's address goes nowhere else if its accesses are as many as
/// its uses. False if there is no such slot.
bool SlotPromotion::findCandidates() {
  candidates_.assign(function().slots.size());
  namers_.clear();
  for (const ValueInfo& value : function().values) {
    if (value.opcode != G_FRAME_INDEX) continue;
    candidates_[function().insts[value.def].input(0).slot()].otherUses += value.uses;
    namers_.push_back(value.def);
  }
  for (const Block& block : function().blocks) {
    for (const InstId id : block.insts) survey(function().insts[id]);
  }
  if (function().personality) refuseStoresBeforeInvokedCalls();

  uint32_t kept = 0;
  for (const SlotId id : candidates_.ids()) {
    Candidate& candidate = candidates_[id];
    const StackSlot& slot = function().slots[id];
    if (candidate.otherUses != 0 || candidate.isRefused || slot.kind != StackSlot::Kind::Local ||
        slot.exposure == Exposure::Canary) {
      candidate.renumbered = SlotId(kept++);
    } else if (candidate.type) {
      candidate.variable = editor_.addVariable(candidate.type);
    }
  }
  return kept != candidates_.size();
}

[[gnu::always_inline]] inline void SlotPromotion::survey(const Inst& inst) {
  switch (inst.opcode) {
    case G_LOAD:
      if (mayBeSlot(function(), inst.use(0)) && inst.access().isPlain())
        noteAccess(inst.use(0), function().typeOf(inst.def()));
      return;
    case G_STORE:
      if (mayBeSlot(function(), inst.use(1)) && inst.access().isPlain())
        noteAccess(inst.use(1), function().typeOf(inst.use(0)));
      return;
    case G_MEMCPY:
      if (const Type type = copiedType(function(), inst)) {
        noteAccess(inst.use(0), type);
        noteAccess(inst.use(1), type);
      }
      return;
    case G_ADDRSPACE_CAST:
    case G_PTRMASK:
      if (const SlotId slot = addressIn(inst.def()).slot)
        candidates_[slot].otherUses += int64_t{function().values[inst.def()].uses} - 1;
      return;
    default: return;
  }
}

[[gnu::always_inline]] inline void SlotPromotion::noteAccess(Value pointer, Type type) {
  const Address address = addressIn(pointer);
  if (!address.slot) return;
  Candidate& candidate = candidates_[address.slot];
  --candidate.otherUses;
  if (!candidate.type) {
    candidate.type = type;
    candidate.address = address;
  }
  candidate.isRefused |= address != candidate.address;
  if (type == candidate.type) return;
  if (type.bits() == candidate.type.bits() && type.bits() <= Type::kMaxScalarBits) {
    candidate.type = Type::scalar(type.bits());
  } else {
    candidate.isRefused = true;
  }
}

/// The landing pad would see such a store, but no edge leads from it to there.
void SlotPromotion::refuseStoresBeforeInvokedCalls() {
  for (const BlockId block : function().blocks.ids()) {
    if (function().terminatorOf(block).opcode != G_INVOKE) continue;
    for (const InstId id : function().blocks[function().blocks[block].successors[0].block].insts) {
      const Inst inst = function().insts[id];
      if (isInvokedCall(inst)) break;
      if (inst.opcode != G_STORE && inst.opcode != G_MEMCPY) continue;
      if (const SlotId slot = addressIn(inst.use(inst.opcode == G_STORE ? 1 : 0)).slot)
        candidates_[slot].isRefused = true;
    }
  }
}

[[gnu::always_inline]] inline void SlotPromotion::rewrite(InstId id) {
  const Inst inst = function().insts[id];
  if (inst.opcode == G_PHI) {
    phis_.push_back(id);
    return editor_.keep(id);
  }
  // The address of a promoted slot is never an alias, since it is never stored.
  if (inst.opcode == G_LOAD) {
    if (const Candidate* const from = promotedAt(inst.use(0))) return replaceLoad(id, *from);
  }
  const bool mayFold = forwardInputs(inst);
  if (replaceAccess(id, inst)) return;
  const Value folded = mayFold ? refolded(inst) : Value();
  if (!folded) return editor_.keep(id);
  editor_.replace(inst.def(), folded);
  editor_.erase(id);
}

/// True if an input has become something that the Builder may look into.
[[gnu::always_inline]] inline bool SlotPromotion::forwardInputs(Inst inst) {
  bool mayFold = false;
  for (Operand& input : inst.inputs()) {
    if (!input.isValue()) continue;
    const Value value = editor_.resolve(input.value());
    if (value == input.value()) continue;
    editor_.setInput(input, value);
    const Opcode opcode = function().values[value].opcode;
    mayFold |= opcode != G_PHI && opcode != G_LOAD && opcode != G_CALL && opcode != G_PARAMETERS;
  }
  return mayFold;
}

/// For all but loads. False if the instruction has nothing to do with a promoted slot.
[[gnu::always_inline]] inline bool SlotPromotion::replaceAccess(InstId id, Inst inst) {
  switch (inst.opcode) {
    case G_STORE: {
      const Candidate* const to = promotedAt(inst.use(1));
      if (to == nullptr) return false;
      write(*to, inst.use(0), id);
      break;
    }
    case G_MEMCPY: {
      const Candidate* const to = promotedAt(inst.use(0));
      const Candidate* const from = promotedAt(inst.use(1));
      if (to == nullptr && from == nullptr) return false;
      const Type type = copiedType(function(), inst);
      const Value value = from ? read(*from, type) : editor_.load(type, inst.use(1), inst.access());
      to ? write(*to, value, id) : editor_.store(value, inst.use(0), inst.access());
      break;
    }
    case G_ADDRSPACE_CAST:
    case G_PTRMASK:
      // Later accesses still look through it, so it is erased with the slot.
      if (promotedAt(inst.def()) == nullptr) return false;
      derived_.push_back(id);
      return true;
    case G_LIFETIME_START:
    case G_LIFETIME_END:
      if (!candidates_[inst.input(0).slot()].renumbered) break;
      namers_.push_back(id);
      return false;
    default: return false;
  }
  editor_.erase(id);
  return true;
}

/// Where the value is not known yet, the load's result stands in for it, which spares an alias.
inline void SlotPromotion::replaceLoad(InstId id, const Candidate& from) {
  const Value result = function().insts[id].def();
  const Type type = function().typeOf(result);
  editor_.erase(id);
  const Value value = type == from.type ? editor_.read(from.variable, result) : read(from, type);
  if (value != result) editor_.replace(result, value);
}

Value SlotPromotion::read(const Candidate& from, Type type) {
  return editor_.castBits(type, editor_.read(from.variable));
}

void SlotPromotion::write(const Candidate& to, Value value, InstId store) {
  editor_.write(to.variable, editor_.castBits(to.type, value));
  for (const auto& [slot, variable] : to.described) {
    function().debug->addAfter(
        store, {.variable = DebugVariableId(variable), .place = value, .block = editor_.block()});
  }
}

/// None unless the Builder is likely to find something better.
Value SlotPromotion::refolded(Inst inst) {
  const auto isKnown = [&](size_t at) {
    return function().values[inst.use(at)].isRematerializable;
  };
  const OpcodeInfo& info = infoOf(inst.opcode);
  if (info.has(kFloat)) return {};
  switch (info.shape) {
    case Shape::Binary:
      return isKnown(0) || isKnown(1)
                 ? editor_.binaryWithFlags(inst.opcode, inst.use(0), inst.use(1), inst.flags())
                 : Value();
    case Shape::Compare:
      return isKnown(1) ? editor_.compare(inst.input(0).predicate(), inst.use(1), inst.use(2))
                        : Value();
    case Shape::PointerOffset:
      return inst.opcode == G_PTR_ADD && (isKnown(0) || isKnown(1))
                 ? editor_.pointerAdd(inst.use(0), inst.use(1))
                 : Value();
    case Shape::Select:
      return isKnown(0) ? editor_.select(inst.use(0), inst.use(1), inst.use(2)) : Value();
    case Shape::Widen:
    case Shape::Narrow:
    case Shape::Reinterpret:
      return editor_.cast(inst.opcode, function().typeOf(inst.def()), inst.use(0));
    default: return {};
  }
}

/// A debugger found these variables in their slots. From now on each store tells it the value.
void SlotPromotion::takeDebugAddresses() {
  described_.clear();
  std::erase_if(function().debug->values, [&](const DebugValue& value) {
    SlotId slot = value.place.is(OperandKind::Slot) ? value.place.slot() : SlotId();
    if (value.place.isValue()) slot = addressIn(value.place.value()).slot;
    if (!slot || candidates_[slot].renumbered || !value.isAddress) return false;
    if (value.place.isValue() || value.offset == candidates_[slot].address.offset)
      described_.emplace_back(slot, value.variable.index());
    return true;
  });
  std::ranges::sort(described_);
  described_.erase(std::ranges::unique(described_).begin(), described_.end());
  for (const SlotId id : candidates_.ids()) {
    candidates_[id].described =
        std::ranges::equal_range(described_, id, {}, [](auto each) { return each.first; });
  }
}

void SlotPromotion::removeSlots(uint32_t firstNewInst) {
  for (; !derived_.empty(); derived_.pop_back()) editor_.erase(derived_.back());
  // Folding may have made more addresses.
  for (const InstId id : IndexRange<InstId>(firstNewInst, function().insts.size())) {
    if (function().insts[id].opcode == G_FRAME_INDEX) namers_.push_back(id);
  }
  for (const InstId id : namers_) {
    const Inst inst = function().insts[id];
    const SlotId kept = candidates_[inst.input(0).slot()].renumbered;
    if (kept) {
      inst.input(0) = kept;
    } else {
      editor_.erase(id);
    }
  }
  if (function().debug) {
    for (DebugValue& value : function().debug->values) {
      if (!value.place.is(OperandKind::Slot)) continue;
      const SlotId kept = candidates_[value.place.slot()].renumbered;
      value.place = kept ? kept : Operand();
    }
  }
  uint32_t count = 0;
  for (const SlotId id : candidates_.ids()) {
    if (candidates_[id].renumbered) function().slots[SlotId(count++)] = function().slots[id];
  }
  function().slots.resize(count);
}

}  // namespace lathe::opt
