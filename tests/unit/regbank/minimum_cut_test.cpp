// Compares bank selection with a search of every assignment, on small random functions. The search
// shares no code with the selector: it finds dominators by removing a block or an edge and looking
// at what can still be reached.

#include <algorithm>
#include <bitset>
#include <limits>

#include "isel/x86/banks.h"
#include "mir/text/text.h"
#include "regbank/bank_selector.h"
#include "regbank/copy_sites.h"
#include "tests/unit/mir/builder_fixture.h"

namespace lathe::regbank {
namespace {

using namespace mir;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The graph of a function's blocks, with a point of its own on each edge of a branch.
class Points {
 public:
  using Set = std::bitset<64>;

  explicit Points(const Function& function) {
    for (const Block& block : function.blocks) points_.push_back({priceAt(block.frequency)});
    for (const BlockId id : function.blocks.ids()) {
      const Block& block = function.blocks[id];
      for (const Edge& edge : block.successors) {
        size_t next = edge.block.index();
        if (block.successors.size() > 1) {
          points_.push_back(
              {priceAt(block.frequency * edge.probability * Site::kEdgeFactor), {next}});
          next = points_.size() - 1;
        }
        points_[id.index()].successors.push_back(next);
      }
    }
    for (size_t point = 0; point < points_.size(); ++point) {
      points_[point].dominated.set();
      clearReachable(0, point);
    }
  }

  size_t endOf(const Function& function, Edge predecessor) const {
    const size_t from = predecessor.block.index();
    const bool branches = function.blocks[predecessor.block].successors.size() > 1;
    return branches ? points_[from].successors[predecessor.peer] : from;
  }

  /// Tries every point for the copy that serves the first use, and so on for the uses left over.
  double priceOfCopies(size_t definition, Set uses) const {
    if (uses.none()) return 0;
    size_t first = 0;
    while (!uses[first]) ++first;
    double best = kInfinity;
    for (size_t at = 0; at < points_.size(); ++at) {
      const Point& point = points_[at];
      if (!points_[definition].dominated[at] || !point.dominated[first]) continue;
      best = std::min(best, point.price + priceOfCopies(definition, uses & ~point.dominated));
    }
    return best;
  }

  double priceOfOneCopy(size_t definition, Set uses) const {
    double best = uses.none() ? 0 : kInfinity;
    for (size_t at = 0; at < points_.size(); ++at) {
      if (!points_[definition].dominated[at] || (uses & ~points_[at].dominated).any()) continue;
      best = std::min(best, points_[at].price);
    }
    return best;
  }

  static double priceAt(double frequency) { return frequency + Site::kSizePrice; }

 private:
  struct Point {
    double price = 0;
    std::vector<size_t> successors;
    Set dominated;
  };

  void clearReachable(size_t from, size_t avoided) {
    Set& dominated = points_[avoided].dominated;
    if (from == avoided || !dominated[from]) return;
    dominated.reset(from);
    for (const size_t next : points_[from].successors) clearReachable(next, avoided);
  }

  std::vector<Point> points_;
};

/// What the functions below ask of banks, read off their opcodes.
class Problem {
 public:
  using Banks = Table<Value, Bank>;

  explicit Problem(const Function& function) : points(function) {
    banks.resize(function.values.size());
    values_.resize(function.values.size());
    for (const BlockId block : function.blocks.ids()) {
      for (const InstId id : function.blocks[block].insts) add(function, block, function.insts[id]);
    }
  }

  /// Calls `visit(definition, uses)` with the points of the uses that need a copy, for each value.
  void forEachValue(auto visit) const {
    for (const Value value : values_.ids()) {
      Points::Set uses;
      for (const Need& need : values_[value].needs) {
        if ((need.like ? banks[need.like] : need.bank) != banks[value]) uses.set(need.point);
      }
      if (uses.any()) visit(values_[value].definition, uses);
    }
  }

  double price() const {
    double total = 0;
    forEachValue([&](size_t at, Points::Set uses) { total += points.priceOfCopies(at, uses); });
    return total;
  }

  double leastPrice() {
    double least = kInfinity;
    for (unsigned choice = 0; choice < 1U << open.size(); ++choice) {
      for (size_t at = 0; at < open.size(); ++at) {
        banks[open[at]] = (choice >> at & 1) != 0 ? Bank::Fpr : Bank::Gpr;
      }
      least = std::min(least, price());
    }
    return least;
  }

  Points points;
  std::vector<Value> open;
  Banks banks;

 private:
  struct Need {
    size_t point = 0;
    Bank bank = Bank::None;
    Value like;
  };

  struct Info {
    size_t definition = 0;
    std::vector<Need> needs;
  };

  void add(const Function& function, BlockId block, Inst inst) {
    const Bank bank = inst.opcode == G_FADD ? Bank::Fpr : Bank::Gpr;
    const bool isOpen = inst.opcode == G_LOAD || inst.opcode == G_PHI || inst.opcode == G_SELECT;
    for (const Operand result : inst.defs()) {
      banks[result.value()] = bank;
      values_[result.value()].definition = block.index();
    }
    if (isOpen) open.push_back(inst.def());
    if (inst.opcode == G_STORE) return;
    for (size_t at = 0; at < inst.inputs().size(); ++at) {
      if (!inst.input(at).isValue()) continue;
      const ValueInfo& input = function.values[inst.use(at)];
      if (input.isRematerializable || input.type != s64) continue;
      const size_t point = inst.opcode == G_PHI
                               ? points.endOf(function, function.blocks[block].predecessors[at])
                               : block.index();
      values_[inst.use(at)].needs.push_back({point, bank, isOpen ? inst.def() : Value()});
    }
  }

  Table<Value, Info> values_;
};

class MinimumCut : public mir::test::BuilderFixture {
 protected:
  void construct() {
    begin({p0, s1, s64});
    for (Variable& variable : variables_) {
      variable = build.addVariable(s64);
      build.write(variable, build.parameter(2));
    }
    const std::vector<BlockId> blocks = addBlocks(2 + below(5));
    build.jump(blocks[0]);
    for (size_t at = 0; at < blocks.size(); ++at) {
      build.setBlock(blocks[at]);
      for (size_t count = below(3); count > 0; --count) addStatement();
      if (at + 1 == blocks.size()) break;
      build.branch(build.parameter(1), blocks[at + 1], oneOf(blocks));
    }
    build.returnValues({});
    build.finish();
    for (Block& block : function.blocks) {
      if (block.successors.size() != 2) continue;
      block.successors[0].probability = oneOf(std::array{0.03F, 0.2F, 0.5F, 0.8F, 0.97F});
      block.successors[1].probability = 1 - block.successors[0].probability;
    }
    // The search counts every use, so no phi may look dead.
    for (ValueInfo& value : function.values) ++value.uses;
    controlFlow_.run(function);
    verify(function);
  }

  /// A block that only holds copies stands for an edge.
  double priceOfCopiesMade(size_t oldInstCount) const {
    double total = 0;
    for (const Block& block : function.blocks) {
      const bool isEdge = block.insts.back().index() >= oldInstCount;
      for (const InstId id : block.insts) {
        if (function.insts[id].opcode != COPY) continue;
        total += Points::priceAt(block.frequency * (isEdge ? Site::kEdgeFactor : 1));
      }
    }
    return total;
  }

 private:
  void addStatement() {
    const Value first = build.read(oneOf(variables_));
    const Value second = build.read(oneOf(variables_));
    Value result;
    switch (below(6)) {
      case 0: result = build.load(s64, build.parameter(0), {}); break;
      case 1: result = build.select(build.parameter(1), first, second); break;
      default: result = build.binary(below(2) == 0 ? G_FADD : G_MUL, first, second);
    }
    build.store(result, build.parameter(0), {});
    if (below(3) != 0) build.write(oneOf(variables_), result);
  }

  std::array<Variable, 2> variables_;
  ControlFlowAnalysis controlFlow_;
};

TEST_F(MinimumCut, IsAsCheapAsTheBestOfAllAssignments) {
  constexpr size_t kMostOpenValues = 6;
  constexpr double kTolerance = 1e-3;
  BankSelector selector(x86::kBankRules);
  unsigned divided = 0;
  for (unsigned round = 0; round < 5000; ++round) {
    construct();
    Problem problem(function);
    if (problem.open.size() > kMostOpenValues) continue;
    SCOPED_TRACE(print(function));
    const double least = problem.leastPrice();
    const size_t instCount = function.insts.size();
    Table<BlockId, Block> blocks = function.blocks;
    std::string explanation;
    selector.run(function, &explanation);
    verify(function);
    divided += explanation.find("gpr and fpr") != std::string::npos ? 1 : 0;

    for (const Value value : problem.open) problem.banks[value] = function.values[value].bank;
    ASSERT_NEAR(problem.price(), least, least * kTolerance);

    // Outside loops one copy serves all, and in them the copies cost no more than one would.
    double most = 0;
    double fewest = 0;
    problem.forEachValue([&](size_t definition, Points::Set uses) {
      const double one = problem.points.priceOfOneCopy(definition, uses);
      most += one;
      fewest +=
          blocks[BlockId(definition)].loop ? problem.points.priceOfCopies(definition, uses) : one;
    });
    ASSERT_LE(priceOfCopiesMade(instCount), most * (1 + kTolerance));
    ASSERT_GE(priceOfCopiesMade(instCount), fewest * (1 - kTolerance));
  }
  EXPECT_GT(divided, 50U);
}

}  // namespace
}  // namespace lathe::regbank
