// The builder that lowerings use. Whatever it is asked to build is folded and then made legal at
// once, so a lowering may use any opcode and type that is simpler than its own.
//
// A value of an illegal type is a constant, an undefined value or an *artifact*: a G_TRUNC of a
// wider value, a G_MERGE_VALUES of two halves, a G_BUILD_VECTOR of lanes, a REG_SEQUENCE of vector
// registers or a G_BITCAST of a vector's packed bits, that is in no block and counts as no use.
// Consumers look through it.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "isel/legalize/rules.h"
#include "mir/edit/editor.h"

namespace lathe::isel {

__extension__ using Uint128 = unsigned __int128;

/// What stands for the one or two results of an instruction that was rewritten.
struct Outcome {
  Outcome() = default;
  Outcome(mir::Value result, mir::Value overflow = {}) : value(result), flag(overflow) {}

  mir::Value value;
  mir::Value flag;
};

struct Halves {
  mir::Value low;
  mir::Value high;
};

struct Fraction {
  mir::Value dividend;
  mir::Value divisor;
  bool isSigned = false;

  bool operator==(const Fraction&) const = default;
};

/// What the lowering of calls keeps between instructions.
struct CallState {
  SignaturePlan own;
  SignaturePlan callee;
  mir::Signature library;
  /// Where this function's results go, if they travel in memory.
  mir::Value resultAddress;
  /// The legal results of a tail call, for the return that follows it.
  std::optional<std::span<const mir::Operand>> tailResults;
};

class Rewriter {
 public:
  using Value = mir::Value;
  using Type = mir::Type;

  Rewriter();
  ~Rewriter();

  // What the walk over a function calls.

  void begin(mir::Function& function, const LegalityRules& rules);
  /// New instructions go to the end of `block`. Those that it has are legal.
  void appendToBlock(mir::BlockId block);
  /// Appends an instruction of the original function, or what it is rewritten into.
  void rewrite(mir::InstId id, std::span<const mir::InstId> upcoming);
  /// Whether an instruction that the walk has not reached may name a value that was replaced.
  bool hasStaleUses() const { return staleUses_ != 0; }
  /// Brings the inputs up to date. True if one has become an artifact.
  bool forwardInputs(mir::Inst inst);
  Value replacementOf(Value value) const {
    return replacements_.contains(value) && replacements_[value] ? replacements_[value] : value;
  }
  /// The same bits in a value that a legal instruction may read.
  Value inRegister(Value value);

  // The surroundings.

  mir::Function& function() const { return *function_; }
  const LegalityRules& rules() const { return *rules_; }
  Type typeOf(Value value) const { return function_->typeOf(value); }
  /// The instructions that follow the original one in its block.
  std::span<const mir::InstId> upcoming() const { return upcoming_; }
  /// Only for a target with vector registers.
  VectorUnit& vectorUnit();
  CallState& callState() { return callState_; }
  /// These let a quotient and a remainder in one block share their product. None if it is new.
  Value recentQuotient(const Fraction& fraction) const;
  void noteQuotient(const Fraction& fraction, Value quotient) {
    quotients_.emplace_back(fraction, quotient);
  }
  /// Memory that is good until the next original instruction.
  template <typename T = Value>
  std::span<T> scratch(size_t count) {
    T* items = scratch_.allocate<T>(count);
    std::uninitialized_default_construct_n(items, count);
    return {items, count};
  }
  /// Later uses of `result` read `replacement`. For results that an `Outcome` has no room for.
  void replace(Value result, Value replacement);
  /// Fails, naming the original instruction.
  [[noreturn]] void refuse(std::string_view reason = {}) const;

  // Constants.

  Value constant(Type type, int64_t bits) { return function_->constant(type, bits); }
  Value wideConstant(Type type, Uint128 bits, mir::Opcode opcode = mir::G_CONSTANT);
  /// The constant in which the bits from `first` up to but without `end` are set.
  Value bitRun(Type type, unsigned first, unsigned end);
  Value signBit(Type type) { return bitRun(type, type.bits() - 1, type.bits()); }
  bool isUndefined(Value value) const { return editor_.isUndefined(value); }
  bool isConstantOrUndefined(Value value) const {
    return function_->isConstant(value) || isUndefined(value);
  }

  mir::Editor& editor() { return editor_; }

  // Instructions, as in mir::Builder.

  Value unary(mir::Opcode opcode, Value input) { return settled(editor_.unary(opcode, input)); }
  Value binary(mir::Opcode opcode, Value lhs, Value rhs) {
    return settled(editor_.binary(opcode, lhs, rhs));
  }
  Value binary(mir::Opcode opcode, Value lhs, int64_t rhs) {
    return binary(opcode, lhs, constant(typeOf(lhs), rhs));
  }
  Value ternary(mir::Opcode opcode, Value first, Value second, Value third) {
    return settled(editor_.ternary(opcode, first, second, third));
  }
  Outcome withOverflow(mir::Opcode opcode, Value lhs, Value rhs, Value carry = {});
  Value compare(mir::Predicate predicate, Value lhs, Value rhs) {
    return settled(editor_.compare(predicate, lhs, rhs));
  }
  Value compare(mir::Predicate predicate, Value lhs, int64_t rhs) {
    return compare(predicate, lhs, constant(typeOf(lhs), rhs));
  }
  Value select(Value condition, Value ifTrue, Value ifFalse) {
    return settled(editor_.select(condition, ifTrue, ifFalse));
  }
  Value cast(mir::Opcode opcode, Type type, Value input) {
    return settled(editor_.cast(opcode, type, input));
  }
  Value pointerAdd(Value pointer, Value offset) {
    return settled(editor_.pointerAdd(pointer, offset));
  }
  Value pointerAdd(Value pointer, int64_t offset) {
    return settled(editor_.pointerAdd(pointer, offset));
  }
  /// `access` describes `base`, and the access is `offset` bytes further on.
  Value load(Type type, Value base, mir::Access access, uint64_t offset = 0);
  void store(Value value, Value base, mir::Access access, uint64_t offset = 0);
  Value stackAllocate(uint64_t size, Align align) {
    return settled(editor_.stackAllocate(size, align));
  }
  /// The address of 16 aligned bytes, which no lowering needs for longer than its own code.
  Value scratchSlot();
  /// Any opcode that works lane by lane. A phi gets no inputs; the walk gives it them at its end.
  /// Of `flags`, only those of floats are kept.
  Outcome build(mir::Opcode opcode, Type type, std::span<const mir::Operand> inputs,
                unsigned flags = 0);
  /// Appends an instruction for the rules to judge. The first `defCount` operands are its results.
  void emit(mir::Opcode opcode, size_t defCount, std::span<const mir::Operand> operands);
  /// The same for one that is known to be legal.
  void emitLegal(mir::Opcode opcode, size_t defCount, std::span<const mir::Operand> operands,
                 unsigned variant = 0);

  /// Copies of the sign bit.
  Value signOf(Value value) { return binary(mir::G_ASHR, value, typeOf(value).bits() - 1); }
  Value negate(Value value) { return binary(mir::G_SUB, constant(typeOf(value), 0), value); }

  // Taking values apart and putting them together (pieces.cpp).

  /// Truncates a scalar, or widens it with `extension` (G_ZEXT, G_SEXT or G_ANYEXT).
  Value resize(mir::Opcode extension, Type type, Value input);
  Value truncate(Type type, Value input) { return resize(mir::G_ANYEXT, type, input); }
  /// Of a power of two that is wider than a word.
  Halves halvesOf(Value whole);
  Value join(Value low, Value high);
  /// In scratch memory. A scalar or pointer is its own one lane.
  std::span<Value> lanesOf(Value vector);
  Value gather(std::span<const Value> lanes);
  /// Whether it is what `gather` gives.
  bool isListOfLanes(Value vector) const { return isArtifact(vector, mir::G_BUILD_VECTOR); }
  /// These two are for the Packer. A vector that is not in registers has none.
  Value vectorIn(Type type, std::span<const Value> registers) {
    return artifact(mir::REG_SEQUENCE, type, registers);
  }
  std::span<Value> registersIn(Value vector);
  /// A vector that only `packedBitsOf` can take apart.
  Value packedVector(Type type, Value bits);
  /// None unless the value is a packed vector.
  Value packedBitsOf(Value value) const;
  /// Lays values of one type side by side and cuts the bits into `pieces`, each of `type`. Bits
  /// that are missing at the end are unspecified, and spare ones are dropped.
  void recut(std::span<const Value> values, Type type, std::span<Value> pieces);
  Value reinterpret(Type type, Value value);

 private:
  /// Far more than any chain of rules needs.
  static constexpr unsigned kMaxDepth = 96;

  /// The other form of a value, which is good for the rest of `block`: the halves of what is in a
  /// register, or the register for an artifact.
  struct Twin {
    Value value;
    mir::BlockId block;
  };

  Value settled(Value result) {
    settle();
    return replacementOf(result);
  }
  bool hasUnsettled() const {
    return function_->blocks[editor_.block()].insts.size() != settledCount_;
  }
  void settle();
  void admit(mir::InstId id);
  Decision decide(mir::Inst inst) const;
  Outcome apply(const Decision& decision, mir::Inst inst);
  void keep(mir::InstId id);

  Value artifact(mir::Opcode opcode, Type type, std::span<const Value> inputs);
  bool isArtifact(Value value) const {
    return function_->values[value].isRematerializable && function_->defOf(value).isArtifact();
  }
  bool isArtifact(Value value, mir::Opcode opcode) const {
    return function_->values[value].opcode == opcode && isArtifact(value);
  }
  Value twinOf(Value value) const;
  Value setTwin(Value value, Value twin);
  Type roundedUp(Type type) const;
  Value narrow(Type type, Value input);
  Value extend(mir::Opcode extension, Type type, Value input);
  Value extendOdd(mir::Opcode extension, Type type, Value input);
  void regroup(std::span<const Value> scalars, Type type, std::span<Value> pieces);
  Value bitField(std::span<const Value> scalars, size_t first, Type type);

  mir::Function* function_ = nullptr;
  const LegalityRules* rules_ = nullptr;
  mir::Editor editor_;
  /// How many instructions at the start of the block are known to be legal.
  uint32_t settledCount_ = 0;
  unsigned depth_ = 0;
  mir::Inst original_;
  std::span<const mir::InstId> upcoming_;
  /// These two grow on demand, so a function that needs nothing pays nothing.
  Table<Value, Value> replacements_;
  Table<Value, Twin> twins_;
  Vector<std::pair<Fraction, Value>> quotients_;
  uint64_t staleUses_ = 0;
  Arena scratch_;
  CallState callState_;
  std::unique_ptr<VectorUnit> vectorUnit_;
  Value scratchSlot_;
};

}  // namespace lathe::isel
