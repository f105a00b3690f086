// Every operator and conversion on every type, against the C++ compiler's.

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "tests/integration/api/api_test.h"

namespace lathe {
namespace {

/// Numbers go in and out through memory, so that one signature serves every type.
using Probe = void(const void* lhs, const void* rhs, void* result);

/// A number of any type, as its bytes in a zeroed word. All NaNs are one.
template <typename T>
uint64_t bitsOf(T number) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(number)) number = std::numeric_limits<T>::quiet_NaN();
  }
  uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof number);
  return bits;
}

using Reference = std::optional<uint64_t>;

template <typename T>
std::vector<T> samples() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> numbers = {T(0), T(1), T(7), T(100), Limits::max(), Limits::lowest()};
  if constexpr (std::is_floating_point_v<T>) {
    numbers.insert(numbers.end(), {T(2.5), T(-3.75), Limits::infinity(), Limits::quiet_NaN()});
  } else {
    numbers.insert(numbers.end(), {T(-1), T(-9), T(0x123456789abcdef5)});
  }
  return numbers;
}

template <typename T>
Reference compare(Op op, T lhs, T rhs) {
  switch (op) {
    case Op::Eq: return lhs == rhs;
    case Op::Ne: return lhs != rhs;
    case Op::Lt: return lhs < rhs;
    case Op::Le: return lhs <= rhs;
    case Op::Gt: return lhs > rhs;
    default: return lhs >= rhs;
  }
}

/// Nothing where the result is unspecified.
template <std::integral T>
Reference evaluate(Op op, T lhs, T rhs) {
  using Bits = std::make_unsigned_t<T>;
  const auto as = [](auto number) { return bitsOf(static_cast<T>(number)); };
  const bool divides = rhs != 0 && !(std::is_signed_v<T> && rhs == T(-1));
  const bool shifts = Bits(rhs) < 8 * sizeof(T);
  const uint64_t word = Bits(lhs);
  T ignored;
  switch (op) {
    case Op::Add: return as(word + rhs);
    case Op::Sub: return as(word - rhs);
    case Op::Mul: return as(word * rhs);
    case Op::Div: return divides ? Reference(as(lhs / rhs)) : std::nullopt;
    case Op::Rem: return divides ? Reference(as(lhs % rhs)) : std::nullopt;
    case Op::And: return as(lhs & rhs);
    case Op::Or: return as(lhs | rhs);
    case Op::Xor: return as(lhs ^ rhs);
    case Op::Shl: return shifts ? Reference(as(word << rhs)) : std::nullopt;
    case Op::Shr: return shifts ? Reference(as(lhs >> rhs)) : std::nullopt;
    case Op::RotL: return as(std::rotl(Bits(lhs), Bits(rhs) % 64));
    case Op::RotR: return as(std::rotr(Bits(lhs), Bits(rhs) % 64));
    case Op::Min: return as(std::min(lhs, rhs));
    case Op::Max: return as(std::max(lhs, rhs));
    case Op::AddOverflows: return __builtin_add_overflow(lhs, rhs, &ignored);
    case Op::SubOverflows: return __builtin_sub_overflow(lhs, rhs, &ignored);
    case Op::MulOverflows: return __builtin_mul_overflow(lhs, rhs, &ignored);
    case Op::Neg: return as(-word);
    case Op::Not: return as(~word);
    case Op::Abs: return as(lhs > 0 ? word : -word);
    case Op::Popcount: return std::popcount(word);
    case Op::LeadingZeros: return std::countl_zero(Bits(lhs));
    case Op::TrailingZeros: return std::countr_zero(Bits(lhs));
    case Op::ByteSwap: return __builtin_bswap64(word) >> (64 - 8 * sizeof(T));
    default: return compare(op, lhs, rhs);
  }
}

template <std::floating_point T>
Reference evaluate(Op op, T lhs, T rhs) {
  switch (op) {
    case Op::Add: return bitsOf(lhs + rhs);
    case Op::Sub: return bitsOf(lhs - rhs);
    case Op::Mul: return bitsOf(lhs * rhs);
    case Op::Div: return bitsOf(lhs / rhs);
    case Op::Rem: return bitsOf(std::fmod(lhs, rhs));
    case Op::Min: return bitsOf(std::fmin(lhs, rhs));
    case Op::Max: return bitsOf(std::fmax(lhs, rhs));
    case Op::Neg: return bitsOf(-lhs);
    case Op::Abs: return bitsOf(std::fabs(lhs));
    case Op::Sqrt: return bitsOf(std::sqrt(lhs));
    case Op::Floor: return bitsOf(std::floor(lhs));
    case Op::Ceil: return bitsOf(std::ceil(lhs));
    case Op::Trunc: return bitsOf(std::trunc(lhs));
    case Op::Round: return bitsOf(std::round(lhs));
    default: return compare(op, lhs, rhs);
  }
}

bool takes(Op op, Type type) {
  const auto within = [&](Op first, Op last) { return first <= op && op <= last; };
  if (type == Type::F32 || type == Type::F64) {
    return op <= Op::Rem || within(Op::Min, Op::Ge) || op == Op::Neg || within(Op::Abs, Op::Round);
  }
  return op == Op::Abs ? type <= Type::I64 : !within(Op::Sqrt, Op::Round);
}

class Operations : public ApiTest {
 protected:
  struct Compiled {
    Probe* probe;
    Type result;

    uint64_t operator()(uint64_t lhs, uint64_t rhs) const {
      uint64_t bits = 0;
      probe(&lhs, &rhs, &bits);
      if (result == Type::F32) return bitsOf(std::bit_cast<float>(static_cast<uint32_t>(bits)));
      return result == Type::F64 ? bitsOf(std::bit_cast<double>(bits)) : bits;
    }
  };

  /// Nothing if the builder refuses what `make` does.
  std::optional<Compiled> build(Type type,
                                const std::function<Value(Function, Value, Value)>& make) {
    const Function f = module.define<Probe>("probe");
    const Value result = make(f, f.load(type, f.parameter(0)), f.load(type, f.parameter(1)));
    const Type resultType = result.type();
    f.store(result, f.parameter(2));
    f.ret();
    if (!module.check()) return Compiled{compile<Probe>("probe"), resultType};
    module = jit.createModule();
    return std::nullopt;
  }

  static void expectSame(const Compiled& compiled, Reference expected, uint64_t lhs, uint64_t rhs) {
    if (expected) {
      EXPECT_EQ(compiled(lhs, rhs), *expected)
          << "for the bits " << std::hex << lhs << " and " << rhs;
    }
  }

  template <typename T>
  void checkOperator(Op op) {
    SCOPED_TRACE(testing::Message() << "operator " << int(op) << ", type " << int(typeOf<T>()));
    const auto general = build(typeOf<T>(), [&](Function f, Value lhs, Value rhs) {
      return op < Op::Neg ? f.binary(op, lhs, rhs) : f.unary(op, lhs);
    });
    ASSERT_EQ(general.has_value(), takes(op, typeOf<T>()));
    if (!general) return;
    const auto bySeven =
        op >= Op::Neg ? general : build(typeOf<T>(), [&](Function f, Value lhs, Value) {
          return f.binary(op, lhs, 7);
        });
    for (const T lhs : samples<T>()) {
      expectSame(bySeven.value(), evaluate(op, lhs, T(7)), bitsOf(lhs), 7);
      for (const T rhs : samples<T>()) {
        expectSame(*general, evaluate(op, lhs, rhs), bitsOf(lhs), bitsOf(rhs));
      }
    }
  }

  template <typename From, typename To>
  void checkConversion() {
    SCOPED_TRACE(testing::Message()
                 << "type " << int(typeOf<From>()) << " to " << int(typeOf<To>()));
    const auto convert = build(typeOf<From>(), [](Function f, Value input, Value) {
      return f.convert(typeOf<To>(), input);
    });
    for (const From input : samples<From>()) {
      if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
        const bool isInRange = input <= 100 && input >= (std::is_signed_v<To> ? -100 : 0);
        if (!isInRange && !std::is_same_v<To, bool>) continue;
      }
      expectSame(convert.value(), bitsOf(static_cast<To>(input)), bitsOf(input), 0);
    }
  }

  template <typename... T>
  void checkOperators() {
    for (LatheOp op = 0; op <= LATHE_BYTE_SWAP; ++op) (checkOperator<T>(Op(op)), ...);
  }

  template <typename... T>
  void checkConversions() {
    const auto from = [this]<typename From>(From) { (this->checkConversion<From, T>(), ...); };
    (from(T()), ...);
  }
};

TEST_F(Operations, OperatorsAgreeWithCpp) {
  checkOperators<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, float,
                 double>();
}

TEST_F(Operations, ConversionsAgreeWithCpp) {
  checkConversions<bool, int8_t, int32_t, int64_t, uint16_t, uint32_t, uint64_t, float, double>();
}

TEST_F(Operations, SymbolsStandForTheirOperators) {
  const auto mix = [](auto a, auto b) {
    return ((a + b) * (a - b) / 3 % 1000 ^ (~a << 2 | -b >> 1)) & 0xfff;
  };
  const auto test = [](auto a, auto b) {
    return ((a < b) & (a <= 9)) | ((a > b) ^ (b >= 4)) | (!a & (b != 1)) | (a == 77);
  };
  const Function f = module.define<int(int, int)>("mix");
  f.ret(mix(f.parameter(0), f.parameter(1)));
  const Function g = module.define<bool(int, int)>("test");
  g.ret(test(g.parameter(0), g.parameter(1)));
  const Code& code = compile();
  for (const int a : {0, 4, 9, 77}) {
    for (const int b : {0, 1, 4, 10}) {
      EXPECT_EQ(valueOf(code.function<int(int, int)>("mix"))(a, b), mix(a, b));
      EXPECT_EQ(valueOf(code.function<bool(int, int)>("test"))(a, b), test(a, b) != 0);
    }
  }
}

TEST_F(Operations, PointersMoveByBytes) {
  const Function f = module.define<int64_t(char*, int8_t, uint8_t)>("f");
  const Value moved = 1000 + (f.parameter(0) + f.parameter(1) - f.parameter(2));
  f.ret(f.select(moved != nullptr, moved - f.parameter(0), 0));
  char byte = 0;
  EXPECT_EQ((compile<int64_t(char*, int8_t, uint8_t)>("f"))(&byte, -3, 200), 797);
}

TEST_F(Operations, BitcastsKeepTheBits) {
  const Function f = module.define<double(double)>("f");
  const Value pointer = f.bitcast(Type::Ptr, f.parameter(0));
  f.ret(f.bitcast(Type::F64, f.bitcast(Type::U64, pointer + 1) ^ (uint64_t{1} << 63)));
  EXPECT_EQ(compile<double(double)>("f")(1), -std::nextafter(1.0, 2));
}

TEST_F(Operations, AnIntegerLiteralIsRoundedOnce) {
  constexpr int64_t kJustAboveHalf = (int64_t{1} << 60) + (int64_t{1} << 36) + 1;
  module.define<float()>("f").ret(kJustAboveHalf);
  EXPECT_EQ(compile<float()>("f")(), static_cast<float>(kJustAboveHalf));
}

}  // namespace
}  // namespace lathe
