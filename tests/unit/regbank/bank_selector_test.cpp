#include "regbank/bank_selector.h"

#include "isel/x86/banks.h"
#include "tests/unit/mir/builder_fixture.h"

namespace lathe::regbank {
namespace {

using namespace mir;
using mir::test::Interpreter;
using mir::test::Word;

class Banks : public mir::test::BuilderFixture {
 protected:
  Outcome select(const BankRules& rules = x86::kBankRules) {
    const Outcome outcome = BankSelector(rules).run(function);
    verify(function);
    return outcome;
  }
  Bank bankOf(Value value) const { return function.values[value].bank; }
};

TEST_F(Banks, ALongChainOfPhisFollowsItsLastUse) {
  begin({p0, s1});
  const Value pointer = build.parameter(0);
  const Value first = build.load(s64, pointer, {});
  const Variable variable = build.addVariable(s64);
  build.write(variable, first);
  for (unsigned step = 0; step < 50000; ++step) {
    const std::vector<BlockId> blocks = addBlocks(2);
    build.branch(build.parameter(1), blocks[0], blocks[1]);
    build.setBlock(blocks[0]);
    build.write(variable, build.load(s64, pointer, {}));
    build.jump(blocks[1]);
    build.setBlock(blocks[1]);
  }
  build.store(build.unary(G_FNEG, build.read(variable)), pointer, {});
  build.returnValues({});
  finish();
  EXPECT_EQ(select().copies, 0U);
  EXPECT_EQ(bankOf(first), Bank::Fpr);
}

/// The ends of the chain ask for different banks. Beside it, values are copied far from home.
TEST_F(Banks, AContestedChainOfAHundredThousandIsVotedOn) {
  begin({p0, s1, s64});
  const Value pointer = build.parameter(0);
  const Variable variable = build.addVariable(s64);
  build.write(variable, build.parameter(2));
  std::vector<Value> integers;
  std::vector<Value> loads;
  for (unsigned step = 0; step < 50000; ++step) {
    const std::vector<BlockId> blocks = addBlocks(2);
    integers.push_back(build.binary(G_ADD, build.parameter(2), step + 1));
    build.branch(build.parameter(1), blocks[0], blocks[1]);
    build.setBlock(blocks[0]);
    build.write(variable, loads.emplace_back(build.load(s64, pointer, {})));
    build.jump(blocks[1]);
    build.setBlock(blocks[1]);
    build.store(build.read(variable), pointer, {});
  }
  build.store(build.unary(G_FNEG, build.read(variable)), pointer, {});
  for (const Value integer : integers) build.store(build.unary(G_FNEG, integer), pointer, {});
  build.returnValues({});
  finish();
  EXPECT_EQ(select().copies, integers.size() + 1);
  EXPECT_EQ(bankOf(loads.front()), Bank::Fpr);
  EXPECT_EQ(bankOf(loads.back()), Bank::Fpr);
}

TEST_F(Banks, TheRulesDecideWhereThereIsNoEvidence) {
  const std::array<TypeRule, 1> types = {{{s32, Fit::Whole, Fit::Whole, Bank::Fpr}}};
  begin({p0});
  const Value listed = build.load(s32, build.parameter(0), {});
  const Value unlisted = build.load(s64, build.parameter(0), {});
  build.returnValues({});
  finish();
  select({types});
  EXPECT_EQ(bankOf(listed), Bank::Fpr);
  EXPECT_EQ(bankOf(unlisted), Bank::Gpr);
}

/// As on some MIPS cores, only the integer registers can be loaded from an unaligned address.
class StrictFloatAlignment : public Banks {
 protected:
  static constexpr BankRules kRules = {
      .types = x86::kTypeBanks, .canAccess = [](Bank bank, Type type, Access access) {
        return bank == Bank::Gpr || access.align.bytes() >= type.bytes();
      }};
};

TEST_F(StrictFloatAlignment, AnAccessThatOneBankCannotDoForcesTheOther) {
  begin({p0});
  const Value pointer = build.parameter(0);
  const Value aligned = build.load(s32, pointer, {Align(4)});
  const Value unaligned = build.load(s32, pointer, {Align(2)});
  const Value sum = build.binary(G_FADD, aligned, unaligned);
  build.store(sum, pointer, {Align(4)});
  build.store(sum, pointer, {Align(1)});
  build.returnValues({});
  finish();
  EXPECT_EQ(select(kRules).copies, 2U);
  EXPECT_EQ(bankOf(aligned), Bank::Fpr);
  EXPECT_EQ(bankOf(unaligned), Bank::Gpr);
  std::vector<Bank> stored;
  for (const InstId id : function.blocks[Function::kEntry].insts) {
    if (function.insts[id].opcode == G_STORE) stored.push_back(bankOf(function.insts[id].use(0)));
  }
  EXPECT_EQ(stored, (std::vector{Bank::Fpr, Bank::Gpr}));
}

TEST_F(StrictFloatAlignment, AnUnalignedWideAccessGoesInHalves) {
  begin({p0});
  const Value pointer = build.parameter(0);
  build.store(build.load(s128, pointer, {Align(8)}), pointer, {Align(16)});
  build.store(function.constant(s128, 5), pointer, {Align(8)});
  build.returnValues({});
  finish();
  EXPECT_EQ(select(kRules).copies, 0U);
  EXPECT_EQ(countOf(G_LOAD), 2U);
  EXPECT_EQ(countOf(G_STORE), 4U);
}

TEST_F(StrictFloatAlignment, AnAccessThatNoBankCanDoIsRefused) {
  begin({p0});
  build.load(s128, build.parameter(0), {.align = Align(8), .isVolatile = true});
  build.returnValues({});
  finish();
  EXPECT_EQ(errorOf([&] { select(kRules); }),
            "no register bank can do this access to an s128 at alignment 8");
}

TEST_F(Banks, ArithmeticOnAValueOfTwoRegistersIsRefused) {
  begin({p0});
  const Value wide = build.load(s128, build.parameter(0), {});
  build.binary(G_ADD, wide, wide);
  build.returnValues({});
  finish();
  EXPECT_EQ(errorOf([&] { select(); }), "G_ADD is not legal on a value of two registers");
}

/// Legal functions that mix integer and float uses of 64-bit and 128-bit values in loops.
class RandomBanks : public Banks {
 protected:
  void construct() {
    begin({.parameters = {{p0}, {s64}, {s64, true}, {s128, true}}, .results = {{s64, true}}});
    for (Variable& variable : words_) variable = build.addVariable(s64);
    for (Variable& variable : pairs_) variable = build.addVariable(s128);
    const Variable path = build.addVariable(s64);
    build.write(path, build.parameter(1));
    build.write(words_[0], build.parameter(2));
    build.write(pairs_[0], build.parameter(3));

    const std::vector<BlockId> blocks = addBlocks(1 + below(5));
    const BlockId exit = build.addBlock();
    build.jump(blocks[0]);
    for (const BlockId block : blocks) {
      build.setBlock(block);
      const Value rest = build.binary(G_LSHR, build.read(path), 1);
      build.write(path, rest);
      const Value bit = build.cast(G_TRUNC, s1, rest);
      for (size_t count = below(8); count > 0; --count) addStatement(bit);
      const BlockId onward = build.addBlock();
      build.branch(build.compare(Predicate::Eq, rest, 0), exit, onward);
      build.setBlock(onward);
      build.branch(bit, oneOf(blocks), oneOf(blocks));
    }
    build.setBlock(exit);
    returnValue(build.read(words_[0]));
    finish();
  }

  /// The result and the memory that the function leaves.
  auto behaviour(uint64_t path) const {
    Interpreter interpreter(function);
    for (size_t at = 0; at < interpreter.memory.size(); ++at) interpreter.memory[at] = at * 37 + 1;
    const Word result = interpreter.run({16, path, ~path, Word{path} * path * path});
    return std::pair(result, interpreter.memory);
  }

 private:
  Value any(Type type) {
    if (below(8) == 0) return mir::test::constantOfWord(function, type, tellingNumber(type.bits()));
    return build.read(oneOf(type == s64 ? words_ : pairs_));
  }

  void addStatement(Value condition) {
    const Type type = below(2) == 0 ? s64 : s128;
    const auto assign = [&](Value value) {
      build.write(oneOf(build.typeOf(value) == s64 ? words_ : pairs_), value);
    };
    const auto address = [&] { return build.pointerAdd(build.parameter(0), 8 * below(8)); };
    const Access access = {.isVolatile = below(6) == 0};
    const std::array words = {any(s64), any(s64)};
    const std::array operands = {any(type), any(type)};
    std::array<Value, 2> halves;
    switch (below(8)) {
      case 0: return assign(build.load(type, address(), access));
      case 1: return build.store(operands[0], address(), access);
      case 2: return assign(build.select(condition, operands[0], operands[1]));
      case 3: return assign(build.unary(below(2) == 0 ? G_FREEZE : COPY, operands[0]));
      case 4: return assign(build.binary(below(3) == 0 ? G_FADD : G_XOR, words[0], words[1]));
      case 5: return assign(build.merge(s128, words));
      default: build.unmerge(any(s128), halves); return assign(oneOf(halves));
    }
  }

  std::array<Variable, 3> words_;
  std::array<Variable, 3> pairs_;
};

TEST_F(RandomBanks, KeepTheMeaningAndLeaveNoPairs) {
  Outcome total;
  BankSelector selector(x86::kBankRules);
  for (unsigned round = 0; round < 4000; ++round) {
    SCOPED_TRACE(round);
    construct();
    const uint64_t path = random() & 0xfffff;
    const auto expected = behaviour(path);
    const Outcome outcome = selector.run(function);
    verify(function);
    ASSERT_TRUE(behaviour(path) == expected);
    total.copies += outcome.copies;
    total.splitValues += outcome.splitValues;

    for (const Block& block : function.blocks) {
      for (const InstId id : block.insts) {
        const Inst inst = function.insts[id];
        for (const Operand operand : inst.operands()) {
          if (!operand.isValue() || function.typeOf(operand.value()) != s128) continue;
          ASSERT_NE(bankOf(operand.value()), Bank::Gpr);
        }
      }
    }
  }
  EXPECT_GT(total.copies, 1000U);
  EXPECT_GT(total.splitValues, 1000U);
}

}  // namespace
}  // namespace lathe::regbank
