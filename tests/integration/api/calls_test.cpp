// Tail calls, several results, and functions that modules share.

#include <atomic>
#include <thread>

#include "tests/integration/api/api_test.h"

namespace lathe {
namespace {

using testing::HasSubstr;
using Calls = ApiTest;
using Parity = long(long);

constexpr long kFarTooDeep = 20'000'001;

/// Returns `atZero`, or else leaves the function in a block that must go on with n - 1.
Value countDown(Function f, long atZero) {
  const Block zero = f.block();
  const Block more = f.block();
  f.branch(f.parameter(0) == 0, zero, more);
  f.setBlock(zero);
  f.ret(atZero);
  f.setBlock(more);
  return f.parameter(0) - 1;
}

TEST_F(Calls, InTailPositionTakeNoStack) {
  for (const OptLevel level : {OptLevel::O0, OptLevel::O2}) {
    Module both = Jit({.optLevel = level, .verify = true}).createModule();
    const Function even = both.define<Parity>("even");
    const Function odd = both.define<Parity>("odd");
    even.ret(even.call(odd, {countDown(even, 1)}));
    odd.store(odd.parameter(0), odd.stackSlot(8));
    odd.tailCallPointer({Type::I64, {Type::I64}}, odd.addressOf(even), {countDown(odd, 0)});
    const Code code = valueOf(both.compile());
    EXPECT_EQ(valueOf(code.function<Parity>("odd"))(kFarTooDeep), 1);
  }
}

TEST_F(Calls, KeepTheFrameWhoseSlotTheyAreGiven) {
  const Function read = module.define<long(long*)>("read");
  read.setInlining(Inlining::Never);
  const Value scratch = read.stackSlot(64);
  read.fillBytes(scratch, 0xff, 64);
  read.ret(read.load(Type::I64, read.parameter(0)) + read.atomicLoad(Type::I64, scratch));
  const Function f = module.define<Parity>("f");
  const Value slot = f.stackSlot(8);
  f.store(f.parameter(0), slot);
  f.ret(f.call(read, {slot}));
  EXPECT_EQ(compile<Parity>("f")(43), 42);
}

TEST_F(Calls, ThatMustJumpAreRefusedIfTheyCannot) {
  const Symbol many = module.declare("many", {Type::Void, std::vector(12, Type::I64)});
  const Function f = module.define<void(long)>("f");
  f.tailCall(many, std::vector(12, f.parameter(0)));
  EXPECT_THAT(module.compile().error().message, HasSubstr("cannot be made a jump"));
}

TEST_F(Calls, GiveSeveralResults) {
  const Type three = resultsOf(Type::I32, Type::F64, Type::Bool);
  const Function split = module.define("", {three, {Type::I32}});
  split.setInlining(Inlining::Never);
  split.retAll({split.parameter(0) * 2, 2.5, split.parameter(0) > 0});
  const Function forward = module.define("", {three, {Type::I32}});
  forward.ret(forward.call(split, {forward.parameter(0)}));
  const Function f = module.define<Pair<long, unsigned long>(int)>("f");
  const Value all = f.call(forward, {f.parameter(0)});
  f.retAll({f.convert(Type::I64, f.result(all, 0)),
            f.convert(Type::U64, f.select(f.result(all, 2), f.result(all, 1) * 2, 0))});
  const auto [first, second] = compile<Pair<long, unsigned long>(int)>("f")(21);
  EXPECT_EQ(first, 42);
  EXPECT_EQ(second, 5);

  const Function wrong = module.define("wrong", {three, {}});
  wrong.ret(wrong.call(wrong) + 1);
  EXPECT_THAT(module.compile().error().message, HasSubstr("several results; pick one"));
}

TEST_F(Calls, ReachSharedFunctionsThatAreDefinedLater) {
  const Function even = module.defineShared<Parity>("even");
  even.ret(even.call(module.declareShared<Parity>("odd"), {countDown(even, 1)}));
  valueOf(std::exchange(module, jit.createModule()).compile());
  const Function odd = module.defineShared<Parity>("odd");
  odd.tailCallPointer({Type::I64, {Type::I64}}, odd.addressOf(module.declareShared<Parity>("even")),
                      {countDown(odd, 0)});
  valueOf(std::exchange(module, jit.createModule()).compile());
  EXPECT_EQ(valueOf(jit.sharedFunction<Parity>("even"))(kFarTooDeep), 0);
  EXPECT_THAT(jit.sharedFunction<int()>("even").error().message,
              HasSubstr("has the signature i64(i64)"));
}

TEST_F(Calls, FollowARedefinitionWhileOtherThreadsRun) {
  constexpr int kVersions = 300;
  const auto define = [&](int version) {
    Module next = jit.createModule();
    next.defineShared<int()>("version").ret(version);
    valueOf(next.compile());
  };
  define(0);
  const Function f = module.define<int()>("f");
  f.ret(f.call(module.declareShared<int()>("version")) + 1);
  auto* const caller = compile<int()>("f");
  std::atomic<bool> wentBack = false;
  std::thread runner([&] {
    for (int last = 0; last <= kVersions;) {
      const int now = caller();
      if (now < std::exchange(last, now)) wentBack = true;
    }
  });
  for (int version = 1; version <= kVersions; ++version) define(version);
  runner.join();
  EXPECT_FALSE(wentBack);
  jit.releaseReplaced();
  EXPECT_EQ(caller(), kVersions + 1);
}

}  // namespace
}  // namespace lathe
