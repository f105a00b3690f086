#include "tests/unit/mir/builder_fixture.h"

namespace lathe::mir::test {
namespace {

class Folding : public BuilderFixture {
 protected:
  Folding() {
    begin({s32, s64, p0, s1, s128});
    word = build.parameter(0);
    wide = build.parameter(1);
    pointer = build.parameter(2);
    flag = build.parameter(3);
  }

  Opcode opcodeOf(Value value) const { return function.values[value].opcode; }
  /// Whether `value` is `opcode` on `lhs` and the constant `rhs`.
  bool isMadeBy(Value value, Opcode opcode, Value lhs, int64_t rhs) const {
    if (opcodeOf(value) != opcode) return false;
    const std::span<const Operand> inputs = function.defOf(value).inputs().last(2);
    return inputs[0] == lhs && function.constantOf(inputs[1].value()) == rhs;
  }
  size_t emitted() const { return function.blocks[Function::kEntry].insts.size() - 1; }

  Value word;
  Value wide;
  Value pointer;
  Value flag;
};

TEST_F(Folding, IdentitiesEmitNothing) {
  for (const Opcode opcode : {G_ADD, G_SUB, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR, G_ROTL}) {
    EXPECT_EQ(build.binary(opcode, word, 0), word);
  }
  EXPECT_EQ(build.binary(G_MUL, build.constant(s32, 1), word), word);
  EXPECT_EQ(build.binary(G_AND, word, 0xffffffff), word);
  EXPECT_EQ(function.constantOf(build.binary(G_AND, word, 0)), 0);
  EXPECT_EQ(build.select(build.constant(s1, 1), word, build.constant(s32, 7)), word);
  EXPECT_EQ(build.pointerAdd(pointer, 0), pointer);
  EXPECT_EQ(emitted(), 0U);
}

TEST_F(Folding, CanonicalFormsPutTheConstantOnTheRight) {
  EXPECT_TRUE(isMadeBy(build.binary(G_MUL, build.constant(s32, 8), word), G_SHL, word, 3));
  EXPECT_TRUE(isMadeBy(build.binary(G_SUB, word, 5), G_ADD, word, -5));
  const Value compared = build.compare(Predicate::Slt, build.constant(s32, 3), word);
  EXPECT_TRUE(isMadeBy(compared, G_ICMP, word, 3));
  EXPECT_EQ(function.defOf(compared).input(0).predicate(), Predicate::Sgt);
}

TEST_F(Folding, UndefinedOperationsStay) {
  const Value lowest = build.constant(s64, INT64_MIN);
  EXPECT_EQ(opcodeOf(build.binary(G_UDIV, lowest, 0)), G_UDIV);
  EXPECT_EQ(opcodeOf(build.binary(G_SDIV, lowest, -1)), G_SDIV);
  EXPECT_EQ(opcodeOf(build.binary(G_SREM, lowest, -1)), G_SREM);
  EXPECT_EQ(opcodeOf(build.binary(G_SHL, lowest, 64)), G_SHL);
}

TEST_F(Folding, AddingFloatZeroIsNoIdentity) {
  EXPECT_EQ(opcodeOf(build.binary(G_FADD, wide, build.floatConstant(s64, 0))), G_FADD);
}

TEST_F(Folding, SumsCombineOnlyIfTheFirstIsUnused) {
  const Value first = build.binary(G_ADD, word, 1);
  EXPECT_TRUE(isMadeBy(build.binary(G_ADD, first, 2), G_ADD, word, 3));
  build.store(first, pointer, {});
  EXPECT_TRUE(isMadeBy(build.binary(G_ADD, first, 2), G_ADD, first, 2));
}

TEST_F(Folding, NegationInvertsACompareThatIsNear) {
  const Value less = build.compare(Predicate::FOlt, wide, wide);
  const Value negated = build.compare(Predicate::Eq, build.cast(G_ZEXT, s32, less), 0);
  EXPECT_EQ(function.defOf(negated).input(0).predicate(), Predicate::FUge);
  EXPECT_EQ(build.compare(Predicate::Ne, build.cast(G_ZEXT, s32, less), 0), less);

  build.setBlock(build.addBlock());
  EXPECT_EQ(opcodeOf(build.binary(G_XOR, less, 1)), G_XOR);
}

TEST_F(Folding, FlagsStayOffWhatAFoldHasMadeOfAnOperation) {
  const Value less = build.compare(Predicate::Slt, word, build.constant(s32, 7));
  const Value negated = build.binaryWithFlags(G_XOR, less, build.constant(s1, 1), kNoSignedWrap);
  EXPECT_EQ(function.defOf(negated).input(0).predicate(), Predicate::Sge);
  EXPECT_EQ(function.defOf(negated).flags(), 0U);
}

TEST_F(Folding, UndefinedValuesKeepWhatIsKnownOfTheResult) {
  const Value unknown = build.undefined(s8);
  EXPECT_TRUE(function.isConstant(build.unary(G_FREEZE, unknown)));
  EXPECT_TRUE(function.isConstant(build.cast(G_ZEXT, s32, unknown)));
  EXPECT_TRUE(build.isUndefined(build.cast(G_ANYEXT, s32, unknown)));
  EXPECT_FALSE(build.isUndefined(build.read(build.addVariable(s8))));
}

TEST_F(Folding, OffsetsJoinAddresses) {
  const Value global = build.pointerAdd(build.pointerAdd(function.addressOf(symbol), 40), -8);
  EXPECT_EQ(function.defOf(global).input(1).imm(), 32);
  const Value local = build.pointerAdd(build.stackAllocate(16, Align(8)), 1 << 30);
  EXPECT_EQ(opcodeOf(local), G_FRAME_INDEX);
  const Value fixed = build.pointerAdd(build.cast(G_INTTOPTR, p0, build.constant(s64, 4096)), 8);
  EXPECT_EQ(function.constantOf(fixed), 4104);
  EXPECT_EQ(function.typeOf(fixed), p0);
  EXPECT_EQ(emitted(), 0U);
  EXPECT_TRUE(isMadeBy(build.pointerAdd(build.pointerAdd(pointer, 8), 4), G_PTR_ADD, pointer, 12));
}

TEST_F(Folding, FarOffsetsStayInstructions) {
  EXPECT_EQ(opcodeOf(build.pointerAdd(function.addressOf(symbol), 1 << 24)), G_PTR_ADD);
  EXPECT_EQ(opcodeOf(build.pointerAdd(function.addressOf(symbol), -(1 << 24))), G_PTR_ADD);
  EXPECT_EQ(opcodeOf(build.pointerAdd(build.stackAllocate(1, Align()), int64_t{1} << 31)),
            G_PTR_ADD);
}

TEST_F(Folding, AnOverAlignedSlotHasRoomToRound) {
  const Value address = build.stackAllocate(100, Align(128));
  EXPECT_EQ(function.slots[SlotId(0)].size, 212U);
  EXPECT_EQ(function.slots[SlotId(0)].align, Align(16));
  const Value unrounded = function.defOf(address).use(0);
  EXPECT_TRUE(isMadeBy(address, G_PTRMASK, unrounded, -128));
  EXPECT_EQ(function.defOf(unrounded).input(1).imm(), 112);
}

TEST_F(Folding, ConversionsCancel) {
  const Value odd = build.cast(G_TRUNC, Type::scalar(24), word);
  const Value extended = build.cast(G_SEXT, s64, word);
  const Value number = build.cast(G_PTRTOINT, s64, pointer);
  const Value merged = build.merge(s128, std::array{wide, number});
  const size_t before = emitted();

  EXPECT_EQ(build.resize(G_ANYEXT, s32, odd), word);
  EXPECT_EQ(build.cast(G_TRUNC, s32, extended), word);
  EXPECT_EQ(build.cast(G_INTTOPTR, p0, number), pointer);
  EXPECT_EQ(build.cast(G_TRUNC, s64, merged), wide);
  std::array<Value, 2> parts;
  build.unmerge(merged, parts);
  EXPECT_EQ(parts, (std::array{wide, number}));
  EXPECT_EQ(emitted(), before);
}

TEST_F(Folding, ATruncatedMergeTakesOnlyThePartsItNeeds) {
  const Value merged = build.merge(s128, std::array{word, word, word, word});
  const Value low = function.defOf(build.cast(G_TRUNC, Type::scalar(40), merged)).use(0);
  EXPECT_EQ(opcodeOf(low), G_MERGE_VALUES);
  EXPECT_EQ(function.typeOf(low), s64);
}

TEST_F(Folding, AMergeOfAnUnmergeStays) {
  std::array<Value, 2> parts;
  build.unmerge(build.parameter(4), parts);
  EXPECT_EQ(opcodeOf(build.merge(s128, parts)), G_MERGE_VALUES);
}

TEST_F(Folding, ConstantsOfAnyWidthComeApartAndBackTogether) {
  const Type type = Type::scalar(300);
  const std::array<uint64_t, 5> words = {random(), random(), random(), random(), random()};
  const Value whole = function.constant(type, words);
  for (const size_t count : {2, 3, 5, 10, 300}) {
    std::vector<Value> parts(count);
    build.unmerge(whole, parts);
    EXPECT_EQ(function.constantWord(parts[0], 0) & 1, words[0] & 1);
    const Value merged = build.merge(type, parts);
    for (size_t at = 0; at < words.size(); ++at) {
      EXPECT_EQ(function.constantWord(merged, at), function.constantWord(whole, at)) << count;
    }
  }
  EXPECT_EQ(emitted(), 0U);
}

TEST_F(Folding, AVectorFloatsIfItsLanesDo) {
  const Type type = Type::vector(4, s32);
  EXPECT_TRUE(function.values[build.constant(type, 7)].isRematerializable);
  const Value spread = build.splat(type, word);
  EXPECT_FALSE(function.values[spread].isRematerializable);
  std::array<Value, 4> lanes;
  build.unmerge(spread, lanes);
  EXPECT_EQ(lanes[3], word);
}

/// Builds each expression twice, folded and as it is written, and runs both.
class RandomFolding : public BuilderFixture {
 protected:
  struct Twins {
    Value folded;
    Value plain;
  };

  Type anyType() { return Type::scalar(oneOf(std::array{1, 1, 7, 8, 32, 63, 64, 65, 128})); }

  Twins constantOf(Type type) {
    const Value number = constantOfWord(function, type, tellingNumber(type.bits()));
    return {number, number};
  }

  Twins resized(Twins input, Type type) {
    const Type from = function.typeOf(input.plain);
    if (from == type) return input;
    const Opcode opcode = type.bits() < from.bits() ? G_TRUNC : oneOf(std::array{G_ZEXT, G_SEXT});
    return {build.cast(opcode, type, input.folded), build.emit(opcode, type, {input.plain})};
  }

  Twins step(Twins lhs) {
    static constexpr std::array kOpcodes = {G_ADD,  G_ADD,  G_SUB,  G_MUL,  G_AND,  G_OR,
                                            G_XOR,  G_SHL,  G_LSHR, G_ASHR, G_UDIV, G_UREM,
                                            G_SDIV, G_SREM, G_SMIN, G_SMAX, G_UMIN, G_UMAX};
    using enum Predicate;
    static constexpr std::array kPredicates = {Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle};
    if (below(3) == 0) return resized(lhs, anyType());
    const Type type = function.typeOf(lhs.plain);
    Twins rhs = constantOf(type);
    if (below(3) == 0) std::swap(lhs, rhs);
    if (below(4) == 0) {
      const Predicate predicate = oneOf(kPredicates);
      return {build.compare(predicate, lhs.folded, rhs.folded),
              build.emit(G_ICMP, s1, {predicate, lhs.plain, rhs.plain})};
    }
    const Opcode opcode = oneOf(kOpcodes);
    return {build.binary(opcode, lhs.folded, rhs.folded),
            build.emit(opcode, type, {lhs.plain, rhs.plain})};
  }
};

TEST_F(RandomFolding, NeverChangesAResult) {
  unsigned compared = 0;
  for (unsigned round = 0; round < 30000; ++round) {
    const Type type = anyType();
    begin({type}, s1);
    Twins twins = below(2) == 0 ? constantOf(type) : Twins{build.parameter(0), build.parameter(0)};
    for (size_t steps = 1 + below(4); steps > 0; --steps) twins = step(twins);
    returnValue(build.emit(G_ICMP, s1, {Predicate::Eq, twins.folded, twins.plain}));
    finish();
    const Result<Word> agree =
        guarded([&] { return Interpreter(function).run({tellingNumber(type.bits())}); });
    if (!agree) continue;
    ASSERT_TRUE(*agree == 1) << "round " << round;
    ++compared;
  }
  EXPECT_GT(compared, 20000U);
}

}  // namespace
}  // namespace lathe::mir::test
