// Memory accesses, lanes, phis and calls mean the same after legalization.
#include <algorithm>
#include <array>
#include <cstdarg>
#include <numeric>

#include <gmock/gmock.h>

#include "support/error.h"
#include "tests/unit/isel/legalizer_fixture.h"

namespace lathe::test {
namespace {

using namespace mir;

constexpr Type vectorOf(unsigned lanes, unsigned bits) {
  return Type::vector(lanes, Type::scalar(bits));
}

constexpr std::array kVectors = {vectorOf(2, 1),  vectorOf(19, 1),  vectorOf(16, 8),
                                 vectorOf(3, 8),  vectorOf(5, 7),   vectorOf(4, 24),
                                 vectorOf(2, 32), vectorOf(13, 32), vectorOf(4, 64),
                                 vectorOf(3, 65), vectorOf(2, 128), Type::vector(2, p0)};

class LegalizeMemory : public LegalizerTest {
 protected:
  /// `body` gets two pointers, `distance` bytes apart. A call to the C library goes unwatched.
  void expectSameBytes(size_t distance, const Body& body, bool isWatched = true) {
    std::vector<uint8_t> initial(1024);
    std::ranges::generate(initial, [&] { return static_cast<uint8_t>(randomBits()); });
    std::vector<uint8_t> memory(initial.size());
    const auto effectOf = [&](const Function& function) {
      std::ranges::copy(initial, memory.begin());
      interpreter = {};
      const auto start = reinterpret_cast<uintptr_t>(memory.data()) + 64;
      interpreter.run(function, {{start}, {start + distance}});
      if (!isWatched) interpreter = {};
      return std::tuple(memory, interpreter.bytesRead, interpreter.bytesWritten);
    };
    const auto function = build({{p0}, {p0}}, {}, body);
    const auto expected = effectOf(*function);
    legalize(*function);
    EXPECT_TRUE(effectOf(*function) == expected);
  }

  void checkCopy(Type type, Access access, bool throughFreeze) {
    SCOPED_TRACE(concat(type));
    expectSameBytes(300, [&](FunctionBuilder& b, const Values& pointers) {
      const Value value = b.load(type, pointers[0], access);
      b.store(throughFreeze ? b.unary(G_FREEZE, value) : value, pointers[1], access);
      return Values();
    });
  }
};

TEST_F(LegalizeMemory, AccessesTouchExactlyTheirBytes) {
  for (unsigned width = 1; width <= 128; ++width) checkCopy(Type::scalar(width), {}, false);
  for (const Type type : kVectors) {
    checkCopy(type, {}, false);
    checkCopy(type, {}, true);
    checkCopy(type, {.isVolatile = true}, true);
  }
}

TEST_F(LegalizeMemory, ConstantVectorsAreStored) {
  for (const Type type : kVectors) {
    expectSameBytes(0, [&](FunctionBuilder& b, const Values& pointers) {
      Values lanes(type.lanes());
      for (Value& lane : lanes) lane = constant(b, type.element(), randomBits());
      b.store(b.merge(type, lanes), pointers[0], {});
      return Values();
    });
  }
}

TEST_F(LegalizeMemory, CopiesAndFillsOfEverySmallSize) {
  for (int64_t size = 0; size <= 270; ++size) {
    SCOPED_TRACE(size);
    const auto check = [&](Opcode opcode, size_t distance, int64_t inlineLimit, auto operands) {
      const auto body = [&](FunctionBuilder& b, const Values& pointers) {
        const auto [to, source] = operands(b, pointers);
        b.emitEffect(opcode, {to, source, b.constant(s64, size), Access()});
        return Values();
      };
      expectSameBytes(distance, body, size <= inlineLimit);
    };
    const auto up = [](auto&, const Values& at) { return std::pair(at[1], at[0]); };
    check(G_MEMCPY, 300, 128, up);
    check(G_MEMMOVE, 3, 128, up);
    check(G_MEMMOVE, 3, 128, [](auto&, const Values& at) { return std::pair(at[0], at[1]); });
    check(G_MEMSET, 0, 256,
          [](auto& b, const Values& at) { return std::pair(at[0], b.constant(s8, 0xa5)); });
    check(G_MEMSET, 300, 128,
          [](auto& b, const Values& at) { return std::pair(at[0], b.load(s8, at[1], {})); });
  }
}

using LegalizeVectors = LegalizerTest;

TEST_F(LegalizeVectors, BitCastsBetweenAllShapes) {
  trials = 3;
  for (const unsigned size : {6U, 16U, 64U, 96U, 128U, 130U, 256U, 384U}) {
    std::vector<Type> shapes;
    for (unsigned bits = 1; bits <= 128; ++bits) {
      if (size % bits == 0) shapes.push_back(vectorOf(size / bits, bits));
    }
    for (const Type from : shapes) {
      for (const Type to : shapes) expectSame(G_BITCAST, to, {from});
    }
  }
}

TEST_F(LegalizeVectors, MergesAndUnmergesOfAnyParts) {
  for (const auto& shape : {std::pair(2U, 32U), {3, 8}, {4, 32}, {2, 64}, {5, 13}, {3, 40}}) {
    const Type part = Type::scalar(shape.second);
    const Type whole = Type::scalar(shape.first * shape.second);
    expectSame(G_MERGE_VALUES, whole, std::vector(shape.first, part));
    expectSame({{whole}}, [&](FunctionBuilder& b, const Values& in) {
      Values parts(shape.first);
      b.unmerge(in[0], parts);
      return parts;
    });
  }
}

TEST_F(LegalizeVectors, LanesAtAnyIndex) {
  for (const Type type : kVectors) {
    expectSame(G_EXTRACT_VECTOR_ELT, type.element(), {type, s64});
    for (const int64_t index : {0, 1}) {
      expectSame(G_EXTRACT_VECTOR_ELT, type.element(), {type, s64}, {}, index);
      expectSame(G_INSERT_VECTOR_ELT, type, {type, type.element(), s64}, {}, index);
    }
    expectSame({{type}, {type.element()}, {s64}}, [&](FunctionBuilder& b, const Values& in) {
      const Value index = b.binary(G_UREM, in[2], type.lanes());
      return Values{b.emit(G_EXTRACT_VECTOR_ELT, type.element(), {in[0], index}),
                    b.emit(G_INSERT_VECTOR_ELT, type, {in[0], in[1], index})};
    });
  }
}

TEST_F(LegalizeVectors, ShufflesSelectsAndCompares) {
  trials = 4;
  for (const Type type : kVectors) {
    const Type mask = type.withElement(s1);
    expectSame(G_SELECT, type, {mask, type, type});
    expectSame(G_SELECT, type, {s1, type, type});
    expectSame(G_ICMP, mask, {type, type}, Predicate::Ult);
    expectSame({{type}, {type}}, [&](FunctionBuilder& b, const Values& in) {
      const auto last = static_cast<int32_t>(type.lanes()) - 1;
      return Values{b.emit(G_SHUFFLE_VECTOR, Type::vector(3, type.element()),
                           {in[0], in[1], Operand::ofImm(2 * last + 1), Operand::ofImm(last),
                            Operand::ofImm(last + 1)})};
    });
  }
}

TEST_F(LegalizeVectors, Conversions) {
  const Type pointers = Type::vector(3, p0);
  expectSame(G_SEXT, vectorOf(3, 128), {vectorOf(3, 1)});
  expectSame(G_TRUNC, vectorOf(3, 7), {vectorOf(3, 64)});
  expectSame(G_UITOFP, vectorOf(3, 32), {vectorOf(3, 8)});
  expectSame(G_FPTOSI_SAT, vectorOf(3, 16), {vectorOf(3, 64)});
  expectSame(G_PTRTOINT, vectorOf(3, 64), {pointers});
  expectSame(G_INTTOPTR, pointers, {vectorOf(3, 64)});
  expectSame(G_PTR_ADD, pointers, {pointers, vectorOf(3, 64)});
  expectSame(G_PTRMASK, pointers, {pointers, vectorOf(3, 64)});
}

TEST_F(LegalizeVectors, Reductions) {
  for (Opcode opcode = G_VECREDUCE_ADD; opcode <= G_VECREDUCE_SEQ_FMUL;
       opcode = static_cast<Opcode>(opcode + 1)) {
    for (const unsigned lanes : {2U, 5U, 8U}) {
      for (const unsigned bits : {infoOf(opcode).has(kFloat) ? 64U : 1U, 32U}) {
        std::vector<Type> inputs = {vectorOf(lanes, bits)};
        const Type element = inputs[0].element();
        if (infoOf(opcode).shape == Shape::OrderedReduce) inputs.insert(inputs.begin(), element);
        expectSame(opcode, element, inputs);
      }
    }
  }
}

using LegalizePhis = LegalizerTest;

TEST_F(LegalizePhis, LoopsThatSwapAndUpdateIllegalValues) {
  trials = 4;
  std::vector<Type> types = {Type::scalar(3), s32, Type::scalar(40), Type::scalar(100), s128};
  types.insert(types.end(), kVectors.begin(), kVectors.end() - 1);
  for (const Type type : types) {
    expectSame({{type}, {type}}, [&](FunctionBuilder& b, const Values& in) {
      const Variable older = b.addVariable(type);
      const Variable newer = b.addVariable(type);
      const Variable rounds = b.addVariable(s32);
      const BlockId loop = b.addBlock();
      const BlockId exit = b.addBlock();
      b.write(older, b.constant(type, 1));
      b.write(newer, b.binary(G_SUB, in[0], in[1]));
      b.write(rounds, b.constant(s32, 5));
      b.jump(loop);
      b.setBlock(loop);
      const Value sum = b.binary(G_ADD, b.read(older), b.read(newer));
      b.write(older, b.read(newer));
      b.write(newer, b.binary(G_UMAX, sum, in[1]));
      b.write(rounds, b.binary(G_SUB, b.read(rounds), 1));
      b.branch(b.compare(Predicate::Ne, b.read(rounds), 0), loop, exit);
      b.setBlock(exit);
      return Values{b.read(older), b.binary(G_XOR, b.read(newer), in[0])};
    });
  }
}

class LegalizeCalls : public LegalizerTest {
 protected:
  /// Passes values to a function that returns them in reverse.
  void checkRoundTrip(const Parameters& parameters) {
    const Parameters results(parameters.rbegin(), parameters.rend());
    const auto callee = build(parameters, results, [](FunctionBuilder&, const Values& in) {
      return Values(in.rbegin(), in.rend());
    });
    const SignatureId signature = callee->signature;
    const auto caller = buildInMemory(parameters, [&](FunctionBuilder& b, const Values& in) {
      Values returned(in.size());
      b.call(signature, b.function().addressOf(callee->symbol), in, returned);
      return Values(returned.rbegin(), returned.rend());
    });
    legalize(*callee);
    legalize(*caller);
    interpreter.callees = {{callee->symbol, callee.get()}};

    std::vector<Lanes> arguments;
    for (const Parameter& parameter : parameters) {
      for (Bits& lane : arguments.emplace_back(parameter.type.lanes())) {
        lane = randomBits() & maskOf(parameter.type.elementBits());
      }
    }
    EXPECT_TRUE(runInMemory(*caller, parameters, arguments) == arguments)
        << concat(parameters.size(), " times ", parameters[0].type);
  }

  /// The legal parameters, with "f" before a float and "+" after the start of a pair.
  std::string piecesOf(const Parameters& parameters) {
    const auto function = build(parameters, {}, [](auto&, auto&) { return Values(); });
    legalize(*function);
    std::string text;
    for (const Parameter& piece : function->ownSignature().parameters) {
      const bool startsPair = piece.role == Parameter::Role::PairStart;
      text += concat(text.empty() ? "" : " ", piece.isFloat ? "f" : "", piece.type,
                     startsPair ? "+" : "");
    }
    return text;
  }

  /// Reads a double, a 128-bit integer and an int, `rounds` times over.
  std::vector<Bits> readArguments(unsigned rounds, ...) {  // NOLINT(cert-dcl50-cpp)
    const auto function = build({{p0}, {p0}}, {}, [&](FunctionBuilder& b, const Values& in) {
      const Value list = b.stackAllocate(sizeof(va_list), Align(8));
      b.emitEffect(G_VACOPY, {list, in[0]});
      for (unsigned at = 0; at < 3 * rounds; ++at) {
        const Type type = std::array{s64, s128, s32}[at % 3];
        const Value next = b.emit(G_VAARG, type, {list, Operand::ofImm(at % 3 == 0 ? 1 : 0)});
        b.store(next, b.pointerAdd(in[1], 16 * at), {});
      }
      return Values();
    });
    legalize(*function);
    std::vector<Bits> read(3 * rounds);
    va_list list;
    va_start(list, rounds);
    interpreter.run(*function, {{reinterpret_cast<uintptr_t>(&list)},
                                {reinterpret_cast<uintptr_t>(read.data())}});
    va_end(list);
    return read;
  }
};

TEST_F(LegalizeCalls, ValuesSurviveTheTrip) {
  Parameters kinds = {{s1}, {s64}, {s128}, {Type::scalar(7)}, {Type::scalar(100)}};
  for (const Type type : kVectors) kinds.push_back({type});
  for (const Type type : {s16, s32, s128, vectorOf(2, 32), vectorOf(3, 16), vectorOf(3, 64)}) {
    kinds.push_back({type, true});
  }
  for (const Parameter& kind : kinds) {
    for (const size_t count : {1, 2, 3, 4, 10}) checkRoundTrip(Parameters(count, kind));
    for (const Parameter& other : kinds) checkRoundTrip({kind, other, kind});
  }
}

// These are the registers that llc 22 uses for the same types.
TEST_F(LegalizeCalls, PiecesAreThoseOfLlvm) {
  EXPECT_EQ(piecesOf({{Type::scalar(24)}, {Type::scalar(33)}, {s16, true}}), "s32 s64 fs32");
  EXPECT_EQ(piecesOf({{s128}, {Type::scalar(96)}, {s128, true}}), "s64+ s64 s64 s64 fs128");
  EXPECT_EQ(piecesOf({{Type::scalar(129)}}), "s64 s64 s64");
  EXPECT_EQ(piecesOf({{vectorOf(2, 32)}, {vectorOf(3, 32)}}), "fs64 fs128");
  EXPECT_EQ(piecesOf({{vectorOf(8, 32)}, {vectorOf(4, 1)}}), "fs128 fs128 fs128");
  EXPECT_EQ(piecesOf({{vectorOf(3, 8)}, {vectorOf(9, 8)}}), "s32 s32 s32 fs128");
  EXPECT_EQ(piecesOf({{vectorOf(3, 64), true}, {vectorOf(3, 16), true}}), "fs64 fs64 fs64 fs64");
  EXPECT_THAT(piecesOf(Parameters(9, {vectorOf(2, 32), true})), testing::EndsWith("fs64 fs128"));
}

TEST_F(LegalizeCalls, OddIntegersAreExtendedAsAsked) {
  for (const auto& wanted : {std::pair(Extension::Sign, ~uint32_t{2}), {Extension::Zero, 29}}) {
    const Parameter result = {Type::scalar(5), false, wanted.first};
    const auto function = build({{s32}}, {result}, [&](FunctionBuilder& b, const Values& in) {
      return Values{b.cast(G_TRUNC, result.type, in[0])};
    });
    legalize(*function);
    EXPECT_TRUE(interpreter.run(*function, {{0x123d}})[0][0] == wanted.second);
  }
}

TEST_F(LegalizeCalls, VariadicArgumentsComeFromRegistersAndThenTheStack) {
  const Bits wide = randomBits();
  const std::vector<Bits> read = readArguments(
      10, 0.0, wide, 0, 1.0, wide + 1, 1, 2.0, wide + 2, 2, 3.0, wide + 3, 3, 4.0, wide + 4, 4, 5.0,
      wide + 5, 5, 6.0, wide + 6, 6, 7.0, wide + 7, 7, 8.0, wide + 8, 8, 9.0, wide + 9, 9);
  for (unsigned round = 0; round < 10; ++round) {
    EXPECT_TRUE(read[3 * round] == bitsOfFloat(round, 64)) << round;
    EXPECT_TRUE(read[3 * round + 1] == wide + round) << round;
    EXPECT_TRUE(read[3 * round + 2] == round) << round;
  }
}

}  // namespace
}  // namespace lathe::test
