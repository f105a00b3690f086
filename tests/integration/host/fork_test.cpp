// After a fork, neither process can change the other's code, and the child finds no lock held.

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

#include "tests/integration/host/host_test.h"
#include "tests/integration/host/sandbox.h"

namespace lathe {
namespace {

/// Holds one process until the other has done something.
class Gate {
 public:
  Gate() { EXPECT_EQ(pipe(ends_.data()), 0); }
  ~Gate() { std::ranges::for_each(ends_, close); }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;

  void open() const { EXPECT_EQ(write(ends_[1], "", 1), 1); }
  void await() const {
    char byte = 0;
    EXPECT_EQ(read(ends_[0], &byte, 1), 1);
  }

 private:
  std::array<int, 2> ends_{};
};

constexpr auto kLeave = [](Frame frame) { frame.returnFromFunction(-1); };

class Fork : public testing::Test {
 protected:
  Fork() {
    for (long at = 0; at < 3000; ++at) live.push_back(counterCode(jit, at));
  }

  /// Patches some modules, frees the others, and fills their room.
  void changeEverything() {
    for (size_t at = 0; at < live.size(); ++at) {
      if (at % 100 != 0) {
        live[at] = {};
        continue;
      }
      ASSERT_FALSE(sitesOf(live[at]).at(0).patchHandler(kLeave));
    }
    for (Code& code : live) {
      if (!code.handle()) code = constantCode(jit, -1);
      ASSERT_EQ(run(code), -1);
    }
  }

  void expectNoChange() const {
    for (size_t at = 0; at < live.size(); ++at) ASSERT_EQ(run(live[at]), at);
  }

  Jit jit;
  std::vector<Code> live;
};

TEST_F(Fork, AChildHasNoSharedViewOfCode) {
  ASSERT_NE(memoryMap().find("lathe-code"), std::string::npos);
  inChild([] {
    std::istringstream lines(memoryMap());
    for (std::string line; std::getline(lines, line);) {
      if (line.find("lathe-code") != std::string::npos)
        EXPECT_NE(line.find(" r-xp "), std::string::npos) << line;
    }
  });
}

TEST_F(Fork, AChildKeepsItsCodeWhateverTheParentDoes) {
  const Gate changed;
  const pid_t child = startChild([&] {
    changed.await();
    expectNoChange();
  });
  changeEverything();
  changed.open();
  EXPECT_EQ(statusOf(child), 0);
}

TEST_F(Fork, AParentKeepsItsCodeWhateverTheChildDoes) {
  inChild([&] { changeEverything(); });
  inChild([&] {
    if (refuseAllFiles()) changeEverything();
  });
  expectNoChange();
}

TEST_F(Fork, AChildThatRanNoForkHandlersLoadsCodeOfItsOwn) {
  if (LATHE_IS_SANITIZED) GTEST_SKIP() << "the sanitizer does not know of such a child";
  const pid_t child = _Fork();
  if (child == 0) {
    changeEverything();
    _exit(HasFailure() ? 1 : 0);
  }
  EXPECT_EQ(statusOf(child), 0);
  expectNoChange();
}

void throwError() { throw std::range_error("from the host"); }

TEST_F(Fork, AChildUsesLatheWhateverOtherThreadsWereDoing) {
  const Code relay = relayCode(jit, 2);
  const auto useEverything = [&] {
    EXPECT_THROW(run(relay, &throwError), std::range_error);
    const Code counter = counterCode(jit, 7);
    EXPECT_FALSE(sitesOf(counter).at(0).patchHandler(kLeave));
    EXPECT_EQ(run(counter), -1);
    EXPECT_EQ(run(compileText(jit, R"(
      @own = thread_local global i64 3
      define i64 @f() {
        %place = G_THREAD_LOCAL @own
        %value:s64 = G_LOAD %place
        G_RETURN %value
      })")),
              3);
  };
  useEverything();
  const auto keepBusy = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) useEverything();
  };
  const std::array<std::jthread, 2> threads = {std::jthread(keepBusy), std::jthread(keepBusy)};
  for (int round = 0; round < 100; ++round) inChild(useEverything);
}

/// Each module is so large that it has a region, and so a shared object, of its own.
TEST(ForkAndDynamicLinker, AChildLoadsCodeThoughAnotherThreadWasLoadingARegion) {
  const Jit jit;
  const auto loadHuge = [&] {
    Module module = jit.createModule();
    module.addGlobal("", nullptr, 600 << 20);
    module.define<long()>("f").ret(6);
    EXPECT_EQ(run(required(module.compile())), 6);
  };
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) loadHuge();
  });
  for (int round = 0; round < 50; ++round) inChild(loadHuge);
}

}  // namespace
}  // namespace lathe
