// Many modules take few mappings, freed room is used again, and memory comes back.

#include <array>
#include <barrier>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "tests/integration/host/host_test.h"
#include "tests/integration/host/sandbox.h"

namespace lathe {
namespace {

constexpr long kMebibyte = 1 << 20;

class Memory : public testing::Test {
 protected:
  void SetUp() override {
    if (LATHE_IS_SANITIZED) GTEST_SKIP() << "the sanitizer has mappings and a heap of its own";
  }

  /// Every `armedStride`th gets a handler.
  void expectFewMappingsFor(long count, long armedStride, long mostMappings) const {
    const long mappings = mappingCount();
    const long resident = residentBytes();
    long stops = 0;
    const auto handler = [&](Frame) { ++stops; };
    std::vector<Code> live;
    live.reserve(count);
    for (long at = 0; at < count; ++at) live.push_back(counterCode(jit, at));
    for (long at = 0; at < count; at += armedStride) {
      ASSERT_FALSE(sitesOf(live[at]).at(0).patchHandler(handler));
    }
    for (long at = 0; at < count; ++at) ASSERT_EQ(run(live[at]), at);
    EXPECT_EQ(stops, count / armedStride);
    EXPECT_LT(mappingCount() - mappings, mostMappings);
    EXPECT_EQ(memoryMap().find(" rwx"), std::string::npos);

    std::vector<Code>().swap(live);
    EXPECT_LT(mappingCount() - mappings, 100);
    EXPECT_LT(residentBytes() - resident, 8 * kMebibyte);
  }

  Jit jit;
};

TEST_F(Memory, TwoHundredThousandModulesWithDataAndSitesTakeFewMappings) {
  expectFewMappingsFor(200'000, 1, 600);
}

TEST_F(Memory, ManyModulesTakeFewMappingsWhereMemoryFilesAreRefused) {
  if (!hasSeccomp()) GTEST_SKIP() << "the system has no seccomp";
  inChild([&] {
    ASSERT_TRUE(refuseMemoryFiles());
    expectFewMappingsFor(30'000, 10, 600);
  });
}

TEST_F(Memory, LargeModulesShareMappingsToo) {
  const std::vector<char> table(20'000, 7);
  const long mappings = mappingCount();
  std::vector<Code> live(3000);
  for (Code& code : live) {
    Module module = jit.createModule();
    const Function f = module.define<long()>("f");
    const Value sum = f.addressOf(module.addGlobal("", nullptr, 100'000));
    f.store(f.load(Type::I8, f.addressOf(module.addConstant("", table.data(), table.size()))), sum);
    f.ret(f.load(Type::I64, sum));
    code = required(module.compile());
    ASSERT_EQ(run(code), 7);
  }
  for (size_t at = 0; at < live.size(); at += 2) live[at] = {};
  EXPECT_LT(mappingCount() - mappings, 150);
}

TEST_F(Memory, FreedRoomIsUsedAgainAndStartsAsZeros) {
  const auto make = [&](size_t bytes) {
    Module module = jit.createModule();
    module.addGlobal("zeros", nullptr, bytes);
    module.define<long()>("f").ret(bytes);
    return required(module.compile());
  };
  std::vector<Code> cache(500);
  std::set<uintptr_t> pages;
  for (size_t round = 0; round < 20'000; ++round) {
    const size_t bytes = 1 + round * 7919 % 9000;
    const Code& code = cache[round * 37 % cache.size()] = make(bytes);
    char* const zeros = static_cast<char*>(required(code.address("zeros")));
    ASSERT_EQ(std::count(zeros, zeros + bytes, 0), bytes);
    ASSERT_EQ(run(code), bytes);
    std::fill_n(zeros, bytes, 1);
    pages.insert(reinterpret_cast<uintptr_t>(zeros) / 4096);
    pages.insert(reinterpret_cast<uintptr_t>(required(code.address("f"))) / 4096);
  }
  // The live modules fill about 570.
  EXPECT_LT(pages.size(), 1000);
}

TEST_F(Memory, AFewSurvivorsKeepOnlyTheirOwnPages) {
  const auto sharedKibibytes = [] {
    std::ifstream status("/proc/self/status");
    long size = 0;
    for (std::string word; status >> word && word != "RssShmem:";) continue;
    status >> size;
    return size;
  };
  const long before = sharedKibibytes();
  std::vector<Code> live(30'000);
  for (Code& code : live) code = constantCode(jit, 1);
  const long full = sharedKibibytes() - before;
  for (size_t at = 0; at < live.size(); ++at) {
    if (at % 1000 != 0) live[at] = {};
  }
  EXPECT_LT(sharedKibibytes() - before, full / 5);
}

TEST_F(Memory, ComesBackAfterAHugeCompile) {
  constantCode(jit, 1);
  const long before = heapBytes();
  for (const bool isDead : {false, true}) {
    Module module = jit.createModule();
    const Function f = module.define<long(long)>("f");
    Value value = f.parameter(0);
    for (long step = 0; step < 40'000; ++step) value = (value + step) * (value ^ 5);
    f.ret(isDead ? f.parameter(0) : value);
    required(module.compile());
    module = {};
    EXPECT_LT(heapBytes() - before, kMebibyte) << isDead;
  }
}

TEST_F(Memory, ArmingASiteTakesNone) {
  const Code code = counterCode(jit, 0);
  const Site site = sitesOf(code).at(0);
  long stops = 0;
  const auto handler = [&](Frame) { ++stops; };
  const auto armAndRun = [&](int rounds) {
    for (int round = 0; round < rounds && !site.patchHandler(handler); ++round) run(code);
    return std::pair(heapBytes(), mappingCount());
  };
  const auto [bytes, mappings] = armAndRun(10);
  const auto [laterBytes, laterMappings] = armAndRun(10'000);
  EXPECT_EQ(stops, 10'010);
  EXPECT_LT(laterBytes - bytes, 10'000);
  EXPECT_EQ(laterMappings, mappings);
}

constexpr std::string_view kThreadCounter = R"(
  @count = thread_local global i64 5
  @buffer = thread_local global zero 100000
  define i64 @f() {
    %buffer = G_THREAD_LOCAL @buffer
    %place = G_THREAD_LOCAL @count
    %step:s64 = G_LOAD %buffer
    G_STORE i64 1, %buffer
    %old:s64 = G_LOAD %place
    %new = G_ADD %old, %step
    G_STORE %new, %place
    G_RETURN %new
  })";

void expectFreshCounter(const Code& code) {
  EXPECT_EQ(run(code), 5);
  EXPECT_EQ(run(code), 6);
}

TEST(ThreadLocals, GoWithTheirCodeInEveryThread) {
  constexpr int kRounds = 200;
  const Jit jit;
  Code code = compileText(jit, kThreadCounter);
  std::barrier turn(3);
  const auto work = [&] {
    for (int round = 0; round < kRounds; ++round) {
      turn.arrive_and_wait();
      expectFreshCounter(code);
      turn.arrive_and_wait();
    }
    // They stay until the heap has been measured.
    turn.arrive_and_wait();
  };
  const std::array<std::jthread, 2> threads = {std::jthread(work), std::jthread(work)};
  const long before = heapBytes();
  for (int round = 0; round < kRounds; ++round) {
    turn.arrive_and_wait();
    expectFreshCounter(code);
    turn.arrive_and_wait();
    code = compileText(jit, kThreadCounter);
  }
  EXPECT_LT(heapBytes() - before, kMebibyte);
  turn.arrive_and_wait();
}

TEST(ThreadLocals, GoWithTheirThreadWhileOtherCodeComesAndGoes) {
  const Jit jit;
  const Code lasting = compileText(jit, kThreadCounter);
  const long before = heapBytes();
  for (int round = 0; round < 100; ++round) {
    const std::jthread passing([&] { expectFreshCounter(lasting); });
    expectFreshCounter(compileText(jit, kThreadCounter));
  }
  EXPECT_LT(heapBytes() - before, kMebibyte);
}

}  // namespace
}  // namespace lathe
