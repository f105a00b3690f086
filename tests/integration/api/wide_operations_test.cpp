// Vectors, atomics, blocks of memory and checked arithmetic, and the look at what they became.

#include <array>
#include <climits>
#include <thread>

#include "tests/integration/api/api_test.h"

namespace lathe {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Builder = ApiTest;

size_t occurrencesOf(std::string_view word, std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

TEST_F(Builder, ComputesOnVectors) {
  const Type ints = vectorOf(Type::I32, 4);
  const Type floats = vectorOf(Type::F32, 4);
  const Function f = module.define<float(int*, int)>("f");
  const Variable v = f.variable(ints);
  f.set(v, f.load(ints, f.parameter(0)));
  f.set(v, f.select(v < 0, -v, v << f.parameter(1)) + f.splat(ints, f.parameter(1)));
  f.set(v, f.insertLane(f.shuffle(v, 100, {3, 2, 4, 0}), f.parameter(1) + 4, f.extractLane(v, 1)));
  f.store(v, f.parameter(0));
  const Value any = f.convert(Type::F32, f.reduce(Op::Or, v == 100));
  const Value bytes = f.convert(Type::F32, f.reduce(Op::Max, f.bitcast(vectorOf(Type::U8, 16), v)));
  f.ret(f.reduce(Op::Add, f.convert(floats, v) * 0.5) + any + bytes);
  std::array lanes = {1, -2, 3, -4};
  EXPECT_EQ(compile<float(int*, int)>("f")(lanes.data(), 1), 55.5 + 1 + 100);
  EXPECT_THAT(lanes, ElementsAre(5, 3, 100, 3));
}

TEST_F(Builder, TakesEveryOperatorOnEveryVectorThatItsLanesTake) {
  for (LatheType element = LATHE_BOOL; element < LATHE_PTR; ++element) {
    for (LatheOp op = LATHE_ADD; op <= LATHE_MUL_HIGH; ++op) {
      const auto compiles = [&](Type type) {
        Module each = jit.createModule();
        const Function f = each.define<void(void*)>("f");
        const Value input = f.load(type, f.parameter(0));
        const bool isUnary = op >= LATHE_NEG && op <= LATHE_BYTE_SWAP;
        f.store(isUnary ? f.unary(Op(op), input)
                        : f.binary(Op(op), input, f.load(type, f.parameter(0), 64)),
                f.parameter(0));
        f.ret();
        return static_cast<bool>(each.compile());
      };
      EXPECT_EQ(compiles(vectorOf(Type(element), 8)), compiles(Type(element)))
          << element << ' ' << op;
    }
  }
}

TEST_F(Builder, UpdatesAtomically) {
  constexpr long kEach = 100'000;
  const Function f = module.define<void(long*)>("f");
  const Block retry = f.block();
  const Block done = f.block();
  f.atomicUpdate(Op::Sub, f.parameter(0), f.constant(Type::I64, 1), Ordering::Relaxed);
  f.jump(retry);
  f.setBlock(retry);
  const Value old = f.atomicLoad(Type::I64, f.parameter(0), Ordering::Acquire);
  f.branch(f.compareExchange(f.parameter(0), old, old + 3).flag, done, retry);
  f.setBlock(done);
  f.fence();
  f.ret();
  const Function swap = module.define<long(long*)>("swap");
  const Value before = swap.atomicExchange(swap.parameter(0), swap.constant(Type::I64, 7));
  swap.atomicStore(swap.atomicUpdate(Op::Max, swap.parameter(0), before) + 1, swap.parameter(0),
                   Ordering::Release);
  swap.ret(before);
  const Code& code = compile();
  long total = 0;
  const auto work = [&, add = valueOf(code.function<void(long*)>("f"))] {
    for (long turn = 0; turn < kEach; ++turn) add(&total);
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(valueOf(code.function<long(long*)>("swap"))(&total), 4 * kEach);
  EXPECT_EQ(total, 8);
}

TEST_F(Builder, CopiesBlocksThroughAnOverAlignedSlot) {
  const Function f = module.define<unsigned long(char*, int)>("f");
  const Block later = f.block();
  f.jump(later);
  f.setBlock(later);
  const Value slot = f.stackSlot(8, 1024);
  f.prefetch(nullptr);
  f.copyBytes(slot, f.parameter(0), 8);
  f.moveBytes(slot + 1, slot, f.parameter(1));
  f.fillBytes(slot, '-', 1);
  f.copyBytes(f.parameter(0), slot, 8);
  f.ret(f.convert(Type::U64, slot) % 1024);
  std::string text = "abcdefgh";
  EXPECT_EQ(compile<unsigned long(char*, int)>("f")(text.data(), 4), 0);
  EXPECT_EQ(text, "-abcdfgh");
}

TEST_F(Builder, GivesAProductItsFlagAndItsHighHalf) {
  const Function f = module.define<long(long, long)>("f");
  const auto [product, overflows] = f.checked(Op::Mul, f.parameter(0), f.parameter(1));
  f.ret(f.select(overflows, f.binary(Op::MulHigh, f.parameter(0), f.parameter(1)), product));
  auto* const multiply = compile<long(long, long)>("f");
  EXPECT_EQ(multiply(6, -7), -42);
  EXPECT_EQ(multiply(LONG_MIN, 8), -4);
}

TEST_F(Builder, MultipliesOnceForAProductAndItsOverflow) {
  for (const bool asksFirst : {false, true}) {
    const Function f = module.define<long(long, long)>("f");
    const Value early =
        asksFirst ? f.binary(Op::MulOverflows, f.parameter(0), f.parameter(1)) : Value();
    const Value product = f.parameter(1) * f.parameter(0);
    f.ret(f.select(asksFirst ? early : f.binary(Op::MulOverflows, f.parameter(0), f.parameter(1)),
                   -1, product));
    EXPECT_EQ(occurrencesOf("MUL", valueOf(module.print())), 1);
    auto* const multiply = compile<long(long, long)>("f");
    EXPECT_EQ(multiply(6, 7), 42);
    EXPECT_EQ(multiply(LONG_MAX, 7), -1);
  }
}

TEST_F(Builder, UsesFastMathOnlyWhereItIsAskedFor) {
  const Function f = module.define<double(double)>("f");
  f.setFastMath(LATHE_FAST_MATH);
  const Value loose = f.parameter(0) * 3;
  f.setFastMath(0);
  f.ret(loose + 1);
  const std::string text = valueOf(module.print());
  EXPECT_THAT(text, testing::ContainsRegex("(fast|reassoc).*G_FMUL"));
  EXPECT_THAT(text, HasSubstr("= G_FADD"));
}

TEST_F(Builder, SharesABaseAmongNearbyHostAddresses) {
  alignas(32) static std::array<long, 4> cells;
  Module other = jit.createModule("x86_64");
  for (Module* const each : {&module, &other}) {
    const Function f = each->define<void(long)>("f");
    for (const long& cell : cells) f.store(f.parameter(0), f.pointer(&cell));
    f.ret();
  }
  EXPECT_LE(occurrencesOf("MovImm", valueOf(other.mirAfter("regalloc", "f"))),
            reinterpret_cast<uintptr_t>(&cells) > INT_MAX ? 1 : 4);
  compile<void(long)>("f")(5);
  EXPECT_THAT(cells, testing::Each(5));
}

TEST_F(Builder, ShowsCodeAndMirAfterCompiling) {
  const Function f = module.define<int(int)>("f");
  f.ret(f.parameter(0) * f.parameter(0));
  module.keepMir();
  const std::string selected = valueOf(module.mirAfter("select", "f"));
  const Code code = valueOf(module.compile());
  EXPECT_THAT(selected, Not(HasSubstr("G_MUL")));
  EXPECT_EQ(valueOf(module.mirAfter("select", "f")), selected);
  EXPECT_THAT(valueOf(module.mirAfter("translate", "f")), HasSubstr("G_MUL"));
  EXPECT_THAT(valueOf(module.print()), HasSubstr("G_MUL"));
  const std::string_view bytes = valueOf(code.bytes("f"));
  EXPECT_EQ(bytes.data(), valueOf(code.address("f")));
  EXPECT_THAT(bytes.size(), testing::AllOf(testing::Gt(3), testing::Lt(16)));
  EXPECT_THAT(module.mirAfter("lunch", "f").error().message, HasSubstr("no stage 'lunch'"));
}

}  // namespace
}  // namespace lathe
