#include "regalloc/allocator.h"

#include <gtest/gtest.h>

#include "mir/analysis/control_flow.h"
#include "mir/text/text.h"
#include "regalloc/checker.h"
#include "regalloc/liveness.h"
#include "support/error.h"
#include "tests/unit/regalloc/random_function.h"
#include "tests/unit/regalloc/workbench.h"

namespace lathe::regalloc {
namespace {

using namespace mir;
using namespace toy;

struct Setting {
  const char* name;
  unsigned gprs;
  unsigned fprs;
  bool withTuples = false;
  unsigned livenessSteps = AllocatorLimits().livenessStepsPerInstruction;
};

class RandomFunctions : public testing::TestWithParam<Setting> {};

TEST_P(RandomFunctions, PassTheChecker) {
  const Setting setting = GetParam();
  Workbench bench(setting.gprs, setting.fprs);
  for (uint32_t seed = 0; seed < 1500; ++seed) {
    buildRandomFunction(bench.start(), seed, setting.withTuples);
    const Status status =
        guarded([&] { bench.allocator.run(bench.function, {true, {{}, setting.livenessSteps}}); });
    ASSERT_TRUE(status) << "seed " << seed << ": " << status.error().message() << "\n"
                        << print(bench.function);
  }
}

INSTANTIATE_TEST_SUITE_P(Allocator, RandomFunctions,
                         testing::Values(Setting{"FewRegisters", 4, 2},
                                         Setting{"SomeRegisters", 8, 6},
                                         Setting{"Tuples", 8, 12, true},
                                         Setting{"TuplesAcrossWords", 56, 200, true},
                                         Setting{"LivenessOverBudget", 6, 14, true, 0}),
                         [](const auto& test) { return test.param.name; });

/// The moves, spills and reloads that the allocator added.
std::vector<Inst> copiesIn(const Function& function) {
  std::vector<Inst> copies;
  for (const Block& block : function.blocks) {
    for (const InstId id : block.insts) {
      if (function.insts[id].opcode == COPY) copies.push_back(function.insts[id]);
    }
  }
  return copies;
}

TEST(Checker, NoticesWhenCopiesGoMissing) {
  Workbench bench(4, 2);
  int noticed = 0;
  int tried = 0;
  for (uint32_t seed = 0; seed < 300; ++seed) {
    buildRandomFunction(bench.start(), seed, false);
    const AllocationChecker checker(bench.function);
    bench.allocator.run(bench.function);
    const std::vector<Inst> copies = copiesIn(bench.function);
    if (copies.size() < 10) continue;
    for (const Inst copy : copies) copy.input(0) = copy.first[0];
    ++tried;
    noticed += guarded([&] { checker.check(bench.function); }) ? 0 : 1;
  }
  EXPECT_GT(tried, 100);
  EXPECT_EQ(noticed, tried);
}

TEST(Allocator, PutsAPartAtItsUnitOfATuple) {
  Workbench bench(4, 8);
  Function& function = bench.start();
  const BlockId block = function.addBlock();
  const Value part = function.addValue(s32, Bank::Fpr);
  const Value tuple = function.addValue(s128, Bank::Fpr);
  const Inst source = bench.add(block, kOp, 1, {part});
  bench.add(block, SUBREG_TO_REG, 1, {tuple, part, Operand::ofImm(2)});
  const Inst user = bench.add(block, kExit, 0, {tuple});
  bench.allocator.run(function, {.check = true});

  const std::vector<Inst> copies = copiesIn(function);
  ASSERT_EQ(copies.size(), 1U);
  EXPECT_EQ(copies[0].input(0).reg(), source.first[0].reg());
  EXPECT_EQ(copies[0].first[0].reg(), user.input(0).reg() + 2);
}

TEST(Liveness, CountsEveryPhiOfAHugeLoopAsPressure) {
  constexpr int kPhis = 40'000;
  Workbench bench(8, 2);
  Function& function = bench.start();
  const BlockId entry = function.addBlock();
  const BlockId loop = function.addBlock();
  function.addEdge(entry, loop);
  function.addEdge(loop, loop);
  const Value first = function.addValue(s64, Bank::Gpr);
  bench.add(entry, kOp, 1, {first});
  bench.add(entry, kJump, 0, {});
  std::vector<Value> ring(kPhis);
  for (Value& value : ring) value = function.addValue(s64, Bank::Gpr);
  for (int at = 0; at < kPhis; ++at) {
    bench.add(loop, G_PHI, 1, {ring[at], first, ring[(at + 1) % kPhis]});
  }
  bench.add(loop, kJump, 0, {});
  ControlFlowAnalysis().run(function);

  Liveness liveness;
  liveness.analyze(function, AllocatorLimits().livenessStepsPerInstruction);
  EXPECT_EQ(liveness.summaryOf(function.blocks[loop].loop).ownPressure.of(Bank::Gpr), kPhis);
}

}  // namespace
}  // namespace lathe::regalloc
