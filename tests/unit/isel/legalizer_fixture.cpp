#include "tests/unit/isel/legalizer_fixture.h"

#include <array>
#include <limits>

#include "mir/text/text.h"
#include "mir/verifier/verifier.h"
#include "support/error.h"

namespace lathe::test {

using namespace mir;

namespace {

Type inMemory(Type type) { return type.element().isPointer() ? type.element() : s128; }

Lanes addressOf(const Lanes& memory) { return {reinterpret_cast<uintptr_t>(memory.data())}; }

std::string describe(const std::vector<Lanes>& values) {
  std::ostringstream text;
  for (const Lanes& lanes : values) {
    for (const Bits lane : lanes) {
      text << std::hex << static_cast<uint64_t>(lane >> 64) << ':' << static_cast<uint64_t>(lane)
           << ' ';
    }
    text << "; ";
  }
  return text.str();
}

void unifyNans(Lanes& lanes, unsigned width) {
  for (Bits& lane : lanes) {
    if (__builtin_isnan(floatFrom(lane, width))) lane = maskOf(width);
  }
}

}  // namespace

std::unique_ptr<Function> LegalizerTest::build(const Parameters& parameters,
                                               const Parameters& results, const Body& body) {
  auto function = std::make_unique<Function>();
  const SymbolId symbol = module.addSymbol({.linkage = Linkage::Internal, .isDefined = true});
  function->reset(module, symbol, module.addSignature({parameters, results}));
  function->attributes.optimize = optimize;
  builder_.begin(*function);
  Values inputs;
  for (size_t at = 0; at < parameters.size(); ++at) inputs.push_back(builder_.parameter(at));
  builder_.returnValues(body(builder_, inputs));
  builder_.finish();
  verify(*function);
  return function;
}

void LegalizerTest::legalize(Function& function) {
  legalizer_.run(function, rules);
  function.stage = Stage::Legalize;
  verify(function);
  isel::verifyLegal(function, rules);
}

std::string LegalizerTest::refusalOf(const Parameters& parameters, const Body& body) {
  const std::unique_ptr<Function> function = build(parameters, {}, body);
  const Status status = guarded([&] { legalizer_.run(*function, rules); });
  return status ? "" : status.error().message();
}

/// Every lane has 16 bytes to itself, so that narrow inputs come with junk above them.
std::unique_ptr<Function> LegalizerTest::buildInMemory(const Parameters& inputs, const Body& body) {
  return build({{p0}, {p0}}, {}, [&](FunctionBuilder& b, const Values& pointers) {
    int64_t offset = -16;
    Values loaded;
    for (const Parameter& input : inputs) {
      Values lanes(input.type.lanes());
      for (Value& lane : lanes) {
        lane = b.load(inMemory(input.type), b.pointerAdd(pointers[0], offset += 16), {});
        lane = b.cast(G_TRUNC, input.type.element(), lane);
      }
      loaded.push_back(b.merge(input.type, lanes));
    }
    offset = -16;
    resultTypes_.clear();
    for (const Value result : body(b, loaded)) {
      resultTypes_.push_back(b.typeOf(result));
      Values lanes(b.typeOf(result).lanes());
      b.unmerge(result, lanes);
      for (const Value lane : lanes) b.store(lane, b.pointerAdd(pointers[1], offset += 16), {});
    }
    return Values();
  });
}

std::vector<Lanes> LegalizerTest::runInMemory(const Function& function, const Parameters& inputs,
                                              const std::vector<Lanes>& arguments) {
  Lanes in;
  for (size_t at = 0; at < inputs.size(); ++at) {
    const Bits mask = maskOf(inputs[at].type.elementBits());
    for (const Bits lane : arguments[at]) in.push_back((lane & mask) | (randomBits() & ~mask));
  }
  size_t count = 0;
  for (const Type type : resultTypes_) count += type.lanes();
  Lanes out(count);
  interpreter.run(function, {addressOf(in), addressOf(out)});

  std::vector<Lanes> results;
  auto next = out.begin();
  for (const Type type : resultTypes_) {
    results.emplace_back(next, next + type.lanes());
    next += type.lanes();
  }
  return results;
}

Value LegalizerTest::constant(FunctionBuilder& b, Type type, Bits bits) {
  const std::array words = {static_cast<uint64_t>(bits), static_cast<uint64_t>(bits >> 64)};
  return b.splat(type, b.function().constant(type.element(), words));
}

Bits LegalizerTest::interestingInteger(unsigned width) {
  const auto nudge = static_cast<int>(random_() % 3) - 1;
  const Bits power = Bits{1} << random_() % width;
  const std::array<Bits, 10> choices = {static_cast<Bits>(nudge), (Bits{1} << (width - 1)) + nudge,
                                        power + nudge, -power + nudge, random_() % width,
                                        random_() % width, randomBits(), randomBits() & (power - 1),
                                        randomBits() << 64 | static_cast<uint64_t>(nudge),
                                        // Just off a tie when it is rounded to a float or a double.
                                        (power | power >> (random_() % 2 ? 24 : 53)) + nudge};
  return choices[random_() % choices.size()] & maskOf(width);
}

Bits LegalizerTest::interestingFloat(unsigned width) {
  const auto nudge = static_cast<int>(random_() % 3) - 1;
  const Bits infinity = bitsOfFloat(std::numeric_limits<double>::infinity(), width);
  const Bits leastNormal = infinity & -infinity;
  const std::array<unsigned, 8> limits = {0, 7, 8, 31, 32, 63, 64, 127};
  const std::array<Bits, 9> choices = {
      0,
      0,
      infinity + nudge,
      infinity + leastNormal / 2 + nudge,
      leastNormal + nudge,
      bitsOfFloat(static_cast<Quad>(Bits{1} << limits[random_() % limits.size()]), width) + nudge,
      bitsOfFloat(static_cast<Quad>(interestingInteger(128)), width),
      bitsOfFloat(static_cast<Quad>(random_() % 1000) / 4, width),
      randomBits()};
  return (choices[random_() % choices.size()] & maskOf(width - 1)) | Bits{random_() % 2}
                                                                         << (width - 1);
}

std::vector<Lanes> LegalizerTest::interestingArguments(const Parameters& inputs) {
  std::vector<Lanes> arguments;
  for (const Parameter& input : inputs) {
    const unsigned width = input.type.elementBits();
    for (Bits& lane : arguments.emplace_back(input.type.lanes())) {
      lane = input.isFloat ? interestingFloat(width) : interestingInteger(width);
    }
  }
  if (inputs.size() > 1 && inputs[0] == inputs[1] && random_() % 8 == 0)
    arguments[1] = arguments[0];
  return arguments;
}

void LegalizerTest::expectSame(const Parameters& inputs, const Body& body, bool resultIsFloat,
                               const std::vector<std::vector<Lanes>>& arguments) {
  const std::unique_ptr<Function> before = buildInMemory(inputs, body);
  const std::unique_ptr<Function> after = buildInMemory(inputs, body);
  const Status legalized = guarded([&] { legalize(*after); });
  ASSERT_TRUE(legalized) << legalized.error().message() << '\n' << print(*before);

  const auto resultsOf = [&](const Function& function, const std::vector<Lanes>& given) {
    return guarded([&] {
      std::vector<Lanes> results = runInMemory(function, inputs, given);
      if (resultIsFloat) unifyNans(results[0], resultTypes_[0].elementBits());
      return results;
    });
  };
  for (size_t trial = 0; trial < (arguments.empty() ? trials : arguments.size()); ++trial) {
    const std::vector<Lanes> given =
        arguments.empty() ? interestingArguments(inputs) : arguments[trial];
    interpreter.metUnspecified = false;
    const auto expected = resultsOf(*before, given);
    if (!expected) {
      ASSERT_EQ(expected.error().message(), "a division traps");
      continue;
    }
    const bool isSpecified = !interpreter.metUnspecified;
    const auto actual = resultsOf(*after, given);
    ASSERT_TRUE(actual) << actual.error().message() << '\n' << print(*before);
    ASSERT_TRUE(!isSpecified || *actual == *expected)
        << "given " << describe(given) << "\nexpected " << describe(*expected) << "\ngot "
        << describe(*actual) << '\n'
        << print(*before) << print(*after);
  }
}

void LegalizerTest::expectSame(Opcode opcode, Type result, const std::vector<Type>& inputs,
                               std::optional<Operand> extra, std::optional<Bits> constantRhs) {
  const OpcodeInfo& info = infoOf(opcode);
  Parameters parameters;
  for (const Type type : inputs) parameters.push_back({type, info.has(kFloatInputs)});
  const auto body = [&](FunctionBuilder& b, Values values) {
    if (constantRhs) values.back() = constant(b, inputs.back(), *constantRhs);
    Values results = {b.function().addValue(result)};
    if (info.shape == Shape::Overflow || info.shape == Shape::Carry) {
      results.push_back(b.function().addValue(result.withElement(s1)));
    }
    std::vector<Operand> operands(results.begin(), results.end());
    if (extra && info.shape == Shape::Compare) operands.push_back(*extra);
    operands.insert(operands.end(), values.begin(), values.end());
    if (extra && info.shape != Shape::Compare) operands.push_back(*extra);
    b.emitInst(opcode, results.size(), operands);
    return results;
  };
  const bool onlyMovesSign = opcode == G_FNEG || opcode == G_FABS || opcode == G_FCOPYSIGN;
  expectSame(parameters, body, info.has(kFloatResult) && !onlyMovesSign);
}

}  // namespace lathe::test
