#include "mir/analysis/control_flow.h"

#include <set>

#include "mir/analysis/dominance_frontiers.h"
#include "tests/unit/mir/builder_fixture.h"

namespace lathe::mir::test {
namespace {

/// A graph is the successors of each node. The entry block jumps to node 0.
class ControlFlow : public BuilderFixture {
 protected:
  using Graph = std::vector<std::vector<size_t>>;

  /// Leaves the nodes that have no successors for the caller to end.
  void connect(const Graph& graph) {
    begin({s1, s32, p0});
    nodes_ = addBlocks(graph.size());
    build.jump(nodes_[0]);
    for (size_t at = 0; at < graph.size(); ++at) {
      build.setBlock(nodes_[at]);
      build.store(build.constant(s32, at), build.parameter(2), {});
      if (graph[at].empty()) continue;
      build.branch(build.parameter(0), nodes_[graph[at].front()], nodes_[graph[at].back()]);
    }
  }
  void endOtherNodesAndFinish() {
    for (const BlockId block : nodes_) {
      build.setBlock(block);
      if (!infoOf(function.terminatorOf(block).opcode).has(kTerminator)) build.returnValues({});
    }
    finish();
  }
  void analyze(const Graph& graph) {
    connect(graph);
    endOtherNodesAndFinish();
  }
  BlockId oldBlockOf(size_t node) const { return nodes_[node]; }

  /// The nodes in the order of their blocks.
  std::vector<size_t> order() const {
    std::vector<size_t> nodes;
    for (const BlockId block : IndexRange<BlockId>(1, function.blocks.size())) {
      nodes.push_back(*function.constantOf(function.insts[function.blocks[block].insts[0]].use(0)));
    }
    return nodes;
  }
  float frequencyOf(size_t node) const {
    const std::vector<size_t> nodes = order();
    return function.blocks[BlockId(1 + std::ranges::find(nodes, node) - nodes.begin())].frequency;
  }

  Graph randomGraph() {
    Graph graph(1 + below(24));
    for (size_t at = 0; at < graph.size(); ++at) {
      for (size_t count = below(8) == 0 ? 0 : 2; count > 0; --count) {
        graph[at].push_back(below(2) == 0 ? below(graph.size()) : (at + 1) % graph.size());
      }
    }
    return graph;
  }

  /// The blocks that paths of at least one edge reach from `start` through blocks that are `open`.
  std::set<BlockId> reachedFrom(BlockId start, auto open) const {
    std::set<BlockId> reached;
    for (std::vector pending = {start}; !pending.empty();) {
      const BlockId block = pending.back();
      pending.pop_back();
      for (const Edge& edge : function.blocks[block].successors) {
        if (open(edge.block) && reached.insert(edge.block).second) pending.push_back(edge.block);
      }
    }
    return reached;
  }

  bool isReducible() const {
    return std::ranges::all_of(function.loops, [&](const Loop& loop) {
      for (const BlockId id : IndexRange<BlockId>(loop.header.index() + 1, loop.last.index() + 1)) {
        for (const Edge& edge : function.blocks[id].predecessors) {
          if (!loop.contains(edge.block)) return false;
        }
      }
      return true;
    });
  }

 private:
  std::vector<BlockId> nodes_;
};

TEST_F(ControlFlow, ALoopIsOneRunWhereverItsExitWasWritten) {
  analyze({{1, 2}, {}, {0}});
  EXPECT_EQ(order(), (std::vector<size_t>{0, 2, 1}));
  ASSERT_EQ(function.loops.size(), 1U);
  EXPECT_EQ(function.loops[LoopId(0)].last, BlockId(2));
}

TEST_F(ControlFlow, NestedLoopsMultiplyAndGiveBackWhatTheyTake) {
  analyze({{1}, {1, 2}, {0, 3}, {}});
  EXPECT_NEAR(frequencyOf(0), 32, 0.01);
  EXPECT_NEAR(frequencyOf(1), 32 * 32, 0.1);
  EXPECT_NEAR(frequencyOf(3), 1, 1e-5);
  EXPECT_FALSE(function.loops[LoopId(0)].isInnermost);
}

TEST_F(ControlFlow, AnEndlessLoopIsHotButFinite) {
  analyze({{1}, {0}});
  EXPECT_GT(frequencyOf(1), 1000);
  EXPECT_LT(frequencyOf(1), 1e6);
}

TEST_F(ControlFlow, APathThatCannotReturnIsUnlikelyAndLate) {
  connect({{1, 4}, {2, 3}, {3}, {}, {}});
  build.setBlock(oldBlockOf(3));
  build.unreachable();
  endOtherNodesAndFinish();
  EXPECT_LT(frequencyOf(1), 0.001);
  EXPECT_EQ(order(), (std::vector<size_t>{0, 4, 1, 2, 3}));
}

TEST_F(ControlFlow, APathThroughAColdBlockIsUnlikely) {
  connect({{1, 3}, {2}, {3}, {}});
  function.blocks[oldBlockOf(2)].isCold = true;
  endOtherNodesAndFinish();
  EXPECT_LT(frequencyOf(1), 0.01);
  EXPECT_NEAR(frequencyOf(3), 1, 1e-5);
}

TEST_F(ControlFlow, EqualityAndNegativeNumbersAreUnlikely) {
  const auto probabilityOf = [&](Predicate predicate, size_t parameter, int64_t number) {
    connect({{}, {}, {}});
    build.setBlock(oldBlockOf(0));
    build.branch(build.compare(predicate, build.parameter(parameter), number), oldBlockOf(1),
                 oldBlockOf(2));
    endOtherNodesAndFinish();
    return frequencyOf(1);
  };
  EXPECT_LT(probabilityOf(Predicate::Eq, 1, 42), 0.4);
  EXPECT_GT(probabilityOf(Predicate::Ne, 2, 0), 0.6);
  EXPECT_LT(probabilityOf(Predicate::Slt, 1, 0), 0.4);
  EXPECT_GT(probabilityOf(Predicate::Sgt, 1, -1), 0.6);
  EXPECT_FLOAT_EQ(probabilityOf(Predicate::Ult, 1, 42), 0.5);
}

TEST_F(ControlFlow, KnownProbabilitiesAndAValidOrderStay) {
  analyze({{1, 2}, {}, {}});
  const List<Edge> edges = function.blocks[BlockId(1)].successors;
  edges[0].probability = 0.125;
  edges[1].probability = 0;
  ControlFlowAnalysis().run(function);
  EXPECT_EQ(order(), (std::vector<size_t>{0, 1, 2}));
  EXPECT_FLOAT_EQ(frequencyOf(2), 0.875);

  ControlFlowAnalysis().run(function, {.keepsValidOrder = false});
  EXPECT_EQ(order(), (std::vector<size_t>{0, 2, 1}));
}

// `finish` verifies that every frequency is finite and above zero.
TEST_F(ControlFlow, DeepNestsWithExitsFromTheMiddleStayInRange) {
  constexpr size_t kDepth = 30000;
  Graph graph(3 * kDepth + 1);
  for (size_t at = 0; at < kDepth; ++at) {
    graph[at] = {at + 1};
    graph[kDepth + at] = {kDepth + at + 1, 3 * kDepth};
    graph[2 * kDepth + at] = {kDepth - 1 - at, 2 * kDepth + at + 1};
  }
  analyze(graph);
  EXPECT_EQ(function.loops.size(), kDepth);
  EXPECT_NEAR(frequencyOf(3 * kDepth), 1, 1e-3);
}

TEST_F(ControlFlow, AThousandNestedLoopsStayInRange) {
  constexpr size_t kDepth = 1000;
  Graph graph(2 * kDepth + 1);
  for (size_t at = 0; at < kDepth; ++at) {
    graph[at] = {at + 1};
    graph[kDepth + at] = {kDepth - 1 - at, kDepth + at + 1};
  }
  analyze(graph);
  EXPECT_GT(frequencyOf(kDepth), 1e15);
  EXPECT_NEAR(frequencyOf(2 * kDepth), 1, 1e-3);
}

TEST_F(ControlFlow, ALoopAfterManyEarlyExitsIsStillHotterThanItsExit) {
  constexpr size_t kLength = 100000;
  Graph graph(kLength + 3);
  for (size_t at = 0; at < kLength; ++at) graph[at] = {at + 1, kLength + 2};
  graph[kLength] = {kLength, kLength + 1};
  analyze(graph);
  EXPECT_GT(frequencyOf(kLength), 30 * frequencyOf(kLength + 1));
}

TEST_F(ControlFlow, RandomGraphsGetExactLoopsAndAStableOrder) {
  for (unsigned round = 0; round < 3000; ++round) {
    SCOPED_TRACE(round);
    analyze(randomGraph());
    for (const Loop& loop : function.loops) {
      const auto isMember = [&](BlockId block) { return loop.contains(block); };
      const size_t size = loop.last.index() - loop.header.index() + 1;
      for (size_t at = 0; at < size; ++at) {
        ASSERT_EQ(reachedFrom(BlockId(loop.header.index() + at), isMember).size(), size);
      }
    }
    for (const BlockId block : function.blocks.ids()) {
      for (const Edge& edge : function.blocks[block].successors) {
        if (edge.block > block) continue;
        const Loop& loop = function.loops[function.blocks[edge.block].loop];
        ASSERT_TRUE(loop.header == edge.block && loop.contains(block));
      }
    }
    const std::vector<size_t> before = order();
    ControlFlowAnalysis().run(function);
    ASSERT_EQ(order(), before);
  }
}

TEST_F(ControlFlow, RandomGraphsConserveFrequency) {
  unsigned balanced = 0;
  for (unsigned round = 0; round < 3000; ++round) {
    SCOPED_TRACE(round);
    analyze(randomGraph());
    const auto isEnd = [&](BlockId block) { return function.blocks[block].successors.empty(); };
    bool alwaysEnds = true;
    double ended = 0;
    for (const BlockId block : function.blocks.ids()) {
      if (isEnd(block)) ended += function.blocks[block].frequency;
      alwaysEnds &= isEnd(block) ||
                    std::ranges::any_of(reachedFrom(block, [](BlockId) { return true; }), isEnd);
    }
    if (!alwaysEnds) continue;
    ASSERT_NEAR(ended, 1, 1e-3);
    if (!isReducible()) continue;
    ++balanced;
    for (const Block& block : function.blocks) {
      double entering = block.predecessors.empty() ? 1 : 0;
      for (const Edge& edge : block.predecessors) {
        const Block& source = function.blocks[edge.block];
        entering += source.frequency * source.successors[edge.peer].probability;
      }
      ASSERT_NEAR(entering, block.frequency, 1e-3 * block.frequency + 1e-6);
    }
  }
  EXPECT_GT(balanced, 300U);
}

TEST_F(ControlFlow, DominatorsAndFrontiersMatchTheirDefinitions) {
  Dominators dominators;
  DominanceFrontiers frontiers;
  for (unsigned round = 0; round < 2000; ++round) {
    SCOPED_TRACE(round);
    analyze(randomGraph());
    dominators.compute(function);
    frontiers.compute(function, dominators);
    for (const BlockId above : IndexRange<BlockId>(1, function.blocks.size())) {
      const std::set<BlockId> around =
          reachedFrom(Function::kEntry, [&](BlockId block) { return block != above; });
      std::set<BlockId> expected;
      for (const BlockId block : IndexRange<BlockId>(1, function.blocks.size())) {
        ASSERT_EQ(dominators.dominates(above, block), !around.contains(block));
        if (around.contains(block)) continue;
        ASSERT_TRUE(block == above || dominators.dominates(above, dominators.parent(block)));
        for (const Edge& edge : function.blocks[block].successors) {
          if (edge.block == above || around.contains(edge.block)) expected.insert(edge.block);
        }
      }
      Vector<BlockId> found;
      frontiers.collect(above, found);
      frontiers.rewind();
      std::ranges::sort(found);
      ASSERT_TRUE(std::ranges::equal(found, expected));
    }
  }
}

}  // namespace
}  // namespace lathe::mir::test
