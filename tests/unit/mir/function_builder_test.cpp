#include <gmock/gmock.h>

#include "tests/unit/mir/builder_fixture.h"

namespace lathe::mir::test {
namespace {

using ::testing::HasSubstr;
using Branches = BuilderFixture;

TEST_F(Branches, AConstantConditionDropsTheOtherSideWithItsPhiInputAndLabel) {
  begin({s32}, s32);
  const std::vector<BlockId> blocks = addBlocks(3);
  const BlockId dead = blocks[0];
  const BlockId live = blocks[1];
  const BlockId join = blocks[2];
  const SymbolId label = function.blocks[dead].label = module.addSymbol({.name = "label"});
  build.branch(build.constant(s1, 0), dead, live);
  for (const BlockId side : {dead, live}) {
    build.setBlock(side);
    build.jump(join);
  }
  build.setBlock(join);
  const Value phi = build.phi(s32);
  build.addPhiInput(phi, dead, build.parameter(0));
  build.addPhiInput(phi, live, build.constant(s32, 2));
  returnValue(phi);
  finish();

  EXPECT_EQ(function.blocks.size(), 3U);
  EXPECT_EQ(function.deadLabels, std::vector{label});
  EXPECT_EQ(function.values[build.parameter(0)].uses, 0U);
  EXPECT_TRUE(Interpreter(function).run({1}) == 2);
}

TEST_F(Branches, EqualTargetsMakeOneEdgeThatTakesTheFirstPhiInput) {
  begin({s1}, s32);
  const BlockId next = build.addBlock();
  build.branch(build.parameter(0), next, next);
  build.setBlock(next);
  const Value phi = build.phi(s32);
  build.addPhiInput(phi, Function::kEntry, build.constant(s32, 1));
  build.addPhiInput(phi, Function::kEntry, build.constant(s32, 2));
  returnValue(phi);
  finish();
  EXPECT_EQ(countOf(G_BRCOND), 0U);
  EXPECT_TRUE(Interpreter(function).run({0}) == 1);
}

TEST_F(Branches, ANegatedConditionSwapsTargetsAndWeights) {
  begin({s1}, s32);
  const std::vector<BlockId> sides = addBlocks(2);
  build.branch(build.binary(G_XOR, build.parameter(0), 1), sides[0], sides[1], 3, 1);
  for (const BlockId side : sides) {
    build.setBlock(side);
    returnValue(build.constant(s32, side.index()));
  }
  finish();
  EXPECT_EQ(function.terminatorOf(Function::kEntry).use(0), build.parameter(0));
  EXPECT_FLOAT_EQ(function.blocks[Function::kEntry].successors[0].probability, 0.25F);
  EXPECT_TRUE(Interpreter(function).run({0}) == sides[0].index());
}

TEST_F(Branches, RepeatedIndirectTargetsShareAnEdge) {
  begin({p0});
  const BlockId target = build.addBlock();
  function.blocks[target].label = module.addSymbol({.name = "label"});
  build.jumpIndirect(build.parameter(0), std::array{target, target});
  build.setBlock(target);
  build.returnValues({});
  finish();
  EXPECT_EQ(function.blocks[Function::kEntry].successors.size(), 1U);
}

TEST_F(Branches, AReachableBlockNeedsATerminator) {
  begin({});
  build.jump(build.addBlock());
  EXPECT_EQ(errorOf([&] { build.finish(); }), "bb.1 has no terminator");
}

TEST_F(Branches, NoneMayLeadToTheEntry) {
  begin({});
  build.jump(Function::kEntry);
  EXPECT_EQ(errorOf([&] { build.finish(); }), "a branch leads to the entry block");
}

TEST_F(Branches, APhiNeedsAnInputForEachEdge) {
  begin({}, s32);
  const BlockId next = build.addBlock();
  build.jump(next);
  build.setBlock(next);
  returnValue(build.phi(s32));
  EXPECT_THAT(errorOf([&] { build.finish(); }), HasSubstr("lacks an input"));
}

TEST_F(Branches, OnlyPhisTakeInputsAndTheyComeFirst) {
  begin({s32});
  const Value number = build.parameter(0);
  EXPECT_THAT(errorOf([&] { build.addPhiInput(number, Function::kEntry, number); }),
              HasSubstr("not a phi"));
  EXPECT_THAT(errorOf([&] { build.phi(s32); }), HasSubstr("after another kind"));
}

TEST_F(Branches, ASparseSwitchDoesNotMultiplyThePhiInputsOfItsDefault) {
  constexpr int64_t kCount = 1000;
  begin({s64}, s64);
  const std::vector<BlockId> blocks = addBlocks(2);
  std::vector<SwitchCase> cases;
  cases.reserve(kCount);
  for (int64_t at = 0; at < kCount; ++at)
    cases.push_back({build.constant(s64, at * 99), blocks[0]});
  build.switchOn(build.parameter(0), cases, blocks[1]);
  build.setBlock(blocks[0]);
  build.jump(blocks[1]);
  build.setBlock(blocks[1]);
  const Value phi = build.phi(s64);
  build.addPhiInput(phi, Function::kEntry, build.constant(s64, 1));
  build.addPhiInput(phi, blocks[0], build.constant(s64, 2));
  returnValue(phi);
  finish();
  EXPECT_EQ(phiInputCount(), 2U);
  EXPECT_TRUE(Interpreter(function).run({100}) == 1);
  EXPECT_TRUE(Interpreter(function).run({9900}) == 2);
}

}  // namespace
}  // namespace lathe::mir::test
