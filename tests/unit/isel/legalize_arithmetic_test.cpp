// Scalar arithmetic means the same after legalization, at every width.
#include <cmath>
#include <numeric>

#include "tests/unit/isel/legalizer_fixture.h"

namespace lathe::test {
namespace {

using namespace mir;

class LegalizeArithmetic : public LegalizerTest {
 protected:
  /// Every integer opcode that takes and gives one type, with variable and constant operands.
  void checkIntegerOpcodes(Type type) {
    for (Opcode opcode = G_ADD; opcode <= G_USUBE; opcode = static_cast<Opcode>(opcode + 1)) {
      if (opcode == G_BSWAP && type.elementBits() % 16 != 0) continue;
      const Shape shape = infoOf(opcode).shape;
      std::vector<Type> inputs(shape == Shape::Unary ? 1 : shape == Shape::Ternary ? 3 : 2, type);
      if (shape == Shape::Carry) inputs.push_back(type.withElement(s1));
      expectSame(opcode, type, inputs);
      expectSame(opcode, type, inputs, {}, interestingInteger(type.elementBits()));
      ASSERT_FALSE(HasFailure());
    }
  }
};

constexpr std::array kSomeWidths = {1U,  2U,  7U,  8U,  9U,  16U, 24U,  31U,
                                    32U, 33U, 63U, 64U, 65U, 96U, 127U, 128U};
constexpr std::array kFloats = {s16, s32, s64, s128};

TEST_F(LegalizeArithmetic, IntegerOpcodesAtEveryWidth) {
  trials = 6;
  for (unsigned width = 1; width <= 128; ++width) checkIntegerOpcodes(Type::scalar(width));
}

TEST_F(LegalizeArithmetic, IntegerOpcodesOnEdgeOperands) {
  trials = 64;
  for (const unsigned width : kSomeWidths) checkIntegerOpcodes(Type::scalar(width));
}

TEST_F(LegalizeArithmetic, IntegerOpcodesOnVectors) {
  trials = 8;
  for (const Type element : {s1, s8, Type::scalar(24), s64, s128}) {
    checkIntegerOpcodes(Type::vector(3, element));
  }
}

TEST_F(LegalizeArithmetic, IntegerOpcodesWithEveryFeatureAndUnoptimized) {
  rules = x86::legalityRules({Feature::Popcnt, Feature::Lzcnt, Feature::Bmi1});
  optimize = false;
  for (const unsigned width : {5U, 32U, 64U, 100U}) checkIntegerOpcodes(Type::scalar(width));
}

TEST_F(LegalizeArithmetic, WideShiftsByEveryConstant) {
  trials = 4;
  for (const Opcode opcode : {G_SHL, G_LSHR, G_ASHR, G_ROTL}) {
    for (unsigned count = 0; count < 128; ++count)
      expectSame(opcode, s128, {s128, s128}, {}, count);
  }
}

TEST_F(LegalizeArithmetic, ProductsOfExtendedWords) {
  for (const Opcode left : {G_SEXT, G_ZEXT}) {
    for (const Opcode right : {G_SEXT, G_ZEXT}) {
      expectSame({{s64}, {s64}}, [&](FunctionBuilder& b, const Values& in) {
        const Value lhs = b.cast(left, s128, in[0]);
        return Values{b.binary(G_MUL, lhs, b.cast(right, s128, in[1])), b.binary(G_MUL, lhs, -7),
                      b.binary(G_MUL, lhs, constant(b, s128, ~uint64_t{6}))};
      });
    }
  }
}

TEST_F(LegalizeArithmetic, Compares) {
  using enum Predicate;
  for (const unsigned width : kSomeWidths) {
    const Type type = Type::scalar(width);
    for (const Predicate predicate : {Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle}) {
      expectSame(G_ICMP, s1, {type, type}, predicate);
      for (const Bits bound : {Bits{0}, ~Bits{0}, maskOf(64), Bits{1} << 64, Bits{5}}) {
        expectSame(G_ICMP, s1, {type, type}, predicate, bound);
      }
    }
    for (const Type result : {Type::scalar(2), s8, s128}) {
      expectSame(G_SCMP, result, {type, type});
      expectSame(G_UCMP, result, {type, type});
    }
  }
}

TEST_F(LegalizeArithmetic, ResizesAndMoves) {
  trials = 8;
  for (const unsigned wide : kSomeWidths) {
    const Type type = Type::scalar(wide);
    expectSame(G_SELECT, type, {s1, type, type});
    expectSame(G_FREEZE, type, {type});
    expectSame(COPY, type, {type});
    for (const unsigned narrow : kSomeWidths) {
      if (narrow >= wide) break;
      expectSame(G_TRUNC, Type::scalar(narrow), {type});
      for (const Opcode opcode : {G_ZEXT, G_SEXT}) {
        expectSame(opcode, type, {Type::scalar(narrow)});
        expectSame(opcode, type, {Type::scalar(narrow)}, {}, randomBits());
      }
    }
  }
}

class LegalizeDivision : public LegalizerTest {
 protected:
  /// A reciprocal errs most for the largest dividends that are next to a multiple.
  void checkDivisor(Type type, Bits divisor, std::vector<std::vector<Lanes>> dividends = {}) {
    const Bits all = maskOf(type.bits());
    divisor &= all;
    if (divisor == 0) return;
    for (const Bits size : {divisor, -divisor & all}) {
      for (const Bits limit : {all, all / 2, all / 2 + 1, randomBits() & all}) {
        const Bits multiple = limit / size * size;
        for (const Bits x : {limit, multiple, multiple - 1, -multiple, 1 - multiple}) {
          dividends.push_back({{x & all}});
        }
      }
    }
    const auto body = [&](FunctionBuilder& b, const Values& in) {
      Values results;
      for (const Opcode opcode : {G_UDIV, G_UREM, G_SDIV, G_SREM}) {
        results.push_back(b.emit(opcode, type, {in[0], constant(b, type, divisor)}));
      }
      return results;
    };
    expectSame({{type}}, body, false, dividends);
  }
};

TEST_F(LegalizeDivision, EveryByteByEveryByte) {
  std::vector<std::vector<Lanes>> dividends(256);
  for (size_t x = 0; x < dividends.size(); ++x) dividends[x] = {{x}};
  for (Bits divisor = 1; divisor < 256 && !HasFailure(); ++divisor) {
    checkDivisor(s8, divisor, dividends);
  }
}

TEST_F(LegalizeDivision, ManyDivisorsAtRegisterWidths) {
  for (const Type type : {s16, s32, s64, s128}) {
    for (Bits small = 1; small <= 60 && !HasFailure(); ++small) {
      for (const Bits divisor : {small, -small, interestingInteger(type.bits())}) {
        checkDivisor(type, divisor);
      }
    }
  }
}

TEST_F(LegalizeDivision, SomeDivisorsAtEveryWidth) {
  for (unsigned width = 1; width <= 128 && !HasFailure(); ++width) {
    for (const Bits divisor : {Bits{3}, Bits{7}, Bits{14}, randomBits() >> (128 - width) >> 1,
                               interestingInteger(width)}) {
      checkDivisor(Type::scalar(width), divisor);
    }
  }
}

using LegalizeFloats = LegalizerTest;

TEST_F(LegalizeFloats, ArithmeticAndExtrema) {
  trials = 300;
  for (const Type type : {s16, s32, s64, s128, Type::vector(2, s32)}) {
    for (const Opcode opcode : {G_FNEG, G_FABS}) expectSame(opcode, type, {type});
    for (const Opcode opcode : {G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FCOPYSIGN, G_FMINNUM, G_FMAXNUM,
                                G_FMINIMUM, G_FMAXIMUM, G_FMINIMUMNUM, G_FMAXIMUMNUM}) {
      expectSame(opcode, type, {type, type});
      for (const double known : {0.0, -0.0, 1.0, double{NAN}}) {
        expectSame(opcode, type, {type, type}, {}, bitsOfFloat(known, type.elementBits()));
      }
    }
  }
}

TEST_F(LegalizeFloats, Compares) {
  trials = 100;
  for (const Type type : {s16, s64, s128, Type::vector(2, s32)}) {
    for (unsigned predicate = 0; predicate < 16; ++predicate) {
      expectSame(G_FCMP, type.withElement(s1), {type, type}, static_cast<Predicate>(predicate));
    }
  }
}

TEST_F(LegalizeFloats, EveryClassMask) {
  for (int mask = 0; mask < 1024; ++mask) {
    expectSame(G_IS_FPCLASS, s1, {kFloats[randomBits() % kFloats.size()]}, Operand::ofImm(mask));
  }
}

TEST_F(LegalizeFloats, Conversions) {
  trials = 150;
  for (const Type real : kFloats) {
    for (const Type other : kFloats) {
      if (real != other)
        expectSame(other.bits() > real.bits() ? G_FPEXT : G_FPTRUNC, other, {real});
    }
    for (const unsigned width : kSomeWidths) {
      for (const Opcode opcode : {G_SITOFP, G_UITOFP})
        expectSame(opcode, real, {Type::scalar(width)});
      for (const Opcode opcode : {G_FPTOSI, G_FPTOUI, G_FPTOSI_SAT, G_FPTOUI_SAT}) {
        expectSame(opcode, Type::scalar(width), {real});
      }
    }
  }
}

TEST_F(LegalizeFloats, MathCallsTheRightRoutine) {
  constexpr double kX = 0.625;
  constexpr double kY = 0.375;
  // clang-format off
  const std::vector<std::pair<Opcode, double>> answers = {
      {G_FREM, 0.25}, {G_FMA, kX * kY + kY}, {G_FFLOOR, 0}, {G_FCEIL, 1}, {G_FRINT, 1},
      {G_FNEARBYINT, 1}, {G_INTRINSIC_TRUNC, 0}, {G_INTRINSIC_ROUND, 1}, {G_INTRINSIC_ROUNDEVEN, 1},
      {G_FSIN, std::sin(kX)}, {G_FCOS, std::cos(kX)}, {G_FTAN, std::tan(kX)},
      {G_FASIN, std::asin(kX)}, {G_FACOS, std::acos(kX)}, {G_FATAN, std::atan(kX)},
      {G_FATAN2, std::atan2(kX, kY)}, {G_FSINH, std::sinh(kX)}, {G_FCOSH, std::cosh(kX)},
      {G_FTANH, std::tanh(kX)}, {G_FEXP, std::exp(kX)}, {G_FEXP2, std::exp2(kX)},
      {G_FEXP10, std::pow(10, kX)}, {G_FLOG, std::log(kX)}, {G_FLOG2, std::log2(kX)},
      {G_FLOG10, std::log10(kX)}, {G_FPOW, std::pow(kX, kY)}, {G_FPOWI, std::pow(kX, -2)},
      {G_FLDEXP, kX / 4}};
  // clang-format on
  for (const Type type : kFloats) {
    for (const auto& answer : answers) {
      const OpcodeInfo& info = infoOf(answer.first);
      const auto function = buildInMemory({{type}, {type}}, [&](FunctionBuilder& b, Values in) {
        if (info.shape == Shape::FloatAndInteger) {
          in[1] = b.constant(answer.first == G_FLDEXP ? s64 : s16, -2);
        }
        in.resize(info.shape == Shape::Unary ? 1 : info.shape == Shape::Ternary ? 3 : 2, in[1]);
        return Values{b.emit(answer.first, type, std::vector<Operand>(in.begin(), in.end()))};
      });
      legalize(*function);
      const unsigned bits = type.bits();
      const std::vector<Lanes> arguments = {{bitsOfFloat(kX, bits)}, {bitsOfFloat(kY, bits)}};
      const Bits result = runInMemory(*function, {{type}, {type}}, arguments)[0][0];
      EXPECT_NEAR(static_cast<double>(floatFrom(result, bits)), answer.second, 0.004)
          << info.name << " of " << bits << " bits";
    }
  }
}

}  // namespace
}  // namespace lathe::test
