#include "isel/select/selector.h"

#include <algorithm>

#include "isel/pass.h"
#include "isel/select/casts.h"
#include "isel/stack_protector.h"
#include "mir/debug_info.h"
#include "mir/effects.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

/// How many instructions a step may be moved past.
constexpr size_t kFarthestSinking = 24;

bool reads(Inst inst, Value value) {
  return std::ranges::any_of(
      inst.inputs(), [&](Operand input) { return input.isValue() && input.value() == value; });
}

bool isAddressLeaf(Opcode opcode) { return opcode == G_GLOBAL_VALUE || opcode == G_FRAME_INDEX; }

}  // namespace

void Selector::run(Function& function, const PassOptions& options) {
  function_ = &function;
  options_ = &options;
  editor_.begin(function);
  outgoing_ = records_ = registerSaveSlot = {};
  canary = canaryOf(function);
  usesFramePointerFreely = false;
  implicitInputs = {};
  flagsSource_ = absorbed_ = {};
  areFlagsLive_ = false;
  pending_.clear();
  farHolders_.clear();
  needs_.assign(function.values.size());
  if (function.personality) invokedCalls_.assign(function.blocks.size());
  numberEffects();
  if (function.debug) function.debug->replaceValues([&](Value value) { return holderOf(value); });
  for (uint32_t index = function.blocks.size(); index-- > 0;) {
    block_ = BlockId(index);
    selectBlock();
  }
  if (function.debug) function.debug->locate({});
  if (usesFramePointerFreely && function.attributes.keepsFramePointer) {
    fail("inline asm or ghccc names the frame pointer, which this function needs");
  }
  if (rules_.finish != nullptr) rules_.finish(function);
}

void Selector::numberEffects() {
  places_.assign(function_->insts.size());
  uint32_t effects = 0;
  for (const BlockId block : function_->blocks.ids()) {
    for (const InstId id : function_->blocks[block].insts) {
      places_[id] = {block, effects};
      effects += effectsOf(*function_, function_->insts[id]).writesMemory ? 1 : 0;
    }
  }
}

void Selector::selectBlock() {
  demandPhiInputs();
  generic_ = function_->blocks[block_].insts.span();
  selected_.clear();
  deferred_.clear();
  for (at_ = generic_.size(); at_-- > 0;) {
    const InstId id = generic_[at_];
    if (!isNeeded(id)) continue;
    if (id == flagsSource_) flagsSource_ = {};
    const Inst inst = function_->insts[id];
    if (inst.opcode == G_PHI) {
      selected_.push_back(id);
      continue;
    }
    if (function_->debug) function_->debug->locateLike(id);
    if (isStep(inst) && sinkStep(inst)) continue;
    selectInst(inst);
    if (isInvokedCall(inst)) [[unlikely]]
      noteInvokedCall();
    for (; !pending_.empty(); pending_.pop_back()) selected_.push_back(pending_.back());
  }

  std::ranges::reverse(selected_);
  editor_.setInsts(block_, selected_);
}

/// A later block has only its needed phis left. Of a loop header's, all that have uses are served.
void Selector::demandPhiInputs() {
  for (const Edge& edge : function_->blocks[block_].successors) {
    for (const InstId id : function_->blocks[edge.block].insts) {
      const Inst phi = function_->insts[id];
      if (phi.opcode != G_PHI) break;
      if (function_->values[phi.def()].uses == 0) continue;
      phi.input(edge.peer) = demand(phi.use(edge.peer), bankOf(phi.def()));
    }
  }
}

[[gnu::always_inline]] inline bool Selector::isNeeded(InstId id) const {
  const Inst inst = function_->insts[id];
  for (const Operand def : inst.defs()) {
    if (isDemanded(def.value())) return true;
  }
  return (effectsOf(*function_, inst).isPinned && id != absorbed_) || id == flagsSource_;
}

inline bool Selector::isStep(Inst inst) const {
  return (inst.opcode == G_ADD || inst.opcode == G_PTR_ADD) && opcodeOf(inst.use(0)) == G_PHI &&
         isInLoop() && fitsInt32(constantOf(inst.use(1)).value_or(INT64_MAX)) &&
         !function_->machine().isGpu();
}

/// Selects `next = i + 1` after the instructions that still read `i`, so that the two can share a
/// register and the back edge needs no copy. False if there are none.
bool Selector::sinkStep(Inst step) {
  // The block's last instruction comes first in the list, and the nearest last.
  size_t place = selected_.size();
  for (size_t ahead = 1; ahead < selected_.size() && ahead <= kFarthestSinking; ++ahead) {
    const size_t at = selected_.size() - ahead;
    const Inst later = function_->insts[selected_[at]];
    const bool isBarrier = isCall(later) || (isGeneric(later.opcode) && later.opcode != COPY);
    if (isBarrier || reads(later, step.def())) break;
    if (reads(later, step.use(0))) place = at;
  }
  if (place == selected_.size()) return false;

  areFlagsLive_ = true;
  for (size_t ahead = 1; ahead <= place && ahead <= kFarthestSinking; ++ahead) {
    const OpcodeInfo& later =
        function_->machine().info(function_->insts[selected_[place - ahead]].opcode);
    if (!later.has(kReadsFlags | kWritesFlags | kTerminator)) continue;
    areFlagsLive_ = later.has(kReadsFlags);
    break;
  }
  selectInst(step);
  areFlagsLive_ = false;
  selected_.insert(selected_.begin() + static_cast<ptrdiff_t>(place), pending_.rbegin(),
                   pending_.rend());
  pending_.clear();
  return true;
}

void Selector::selectInst(Inst inst) {
  if (inst.operandCount != 0 && inst.first->isValue() && typeOf(inst.first->value()).isVector() &&
      rules_.onVectors != nullptr && rules_.onVectors(*this, inst)) {
    return;
  }
  if (const SelectionRules::Select select = rules_.byOpcode[inst.opcode])
    return select(*this, inst);
  // Such a cast is demanded only if it crosses banks.
  if (keepsBits(inst.opcode)) return emit(COPY, 0, {inst.def()}, {inst.use(0)});
  fail("cannot select '", print(*function_, inst), "'");
}

void Selector::noteInvokedCall() {
  for (const InstId id : pending_) {
    if (isCall(function_->insts[id])) invokedCalls_[block_] = id;
  }
}

void Selector::adoptInvokedCall(Opcode arrival) {
  const BlockId successor = function_->blocks[block_].successors[0].block;
  const std::span<InstId> all = function_->blocks[successor].insts.span();
  const auto found = std::ranges::find(all, invokedCalls_[successor]);

  emit(arrival, 0, function_->insts[*found].defCount, function_->insts[*found].defs());
  const InstId results = pending_.back();
  pending_.assign(all.begin(), found + 1);

  Inst& call = function_->insts[*found];
  call.first += call.defCount;
  call.operandCount -= std::exchange(call.defCount, 0);
  // The unwinder restores only what the C convention, which has the first set, keeps.
  const std::span<const ClobberSet> sets = function_->machine().clobberSets;
  if ((sets[call.operands().back().clobbers()].registers - sets[0].registers).empty()) {
    call.operands().back() = Operand::ofClobbers(0);
  }
  *found = results;
  editor_.removeFirst(successor, found - all.begin());
}

/// The value whose register already is `value`, or none if making it takes an instruction.
inline Value Selector::sourceOfFreeCast(Value value) const {
  const Opcode opcode = opcodeOf(value);
  if (!mayBeFreeCast(opcode)) return {};
  const Value source = function_->defOf(value).use(0);
  if (opcode == G_EXTRACT_VECTOR_ELT) {
    const bool isFree = rules_.readsFirstLaneInPlace && bankOf(value) == Bank::Fpr &&
                        typeOf(source).bits() == 128 &&
                        !function_->values[source].isRematerializable &&
                        constantOf(function_->defOf(value).use(1)) == 0;
    return isFree ? source : Value();
  }
  if (isAddressLeaf(opcodeOf(source)) &&
      (!rules_.materializesAddresses || bankOf(value) == Bank::Fpr))
    return {};
  if (opcode == G_ZEXT) return hasZerosAbove(source) ? source : Value();
  if (opcode == G_TRUNC || opcode == G_ANYEXT) return source;
  if (!keepsBits(opcode)) return {};
  // Such a copy was selected on purpose, and is emitted already.
  if (function_->values[source].isRematerializable && !isGeneric(opcodeOf(source))) return {};
  if (opcode == G_FREEZE && opcodeOf(source) == G_IMPLICIT_DEF) {
    return function_->constant(typeOf(source), 0);
  }
  return bankOf(source) == bankOf(value) || bankOf(source) == Bank::None ? source : Value();
}

Value Selector::holderOf(Value value) const {
  for (unsigned step = 0; step < kShortChain; ++step) {
    const Value source = sourceOfFreeCast(value);
    if (!source) return value;
    value = source;
  }
  return holderOfLongChain(value);
}

Value Selector::holderOfLongChain(Value start) const {
  farHolders_.resize(function_->values.size());
  const auto above = [&](Value value) {
    return farHolders_.contains(value) && farHolders_[value] ? farHolders_[value]
                                                             : sourceOfFreeCast(value);
  };
  Value holder = start;
  while (const Value next = above(holder)) holder = next;
  for (Value value = start; const Value next = above(value); value = next) {
    farHolders_[value] = holder;
  }
  return holder;
}

Value Selector::demand(Value value, Bank bank) {
  if (mayBeFreeCast(opcodeOf(value))) value = holderOf(value);
  const ValueInfo info = function_->values[value];
  if (!info.isRematerializable) {
    if (needs_.contains(value)) needs_[value].isDemanded = true;
    return value;
  }
  if (info.bank != Bank::None) return value;
  if (!needs_.contains(value)) needs_.resize(function_->values.size());
  Value& known = needs_[value].materialized;
  if (!known || bankOf(known) != bank) known = rules_.materialize(*this, value, bank);
  return known;
}

Value Selector::rematerializable(Opcode opcode, unsigned bytes, Type type, Bank bank,
                                 std::span<const Operand> inputs) {
  const Value value = function_->addRematerializable(opcode, type, inputs, bytes);
  function_->values[value].bank = bank;
  return value;
}

void Selector::emit(Opcode opcode, unsigned bytes, size_t defCount,
                    std::span<const Operand> operands) {
  const InstId id = function_->allocateInst(opcode, defCount, operands.size(), bytes);
  std::uninitialized_copy(operands.begin(), operands.end(), function_->insts[id].first);
  commit(id);
}

void Selector::emit(Opcode opcode, unsigned bytes, std::initializer_list<Operand> defs,
                    std::initializer_list<Operands> inputs) {
  size_t count = defs.size();
  for (const Operands& input : inputs) count += input.items().size();
  const InstId id = function_->allocateInst(opcode, defs.size(), count, bytes);
  Operand* next = function_->insts[id].first;
  for (const Operand def : defs) std::construct_at(next++, def);
  for (const Operands& input : inputs) {
    for (const Operand item : input.items()) std::construct_at(next++, item);
  }
  commit(id);
}

/// Leaves the use counts alone: they describe the generic code that matchers still look at.
void Selector::commit(InstId id) {
  const Inst inst = function_->insts[id];
  const auto readsFloats = [&] {
    return inst.opcode == COPY ? bankOf(inst.def()) == Bank::Fpr
                               : function_->machine().info(inst.opcode).has(kFloatInputs);
  };
  const Operand* addressEnd = inst.first;
  for (Operand& input : inst.inputs()) {
    if (!input.isValue()) {
      if (input.is(OperandKind::Address)) addressEnd = &input + 3;
      continue;
    }
    // Most values hold themselves, and have their bank already.
    const ValueInfo& info = function_->values[input.value()];
    if (!info.isRematerializable && !mayBeFreeCast(info.opcode)) {
      if (needs_.contains(input.value())) needs_[input.value()].isDemanded = true;
      continue;
    }
    Bank bank = &input >= addressEnd && readsFloats() ? Bank::Fpr : Bank::Gpr;
    if (input.constraint() == Constraint::Fixed) bank = bankOf(input.fixedReg());
    if (bankOf(input.value()) == Bank::Fpr) bank = Bank::Fpr;
    if (bank == Bank::Fpr && isAddressLeaf(opcodeOf(holderOf(input.value())))) [[unlikely]] {
      // Only a general register can be given an address.
      const Value address = demand(input.value(), Bank::Gpr);
      input = input.withValue(inst.opcode == COPY ? address : inBank(Bank::Fpr, address));
    }
    input = input.withValue(demand(input.value(), bank));
    if (inst.opcode == COPY) input = input.withValue(readyToCopy(input.value(), inst.def()));
  }
  for (const Operand def : inst.defs()) {
    if (!def.isValue()) continue;
    function_->values[def.value()].def = id;
    function_->values[def.value()].opcode = inst.opcode;
  }
  pending_.push_back(id);
}

/// The allocator makes a rematerializable value straight in the register that it is copied to. On a
/// CPU, its instruction cannot write the other bank.
Value Selector::readyToCopy(Value source, Value target) {
  if (!function_->values[source].isRematerializable || bankOf(source) == bankOf(target) ||
      function_->machine().isGpu()) {
    return source;
  }
  const Value made = temporary(typeOf(source), bankOf(source));
  emit(COPY, 0, {made}, {source});
  return made;
}

Bank Selector::bankOf(Reg reg) const {
  return function_->machine().bank(Bank::Fpr).allocatable.contains(reg) ? Bank::Fpr : Bank::Gpr;
}

Value Selector::inBank(Bank bank, Value value) {
  if (bankOf(value) == bank || bankOf(value) == Bank::None) return value;
  const Value copy = temporary(typeOf(value), bank);
  emit(COPY, 0, {copy}, {value});
  return copy;
}

SlotId Selector::recordSlot(uint64_t bytes) {
  if (!records_) records_ = function_->slots.add({0, Align(8)});
  function_->slots[records_].size = std::max(function_->slots[records_].size, bytes);
  return records_;
}

SlotId Selector::outgoingSlot(uint64_t bytes) {
  if (!outgoing_) outgoing_ = function_->slots.add({0, Align(16), StackSlot::Kind::Outgoing});
  function_->slots[outgoing_].size = std::max(function_->slots[outgoing_].size, bytes);
  return outgoing_;
}

}  // namespace lathe::isel
