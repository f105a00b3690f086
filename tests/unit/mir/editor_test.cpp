#include "mir/edit/editor.h"

#include "mir/analysis/dominators.h"
#include "mir/edit/ssa_editor.h"
#include "mir/effects.h"
#include "tests/unit/mir/builder_fixture.h"

namespace lathe::mir::test {
namespace {

class Editing : public BuilderFixture {
 protected:
  Word resultFor(Word argument) { return Interpreter(function).run({argument}); }

  /// Gives 7 if the parameter is zero, and else 9.
  void buildDiamond() {
    begin({s32}, s32);
    const std::vector<BlockId> blocks = addBlocks(2);
    build.branch(build.compare(Predicate::Eq, build.parameter(0), 0), blocks[0], blocks[1]);
    build.setBlock(blocks[0]);
    build.jump(blocks[1]);
    build.setBlock(blocks[1]);
    const Value phi = build.phi(s32);
    build.addPhiInput(phi, blocks[0], build.constant(s32, 7));
    build.addPhiInput(phi, Function::kEntry, build.constant(s32, 9));
    returnValue(phi);
    finish();
  }
};

TEST_F(Editing, AChainOfAliasesMovesEveryUse) {
  begin({s32}, s32);
  const Value x = build.parameter(0);
  const Value first = build.binary(G_MUL, x, x);
  const Value second = build.binary(G_XOR, first, x);
  returnValue(build.binary(G_ADD, second, second));
  finish();

  Editor editor(function);
  editor.replace(second, first);
  editor.replace(first, x);
  editor.removeIf(Function::kEntry, [&](InstId id) {
    const Opcode opcode = function.insts[id].opcode;
    if (opcode == G_MUL || opcode == G_XOR) editor.erase(id);
    return opcode == G_MUL || opcode == G_XOR;
  });
  editor.commit();
  verify(function);
  EXPECT_EQ(function.values[x].uses, 2U);
  EXPECT_TRUE(resultFor(21) == 42);
}

TEST_F(Editing, InsertsForOnePlaceKeepTheirOrder) {
  begin({s32});
  build.returnValues({});
  finish();
  Editor editor(function);
  const auto insert = [&](uint32_t index, Opcode opcode) {
    editor.insert(Function::kEntry, index, function.addInst(opcode, 0, {}));
  };
  insert(1, G_TRAP);
  insert(1, G_SPIN_HINT);
  insert(1, G_DEBUGTRAP);
  editor.commit();
  std::vector<Opcode> opcodes;
  for (const InstId id : function.blocks[Function::kEntry].insts)
    opcodes.push_back(function.insts[id].opcode);
  EXPECT_EQ(opcodes, (std::vector{G_PARAMETERS, G_TRAP, G_SPIN_HINT, G_DEBUGTRAP, G_RETURN}));
}

TEST_F(Editing, PhisFollowTheirEdges) {
  buildDiamond();
  const Edge direct = function.blocks[Function::kEntry].successors[1];
  SsaEditor editor;
  editor.begin(function);
  editor.removeTerminator(Function::kEntry);
  editor.jump(direct.block);
  editor.copyPhiInputs(function.blocks[Function::kEntry].successors[0], direct.peer);
  editor.finish();
  verify(function);
  EXPECT_EQ(function.blocks.size(), 2U);
  EXPECT_TRUE(resultFor(0) == 9);
}

TEST_F(Editing, ASplitBlockHandsItsSuccessorsOn) {
  buildDiamond();
  SsaEditor editor;
  editor.begin(function);
  editor.rewrite(Function::kEntry, [&](InstId id) {
    if (function.insts[id].opcode == G_BRCOND) editor.enterNewBlock();
    editor.keep(id);
  });
  editor.finish();
  verify(function);
  EXPECT_EQ(function.blocks.size(), 4U);
  EXPECT_TRUE(resultFor(0) == 7);
  EXPECT_TRUE(resultFor(1) == 9);
}

TEST_F(Editing, DominatorsAreComputedAgainOnceEdgesChange) {
  buildDiamond();
  const BlockId taken = function.blocks[Function::kEntry].successors[0].block;
  EXPECT_EQ(function.dominators().parent(taken), Function::kEntry);
  const BlockId middle = Editor(function).splitEdge(Function::kEntry, 0);
  EXPECT_EQ(function.dominators().parent(taken), middle);
}

TEST_F(Editing, WhatCanTrapOrTouchMemoryIsNotSpeculatable) {
  begin({s32, p0});
  const Value x = build.parameter(0);
  const auto effects = [&](Value result) { return effectsOf(function, function.defOf(result)); };
  const auto divided = [&](Opcode opcode, Value by) {
    return effects(build.emit(opcode, s32, {x, by}));
  };
  EXPECT_TRUE(effects(build.binary(G_MUL, x, x)).isSpeculatable());
  EXPECT_EQ(divided(G_UDIV, x), Effects{.mayTrap = true});
  EXPECT_EQ(divided(G_SREM, build.constant(s32, -1)), Effects{.mayTrap = true});
  EXPECT_TRUE(divided(G_UDIV, build.constant(s32, -1)).isSpeculatable());
  EXPECT_TRUE(divided(G_SDIV, build.constant(s32, 3)).isSpeculatable());
  EXPECT_EQ(effects(build.load(s32, build.parameter(1), {})),
            (Effects{.readsMemory = true, .mayTrap = true}));
  EXPECT_EQ(effects(build.load(s32, build.parameter(1), {.isVolatile = true})),
            (Effects{true, true, true, true}));
}

}  // namespace
}  // namespace lathe::mir::test
