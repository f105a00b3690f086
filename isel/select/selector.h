// Drives instruction selection for any target. It walks the blocks backwards and selects only what
// has an effect or is demanded, so an instruction that is folded into all its users vanishes.
// A query marks no value as needed. Emitting does, and so does leaving a result to a twin.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <span>

#include "isel/select/operands.h"
#include "mir/edit/editor.h"
#include "support/vector.h"

namespace lathe::isel {

class Selector;
struct PassOptions;

struct SelectionRules {
  using Select = void (*)(Selector&, mir::Inst);

  void on(std::initializer_list<mir::Opcode> opcodes, Select select) {
    for (const mir::Opcode opcode : opcodes) byOpcode[opcode] = select;
  }

  std::array<Select, mir::kFirstMachineOpcode> byOpcode{};
  /// Has the first say on an instruction whose first operand is a vector. False leaves it to those.
  bool (*onVectors)(Selector&, mir::Inst) = nullptr;
  /// Makes the rematerializable machine value that puts a rematerializable generic one in a
  /// register of `bank`.
  mir::Value (*materialize)(Selector&, mir::Value, mir::Bank bank) = nullptr;
  /// Whether the instruction that will be selected for a value clears the register above it.
  /// Selection goes backwards, so this is a prediction. The verifier holds it to the rows.
  bool (*predictsZerosAbove)(const Selector&, mir::Value) = nullptr;
  /// Runs on the selected function, if it is set.
  void (*finish)(mir::Function&) = nullptr;
  /// False if making an address would change the flags. A cast of one is then selected.
  bool materializesAddresses = true;
  /// A vector's register may stand for its first lane. That is no gain where calls preserve the
  /// lane but not the vector.
  bool readsFirstLaneInPlace = false;
};

/// Keeps its memory from one function to the next.
class Selector {
 public:
  explicit Selector(const SelectionRules& rules) : rules_(rules) {}

  void run(mir::Function& function, const PassOptions& options);

  mir::Function& function() const { return *function_; }
  bool has(Feature feature) const { return function_->attributes.features.contains(feature); }
  mir::Type typeOf(mir::Value value) const { return function_->typeOf(value); }
  mir::Bank bankOf(mir::Value value) const { return function_->values[value].bank; }
  mir::Opcode opcodeOf(mir::Value value) const { return function_->values[value].opcode; }
  std::optional<int64_t> constantOf(mir::Value value) const { return function_->constantOf(value); }
  /// Whether the symbol's address is a link-time distance from the code, and needs no GOT.
  bool isNear(SymbolId symbol) const;
  /// Whether a call may name the symbol, and leave it to a linker to make a stub.
  bool isDirectlyCallable(SymbolId symbol) const;
  /// Whether a thread-local variable is at an offset from the thread pointer that a linker knows.
  bool hasFixedThreadOffset(SymbolId symbol) const;

  // Matching.

  /// The value's definition, if it has this opcode.
  std::optional<mir::Inst> match(mir::Value value, mir::Opcode opcode) const {
    if (opcodeOf(value) != opcode) return std::nullopt;
    return function_->defOf(value);
  }
  /// The same, if folding it into the current instruction makes it vanish and run no more often.
  std::optional<mir::Inst> matchSole(mir::Value value, mir::Opcode opcode) const {
    if (opcodeOf(value) != opcode || !hasOneUse(value) || !isInCurrentLoop(value))
      return std::nullopt;
    return function_->defOf(value);
  }
  /// The load of a value that the current instruction may read from memory instead, if that
  /// accounts for `uses` uses of it.
  std::optional<mir::Inst> matchLoad(mir::Value value, size_t uses = 1) const {
    if (opcodeOf(value) != mir::G_LOAD || function_->values[value].uses != uses ||
        deferredTo(value).result)
      return std::nullopt;
    return matchLoadAt(generic_[at_], value);
  }
  /// The load of a value, if memory is as it was there when the instruction `user` runs.
  std::optional<mir::Inst> matchLoadAt(mir::InstId user, mir::Value value) const;
  /// A plain store shortly before the current instruction, with no access to memory in between.
  mir::InstId storeAtHand() const;
  /// Looks through casts that keep every bit where it is.
  mir::Value sameBits(mir::Value value) const;
  /// Looks through the casts that take no instruction, to the value whose register holds this one.
  mir::Value holderOf(mir::Value value) const;
  /// Whether the value's register will be zero above its type.
  bool hasZerosAbove(mir::Value value) const;
  bool hasOneUse(mir::Value value) const { return function_->values[value].uses == 1; }
  bool isInLoop() const { return static_cast<bool>(function_->blocks[block_].loop); }
  bool isInCurrentLoop(mir::Value value) const {
    const mir::BlockId block = places_[function_->values[value].def].block;
    return block == block_ ||
           (block && function_->blocks[block].loop == function_->blocks[block_].loop);
  }
  /// Whether it is defined outside the current loop, and so less often than it is needed here.
  bool isHoisted(mir::Value value) const {
    const mir::BlockId block = places_[function_->values[value].def].block;
    const mir::LoopId loop = function_->blocks[block_].loop;
    return !block || (loop && !function_->loops[loop].contains(block));
  }
  bool isInCurrentOrOuterLoop(mir::Value value) const {
    const mir::BlockId block = places_[function_->values[value].def].block;
    const mir::LoopId loop = block ? function_->blocks[block].loop : mir::LoopId();
    return !loop || function_->loops[loop].contains(block_);
  }
  mir::BlockId block() const { return block_; }
  mir::InstId current() const { return generic_[at_]; }
  /// Whether some later instruction, selected already, needs the value in a register.
  bool isDemanded(mir::Value value) const { return needs_[value].isDemanded; }
  /// The generic instructions just before and after the current one in its block.
  std::optional<mir::Inst> previous() const;
  std::optional<mir::Inst> next() const;
  /// The last with this opcode before the current one in its block.
  std::optional<mir::Inst> nearestBefore(mir::Opcode opcode) const;

  /// Finds an instruction shortly before the current one that has this opcode and the same inputs,
  /// and leaves it to that one to define the current result too. False if there is none.
  bool deferToTwin(mir::Opcode opcode);
  /// The same for the nearest with this opcode that has nothing left to it yet, and for which
  /// `distanceFrom` gives a number.
  bool deferTo(mir::Opcode opcode, auto distanceFrom) {
    const mir::Value result = function_->insts[generic_[at_]].def();
    if (deferredTo(result).result) return false;
    for (size_t at = at_; at-- > at_ - std::min(at_, kFarthestTwin);) {
      const mir::Inst& twin = function_->insts[generic_[at]];
      if (twin.opcode != opcode) continue;
      const std::optional<int32_t> distance = distanceFrom(twin);
      if (!distance || deferredTo(twin.def()).result) continue;
      needs_[twin.def()].isDemanded = true;
      deferred_.emplace_back(twin.def(), Deferred{result, *distance});
      return true;
    }
    return false;
  }
  struct Deferred {
    mir::Value result;
    /// Of a load, how many bytes further on it reads.
    int32_t distance = 0;
  };
  /// The later result that was left to the instruction that defines `value`, if any.
  Deferred deferredTo(mir::Value value) const;

  // Condition flags.

  /// Whether nothing that could change the flags lies between a value's definition and here.
  bool flagsReach(mir::Value value) const;
  /// Has the value's definition selected, needed or not, so that it leaves its flags behind.
  void readFlagsOf(mir::Value value) { flagsSource_ = function_->values[value].def; }
  /// A later instruction reads flags that an earlier one sets, so this one must leave them alone.
  bool mustKeepFlags() const { return flagsSource_ || areFlagsLive_; }

  // Emitting.

  mir::Value temporary(mir::Type type, mir::Bank bank = mir::Bank::Gpr) {
    return function_->addValue(type, bank);
  }
  mir::Value rematerializable(mir::Opcode opcode, unsigned bytes, mir::Type type, mir::Bank bank,
                              std::span<const mir::Operand> inputs);
  /// The value to name in a machine instruction that wants `value` in a register of `bank`.
  mir::Value demand(mir::Value value, mir::Bank bank);
  /// Adds a machine instruction after those emitted for the current one. The first `defCount`
  /// operands are its results.
  void emit(mir::Opcode opcode, unsigned bytes, size_t defCount,
            std::span<const mir::Operand> operands);
  void emit(mir::Opcode opcode, unsigned bytes, std::initializer_list<mir::Operand> defs,
            std::initializer_list<Operands> inputs);
  /// The current instruction does the work of this earlier one, which has no result.
  void absorb(mir::InstId store) { absorbed_ = store; }
  /// Drops what was selected for the instructions after the current one in its block.
  void dropRestOfBlock() { selected_.clear(); }
  /// For a G_INVOKE: moves its call here, with all that comes before that in its block. What is
  /// left there starts with an `arrival`, which defines the call's results.
  void adoptInvokedCall(mir::Opcode arrival);

  /// The value, copied first if it is in the other bank.
  mir::Value inBank(mir::Bank bank, mir::Value value);

  /// The slot where calls put stack arguments, made at least `bytes` large.
  mir::SlotId outgoingSlot(uint64_t bytes);
  /// Where patch points put the values that they record, made at least `bytes` large.
  mir::SlotId recordSlot(uint64_t bytes);
  /// Inline asm or a convention names the frame pointer, so the function must do without one.
  bool usesFramePointerFreely = false;
  /// None unless the function has a stack protector.
  mir::SlotId canary;
  /// Where a variadic function saves its argument registers; none until `va_start` needs it.
  mir::SlotId registerSaveSlot;
  /// What the function is handed besides its parameters, by the port's own numbers. The entry block
  /// is selected last, and defines those that anything has asked for.
  std::array<mir::Value, 64> implicitInputs;

 private:
  static constexpr size_t kFarthestTwin = 24;

  struct Place {
    mir::BlockId block;
    /// How many instructions that write memory come before it.
    uint32_t effects = 0;
  };

  struct Need {
    /// For a rematerializable value, its latest machine form.
    mir::Value materialized;
    bool isDemanded = false;
  };

  mir::Value readyToCopy(mir::Value source, mir::Value target);
  void numberEffects();
  void selectBlock();
  void demandPhiInputs();
  bool isNeeded(mir::InstId id) const;
  bool keepsFlagsOf(mir::Value flag, mir::Inst between) const;
  bool isStep(mir::Inst inst) const;
  bool sinkStep(mir::Inst step);
  void selectInst(mir::Inst inst);
  void noteInvokedCall();
  void commit(mir::InstId id);
  mir::Value sourceOfFreeCast(mir::Value value) const;
  mir::Value holderOfLongChain(mir::Value start) const;
  mir::Bank bankOf(mir::Reg reg) const;

  const SelectionRules& rules_;
  mir::Function* function_ = nullptr;
  mir::Editor editor_;
  const PassOptions* options_ = nullptr;
  Table<mir::InstId, Place> places_;
  Table<mir::Value, Need> needs_;
  /// The holders of values far down a chain of free casts. Empty until there is such a chain.
  mutable Table<mir::Value, mir::Value> farHolders_;
  mir::SlotId outgoing_;
  mir::SlotId records_;

  mir::BlockId block_;
  std::span<const mir::InstId> generic_;
  size_t at_ = 0;
  mir::InstId flagsSource_;
  /// Where the current instruction goes, whatever has set them.
  bool areFlagsLive_ = false;
  mir::InstId absorbed_;
  /// Of the current block: an earlier result, and the later one that was left to its instruction.
  Vector<std::pair<mir::Value, Deferred>> deferred_;
  /// The block's machine instructions, last first.
  Vector<mir::InstId> selected_;
  /// Those of the current instruction, in order.
  Vector<mir::InstId> pending_;
  /// Of the blocks that a G_INVOKE leads to, the machine call that it guards.
  Table<mir::BlockId, mir::InstId> invokedCalls_;
};

}  // namespace lathe::isel
