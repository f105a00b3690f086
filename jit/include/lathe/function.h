// Builds the body of a function from values, variables and blocks. Include <lathe/jit.h> to get it.
//
// Everything here is a handle, which is copied freely and lasts as long as its module. A mistake
// does not show at once: the module keeps the first, and compiling it reports that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <vector>

#include <lathe/jit_c.h>

namespace lathe {

// NOLINTNEXTLINE(performance-enum-size): it is the C type.
enum class Type : LatheType { Void, Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, Ptr };
static_assert(static_cast<LatheType>(Type::Ptr) == LATHE_PTR);

/// Of 2, 4, 8, 16, 32 or 64 numbers or bools. Operators work on each lane.
constexpr Type vectorOf(Type element, unsigned lanes) {
  return static_cast<Type>(LATHE_VECTOR(static_cast<LatheType>(element), lanes));
}

/// The result type of a function that gives several numbers, bools or pointers.
constexpr Type resultsOf(Type first, Type second, Type third = Type::Void,
                         Type fourth = Type::Void) {
  return static_cast<Type>(
      LATHE_RESULTS(static_cast<LatheType>(first), static_cast<LatheType>(second),
                    static_cast<LatheType>(third), static_cast<LatheType>(fourth)));
}

/// Two results as C++ receives them. Only these travel as a structure does on every CPU.
template <typename First, typename Second>
struct Pair {
  static_assert(sizeof(First) == 8 && sizeof(Second) == 8 &&
                    std::is_floating_point_v<First> == std::is_floating_point_v<Second>,
                "a Pair has two doubles, or two of 64-bit integers and pointers");
  First first;
  Second second;
};

namespace detail {

template <typename T>
inline constexpr bool kIsPair = false;
template <typename First, typename Second>
inline constexpr bool kIsPair<Pair<First, Second>> = true;

}  // namespace detail

/// The Type that stands for a C++ type.
template <typename T>
constexpr Type typeOf() {
  if constexpr (std::is_void_v<T>) {
    return Type::Void;
  } else if constexpr (std::is_pointer_v<T> || std::is_reference_v<T>) {
    return Type::Ptr;
  } else if constexpr (detail::kIsPair<T>) {
    return resultsOf(typeOf<decltype(T::first)>(), typeOf<decltype(T::second)>());
  } else if constexpr (std::is_enum_v<T>) {
    return typeOf<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<std::remove_cv_t<T>, bool>) {
    return Type::Bool;
  } else {
    static_assert(
        std::is_arithmetic_v<T> && sizeof(T) <= 8,
        "Lathe passes numbers of up to 64 bits and pointers; pass anything else by address");
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::F32 : Type::F64;
    const LatheType narrowest = std::is_signed_v<T> ? LATHE_I8 : LATHE_U8;
    return static_cast<Type>(narrowest + (sizeof(T) == 8 ? 3 : sizeof(T) / 2));
  }
}

struct Signature {
  Type result = Type::Void;
  std::vector<Type> parameters = {};
  bool isVariadic = false;
};

namespace detail {

template <bool kIsVariadic, typename R, typename... Parameters>
struct SignatureParts {
  /// The last is a spare, since an array cannot be empty.
  static constexpr LatheType kTypes[] = {static_cast<LatheType>(typeOf<Parameters>())..., 0};
  static constexpr LatheSignature kValue = {static_cast<LatheType>(typeOf<R>()), kTypes,
                                            sizeof...(Parameters), kIsVariadic};
};

template <typename F>
struct SignatureOf;
template <typename R, typename... P>
struct SignatureOf<R(P...)> : SignatureParts<false, R, P...> {};
template <typename R, typename... P>
struct SignatureOf<R(P...) noexcept> : SignatureParts<false, R, P...> {};
template <typename R, typename... P>
struct SignatureOf<R(P..., ...)> : SignatureParts<true, R, P...> {};
template <typename R, typename... P>
struct SignatureOf<R(P..., ...) noexcept> : SignatureParts<true, R, P...> {};

inline LatheSignature viewOf(const Signature& signature) {
  return {static_cast<LatheType>(signature.result),
          reinterpret_cast<const LatheType*>(signature.parameters.data()),
          signature.parameters.size(), signature.isVariadic};
}

}  // namespace detail

// NOLINTNEXTLINE(performance-enum-size): it is the C type.
enum class Op : LatheOp {
  // clang-format off
  // For Function::binary.
  Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, RotL, RotR, Min, Max,
  Eq, Ne, Lt, Le, Gt, Ge, AddOverflows, SubOverflows, MulOverflows,
  // For Function::unary.
  Neg, Not, Abs, Sqrt, Floor, Ceil, Trunc, Round, Popcount, LeadingZeros, TrailingZeros, ByteSwap,
  // For Function::binary: the upper half of a product of twice the width.
  MulHigh,
  // clang-format on
};
static_assert(static_cast<LatheOp>(Op::MulHigh) == LATHE_MUL_HIGH);

// NOLINTNEXTLINE(performance-enum-size): it is the C type.
enum class Inlining : LatheInlining { Default, Hinted, Always, Never };
static_assert(static_cast<LatheInlining>(Inlining::Never) == LATHE_INLINE_NEVER);

// NOLINTNEXTLINE(performance-enum-size): it is the C type.
enum class Ordering : LatheOrdering { Relaxed, Acquire, Release, AcqRel, SeqCst };
static_assert(static_cast<LatheOrdering>(Ordering::SeqCst) == LATHE_SEQ_CST);

/// A function or data of a module.
using Symbol = LatheSymbol;
using Block = LatheBlock;
using Case = LatheCase;

/// The result of an instruction. It never changes.
struct Value {
  LatheFunction* function = nullptr;
  LatheValue handle = {};

  Type type() const { return static_cast<Type>(latheTypeOf(function, handle)); }
};

/// The two results of an instruction that says whether it overflowed, or succeeded.
struct Flagged {
  Value value;
  Value flag;
};

/// A place for a value that changes.
struct Variable {
  LatheFunction* function = nullptr;
  LatheVariable handle = {};
};

/// What an instruction takes: a value, what a variable holds now, or a literal. A literal takes the
/// type that its place asks for, and must fit that type.
struct Operand : Value {
  Operand(Value value) : Value(value) {}
  Operand(Variable variable)
      : Value{variable.function, latheGet(variable.function, variable.handle)} {}
  Operand(std::nullptr_t) : Operand(0) {}
  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  Operand(T number) {
    if constexpr (std::is_floating_point_v<T>) {
      handle = latheFloat(static_cast<double>(number));
    } else if constexpr (std::is_signed_v<T>) {
      handle = latheInt(number);
    } else {
      handle = latheUnsigned(number);
    }
  }
};

class Function {
 public:
  Function() = default;
  explicit Function(LatheFunction* handle) : handle_(handle) {}

  LatheFunction* handle() const { return handle_; }
  /// So that it can be called, by itself too.
  operator Symbol() const { return latheFunctionSymbol(handle_); }
  /// How readily it is inlined into its callers in the module.
  void setInlining(Inlining inlining) const {
    latheSetInlining(handle_, static_cast<LatheInlining>(inlining));
  }

  /// What the float operators that are added from now on may assume and do: LATHE_FAST_MATH, some
  /// of its parts, or 0 as at first.
  void setFastMath(LatheFastMath flags) const { latheSetFastMath(handle_, flags); }

  // Values that can be used anywhere in the function.

  Value parameter(size_t index) const { return wrap(latheParameter(handle_, index)); }
  Value constant(Type type, Operand literal) const {
    return wrap(latheConstant(handle_, raw(type), literal.handle));
  }
  /// A host address as a constant.
  Value pointer(const void* address) const {
    return constant(Type::Ptr, reinterpret_cast<uintptr_t>(address));
  }
  Value addressOf(Symbol symbol) const { return wrap(latheAddressOf(handle_, symbol)); }
  /// The address of memory in the function's frame.
  Value stackSlot(size_t size, size_t alignment = 16) const {
    return wrap(latheStackSlot(handle_, size, alignment));
  }

  // Variables. They become SSA values, and start as zero.

  Variable variable(Type type) const { return {handle_, latheAddVariable(handle_, raw(type))}; }
  Value get(Variable variable) const { return wrap(latheGet(handle_, variable.handle)); }
  void set(Variable variable, Operand value) const {
    latheSet(handle_, variable.handle, value.handle);
  }

  // Instructions. Each goes to the end of the current block. Its result can be used wherever every
  // path has passed it. The operands' types say whether it is signed, unsigned or floating-point.

  Value binary(Op op, Operand lhs, Operand rhs) const {
    return wrap(latheBinary(handle_, raw(op), lhs.handle, rhs.handle));
  }
  Value unary(Op op, Operand input) const {
    return wrap(latheUnary(handle_, raw(op), input.handle));
  }
  /// `Add`, `Sub` or `Mul`, with whether it overflowed.
  Flagged checked(Op op, Operand lhs, Operand rhs) const {
    return wrap(latheChecked(handle_, raw(op), lhs.handle, rhs.handle));
  }
  Value select(Operand condition, Operand ifTrue, Operand ifFalse) const {
    return wrap(latheSelect(handle_, condition.handle, ifTrue.handle, ifFalse.handle));
  }
  /// As a cast in C.
  Value convert(Type type, Operand input) const {
    return wrap(latheConvert(handle_, raw(type), input.handle));
  }
  /// The same bits as another type of the same size.
  Value bitcast(Type type, Operand input) const {
    return wrap(latheBitcast(handle_, raw(type), input.handle));
  }
  /// The offset is in bytes, and the address need not be aligned.
  Value load(Type type, Operand address, int64_t offset = 0) const {
    return wrap(latheLoad(handle_, raw(type), address.handle, offset));
  }
  void store(Operand value, Operand address, int64_t offset = 0) const {
    latheStore(handle_, value.handle, address.handle, offset);
  }
  /// A hint that the memory will soon be read. Any address will do.
  void prefetch(Operand address) const { lathePrefetch(handle_, address.handle); }

  /// The arguments are a list in braces, or any range of values.
  template <typename Arguments = std::initializer_list<Operand>>
  Value call(Symbol callee, const Arguments& arguments = {}) const {
    const std::vector<LatheValue> all = handlesOf(arguments);
    return wrap(latheCall(handle_, callee, all.data(), all.size()));
  }
  template <typename Arguments = std::initializer_list<Operand>>
  Value callPointer(const Signature& signature, Operand callee,
                    const Arguments& arguments = {}) const {
    const LatheSignature view = detail::viewOf(signature);
    const std::vector<LatheValue> all = handlesOf(arguments);
    return wrap(latheCallPointer(handle_, &view, callee.handle, all.data(), all.size()));
  }

  /// One of the results of a call that gives several.
  Value result(Value call, size_t index) const {
    return wrap(latheResult(handle_, call.handle, index));
  }

  // Vectors. A literal stands for a vector with it in every lane.

  Value splat(Type vector, Operand element) const {
    return wrap(latheSplat(handle_, raw(vector), element.handle));
  }
  /// The lane's number is any integer, and is taken modulo the number of lanes.
  Value extractLane(Operand vector, Operand lane) const {
    return wrap(latheExtractLane(handle_, vector.handle, lane.handle));
  }
  Value insertLane(Operand vector, Operand lane, Operand element) const {
    return wrap(latheInsertLane(handle_, vector.handle, lane.handle, element.handle));
  }
  /// The lanes of `second` are numbered after those of `first`.
  Value shuffle(Operand first, Operand second, const std::vector<uint32_t>& lanes) const {
    return wrap(latheShuffle(handle_, first.handle, second.handle, lanes.data(), lanes.size()));
  }
  /// Combines the lanes, in order, with `Add`, `Mul`, `Min`, `Max` or a logical operator.
  Value reduce(Op op, Operand vector) const {
    return wrap(latheReduce(handle_, raw(op), vector.handle));
  }

  // Blocks of memory, as memcpy, memmove and memset. The size is any integer.

  void copyBytes(Operand to, Operand from, Operand size) const {
    latheCopyBytes(handle_, to.handle, from.handle, size.handle);
  }
  void moveBytes(Operand to, Operand from, Operand size) const {
    latheMoveBytes(handle_, to.handle, from.handle, size.handle);
  }
  void fillBytes(Operand to, Operand byte, Operand size) const {
    latheFillBytes(handle_, to.handle, byte.handle, size.handle);
  }

  // Atomics, as in C++, on integers and pointers. The address must be aligned.

  Value atomicLoad(Type type, Operand address, Ordering ordering = Ordering::SeqCst) const {
    return wrap(latheAtomicLoad(handle_, raw(type), address.handle, raw(ordering)));
  }
  void atomicStore(Operand value, Operand address, Ordering ordering = Ordering::SeqCst) const {
    latheAtomicStore(handle_, value.handle, address.handle, raw(ordering));
  }
  /// These three give the old value. The operator is `Add`, `Sub`, `Min`, `Max` or a logical one.
  Value atomicUpdate(Op op, Operand address, Operand value,
                     Ordering ordering = Ordering::SeqCst) const {
    return wrap(latheAtomicUpdate(handle_, raw(op), address.handle, value.handle, raw(ordering)));
  }
  Value atomicExchange(Operand address, Operand value, Ordering ordering = Ordering::SeqCst) const {
    return wrap(latheAtomicExchange(handle_, address.handle, value.handle, raw(ordering)));
  }
  Flagged compareExchange(Operand address, Operand expected, Operand desired,
                          Ordering ordering = Ordering::SeqCst) const {
    return wrap(latheCompareExchange(handle_, address.handle, expected.handle, desired.handle,
                                     raw(ordering)));
  }
  void fence(Ordering ordering = Ordering::SeqCst) const { latheFence(handle_, raw(ordering)); }

  // Blocks. Every block that is used must end in exactly one terminator.

  /// The name is for messages.
  Block block(const std::string& name = "") const { return latheAddBlock(handle_, name.c_str()); }
  void setBlock(Block block) const { latheSetBlock(handle_, block); }
  Block currentBlock() const { return latheCurrentBlock(handle_); }
  /// Whether the current block has its terminator.
  bool hasEnded() const { return latheHasEnded(handle_); }

  // Terminators.

  void jump(Block target) const { latheJump(handle_, target); }
  /// `probability` is that of going to `ifTrue`, above 0 and below 1. With 0, Lathe guesses.
  void branch(Operand condition, Block ifTrue, Block ifFalse, double probability = 0) const {
    latheBranch(handle_, condition.handle, ifTrue, ifFalse, probability);
  }
  void switchOn(Operand value, const std::vector<Case>& cases, Block otherwise) const {
    latheSwitch(handle_, value.handle, cases.data(), cases.size(), otherwise);
  }
  void ret(Operand value) const { latheReturn(handle_, value.handle); }
  void ret() const { latheReturnVoid(handle_); }
  template <typename Values = std::initializer_list<Operand>>
  void retAll(const Values& values) const {
    const std::vector<LatheValue> all = handlesOf(values);
    latheReturnValues(handle_, all.data(), all.size());
  }
  /// A jump to a function with this one's result type. This one's stack slots end before it.
  /// Compiling fails if the callee takes more arguments on the stack than this function does.
  template <typename Arguments = std::initializer_list<Operand>>
  void tailCall(Symbol callee, const Arguments& arguments = {}) const {
    const std::vector<LatheValue> all = handlesOf(arguments);
    latheTailCall(handle_, callee, all.data(), all.size());
  }
  template <typename Arguments = std::initializer_list<Operand>>
  void tailCallPointer(const Signature& signature, Operand callee,
                       const Arguments& arguments = {}) const {
    const LatheSignature view = detail::viewOf(signature);
    const std::vector<LatheValue> all = handlesOf(arguments);
    latheTailCallPointer(handle_, &view, callee.handle, all.data(), all.size());
  }
  /// Raises a signal.
  void trap() const { latheTrap(handle_); }

 private:
  template <typename Enum>
  static uint32_t raw(Enum value) {
    return static_cast<uint32_t>(value);
  }
  Flagged wrap(LatheFlagged both) const { return {wrap(both.value), wrap(both.flag)}; }
  Value wrap(LatheValue value) const { return {handle_, value}; }

  template <typename Arguments>
  static std::vector<LatheValue> handlesOf(const Arguments& arguments) {
    std::vector<LatheValue> handles;
    handles.reserve(std::size(arguments));
    for (const auto& argument : arguments) handles.push_back(Operand(argument).handle);
    return handles;
  }

  LatheFunction* handle_ = nullptr;
};

namespace detail {

inline Value apply(Op op, Operand lhs, Operand rhs) {
  return Function(lhs.function ? lhs.function : rhs.function).binary(op, lhs, rhs);
}

}  // namespace detail

// Each adds an instruction to the current block of its operands' function.

inline Value operator+(Operand lhs, Operand rhs) { return detail::apply(Op::Add, lhs, rhs); }
inline Value operator-(Operand lhs, Operand rhs) { return detail::apply(Op::Sub, lhs, rhs); }
inline Value operator*(Operand lhs, Operand rhs) { return detail::apply(Op::Mul, lhs, rhs); }
inline Value operator/(Operand lhs, Operand rhs) { return detail::apply(Op::Div, lhs, rhs); }
inline Value operator%(Operand lhs, Operand rhs) { return detail::apply(Op::Rem, lhs, rhs); }
inline Value operator&(Operand lhs, Operand rhs) { return detail::apply(Op::And, lhs, rhs); }
inline Value operator|(Operand lhs, Operand rhs) { return detail::apply(Op::Or, lhs, rhs); }
inline Value operator^(Operand lhs, Operand rhs) { return detail::apply(Op::Xor, lhs, rhs); }
inline Value operator<<(Operand lhs, Operand rhs) { return detail::apply(Op::Shl, lhs, rhs); }
inline Value operator>>(Operand lhs, Operand rhs) { return detail::apply(Op::Shr, lhs, rhs); }
inline Value operator==(Operand lhs, Operand rhs) { return detail::apply(Op::Eq, lhs, rhs); }
inline Value operator!=(Operand lhs, Operand rhs) { return detail::apply(Op::Ne, lhs, rhs); }
inline Value operator<(Operand lhs, Operand rhs) { return detail::apply(Op::Lt, lhs, rhs); }
inline Value operator<=(Operand lhs, Operand rhs) { return detail::apply(Op::Le, lhs, rhs); }
inline Value operator>(Operand lhs, Operand rhs) { return detail::apply(Op::Gt, lhs, rhs); }
inline Value operator>=(Operand lhs, Operand rhs) { return detail::apply(Op::Ge, lhs, rhs); }
inline Value operator-(Operand input) { return Function(input.function).unary(Op::Neg, input); }
inline Value operator~(Operand input) { return Function(input.function).unary(Op::Not, input); }
inline Value operator!(Operand input) { return input == 0; }

}  // namespace lathe
