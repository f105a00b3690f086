#include "mir/edit/indirect_jumps.h"

#include <numeric>

#include "tests/unit/mir/builder_fixture.h"

namespace lathe::mir::test {
namespace {

/// Interpreters with a jump in each handler. A handler mixes two variables into a third, and then
/// takes some bits from a path to choose among its targets. The last block returns a sum.
class ThreadedCode : public BuilderFixture {
 protected:
  struct Handler {
    std::array<size_t, 3> variables;
    std::vector<size_t> targets;
  };

  /// Each can go to the next, and to those others for which `hasEdge(from, to)` holds.
  void invent(size_t handlerCount, size_t variableCount, auto hasEdge) {
    variableCount_ = variableCount;
    handlers_.assign(handlerCount, {});
    for (size_t from = 0; from < handlerCount; ++from) {
      for (size_t& variable : handlers_[from].variables) variable = below(variableCount);
      for (size_t to = 0; to <= handlerCount; ++to) {
        if (to == from + 1 || hasEdge(from, to)) handlers_[from].targets.push_back(to);
      }
    }
  }

  /// With `asPhis`, the variables are in SSA form before any jump is factored.
  void construct(bool asPhis) {
    begin({s64}, s64);
    blocks_ = addBlocks(handlers_.size() + 1);
    for (const BlockId block : blocks_) {
      function.blocks[block].label =
          module.addSymbol({.name = concat("label", labelCount_++), .isDefined = true});
    }
    // The path is one more variable.
    std::vector<Variable> variables(variableCount_ + 1);
    for (Variable& variable : variables) variable = build.addVariable(s64);
    std::vector<std::vector<Value>> phis(blocks_.size());
    for (size_t at = 0; asPhis && at < blocks_.size(); ++at) {
      build.setBlock(blocks_[at]);
      for (const Variable variable : variables) {
        build.write(variable, phis[at].emplace_back(build.phi(s64)));
      }
    }
    const auto leave = [&](std::span<const size_t> targets, std::span<const Value> state) {
      for (size_t at = 0; at < state.size(); ++at) {
        if (!asPhis) build.write(variables[at], state[at]);
        for (const size_t target : asPhis ? targets : std::span<const size_t>()) {
          build.addPhiInput(phis[target][at], build.block(), state[at]);
        }
      }
    };

    std::vector<Value> state(variables.size());
    build.setBlock(Function::kEntry);
    for (size_t at = 0; at < variableCount_; ++at) state[at] = build.constant(s64, at);
    state.back() = build.parameter(0);
    leave(std::array<size_t, 1>{0}, state);
    build.jump(blocks_[0]);
    for (size_t at = 0; at < blocks_.size(); ++at) {
      build.setBlock(blocks_[at]);
      for (size_t each = 0; each < state.size(); ++each) {
        state[each] = asPhis ? phis[at][each] : build.read(variables[each]);
      }
      if (at == handlers_.size()) break;
      const Value address = emitHandler(at, state);
      leave(handlers_[at].targets, state);
      std::vector<BlockId> targets;
      targets.reserve(handlers_[at].targets.size());
      for (const size_t target : handlers_[at].targets) targets.push_back(blocks_[target]);
      build.jumpIndirect(address, targets);
    }
    Value sum = build.constant(s64, 0);
    for (const Value value : state) sum = build.binary(G_ADD, build.binary(G_MUL, sum, 7), value);
    returnValue(sum);
    finish();
    separateIndirectJumps(function);
    verify(function);
  }

  void expectRightResults() {
    for (unsigned run = 0; run < 5; ++run) {
      const uint64_t path = random();
      ASSERT_TRUE(Interpreter(function).run({path}) == simulate(path));
    }
  }

  /// The most phis that any block has.
  size_t mostPhis() const {
    size_t most = 0;
    for (const BlockId id : function.blocks.ids()) {
      most = std::max(most, function.phisOf(id).size());
    }
    return most;
  }

 private:
  /// The path picks one of a handler's first, last and next targets. Once it is 0, that is the
  /// next.
  std::array<size_t, 3> choicesOf(size_t handler) const {
    return {handler + 1, handlers_[handler].targets.front(), handlers_[handler].targets.back()};
  }

  Value emitHandler(size_t at, std::span<Value> state) {
    const auto [result, lhs, rhs] = handlers_[at].variables;
    state[result] = build.binary(G_ADD, build.binary(G_MUL, state[lhs], 3), state[rhs]);
    const Value choice = build.binary(G_AND, state.back(), 7);
    state.back() = build.binary(G_LSHR, state.back(), 3);
    const auto labelOf = [&](size_t way) {
      return function.addressOf(function.blocks[blocks_[choicesOf(at)[way]]].label);
    };
    const Value jumpsFar = build.compare(Predicate::Eq, choice, 7);
    const Value goesOn = build.compare(Predicate::Ult, choice, 5);
    return build.select(goesOn, labelOf(0), build.select(jumpsFar, labelOf(2), labelOf(1)));
  }

  uint64_t simulate(uint64_t path) const {
    std::vector<uint64_t> state(variableCount_);
    std::iota(state.begin(), state.end(), 0);
    for (size_t at = 0; at < handlers_.size(); path >>= 3) {
      const auto [result, lhs, rhs] = handlers_[at].variables;
      state[result] = state[lhs] * 3 + state[rhs];
      at = choicesOf(at)[path % 8 < 5 ? 0 : path % 8 == 7 ? 2 : 1];
    }
    state.push_back(path);
    uint64_t sum = 0;
    for (const uint64_t number : state) sum = sum * 7 + number;
    return sum;
  }

  size_t variableCount_ = 0;
  size_t labelCount_ = 0;
  std::vector<Handler> handlers_;
  std::vector<BlockId> blocks_;
};

TEST_F(ThreadedCode, ADispatchCarriesEachVariableOnce) {
  constexpr size_t kHandlers = 100;
  constexpr size_t kVariables = 4;
  using HasEdge = bool (*)(size_t, size_t);
  for (const HasEdge hasEdge :
       std::array<HasEdge, 2>{[](size_t, size_t) { return true; },
                              [](size_t from, size_t to) { return from != to; }}) {
    invent(kHandlers, kVariables, hasEdge);
    for (const bool asPhis : {false, true}) {
      construct(asPhis);
      EXPECT_EQ(countOf(G_BRINDIRECT), 1U);
      EXPECT_EQ(countOf(G_BRCOND), 0U);
      // Besides the variables, there are the path and the address.
      EXPECT_LE(mostPhis(), kVariables + 2);
      EXPECT_LE(countOf(G_PHI), 2 * (kVariables + 2));
      expectRightResults();
    }
  }
}

TEST_F(ThreadedCode, AnyOverlapOfTargetsGivesTheSameResults) {
  for (unsigned round = 0; round < 600; ++round) {
    const size_t rarity = 1 + below(12);
    invent(
        2 + below(round % 20 == 0 ? 150 : 12), 1 + below(round % 3 == 0 ? 40 : 4),
        [&](size_t from, size_t to) { return to + 8 > from && to < from + 8 && !below(rarity); });
    construct(round % 7 < 4);
    for (const Block& block : function.blocks) {
      ASSERT_LE(std::ranges::count_if(block.predecessors,
                                      [&](const Edge& edge) {
                                        return function.terminatorOf(edge.block).opcode ==
                                               G_BRINDIRECT;
                                      }),
                1);
    }
    ASSERT_NO_FATAL_FAILURE(expectRightResults()) << "round " << round;
  }
}

}  // namespace
}  // namespace lathe::mir::test
