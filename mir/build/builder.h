// Appends generic instructions to a block, folding as it goes: constants are evaluated, identities
// vanish, a constant operand moves to the right, and a conversion looks through the one that made
// its input. So a method may return a value that already exists. It checks nothing; the verifier
// does.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "mir/function.h"

namespace lathe::mir {

/// The two results of an instruction that reports an overflow, carry or success.
struct Flagged {
  Value value;
  Value flag;
};

class Builder {
 public:
  Builder() = default;
  Builder(Function& function, BlockId block) : function_(&function), block_(block) {}

  Function& function() const { return *function_; }
  Type typeOf(Value value) const { return function_->typeOf(value); }
  BlockId block() const { return block_; }
  /// New instructions go to the end of `block`.
  void setBlock(BlockId block) { block_ = block; }

  /// For a vector type, the same in every lane.
  Value constant(Type type, int64_t bits);
  /// The float of the type's size (32 or 64 bits a lane) that is nearest to `number`.
  Value floatConstant(Type type, double number);
  Value undefined(Type type) { return function_->undefined(type); }

  Value unary(Opcode opcode, Value input);
  Value binary(Opcode opcode, Value lhs, Value rhs);
  /// With a constant of the type of `lhs`.
  Value binary(Opcode opcode, Value lhs, int64_t rhs) {
    return binary(opcode, lhs, constant(typeOf(lhs), rhs));
  }
  /// The result keeps those `IntegerFlag`s that still hold after folding.
  Value binaryWithFlags(Opcode opcode, Value lhs, Value rhs, unsigned flags);
  Value ternary(Opcode opcode, Value first, Value second, Value third);
  /// G_UADDO and its kin, or with `carry` G_UADDE and its.
  Flagged withOverflow(Opcode opcode, Value lhs, Value rhs, Value carry = {});
  /// G_ICMP or G_FCMP, as the predicate says.
  Value compare(Predicate predicate, Value lhs, Value rhs);
  Value compare(Predicate predicate, Value lhs, int64_t rhs) {
    return compare(predicate, lhs, constant(typeOf(lhs), rhs));
  }
  Value select(Value condition, Value ifTrue, Value ifFalse);

  /// Any opcode of one input whose result has another type. Nothing happens if an extension,
  /// truncation or bit cast is to the type that the input has.
  Value cast(Opcode opcode, Type type, Value input);
  /// The same bits as any type of that size, pointers included.
  Value castBits(Type type, Value input) {
    return typeOf(input) == type ? input : recastBits(type, input);
  }
  /// Truncates, or widens with `extension` (G_ZEXT, G_SEXT or G_ANYEXT).
  Value resize(Opcode extension, Type type, Value input);

  Value pointerAdd(Value pointer, Value offset);
  Value pointerAdd(Value pointer, int64_t offset);
  Value load(Type type, Value pointer, Access access);
  void store(Value value, Value pointer, Access access);
  /// The address of a new local slot. A larger alignment than the machine's frames can give takes
  /// a larger slot and instructions that round the address.
  Value stackAllocate(uint64_t size, Align align);

  /// G_MERGE_VALUES, or G_BUILD_VECTOR for a vector type. It floats if all its parts do.
  Value merge(Type type, std::span<const Value> parts);
  /// Fills `parts` with equal pieces of `whole`, lowest first; for a vector, with its lanes.
  void unmerge(Value whole, std::span<Value> parts);
  /// A vector of `type` with `element` in every lane.
  Value splat(Type type, Value element);

  /// Fills `results`, which has a place for each result of the signature.
  void call(SignatureId signature, Value callee, std::span<const Value> arguments,
            std::span<Value> results, CallKind kind = CallKind::Plain);

  /// The last instruction of the current block.
  Inst& latest() const { return function_->insts[function_->blocks[block_].insts.back()]; }
  /// Appends an instruction with one result, as it is.
  Value emit(Opcode opcode, Type type, std::span<const Operand> inputs) {
    const Value result = function_->addValue(type);
    const InstId id = append(opcode, 1, inputs.size() + 1);
    Operand* operands = function_->insts[id].first;
    std::construct_at(operands, result);
    std::uninitialized_copy(inputs.begin(), inputs.end(), operands + 1);
    function_->link(id);
    return result;
  }
  Value emit(Opcode opcode, Type type, std::initializer_list<Operand> inputs) {
    return emit(opcode, type, std::span(inputs));
  }
  /// Appends an instruction as it is. The first `defCount` operands are its results.
  void emitInst(Opcode opcode, size_t defCount, std::span<const Operand> operands) {
    function_->append(block_, function_->addInst(opcode, defCount, operands));
  }
  /// Appends an instruction with no result, as it is.
  void emitEffect(Opcode opcode, std::initializer_list<Operand> inputs) {
    emitInst(opcode, 0, inputs);
  }

  // Each `fold` gives no value if it finds nothing better than the plain instruction.

  Value foldBinary(Opcode opcode, Value lhs, int64_t rhs);
  Value foldNot(Value flag);
  Value foldCompare(Predicate predicate, Value lhs, int64_t rhs);
  Value foldPointerAdd(Value pointer, int64_t offset);

  /// Whether `value` is a G_IMPLICIT_DEF.
  bool isUndefined(Value value) const {
    return opcodeOf(value) == G_IMPLICIT_DEF && function_->values[value].def;
  }

 protected:
  /// Appends an instruction and leaves its operands to the caller, who then links it.
  InstId append(Opcode opcode, size_t defCount, size_t operandCount, unsigned variant = 0) {
    const InstId id = function_->allocateInst(opcode, defCount, operandCount, variant);
    function_->append(block_, id);
    return id;
  }
  /// As `emit`, for the commonest instructions. What the inputs are is known while Lathe is built,
  /// which saves every loop. So none of them may be a plain Operand.
  template <bool kHasResult = true>
  Value emitFixed(Opcode opcode, Type type, auto... inputs) {
    Function& function = *function_;
    constexpr uint32_t kCount = sizeof...(inputs) + (kHasResult ? 1 : 0);
    Operand* next = function.arena().allocate<Operand>(kCount);
    const InstId id = function.insts.add({opcode, kHasResult ? 1 : 0, kCount, 0, next});
    function.append(block_, id);
    Value result;
    if constexpr (kHasResult) {
      result = function.values.add({.type = type, .def = id, .opcode = opcode});
      std::construct_at(next++, result);
    }
    [[maybe_unused]] const auto put = [&]<typename Input>(Input input) {
      if constexpr (std::is_same_v<Input, Value>) ++function.values[input].uses;
      std::construct_at(next++, input);
    };
    (put(inputs), ...);
    return result;
  }
  void emitFixedEffect(Opcode opcode, auto... inputs) {
    emitFixed<false>(opcode, Type(), inputs...);
  }
  Opcode opcodeOf(Value value) const { return function_->values[value].opcode; }
  /// The constant second input of `value`'s definition, if that has this opcode and such an input.
  std::optional<int64_t> constantInputOf(Opcode opcode, Value value) const {
    if (opcodeOf(value) != opcode) return std::nullopt;
    return function_->constantOf(function_->defOf(value).use(1));
  }

 private:
  Value foldResizedConstant(Opcode opcode, Type type, Value input);
  Value foldTruncatedMerge(Type type, Value merged);
  Value foldMergedConstants(Type type, std::span<const Value> parts);
  Value changeWidth(Opcode opcode, Type type, Value input);
  Value recastBits(Type type, Value input);
  Value reinterpret(Opcode opcode, Type type, Value input);
  /// Whether `value` was made so recently that reading its inputs again costs no register.
  bool isRecent(Value value) const;

  Function* function_ = nullptr;
  BlockId block_;
};

}  // namespace lathe::mir
