#include "opt/switch_tree.h"

#include <algorithm>
#include <array>
#include <functional>

#include "support/error.h"

namespace lathe::opt {

using namespace mir;

namespace {

constexpr size_t kMaxTestsInTurn = 3;
/// With more clusters, the tests that fail all lead to one block before `otherwise`. Else each phi
/// there would have its input once for every leaf of the search tree.
constexpr size_t kMaxClustersMissingDirectly = 32;
constexpr size_t kMinTableRanges = 4;
constexpr uint64_t kMaxTableEntriesPerCase = 10;
/// A table may start with this many spare entries, to save subtracting its first case.
constexpr int64_t kMaxTablePadding = 4;
constexpr int64_t kMaskBits = 64;
/// How many compares it takes for bit tests to win, with one, two and three targets.
constexpr std::array<size_t, 3> kMinComparesForBitTests = {3, 5, 6};

/// The cases of a cluster that share a target.
struct BitTest {
  BlockId target;
  uint64_t mask = 0;
  double weight = 0;
};

class BitTests {
 public:
  /// False if that makes too many targets.
  bool add(const BitTest& test) {
    const auto known = std::ranges::find(tests(), test.target, &BitTest::target);
    if (known != tests().end()) {
      known->mask |= test.mask;
      known->weight += test.weight;
    } else if (count_ < tests_.size()) {
      tests_[count_++] = test;
    } else {
      return false;
    }
    return true;
  }
  std::span<BitTest> tests() { return std::span(tests_).first(count_); }

 private:
  std::array<BitTest, kMinComparesForBitTests.size()> tests_;
  size_t count_ = 0;
};

/// Stable, without the memory that std::stable_sort asks for.
template <typename Item>
void sortHeaviestFirst(std::span<Item> few) {
  for (auto at = few.begin(); at != few.end(); ++at) {
    std::rotate(
        std::ranges::upper_bound(few.begin(), at, at->weight, std::greater(), &Item::weight), at,
        at + 1);
  }
}

}  // namespace

void SwitchTree::build(BranchBuilder& builder, Value value, std::span<SwitchCase> cases,
                       BlockId otherwise, uint32_t otherwiseWeight) {
  builder_ = &builder;
  value_ = value;
  type_ = builder.typeOf(value);
  cases_ = cases;
  otherwise_ = otherwise;
  otherwiseWeight_ = otherwise ? positiveWeight(otherwiseWeight) : 0;
  sortCases();

  if (builder.function().isConstant(value)) {
    for (const SwitchCase& known : cases) {
      if (std::is_eq(compareConstants(builder.function(), known.match, value))) {
        return builder.jump(known.target);
      }
    }
    cases_ = {};
  }
  formRanges();
  if (ranges_.empty()) return otherwise ? builder.jump(otherwise) : builder.unreachable();
  formClusters();

  const BlockId root = builder.block();
  if (otherwise && clusters_.size() > kMaxClustersMissingDirectly) {
    otherwise_ = builder.addBlock();
    builder.setBlock(otherwise_);
    builder.jump(otherwise);
  }
  const auto highest = static_cast<int64_t>(lowBits(std::min(type_.bits(), 64U) - 1));
  pending_.assign(1, {root, clusters_, {-highest - 1, highest}, otherwiseWeight_});
  while (!pending_.empty()) {
    const Subtree tree = pending_.back();
    pending_.pop_back();
    builder.setBlock(tree.block);
    if (tree.clusters.size() > kMaxTestsInTurn) {
      split(tree);
    } else {
      testInTurn(tree);
    }
  }
}

Value SwitchTree::constantFor(int64_t number) {
  return isWide() ? cases_[number / 2].match : builder_->constant(type_, number);
}

void SwitchTree::sortCases() {
  const Function& function = builder_->function();
  if (!type_.isScalar()) fail("a switch needs an integer, not ", type_);
  for (const SwitchCase& each : cases_) {
    if (!function.isConstant(each.match) || function.typeOf(each.match) != type_) {
      fail("a case of a switch on ", type_, " is not a constant of that type");
    }
  }
  const auto isLess = [&](const SwitchCase& lhs, const SwitchCase& rhs) {
    return std::is_lt(compareConstants(function, lhs.match, rhs.match));
  };
  const auto isStrictlyAscending = [&] {
    return std::ranges::adjacent_find(cases_, std::not_fn(isLess)) == cases_.end();
  };
  if (isStrictlyAscending()) return;
  std::ranges::sort(cases_, isLess);
  if (!isStrictlyAscending()) fail("two cases of a switch match the same number");
}

void SwitchTree::formRanges() {
  ranges_.clear();
  for (size_t at = 0; at < cases_.size(); ++at) {
    const SwitchCase& each = cases_[at];
    const double weight = positiveWeight(each.weight);
    if (each.target == otherwise_) {
      otherwiseWeight_ += weight;
      continue;
    }
    const int64_t number =
        isWide() ? static_cast<int64_t>(2 * at) : *builder_->function().constantOf(each.match);
    // With no `otherwise`, the numbers between two cases do not occur.
    if (!isWide() && !ranges_.empty() && ranges_.back().target == each.target &&
        (!otherwise_ || ranges_.back().high + 1 == number)) {
      ranges_.back().high = number;
      ranges_.back().weight += weight;
      ++ranges_.back().caseCount;
    } else {
      ranges_.push_back({{number, number}, each.target, 1, weight});
    }
  }
}

void SwitchTree::formClusters() {
  // Each range joins the groups before it for as long as the result is dense.
  groups_.clear();
  for (const Range& range : ranges_) {
    Cluster group = {range, Cluster::Kind::Range, {&range, 1}, range.caseCount, range.weight};
    for (; !isWide() && !groups_.empty(); groups_.pop_back()) {
      const Cluster& before = groups_.back();
      const uint64_t caseCount = before.caseCount + group.caseCount;
      const uint64_t maxEntries =
          std::max<uint64_t>(kMaskBits, caseCount * kMaxTableEntriesPerCase);
      if (Interval{before.low, group.high}.span() >= maxEntries) break;
      group.low = before.low;
      group.ranges = {before.ranges.data(), before.ranges.size() + group.ranges.size()};
      group.caseCount = caseCount;
      group.weight += before.weight;
    }
    groups_.push_back(group);
  }

  clusters_.clear();
  for (const Cluster& group : groups_) addClusters(group);
  double weight = 0;
  for (Cluster& cluster : clusters_) {
    cluster.weightBefore = weight;
    weight += cluster.weight;
  }
}

void SwitchTree::addClusters(Cluster group) {
  BitTests targets;
  size_t compares = 0;
  bool suitsBits = group.span() < kMaskBits;
  for (const Range& range : group.ranges) {
    suitsBits = suitsBits && targets.add({range.target});
    compares += range.span() == 0 ? 1 : 2;
  }
  suitsBits = suitsBits && compares >= kMinComparesForBitTests[targets.tests().size() - 1];

  // The lanes of a wave cannot jump to different places at once.
  const Function& function = builder_->function();
  const bool suitsTable = group.ranges.size() >= kMinTableRanges && !function.machine().isGpu() &&
                          !function.attributes.noJumpTables;
  if (!suitsBits && !suitsTable) {
    for (const Range& range : group.ranges) {
      clusters_.push_back(
          {range, Cluster::Kind::Range, {&range, 1}, range.caseCount, range.weight});
    }
    return;
  }
  group.kind = suitsBits ? Cluster::Kind::BitTests : Cluster::Kind::JumpTable;
  const bool canStartAtZero = suitsBits ? group.high < kMaskBits : group.low <= kMaxTablePadding;
  if (clusters_.empty() && group.low > 0 && canStartAtZero) group.low = 0;
  clusters_.push_back(group);
}

void SwitchTree::split(const Subtree& tree) {
  const std::span<Cluster> all = tree.clusters;
  const double start = all.front().weightBefore;
  const double end = all.back().weightBefore + all.back().weight;
  const auto pivot = std::partition_point(all.begin() + 1, all.end() - 1, [&](const Cluster& each) {
    return 2 * each.weightBefore + each.weight < start + end;
  });

  const double stray = tree.otherwiseWeight / 2;
  const auto blockFor = [&](std::span<Cluster> clusters, Interval bounds) {
    const Cluster& first = clusters.front();
    if (clusters.size() == 1 && first.kind == Cluster::Kind::Range &&
        (!otherwise_ || bounds == first)) {
      return first.ranges.front().target;
    }
    pending_.push_back({builder_->addBlock(), clusters, bounds, stray});
    return pending_.back().block;
  };
  const BlockId below = blockFor({all.begin(), pivot}, {tree.bounds.low, pivot->low - 1});
  const BlockId above = blockFor({pivot, all.end()}, {pivot->low, tree.bounds.high});
  const double weightBelow = pivot->weightBefore - start + stray;
  builder_->branchWithProbability(
      builder_->compare(Predicate::Slt, value_, constantFor(pivot->low)), below, above,
      weightBelow / (end - start + 2 * stray));
}

void SwitchTree::testInTurn(const Subtree& tree) {
  sortHeaviestFirst(tree.clusters);
  double weightLeft = tree.otherwiseWeight;
  double strayLeft = tree.otherwiseWeight;
  uint64_t covered = 0;
  for (const Cluster& cluster : tree.clusters) {
    weightLeft += cluster.weight;
    covered += cluster.span() + 1;
  }
  const bool canMiss = otherwise_ && covered - 1 != tree.bounds.span();

  for (const Cluster& cluster : tree.clusters) {
    const bool isLast = &cluster == &tree.clusters.back();
    const bool isRange = cluster.kind == Cluster::Kind::Range;
    const bool hasHoles = otherwise_ && cluster.caseCount <= cluster.span();
    const double holeWeight = hasHoles ? strayLeft / 2 : 0;
    strayLeft -= holeWeight;
    const Value offset = isRange ? Value() : builder_->binary(G_SUB, value_, cluster.low);
    if (isLast && !canMiss) return dispatch(cluster, offset, holeWeight);

    const BlockId inside = isRange ? cluster.ranges.front().target : builder_->addBlock();
    // What is left may need no test of its own.
    const Cluster& last = tree.clusters.back();
    const bool endsInRange = !canMiss && &cluster + 1 == &last && last.kind == Cluster::Kind::Range;
    BlockId outside = endsInRange ? last.ranges.front().target : otherwise_;
    if (!isLast && !endsInRange) outside = builder_->addBlock();

    builder_->branchWithProbability(isWithin(cluster, tree.bounds, offset), inside, outside,
                                    (cluster.weight + holeWeight) / weightLeft);
    weightLeft -= cluster.weight + holeWeight;
    if (!isRange) {
      builder_->setBlock(inside);
      dispatch(cluster, offset, holeWeight);
    }
    if (endsInRange) return;
    builder_->setBlock(outside);
  }
}

/// `offset` is the value less `interval.low`, if that has been computed.
Value SwitchTree::isWithin(Interval interval, Interval bounds, Value offset) {
  BranchBuilder& build = *builder_;
  if (interval.span() == 0) return build.compare(Predicate::Eq, value_, constantFor(interval.low));
  if (interval.low == bounds.low) return build.compare(Predicate::Sle, value_, interval.high);
  if (interval.high == bounds.high) return build.compare(Predicate::Sge, value_, interval.low);
  if (!offset) offset = build.binary(G_SUB, value_, interval.low);
  return build.compare(Predicate::Ule, offset, static_cast<int64_t>(interval.span()));
}

void SwitchTree::dispatch(const Cluster& cluster, Value offset, double holeWeight) {
  switch (cluster.kind) {
    case Cluster::Kind::Range: return builder_->jump(cluster.ranges.front().target);
    case Cluster::Kind::JumpTable: return jumpThroughTable(cluster, offset, holeWeight);
    case Cluster::Kind::BitTests: return testBits(cluster, offset, holeWeight);
  }
}

void SwitchTree::jumpThroughTable(const Cluster& cluster, Value offset, double holeWeight) {
  Function& function = builder_->function();
  const BlockId block = builder_->block();
  const auto entryFor = [&](BlockId target, double weight) {
    const uint32_t successor = builder_->edgeTo(target);
    function.blocks[block].successors[successor].probability +=
        static_cast<float>(weight / (cluster.weight + holeWeight));
    return Operand::ofImm(static_cast<int32_t>(successor));
  };

  const Operand hole =
      holeWeight > 0 ? entryFor(otherwise_, holeWeight) : entryFor(cluster.ranges[0].target, 0);
  table_.assign(cluster.span() + 2, hole);
  table_[0] = builder_->resize(G_ZEXT, s64, offset);
  for (const Range& range : cluster.ranges) {
    std::fill_n(&table_[1 + Interval{cluster.low, range.low}.span()], range.span() + 1,
                entryFor(range.target, range.weight));
  }
  // A table of every value can start with 0 as well as with the most negative.
  if (type_.bits() < 64 && cluster.span() == lowBits(type_.bits())) {
    table_[0] = builder_->resize(G_ZEXT, s64, value_);
    std::rotate(table_.begin() + 1, table_.begin() + 1 - cluster.low, table_.end());
  }
  builder_->emitInst(G_BRJT, 0, table_);
}

void SwitchTree::testBits(const Cluster& cluster, Value offset, double holeWeight) {
  BitTests targets;
  for (const Range& range : cluster.ranges) {
    const uint64_t mask = lowBits(range.span() + 1) << Interval{cluster.low, range.low}.span();
    targets.add({range.target, mask, range.weight});
  }
  std::span<BitTest> tests = targets.tests();
  sortHeaviestFirst(tests);
  BlockId rest = otherwise_;
  if (holeWeight == 0) {
    rest = tests.back().target;
    tests = tests.first(tests.size() - 1);
    if (tests.empty()) return builder_->jump(rest);
  }

  BranchBuilder& build = *builder_;
  const Type type = cluster.span() < 32 ? s32 : s64;
  const Value count = build.resize(G_ZEXT, type, offset);
  double weightLeft = cluster.weight + holeWeight;
  for (const BitTest& test : tests) {
    const Value mask = build.constant(type, static_cast<int64_t>(test.mask));
    const Value bit = build.binary(G_AND, build.binary(G_LSHR, mask, count), 1);
    const BlockId next = &test == &tests.back() ? rest : build.addBlock();
    build.branchWithProbability(build.compare(Predicate::Ne, bit, 0), test.target, next,
                                test.weight / weightLeft);
    weightLeft -= test.weight;
    build.setBlock(next);
  }
}

}  // namespace lathe::opt
