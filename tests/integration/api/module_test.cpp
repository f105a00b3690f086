// Control flow, calls, data, text and objects, through the public API.

#include <array>

#include "tests/integration/api/api_test.h"
#include "tools/common/files.h"
#include "tools/common/process.h"

namespace lathe {
namespace {

using testing::HasSubstr;

class Modules : public ApiTest {
 protected:
  static void defineFibonacci(Module& owner) {
    const Function f = owner.define<int(int)>("fibonacci");
    const Variable older = f.variable(Type::I32);
    const Variable newer = f.variable(Type::I32);
    const Block test = f.block();
    const Block step = f.block();
    const Block done = f.block();
    f.set(newer, 1);
    f.jump(test);
    f.setBlock(test);
    const Variable count = f.variable(Type::I32);
    f.branch(count < f.parameter(0), step, done, 0.9);
    f.setBlock(done);
    f.ret(older);
    f.setBlock(step);
    const Value sum = older + newer;
    f.set(older, newer);
    f.set(newer, sum);
    f.set(count, count + 1);
    f.jump(test);
  }
};

TEST_F(Modules, VariablesStartAsZeroAndCrossBlocks) {
  defineFibonacci(module);
  EXPECT_EQ(compile<int(int)>("fibonacci")(20), 6765);
}

TEST_F(Modules, ABlockMayOutgrowWhatTheOptimizerRemembers) {
  constexpr uint64_t kSteps = 20'000;
  constexpr uint64_t kCells = 9'973;
  const Function f = module.define<uint64_t(uint64_t*, uint64_t)>("f");
  std::vector<uint64_t> expected(kCells, 1);
  Value sum = f.parameter(1);
  uint64_t expectedSum = 3;
  for (uint64_t step = 0; step < kSteps; ++step) {
    const uint64_t from = step * step % kCells;
    const uint64_t to = step * 7 % kCells;
    sum = sum + (f.load(Type::U64, f.parameter(0), 8 * from) ^ (f.parameter(1) * from));
    f.store(sum, f.parameter(0), 8 * to);
    expected[to] = expectedSum += expected[from] ^ (3 * from);
  }
  f.ret(sum);
  std::vector<uint64_t> cells(kCells, 1);
  EXPECT_EQ(compile<uint64_t(uint64_t*, uint64_t)>("f")(cells.data(), 3), expectedSum);
  EXPECT_EQ(cells, expected);
}

TEST_F(Modules, WorkWithoutOptimizing) {
  module = Jit({.optLevel = OptLevel::O0}).createModule();
  defineFibonacci(module);
  EXPECT_EQ(compile<int(int)>("fibonacci")(20), 6765);
}

TEST_F(Modules, FunctionsAreInlinedAsAsked) {
  const auto hasHelper = [](OptLevel level, Inlining inlining) {
    Module built = Jit({.optLevel = level}).createModule("x86_64");
    const Function helper = built.define<int(int)>("");
    helper.setInlining(inlining);
    helper.ret(helper.parameter(0) ^ 0x74736554);
    const Function f = built.define<int()>("f");
    f.ret(f.call(helper, {0x20202020}));
    // The helper's constant spells "Test", and is folded once it is inlined.
    return std::string_view(valueOf(built.emitObject())).find("Test") != std::string_view::npos;
  };
  EXPECT_FALSE(hasHelper(OptLevel::O2, Inlining::Default));
  EXPECT_TRUE(hasHelper(OptLevel::O2, Inlining::Never));
  EXPECT_TRUE(hasHelper(OptLevel::O1, Inlining::Hinted));
}

TEST_F(Modules, FunctionsAreBuiltSideBySideAndCallEachOther) {
  const std::array functions = {module.define<bool(unsigned)>("isEven"),
                                module.define<bool(unsigned)>("")};
  for (const size_t at : {0, 1}) {
    const Function f = functions[at];
    const Block zero = f.block();
    const Block more = f.block();
    f.branch(f.parameter(0) == 0, zero, more);
    EXPECT_TRUE(f.hasEnded());
    f.setBlock(zero);
    EXPECT_FALSE(f.hasEnded());
    f.ret(at == 0);
    f.setBlock(more);
  }
  functions[0].ret(functions[0].call(functions[1], {functions[0].parameter(0) - 1}));
  functions[1].ret(functions[1].call(functions[0], {functions[1].parameter(0) - 1}));
  const auto isEven = compile<bool(unsigned)>("isEven");
  EXPECT_TRUE(isEven(10));
  EXPECT_FALSE(isEven(7));
}

TEST_F(Modules, SwitchesFindEveryCase) {
  const Function f = module.define<int(uint8_t)>("f");
  const Block entry = f.currentBlock();
  std::vector<Case> cases;
  for (const int match : {255, 0, 1, 2, 3, 5, 128, 127}) {
    f.setBlock(cases.emplace_back(Case{match, f.block()}).target);
    f.ret(match + 1000);
  }
  const Block otherwise = f.block();
  f.setBlock(entry);
  f.switchOn(f.parameter(0), cases, otherwise);
  f.setBlock(otherwise);
  f.ret(-1);
  const auto choose = compile<int(uint8_t)>("f");
  for (int number = 0; number < 256; ++number) {
    const bool isCase = std::ranges::count(cases, number, &Case::value) != 0;
    EXPECT_EQ(choose(number), isCase ? number + 1000 : -1);
  }
}

double weigh(int8_t a, uint16_t b, bool c, float d, int64_t e, int f, int g, int h, int i,
             int8_t j) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

TEST_F(Modules, CallsFollowTheConvention) {
  const Function f = module.define<double(int)>("f");
  const Value narrow = f.convert(Type::I8, f.parameter(0));
  f.ret(f.call(module.bind("weigh", &weigh), {narrow, 65535, true, 0.5, -7, 1, 2, 3, 4, narrow}));
  EXPECT_EQ(compile<double(int)>("f")(0x1fe), weigh(-2, 65535, true, 0.5, -7, 1, 2, 3, 4, -2));
}

TEST_F(Modules, VariadicArgumentsArePromoted) {
  const Function f = module.define<void(char*, float, int8_t)>("f");
  f.call(module.declare<int(char*, const char*, ...)>("sprintf"),
         {f.parameter(0), f.addressOf(module.addString("%g %d %d %ld %g")), f.parameter(1),
          f.parameter(2), f.parameter(2) < 0, -5, 0.25});
  f.ret();
  std::array<char, 40> text;
  compile<void(char*, float, int8_t)>("f")(text.data(), 1.5, -3);
  EXPECT_STREQ(text.data(), "1.5 -3 1 -5 0.25");
}

TEST_F(Modules, CallThroughPointersAndPassStackSlots) {
  const Function f = module.define<double(double)>("f");
  const Value exponent = f.stackSlot(4, 4);
  const Value callee = f.addressOf(module.declare<double(double, int*)>("frexp"));
  const Value fraction =
      f.callPointer({Type::F64, {Type::F64, Type::Ptr}}, callee, {f.parameter(0), exponent});
  f.ret(fraction + f.convert(Type::F64, f.load(Type::I32, exponent)));
  EXPECT_EQ(compile<double(double)>("f")(24), 5.75);
}

TEST_F(Modules, ReachTheirOwnDataAndTheHosts) {
  static int inProgram = 1;
  int onStack = 20;
  const std::array table = {300, 4000};
  const Function f = module.define<int()>("f");
  const Value counter = f.addressOf(module.addGlobal("counter", nullptr, 4));
  f.store(f.load(Type::I32, counter) + f.load(Type::I32, f.pointer(&onStack)) +
              f.load(Type::I32, f.addressOf(module.bind("inProgram", &inProgram))) +
              f.load(Type::I32, f.addressOf(module.addConstant("", table.data(), 8)), 4),
          counter);
  f.ret(f.load(Type::I32, counter));
  const Code& code = compile();
  EXPECT_EQ(valueOf(code.function<int()>("f"))(), 4021);
  onStack = 30;
  EXPECT_EQ(valueOf(code.function<int()>("f"))(), 8052);
  EXPECT_EQ(*static_cast<int*>(valueOf(code.address("counter"))), 8052);
}

TEST_F(Modules, CallEarlierModules) {
  defineFibonacci(module);
  const auto fibonacci = compile<int(int)>("fibonacci");
  const Function f = module.define<int()>("f");
  f.ret(f.call(module.bind("earlier", fibonacci), {10}));
  EXPECT_EQ(compile<int()>("f")(), 55);
}

TEST_F(Modules, TrapWithASignal) {
  module.define<int()>("f").trap();
  const auto trap = compile<int()>("f");
  EXPECT_DEATH(trap(), "");
}

TEST_F(Modules, TextIsBoundAndExtendedLikeWhatIsBuilt) {
  module = jit.parse(R"(
    declare global @state
    constructor @start
    destructor @stop
    define internal void @start() {
      G_STORE i32 1, @state
      G_RETURN
    }
    define internal void @stop() {
      G_STORE i32 2, @state
      G_RETURN
    }
    define i32 @twice(i32 %x) {
      %y = G_ADD %x, %x
      G_RETURN %y
    })");
  int state = 0;
  module.bind("state", &state);
  const Function f = module.define<int()>("f");
  f.ret(f.call(module.declare<int(int)>("twice"), {21}));
  Code code = valueOf(module.compile());
  EXPECT_EQ(state, 1);
  EXPECT_EQ(valueOf(code.function<int()>("f"))(), 42);
  EXPECT_EQ(valueOf(code.function<unsigned(unsigned)>("twice"))(4), 8);
  code = {};
  EXPECT_EQ(state, 2);
}

TEST_F(Modules, PrintTextThatReadsBack) {
  defineFibonacci(module);
  const std::string text = valueOf(module.print());
  EXPECT_THAT(text, HasSubstr("G_PHI"));
  EXPECT_EQ(compile<int(int)>("fibonacci")(10), 55);
  module = jit.parse(text);
  EXPECT_EQ(compile<int(int)>("fibonacci")(10), 55);
}

TEST_F(Modules, EmitTheObjectThatTheCommandWould) {
  const std::string command = LATHE_BINARY_DIR "/lathe";
  const std::string path = LATHE_SOURCE_DIR "/examples/primes.mir";
  EXPECT_EQ(
      valueOf(jit.parse(tools::readFile(path), "x86_64").emitObject()),
      tools::runToSuccess({command, "compile", path, "--target", "x86_64", "-o", "-"}).output);
}

TEST_F(Modules, KeepTheirObjectWhileTheyGiveText) {
  module.keepMir();
  defineFibonacci(module);
  const void* bytes = nullptr;
  size_t size = 0;
  ASSERT_EQ(latheModuleEmitObject(module.handle(), &bytes, &size), nullptr);
  const std::string before(static_cast<const char*>(bytes), size);
  valueOf(module.mirAfter("select", "fibonacci"));
  EXPECT_EQ(std::string_view(static_cast<const char*>(bytes), size), before);
}

TEST_F(Modules, AreBuiltForOtherTargetsButNotLoaded) {
  constexpr size_t kMachineField = 18;
  for (const auto& [target, machine] : {std::pair("x86_64", 62), std::pair("aarch64", 183)}) {
    module = jit.createModule(target);
    defineFibonacci(module);
    EXPECT_EQ(static_cast<uint8_t>(valueOf(module.emitObject()).at(kMachineField)), machine);
  }
  EXPECT_THAT(jit.createModule("arm64-apple-macosx").compile().error().message,
              HasSubstr("cannot run"));
}

TEST_F(Modules, ObjectsUseOnlyTheFeaturesThatAreNamed) {
  const auto objectWith = [&](const std::string& features) {
    Module other = jit.createModule("x86_64-linux-gnu");
    other.setFeatures(features);
    const Function f = other.define<double(double)>("f");
    f.ret(f.unary(Op::Floor, f.parameter(0)));
    return valueOf(other.emitObject());
  };
  EXPECT_THAT(objectWith(""), HasSubstr("floor"));
  EXPECT_THAT(objectWith("+sse4.1"), testing::Not(HasSubstr("floor")));
}

}  // namespace
}  // namespace lathe
