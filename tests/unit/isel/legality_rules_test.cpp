// How rules decide, what the legalizer refuses, and what it leaves alone.
#include <gmock/gmock.h>

#include "mir/text/text.h"
#include "support/error.h"
#include "tests/unit/isel/legalizer_fixture.h"

namespace lathe::test {
namespace {

using namespace mir;
using isel::Action;
using testing::AllOf;
using testing::HasSubstr;

class LegalityRulesTest : public LegalizerTest {
 protected:
  /// An instruction on values of one type, in one bank.
  isel::Decision decide(Opcode opcode, Type type, Bank bank = Bank::None) {
    Function function;
    function.reset(module, {}, {});
    const Operand value = function.addValue(type, bank);
    const Inst inst = function.insts[function.addInst(opcode, 1, std::array{value, value, value})];
    const isel::Decision decision = rules.decide(function, inst);
    EXPECT_TRUE(!rules.isPlainlyLegal(function, inst) || decision.action == Action::Legal);
    return decision;
  }

  /// Of an instruction on a loaded value.
  std::string refusalOf(Opcode opcode, Type type) {
    return LegalizerTest::refusalOf({{p0}}, [&](FunctionBuilder& b, const Values& in) {
      const Value value = b.load(type, in[0], {});
      b.store(b.binary(opcode, value, value), in[0], {});
      return Values();
    });
  }
  using LegalizerTest::refusalOf;
};

TEST_F(LegalityRulesTest, TheFirstClauseThatCoversATypeDecides) {
  rules = isel::LegalityRules(s32, {});
  rules.on(G_ADD).legal(s32, Type::vector(2, s16)).lower(s8).widenTo(s32).splitTo(s32).scalarize();
  EXPECT_EQ(decide(G_ADD, s32).action, Action::Legal);
  EXPECT_EQ(decide(G_ADD, s8).action, Action::Lower);
  EXPECT_EQ(decide(G_ADD, s16).wide, s32);
  EXPECT_EQ(decide(G_ADD, Type::scalar(40)).wide, s64);
  EXPECT_EQ(decide(G_ADD, Type::scalar(300)).wide, Type::scalar(512));
  EXPECT_EQ(decide(G_ADD, s64).action, Action::Split);
  EXPECT_EQ(decide(G_ADD, Type::vector(2, s16)).action, Action::Legal);
  EXPECT_EQ(decide(G_ADD, Type::vector(4, s16)).action, Action::Scalarize);
  EXPECT_EQ(decide(G_ADD, Type::pointer(3, 32)).action, Action::Refuse);
  EXPECT_EQ(decide(G_SUB, s32).action, Action::Refuse);
}

TEST_F(LegalityRulesTest, AClauseMayHoldForOneBank) {
  rules = isel::LegalityRules(s64, {});
  rules.on(G_AND)
      .inBank(Bank::Fpr)
      .legal(s128)
      .lower(s32)
      .inBank(Bank::None)
      .legal(s32)
      .splitTo(s64);
  EXPECT_EQ(decide(G_AND, s128, Bank::Fpr).action, Action::Legal);
  EXPECT_EQ(decide(G_AND, s128, Bank::Gpr).action, Action::Split);
  EXPECT_EQ(decide(G_AND, s32, Bank::Fpr).action, Action::Lower);
  EXPECT_EQ(decide(G_AND, s32, Bank::Gpr).action, Action::Legal);
}

TEST_F(LegalityRulesTest, ATargetWith32BitWordsSplitsTwice) {
  const isel::CallRules calls = rules.calls;
  rules = isel::LegalityRules(s32, {});
  rules.calls = calls;
  rules
      .on(G_ADD, G_SUB, G_MUL, G_UMULH, G_UADDO, G_UADDE, G_USUBO, G_USUBE, G_SHL, G_LSHR, G_ASHR,
          G_AND, G_OR, G_XOR, G_ICMP)
      .legal(s1, s32)
      .widenTo(s32)
      .splitTo(s32);
  rules.on(G_FSHL, G_FSHR, G_UDIV, G_UREM).lower();
  rules.on(G_PHI, G_SELECT).legal(s1, s8, s16, s32, s64, p0).widenTo(s32).splitTo(s64);
  rules.on(G_LOAD, G_STORE).legal(s8, s16, s32, s64, p0).widenTo(s8).splitTo(s64);
  rules.on(G_MERGE_VALUES, G_UNMERGE_VALUES).legal(s32, s64);
  rules.on(G_ZEXT, G_SEXT, G_ANYEXT, G_TRUNC)
      .legal(s1, s8, s16, s32)
      .lower()
      .second()
      .legal(s1, s8, s16, s32)
      .lower();
  rules.on(G_PTR_ADD).legal();
  for (const Type type : {s64, Type::scalar(100), s128}) {
    for (const Opcode opcode : {G_ADD, G_SUB, G_MUL, G_UMULH, G_SHL, G_LSHR, G_ASHR}) {
      expectSame(opcode, type, {type, type});
    }
    expectSame(G_UDIV, type, {type, type}, {}, 7);
    expectSame(G_ICMP, s1, {type, type}, Predicate::Sle);
  }
}

TEST_F(LegalityRulesTest, RulesThatGoRoundInACircleAreReported) {
  const isel::CallRules calls = rules.calls;
  rules = isel::LegalityRules(s64, {});
  rules.calls = calls;
  rules.on(G_LOAD, G_STORE, G_PHI).legal();
  rules.on(G_ADD).widen(s32, s32);
  EXPECT_THAT(refusalOf(G_ADD, s32), HasSubstr("circle"));
}

TEST_F(LegalityRulesTest, RefusalsNameTheInstruction) {
  EXPECT_THAT(refusalOf(G_ADD, Type::scalar(40000)),
              AllOf(HasSubstr("G_LOAD"), HasSubstr("s40000")));
  EXPECT_EQ(refusalOf(G_ADD, Type::scalar(mir::kMaxIntegerBits)), "");
}

TEST_F(LegalityRulesTest, AFunctionThatGrowsTooLargeIsRefused) {
  const auto body = [](FunctionBuilder& b, const Values& inputs) {
    b.store(b.load(Type::scalar(256), inputs[0], {}), inputs[0], {});
    b.function().insts.resize(kMaxInstructions);
    return Values();
  };
  EXPECT_THAT(refusalOf({{p0}}, body), HasSubstr("more than 16777216 instructions"));
}

TEST_F(LegalityRulesTest, WideAtomicsAndOtherAddressSpacesAreRefused) {
  const auto loadOf = [&](Type type, Type pointer, Access access) {
    return refusalOf({}, [&](FunctionBuilder& b, const Values&) {
      b.load(type, b.constant(pointer, 16), access);
      return Values();
    });
  };
  EXPECT_THAT(loadOf(Type::scalar(256), p0, {Align(32), false, Ordering::Acquire}),
              HasSubstr("G_LOAD"));
  EXPECT_THAT(loadOf(s64, Type::pointer(1), {}), HasSubstr("G_LOAD"));
  EXPECT_EQ(loadOf(s64, p0, {Align(8), false, Ordering::Acquire}), "");
}

TEST_F(LegalityRulesTest, SignaturesThatCannotMatchLlvmAreRefused) {
  const auto nothing = [](FunctionBuilder&, const Values&) { return Values(); };
  rules = x86::legalityRules(applyFeatureList({}, "+avx512f"));
  EXPECT_THAT(refusalOf({{Type::vector(16, s32)}}, nothing), HasSubstr("512-bit"));
}

TEST_F(LegalityRulesTest, ALegalFunctionIsLeftAlone) {
  const auto function = build({{s32}, {s32}}, {{s32}}, [](FunctionBuilder& b, const Values& in) {
    return Values{b.binary(G_SDIV, in[0], in[1])};
  });
  const InstId* list = function->blocks[Function::kEntry].insts.begin();
  const size_t count = function->insts.size();
  legalize(*function);
  EXPECT_EQ(function->blocks[Function::kEntry].insts.begin(), list);
  EXPECT_EQ(function->insts.size(), count);
}

TEST_F(LegalityRulesTest, TheCheckFindsWhatIsNotLegal) {
  const auto function = build({{s32}}, {{s32}}, [](FunctionBuilder& b, const Values& in) {
    return Values{b.unary(G_ABS, in[0])};
  });
  const Status status = guarded([&] { isel::verifyLegal(*function, rules); });
  ASSERT_FALSE(status);
  EXPECT_THAT(status.error().message(), HasSubstr("G_ABS"));
}

TEST_F(LegalityRulesTest, ArtifactsCountAsNoUse) {
  const Type type = Type::vector(4, s32);
  const auto function = build({{p0}}, {{s32}}, [&](FunctionBuilder& b, const Values& in) {
    const Value sum = b.binary(G_ADD, b.load(type, in[0], {}), 1);
    return Values{b.emit(G_VECREDUCE_XOR, s32, {sum})};
  });
  legalize(*function);
  for (const InstId id : function->blocks[Function::kEntry].insts) {
    const Inst inst = function->insts[id];
    if (inst.opcode == G_PARAMETERS || inst.defCount == 0) continue;
    EXPECT_EQ(function->values[inst.def()].uses, 1) << print(*function, inst);
  }
}

}  // namespace
}  // namespace lathe::test
