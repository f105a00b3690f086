#include "support/table_memory.h"

#include <algorithm>
#include <new>
#include <ranges>

#include <gtest/gtest.h>

#include "support/arena.h"
#include "support/vector.h"

namespace lathe {
namespace {

TEST(TableMemory, AVectorKeepsItsItemsAsItOutgrowsTheHeap) {
  constexpr uint32_t kCount = kHugePageBytes;
  Vector<uint32_t> numbers;
  for (uint32_t number = 0; number < kCount; ++number) numbers.push_back(number);
  EXPECT_TRUE(std::ranges::equal(numbers, std::views::iota(0U, kCount)));
}

TEST(TableMemory, AnArenaGivesRoomOfAnySizeAgainAfterAReset) {
  Arena arena;
  for (const size_t size : {kHugePageBytes - 8, kHugePageBytes, kHugePageBytes + 1}) {
    arena.reset();
    const std::span first(arena.allocate<char>(size), size);
    const std::span second(arena.allocate<char>(size), size);
    std::ranges::fill(first, 'a');
    std::ranges::fill(second, 'b');
    EXPECT_EQ(std::ranges::count(first, 'a'), size);
  }
}

TEST(TableMemory, ThrowsIfThereIsNone) {
  EXPECT_THROW(allocateTableMemory(size_t{1} << 60), std::bad_alloc);
}

}  // namespace
}  // namespace lathe
