// What the translation of every instruction works with: the builder, the module's tables, and the
// MIR values that the function's LLVM values have become. Constants are translated on demand.
#pragma once

#include <cassert>
#include <span>

#include "jit/llvm/translate/flat_map.h"
#include "jit/llvm/translate/layouts.h"
#include "jit/llvm/translate/nesting.h"
#include "jit/llvm/translate/signatures.h"
#include "jit/llvm/translate/symbols.h"
#include "mir/build/function_builder.h"
#include "support/vector.h"

namespace llvm {
class APInt;
class CallInst;
class ConstantDataSequential;
class ConstantExpr;
}  // namespace llvm

namespace lathe::jit::translate {

using mir::Type;
using mir::Value;
using enum mir::Opcode;

/// The type with an integer of the same size for each pointer.
constexpr Type integersOf(Type type) { return type.withElement(Type::scalar(type.elementBits())); }

/// What an LLVM value has become.
class Binding {
 public:
  enum class Kind : uint8_t {
    Single,
    /// A list of leaves that the context holds.
    Aggregate,
  };

  Binding() = default;
  Binding(Kind kind, uint32_t index) : raw_(index << kKindBits | static_cast<uint32_t>(kind)) {}
  Binding(Value value) : Binding(Kind::Single, value.index()) {}

  bool is(Kind kind) const { return (raw_ & lowBits(kKindBits)) == static_cast<uint32_t>(kind); }
  uint32_t index() const { return raw_ >> kKindBits; }
  Value value() const {
    assert(is(Kind::Single));
    return Value(index());
  }

 private:
  static constexpr unsigned kKindBits = 1;

  uint32_t raw_ = 0;
};

class Context {
 public:
  void beginModule(const llvm::Module& source, mir::Module& module);
  /// Starts on a function that was just reset, and forgets the values of the last.
  void begin(mir::Function& function, size_t expectedValues);

  mir::Function& function() const { return builder.function(); }
  mir::Module& module() const { return symbols.module(); }

  /// Null for a constant that is yet to be translated.
  const Binding* findBinding(const llvm::Value* source) const { return bindings_.find(source); }
  /// An instruction or argument must have been bound.
  Binding bindingOf(const llvm::Value* source) {
    const Binding* known = findBinding(source);
    return known ? *known : bindConstant(*source);
  }
  /// Not for an aggregate.
  Value valueOf(const llvm::Value* source) { return bindingOf(source).value(); }
  /// For any type. The span is good until the function is done.
  std::span<Value> leavesOf(const llvm::Value* source) { return leavesOf(bindingOf(source)); }
  std::span<Value> leavesOf(Binding binding);

  void bind(const llvm::Value* source, Binding binding) { bindings_.insert(source, binding); }
  /// Binds a value of any type but void to leaves from `allocate` or `leavesOf`.
  void bindLeaves(const llvm::Value* source, std::span<Value> leaves);
  /// Binds a structure of two leaves.
  void bindPair(const llvm::Value* source, Value first, Value second) {
    bind(source, addAggregate(copy(std::array{first, second})));
  }

  /// Room that is good until the function is done.
  template <typename T = Value>
  std::span<T> allocate(size_t count) {
    return {arena_.allocate<T>(count), count};
  }
  std::span<Value> copy(std::span<const Value> values) { return arena_.copy(values); }

  /// For a vector type, the same in every lane.
  Value constant(Type type, const llvm::APInt& bits, mir::Opcode opcode = G_CONSTANT);
  Value zero(Type type, bool isFloat = false);
  /// The same bits as another type of the same size, pointers included.
  Value reinterpret(Type type, Value value) { return builder.castBits(type, value); }
  std::span<Value> lanesOf(Value vector);
  Value fromLanes(Type type, std::span<const Value> lanes);

  mir::FunctionBuilder builder;
  Layouts layouts;
  Symbols symbols;
  Signatures signatures;
  bool mayFuseMultiplyAdd = true;
  bool runsOptimizer = true;
  bool allowsBuiltins = true;
  bool isForJit = false;
  /// The slot that stands for the function's `swifterror` parameter, if it has one.
  Value swiftError;
  /// The function's latest call of `llvm.expect`.
  const llvm::CallInst* expectation = nullptr;

 private:
  Binding bindConstant(const llvm::Value& source);
  Binding addAggregate(std::span<Value> leaves);
  /// Fills `leaves` with the constant's.
  void flatten(const llvm::Constant& source, const Layout& layout, std::span<Value> leaves);
  Value translateConstant(const llvm::Constant& source, const Layout& layout);
  Value translateExpression(const llvm::ConstantExpr& expression);
  void readElements(const llvm::ConstantDataSequential& source, const Layout& element,
                    std::span<Value> elements);

  FlatMap<const llvm::Value*, Binding, 6> bindings_;
  Vector<std::span<Value>> aggregates_;
  Arena arena_;
  /// That of the outermost constant expression being translated, if there is one.
  std::optional<ExpressionBudget> budget_;
};

}  // namespace lathe::jit::translate
