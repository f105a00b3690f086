#include "runtime/loader/range_allocator.h"

#include <map>
#include <vector>

#include <gtest/gtest.h>

#include "runtime/loader/mapping.h"

namespace lathe::runtime {
namespace {

using Range = RangeAllocator::Range;

constexpr Align kGranule(64);
constexpr uint64_t kBytes = 4 << 20;

class Ranges : public testing::Test {
 protected:
  Mapping memory{kBytes, Align(1 << 16)};
  RangeAllocator allocator{{memory.start(), kBytes}, kGranule};
};

TEST_F(Ranges, NeverOverlapAndCoalesceInTheEnd) {
  uint64_t state = 1;
  const auto below = [&](uint64_t end) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % end;
  };
  std::vector<Range*> live(300);
  std::map<uint8_t*, uint8_t*> ends;
  for (int round = 0; round < 50'000; ++round) {
    Range*& range = live[below(live.size())];
    if (range) {
      ends.erase(range->start);
      allocator.free(range);
    }
    const uint64_t size = 1 + below(uint64_t{2} << below(14));
    const Align align(uint64_t{1} << below(14));
    ASSERT_TRUE(allocator.hasRoom(size, align)) << round;
    range = allocator.allocate(size, align);
    ASSERT_EQ(range->size, kGranule.roundUp(size));
    ASSERT_EQ(reinterpret_cast<uintptr_t>(range->start) % align.bytes(), 0);
    const auto [added, isNew] = ends.emplace(range->start, range->end());
    ASSERT_TRUE(isNew && (added == ends.begin() || std::prev(added)->second <= range->start));
    ASSERT_TRUE(std::next(added) == ends.end() || std::next(added)->first >= range->end());
    ASSERT_EQ(allocator.top(), ends.rbegin()->second);
  }
  for (Range* const range : live) allocator.free(range);
  EXPECT_EQ(allocator.top(), memory.start());
}

TEST_F(Ranges, FillTheirAddressesAndThenTheHoles) {
  Range* const first = allocator.allocate(1000, Align());
  Range* const second = allocator.allocate(1000, Align());
  allocator.allocate(kBytes - 2048, Align());
  EXPECT_FALSE(allocator.hasRoom(1, Align()));
  allocator.free(first);
  EXPECT_FALSE(allocator.hasRoom(2048, Align()));
  allocator.free(second);
  ASSERT_TRUE(allocator.hasRoom(2048, Align()));
  EXPECT_EQ(allocator.allocate(2048, Align())->start, memory.start());
}

}  // namespace
}  // namespace lathe::runtime
