#include <gmock/gmock.h>

#include "tests/unit/mir/builder_fixture.h"

namespace lathe::mir::test {
namespace {

class SsaConstruction : public BuilderFixture {
 protected:
  /// Runs `work` only if the first parameter is set.
  void onOneSide(auto work) {
    const std::vector<BlockId> blocks = addBlocks(2);
    build.branch(build.parameter(0), blocks[0], blocks[1]);
    build.setBlock(blocks[0]);
    work();
    build.jump(blocks[1]);
    build.setBlock(blocks[1]);
  }
  Variable variableHolding(int64_t number) {
    const Variable variable = build.addVariable(s64);
    build.write(variable, build.constant(s64, number));
    return variable;
  }
};

TEST_F(SsaConstruction, AReadAfterAWriteInOneBlockFolds) {
  begin({});
  EXPECT_EQ(function.constantOf(build.binary(G_ADD, build.read(variableHolding(4)), 1)), 5);
}

TEST_F(SsaConstruction, OnlyAReadThatSeesTwoWritesGetsAPhi) {
  begin({s1}, s64);
  const Variable changed = variableHolding(1);
  const Variable unchanged = variableHolding(10);
  const Variable unread = variableHolding(100);
  onOneSide([&] {
    build.write(changed, build.read(unread));
    build.write(unread, build.constant(s64, 0));
  });
  returnValue(build.binary(G_ADD, build.read(changed), build.read(unchanged)));
  finish();
  EXPECT_EQ(countOf(G_PHI), 1U);
  EXPECT_TRUE(Interpreter(function).run({0}) == 11);
  EXPECT_TRUE(Interpreter(function).run({1}) == 110);
}

TEST_F(SsaConstruction, AVariableThatWasNeverWrittenIsUndefined) {
  begin({}, s64);
  returnValue(build.read(build.addVariable(s64)));
  finish();
  EXPECT_TRUE(build.isUndefined(function.terminatorOf(Function::kEntry).use(0)));
}

TEST_F(SsaConstruction, AWriteOfItsOwnLaterReadIsRefused) {
  begin({}, s64);
  const Variable variable = build.addVariable(s64);
  const BlockId later = build.addBlock();
  build.setBlock(later);
  const Value read = build.read(variable);
  returnValue(read);
  build.setBlock(Function::kEntry);
  build.write(variable, read);
  build.jump(later);
  EXPECT_THAT(errorOf([&] { build.finish(); }), ::testing::HasSubstr("read later"));
}

// Were every variable given a phi at the common exit, this would take 400 million inputs.
TEST_F(SsaConstruction, ManyVariablesAndExitsTakeLinearSpace) {
  constexpr unsigned kCount = 20000;
  begin({s1, s1}, s64);
  const BlockId exit = build.addBlock();
  std::vector<Variable> variables;
  variables.reserve(kCount);
  for (unsigned at = 0; at < kCount; ++at) variables.push_back(variableHolding(0));
  Value sum = build.constant(s64, 0);
  for (const Variable variable : variables) {
    onOneSide([&] { build.write(variable, build.constant(s64, 1)); });
    sum = build.binary(G_ADD, sum, build.read(variable));
    const BlockId next = build.addBlock();
    build.branch(build.parameter(1), exit, next);
    build.setBlock(next);
  }
  returnValue(sum);
  build.setBlock(exit);
  returnValue(build.constant(s64, 0));
  finish();
  EXPECT_EQ(countOf(G_PHI), kCount);
  EXPECT_TRUE(Interpreter(function).run({1, 0}) == kCount);
}

TEST_F(SsaConstruction, VariablesThatManyExitsBringTogetherStayInMemory) {
  constexpr unsigned kCount = 5000;
  begin({s64}, s64);
  const BlockId exit = build.addBlock();
  std::vector<Variable> variables;
  variables.reserve(kCount);
  for (unsigned at = 0; at < kCount; ++at) variables.push_back(variableHolding(0));
  for (unsigned at = 0; at < kCount; ++at) {
    build.write(variables[at], build.constant(s64, at));
    const BlockId next = build.addBlock();
    build.branch(build.compare(Predicate::Eq, build.parameter(0), at), exit, next);
    build.setBlock(next);
  }
  build.jump(exit);
  build.setBlock(exit);
  Value sum = build.constant(s64, 0);
  for (const Variable variable : variables) sum = build.binary(G_ADD, sum, build.read(variable));
  returnValue(sum);
  finish();
  EXPECT_EQ(countOf(G_PHI), 0U);
  EXPECT_TRUE(Interpreter(function).run({1000}) == 1000 * 1001 / 2);
}

TEST_F(SsaConstruction, AHugeInterpreterKeepsItsMostUsedVariableOutOfMemory) {
  constexpr unsigned kCount = 2000;
  begin({}, s32);
  std::vector<Variable> variables;
  variables.reserve(kCount);
  for (unsigned at = 0; at < kCount; ++at) variables.push_back(variableHolding(0));
  const Variable counter = build.addVariable(s32);
  build.write(counter, build.constant(s32, 0));
  const BlockId dispatch = build.addBlock();
  const BlockId exit = build.addBlock();
  build.jump(dispatch);
  std::vector<SwitchCase> cases;
  for (unsigned at = 0; at < kCount; ++at) {
    cases.push_back({build.constant(s32, at), build.addBlock()});
    build.setBlock(cases.back().target);
    build.write(variables[at], build.binary(G_ADD, build.read(variables[at / 2]), 1));
    build.write(counter, build.binary(G_ADD, build.read(counter), 1));
    build.jump(dispatch);
  }
  build.setBlock(dispatch);
  build.switchOn(build.read(counter), cases, exit);
  build.setBlock(exit);
  returnValue(build.cast(G_TRUNC, s32, build.read(variables[1024])));
  finish();
  EXPECT_LT(phiInputCount(), 100 * kCount);
  EXPECT_TRUE(std::ranges::none_of(function.slots, [](auto slot) { return slot.size == 4; }));
  EXPECT_TRUE(Interpreter(function).run({}) == 12);
}

/// Random programs with any control flow, run once as they are described and once as built.
class RandomVariables : public BuilderFixture {
 protected:
  static constexpr uint64_t kFuel = 40;

  /// `target` = `source` * `factor` + `addend`.
  struct Assignment {
    size_t target;
    size_t source;
    uint64_t factor;
    uint64_t addend;
  };
  /// Each step shifts a bit out of the argument to choose a successor, and the last one returns.
  struct Step {
    std::vector<Assignment> assignments;
    std::array<size_t, 2> next;
    size_t returned;
  };

  void invent(size_t variableCount, size_t stepCount) {
    variables_.resize(variableCount);
    steps_.assign(stepCount, {});
    for (size_t at = 0; at < steps_.size(); ++at) {
      Step& step = steps_[at];
      for (size_t count = below(4); count > 0; --count) {
        step.assignments.push_back(
            {below(variableCount), below(variableCount), below(3), below(3)});
      }
      for (size_t& next : step.next) {
        next = below(3) == 0 ? below(steps_.size()) : (at + 1 + below(2)) % steps_.size();
      }
      step.returned = below(variableCount);
    }
  }

  uint64_t simulate(uint64_t path) const {
    std::vector<uint64_t> values(variables_.size());
    for (const Step* step = steps_.data();; step = &steps_[step->next[path & 1]]) {
      for (const Assignment& each : step->assignments) {
        values[each.target] = values[each.source] * each.factor + each.addend;
      }
      path >>= 1;
      if (path == 0) return values[step->returned];
    }
  }

  /// Takes up the blocks in a random order, one assignment at a time.
  void construct() {
    begin({s64}, s64);
    for (Variable& variable : variables_) variable = build.addVariable(s64);
    path_ = build.addVariable(s64);
    blocks_ = addBlocks(steps_.size());
    build.write(path_, build.parameter(0));
    build.jump(blocks_[0]);

    std::vector<size_t> turns;
    for (size_t at = 0; at < steps_.size(); ++at) {
      turns.insert(turns.end(), steps_[at].assignments.size() + 1, at);
    }
    if (below(2) == 0) std::ranges::shuffle(turns, random);
    std::vector<size_t> done(steps_.size());
    for (const size_t at : turns) {
      build.setBlock(blocks_[at]);
      if (done[at] == steps_[at].assignments.size()) {
        end(steps_[at]);
        continue;
      }
      const Assignment& each = steps_[at].assignments[done[at]++];
      const Value product = build.binary(G_MUL, build.read(variables_[each.source]), each.factor);
      build.write(variables_[each.target], build.binary(G_ADD, product, each.addend));
    }
    finish();
  }

 private:
  void end(const Step& step) {
    const std::vector<BlockId> sides = addBlocks(2);
    build.write(path_, build.binary(G_LSHR, build.read(path_), 1));
    build.branch(build.compare(Predicate::Eq, build.read(path_), 0), sides[0], sides[1]);
    build.setBlock(sides[0]);
    returnValue(build.read(variables_[step.returned]));
    build.setBlock(sides[1]);
    build.branch(build.cast(G_TRUNC, s1, build.read(path_)), blocks_[step.next[1]],
                 blocks_[step.next[0]]);
  }

  std::vector<Step> steps_;
  std::vector<BlockId> blocks_;
  std::vector<Variable> variables_;
  Variable path_;
};

TEST_F(RandomVariables, EveryReadSeesTheLatestWrite) {
  size_t keptInMemory = 0;
  for (unsigned round = 0; round < 2000; ++round) {
    // The large ones are past the budget.
    round % 50 == 0 ? invent(60, 600) : invent(5, 1 + below(14));
    construct();
    keptInMemory += function.slots.size();
    for (unsigned run = 0; run < 10; ++run) {
      const uint64_t path = random() & lowBits(1 + below(kFuel));
      ASSERT_TRUE(Interpreter(function).run({path}) == simulate(path)) << "round " << round;
    }
  }
  EXPECT_GT(keptInMemory, 100U);
}

}  // namespace
}  // namespace lathe::mir::test
