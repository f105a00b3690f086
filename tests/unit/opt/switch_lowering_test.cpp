#include <map>
#include <numeric>

#include <gmock/gmock.h>

#include "tests/unit/mir/builder_fixture.h"

namespace lathe::mir::test {
namespace {

/// A switch is described by the arm that each number picks. Arm 0 is also `otherwise`, if there is
/// one. Every arm returns its own number, through a phi.
class Switches : public BuilderFixture {
 protected:
  struct Arm {
    unsigned number = 0;
    uint32_t weight = 0;
  };
  using Arms = std::map<Word, Arm>;

  void lower(Type type, const Arms& arms, bool hasOtherwise = true,
             std::optional<Word> known = std::nullopt) {
    begin({type}, s32);
    unsigned armCount = 1;
    for (const auto& [match, arm] : arms) armCount = std::max(armCount, arm.number + 1);
    const std::vector<BlockId> blocks = addBlocks(armCount);
    std::vector<SwitchCase> cases;
    for (const auto& [match, arm] : arms) {
      cases.push_back({constantOfWord(function, type, match), blocks[arm.number], arm.weight});
    }
    std::ranges::shuffle(cases, random);
    build.switchOn(known ? constantOfWord(function, type, *known) : build.parameter(0), cases,
                   hasOtherwise ? blocks[0] : BlockId());
    for (unsigned number = 0; number < armCount; ++number) {
      build.setBlock(blocks[number]);
      const Value phi = build.phi(s32);
      build.addPhiInput(phi, Function::kEntry, build.constant(s32, number));
      returnValue(phi);
    }
    finish();
  }

  static Arms spacedBy(unsigned stride, unsigned count) {
    Arms arms;
    for (unsigned at = 1; at <= count; ++at) arms[Word{at} * stride] = {at};
    return arms;
  }

  Arms randomArms(unsigned bits) {
    Arms arms;
    const size_t armCount = 1 + below(7);
    const bool hasWeights = below(2) == 0;
    for (size_t runs = 1 + below(5); runs > 0; --runs) {
      Word match = tellingNumber(bits);
      const size_t stride = oneOf(std::array{1, 2, 6, 40});
      for (size_t count = 1 + below(12); count > 0; --count, match += 1 + below(stride)) {
        const auto weight = static_cast<uint32_t>(hasWeights ? random() >> (32 + below(32)) : 0);
        arms[cut(match, bits)] = {static_cast<unsigned>(below(armCount)), weight};
      }
    }
    return arms;
  }

  unsigned branchesFor(Word number) const {
    Interpreter interpreter(function);
    interpreter.run({number});
    return interpreter.branchesTaken;
  }

  float frequencyOfArm(int64_t number) const {
    for (const BlockId block : function.blocks.ids()) {
      const std::span<const InstId> phis = function.phisOf(block);
      if (!phis.empty() && function.constantOf(function.insts[phis[0]].use(0)) == number) {
        return function.blocks[block].frequency;
      }
    }
    return 0;
  }

  void expectWholeProbabilities() const {
    for (const Block& block : function.blocks) {
      double total = block.successors.empty() ? 1 : 0;
      for (const Edge& edge : block.successors) {
        EXPECT_GT(edge.probability, 0);
        total += edge.probability;
      }
      EXPECT_NEAR(total, 1, 1e-4);
    }
  }
};

TEST_F(Switches, DenseCasesTakeOneTableAndOneCheck) {
  lower(s32, spacedBy(2, 20));
  EXPECT_EQ(countOf(G_BRJT), 1U);
  EXPECT_EQ(countOf(G_BRCOND), 1U);
  EXPECT_EQ(countOf(G_ADD), 0U);
}

TEST_F(Switches, NoOtherwiseMeansNoRangeCheck) {
  lower(s32, spacedBy(2, 20), false);
  EXPECT_EQ(function.terminatorOf(Function::kEntry).opcode, G_BRJT);
}

TEST_F(Switches, CasesThatCoverTheTypeNeedNoRangeCheck) {
  Arms arms;
  for (unsigned match = 0; match < 256; ++match) arms[match] = {1 + match % 9};
  lower(s8, arms);
  EXPECT_EQ(function.terminatorOf(Function::kEntry).opcode, G_BRJT);
}

TEST_F(Switches, NeighboursWithOneTargetTakeOneCompare) {
  Arms arms;
  for (unsigned digit = '0'; digit <= '9'; ++digit) arms[digit] = {1};
  lower(s8, arms);
  EXPECT_EQ(countOf(G_ICMP), 1U);
}

TEST_F(Switches, FewTargetsTakeABitTest) {
  lower(s32, {{'\t', {1}}, {'\n', {1}}, {'\r', {1}}, {' ', {1}}});
  EXPECT_EQ(countOf(G_BRJT), 0U);
  EXPECT_EQ(countOf(G_LSHR), 1U);
  EXPECT_EQ(countOf(G_BRCOND), 2U);
}

TEST_F(Switches, SparseCasesTakeABalancedSearch) {
  const Arms arms = spacedBy(1000, 1 << 15);
  lower(s64, arms);
  for (unsigned run = 0; run < 20; ++run) EXPECT_LE(branchesFor(1000 * below(1 << 15)), 17U);
  EXPECT_NEAR(frequencyOfArm(1) / frequencyOfArm(12345), 1, 0.01);
}

TEST_F(Switches, AHeavyCaseIsFoundSoonerAndKeepsItsShare) {
  Arms arms = spacedBy(1000, 201);
  for (auto& [match, arm] : arms) arm.weight = match == 77000 ? 1800 : 1;
  lower(s32, arms);
  EXPECT_LE(branchesFor(77000), 3U);
  EXPECT_NEAR(frequencyOfArm(77), 0.9, 0.001);
}

TEST_F(Switches, WithoutWeightsATargetThatCannotReturnIsUnlikely) {
  begin({s32});
  const std::vector<BlockId> blocks = addBlocks(2);
  std::array cases = {SwitchCase{build.constant(s32, 5), blocks[0]}};
  build.switchOn(build.parameter(0), cases, blocks[1]);
  build.setBlock(blocks[0]);
  build.returnValues({});
  build.setBlock(blocks[1]);
  build.unreachable();
  finish();
  EXPECT_GT(function.blocks[Function::kEntry].successors[0].probability, 0.999);
}

TEST_F(Switches, AConstantPicksItsArmAtOnce) {
  for (const Word known : {4, 5}) {
    lower(s128, spacedBy(2, 20), true, known);
    EXPECT_EQ(function.blocks.size(), 2U);
    EXPECT_TRUE(Interpreter(function).run({0}) == (known == 4 ? 2 : 0));
  }
}

TEST_F(Switches, CasesMustBeDistinctConstants) {
  const auto errorFor = [&](bool isConstant) {
    begin({s32});
    const BlockId target = build.addBlock();
    const Value one = build.constant(s32, 1);
    const std::array<SwitchCase, 2> cases = {
        {{one, target}, {isConstant ? one : build.parameter(0), target}}};
    build.switchOn(build.parameter(0), cases, target);
    build.setBlock(target);
    build.returnValues({});
    build.finish();
    // The pass must refuse it, though the verifier is off.
    return errorOf([&] { opt::SwitchLowering().run(function); });
  };
  EXPECT_THAT(errorFor(true), ::testing::HasSubstr("the same number"));
  EXPECT_THAT(errorFor(false), ::testing::HasSubstr("not a constant"));
}

TEST_F(Switches, RandomOnesPickTheRightArm) {
  for (unsigned round = 0; round < 3000; ++round) {
    const unsigned bits = oneOf(std::array{1, 2, 3, 5, 8, 8, 16, 32, 33, 64, 64, 65, 128});
    const Arms arms = randomArms(bits);
    const bool hasOtherwise = below(4) != 0;
    lower(Type::scalar(bits), arms, hasOtherwise);
    expectWholeProbabilities();

    Interpreter interpreter(function);
    for (const auto& [match, arm] : arms) {
      for (const Word near : {match - 1, match, match + 1, match + 64, tellingNumber(bits)}) {
        const auto found = arms.find(cut(near, bits));
        if (found == arms.end() && !hasOtherwise) continue;
        const unsigned expected = found == arms.end() ? 0 : found->second.number;
        ASSERT_TRUE(interpreter.run({near}) == expected) << "round " << round;
      }
    }
  }
}

}  // namespace
}  // namespace lathe::mir::test
