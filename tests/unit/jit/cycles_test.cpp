#include "jit/pipeline/cycles.h"

#include <bitset>
#include <random>

#include <gtest/gtest.h>

namespace lathe::jit {
namespace {

TEST(Cycles, HoldTheNodesThatReachThemselves) {
  constexpr uint32_t kNodes = 12;
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    std::vector<uint32_t> firstEdges = {0};
    std::vector<uint32_t> targets;
    std::vector<std::bitset<kNodes>> reached(kNodes);
    for (std::bitset<kNodes>& row : reached) {
      for (unsigned count = random() % 3; count > 0; --count)
        row.set(targets.emplace_back(random() % kNodes));
      firstEdges.push_back(targets.size());
    }
    for (uint32_t via = 0; via < kNodes; ++via) {
      for (std::bitset<kNodes>& row : reached) {
        if (row[via]) row |= reached[via];
      }
    }
    const std::vector<bool> found = findNodesOnCycles(firstEdges, targets);
    for (uint32_t node = 0; node < kNodes; ++node)
      ASSERT_EQ(found[node], reached[node][node]) << seed;
  }
}

}  // namespace
}  // namespace lathe::jit
