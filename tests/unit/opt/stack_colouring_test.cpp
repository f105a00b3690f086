#include "opt/stack_colouring.h"

#include <set>

#include "tests/unit/mir/builder_fixture.h"

namespace lathe::opt {
namespace {

using namespace mir;

class StackColouringTest : public mir::test::BuilderFixture {
 protected:
  void SetUp() override { restart(); }
  void restart() {
    begin({s1});
    addresses_.clear();
  }

  SlotId addSlot(uint64_t size, Align align = {}) {
    addresses_.push_back(build.stackAllocate(size, align));
    return slotFor(addresses_.size() - 1);
  }
  /// Where the slot that was added with this number is now.
  SlotId slotFor(size_t number) const { return function.defOf(addresses_[number]).input(0).slot(); }
  void start(SlotId slot) { build.emitEffect(G_LIFETIME_START, {slot}); }
  void end(SlotId slot) { build.emitEffect(G_LIFETIME_END, {slot}); }

  /// Goes on in a new block, unless it leaves for `other`.
  void maybeGoTo(BlockId other) {
    const BlockId next = build.addBlock();
    build.branch(build.parameter(0), other, next);
    build.setBlock(next);
  }
  /// Adds a side path that never comes back, and has a slot of its own.
  void maybeAbort(uint64_t slotSize) {
    const BlockId cold = build.addBlock();
    maybeGoTo(cold);
    const BlockId next = build.block();
    build.setBlock(cold);
    start(addSlot(slotSize));
    build.unreachable();
    build.setBlock(next);
  }

  /// Ends the function, and gives the size of its slots after colouring.
  uint64_t frameBytes() {
    build.returnValues({});
    finish();
    colouring.run(function);
    uint64_t bytes = 0;
    for (const StackSlot& slot : function.slots) bytes += slot.size;
    return bytes;
  }

  StackColouring colouring;

 private:
  std::vector<Value> addresses_;
};

TEST_F(StackColouringTest, AnyNumberOfScopesTakeTheRoomOfTheLargest) {
  for (unsigned at = 0; at < 20'000; ++at) {
    const SlotId slot = addSlot(at == 12'345 ? 4000 : 1 + below(3000));
    start(slot);
    maybeAbort(16);
    end(slot);
  }
  EXPECT_EQ(frameBytes(), 4000 + 16U);
  EXPECT_EQ(countOf(G_LIFETIME_START) + countOf(G_LIFETIME_END), 0U);
}

TEST_F(StackColouringTest, WideScopesShareSlotForSlot) {
  constexpr unsigned kWidth = 500;
  for (unsigned scope = 0; scope < 20; ++scope) {
    std::vector<SlotId> slots;
    slots.reserve(kWidth);
    for (unsigned at = 0; at < kWidth; ++at) slots.push_back(addSlot(8U << at % 5));
    std::ranges::shuffle(slots, random);
    for (const SlotId slot : slots) start(slot);
    for (const SlotId slot : slots) end(slot);
  }
  EXPECT_EQ(frameBytes(), kWidth / 5 * (8 + 16 + 32 + 64 + 128));
}

TEST_F(StackColouringTest, SlotsThatOnlyMeetInAHandlerShare) {
  const BlockId handler = build.addBlock();
  for (unsigned at = 0; at < 1000; ++at) {
    const SlotId slot = addSlot(100);
    start(slot);
    maybeGoTo(handler);
    end(slot);
  }
  build.returnValues({});
  build.setBlock(handler);
  start(addSlot(7));
  EXPECT_EQ(frameBytes(), 107U);
}

TEST_F(StackColouringTest, ASharedSlotHasTheLargestSizeAlignmentAndExposure) {
  for (const SlotId slot : {addSlot(64, Align(16)), addSlot(70, Align(2))}) {
    start(slot);
    end(slot);
  }
  function.slots[slotFor(1)].exposure = Exposure::AddressTaken;
  EXPECT_EQ(frameBytes(), 70U);
  EXPECT_EQ(function.slots[slotFor(0)].exposure, Exposure::AddressTaken);
  EXPECT_EQ(function.slots[slotFor(1)].align, Align(16));
}

// Following each of the first slots through all the blocks would be quadratic.
TEST_F(StackColouringTest, BriefSlotsStillShareOnceLongOnesHaveSpentTheBudget) {
  constexpr unsigned kCount = 10'000;
  for (unsigned at = 0; at < kCount; ++at) start(addSlot(1));
  for (unsigned at = 0; at < kCount; ++at) {
    const SlotId brief = addSlot(1000);
    start(brief);
    end(brief);
    maybeAbort(1000);
  }
  EXPECT_EQ(frameBytes(), kCount + 1000);
}

class RandomLifetimes : public StackColouringTest {
 protected:
  struct Marker {
    size_t slot;
    bool starts;
  };
  struct Step {
    std::vector<Marker> markers;
    std::array<size_t, 2> next;
  };

  void construct(size_t slotCount) {
    restart();
    for (size_t at = 0; at < slotCount; ++at) addSlot(1 + below(100));
    steps_.assign(1 + below(slotCount), {});
    const std::vector<BlockId> blocks = addBlocks(steps_.size() + 1);
    build.jump(blocks[0]);
    for (size_t at = 0; at < steps_.size(); ++at) {
      Step& step = steps_[at];
      build.setBlock(blocks[at]);
      for (size_t count = below(8); count > 0; --count) {
        const Marker marker = {(at + below(3)) % slotCount, below(4) == 0};
        marker.starts ? start(SlotId(marker.slot)) : end(SlotId(marker.slot));
        step.markers.push_back(marker);
      }
      step.next = {at + 1, below(4) == 0 ? below(blocks.size()) : at + 1};
      build.branch(build.parameter(0), blocks[step.next[0]], blocks[step.next[1]]);
    }
    build.setBlock(blocks.back());
  }

  /// Those that some path starts while `slot` is live.
  std::set<size_t> startedDuring(size_t slot) const {
    std::set<size_t> started;
    std::set<std::pair<size_t, bool>> seen;
    for (std::vector<std::pair<size_t, bool>> pending = {{0, false}}; !pending.empty();) {
      auto [at, isLive] = pending.back();
      pending.pop_back();
      if (at == steps_.size() || !seen.emplace(at, isLive).second) continue;
      for (const Marker& marker : steps_[at].markers) {
        if (marker.slot == slot) isLive = marker.starts;
        if (marker.slot != slot && marker.starts && isLive) started.insert(marker.slot);
      }
      for (const size_t next : steps_[at].next) pending.emplace_back(next, isLive);
    }
    return started;
  }

 private:
  std::vector<Step> steps_;
};

TEST_F(RandomLifetimes, SlotsThatAreLiveTogetherNeverShare) {
  size_t shared = 0;
  for (unsigned round = 0; round < 300; ++round) {
    const size_t slotCount = 2 + below(round % 2 == 0 ? 10 : 300);
    construct(slotCount);
    const Table<SlotId, StackSlot> before = function.slots;
    frameBytes();
    for (size_t slot = 0; slot < slotCount; ++slot) {
      shared += slotFor(slot) != SlotId(slot) ? 1 : 0;
      ASSERT_GE(function.slots[slotFor(slot)].size, before[SlotId(slot)].size);
      for (const size_t other : startedDuring(slot)) {
        ASSERT_NE(slotFor(slot), slotFor(other)) << "round " << round;
      }
    }
  }
  EXPECT_GT(shared, 500U);
}

}  // namespace
}  // namespace lathe::opt
