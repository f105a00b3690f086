// Unwinders find loaded code with no list and no lock.

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <random>
#include <thread>
#include <vector>

#include "tests/integration/host/host_test.h"
#include "tests/integration/host/sandbox.h"

namespace {

std::atomic<int> registrations = 0;

}  // namespace

/// It stands in front of libgcc's.
extern "C" void countRegistration(const void* table, void* record) __asm__("__register_frame_info");
void countRegistration(const void* table, void* record) {
  ++registrations;
  reinterpret_cast<decltype(&countRegistration)>(dlsym(RTLD_NEXT, "__register_frame_info"))(table,
                                                                                            record);
}

namespace lathe {
namespace {

void throwError() { throw std::range_error("from the host"); }

void expectThrowPasses(const Code& relay) {
  EXPECT_THROW(run(relay, &throwError), std::range_error);
}

/// From one function to more than fit into shared pages.
void throwThroughModulesOfEachSize() {
  const Jit jit;
  std::vector<Code> live;
  for (const int depth : {0, 1, 2, 7, 50, 1000, 3}) live.push_back(relayCode(jit, depth));
  std::ranges::for_each(live, expectThrowPasses);
}

TEST(Unwinding, NoModuleJoinsLibgccsList) {
  throwThroughModulesOfEachSize();
  EXPECT_EQ(registrations, 0);
}

TEST(Unwinding, NorDoesOneWhereMemoryFilesAreRefused) {
  if (!hasSeccomp()) GTEST_SKIP() << "the system has no seccomp";
  inChild([] {
    ASSERT_TRUE(refuseMemoryFiles());
    throwThroughModulesOfEachSize();
    EXPECT_EQ(registrations, 0);
  });
}

TEST(Unwinding, WorksWhereNoFileCanBeOpened) {
  if (!hasSeccomp()) GTEST_SKIP() << "the system has no seccomp";
  inChild([] {
    ASSERT_TRUE(refuseAllFiles());
    throwThroughModulesOfEachSize();
    // More than any region that an earlier test may have left.
    Module module = Jit().createModule();
    module.addGlobal("", nullptr, size_t{1} << 30);
    const Function f = module.define<long(void (*)())>("f");
    f.callPointer({Type::Void, {}}, f.parameter(0), {});
    f.ret(0);
    expectThrowPasses(required(module.compile()));
    EXPECT_GT(registrations, 0);
  });
}

TEST(Unwinding, WorksAfterTheHostClosesEveryDescriptor) {
  inChild([] {
    const Jit jit;
    const Code earlier = relayCode(jit, 1);
    closefrom(STDERR_FILENO + 1);
    // It needs a region of another kind.
    const Code later = relayCode(jit, 1000);
    expectThrowPasses(earlier);
    expectThrowPasses(later);
    EXPECT_EQ(registrations, 0);
  });
}

TEST(Unwinding, ThreadsThrowWhileTheNeighboursOfTheirCodeComeAndGo) {
  const Jit jit;
  std::vector<Code> neighbours(64);
  std::vector<Code> relays;
  for (size_t at = 0; at < neighbours.size(); ++at) {
    neighbours[at] = relayCode(jit, static_cast<int>(at % 5));
    relays.push_back(relayCode(jit, static_cast<int>(at % 3)));
  }
  const auto keepThrowing = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::ranges::for_each(relays, expectThrowPasses);
  };
  const std::array<std::jthread, 2> throwers = {std::jthread(keepThrowing),
                                                std::jthread(keepThrowing)};
  for (size_t round = 0; round < 1000; ++round) {
    Code& replaced = neighbours[round * 37 % neighbours.size()];
    replaced = relayCode(jit, static_cast<int>(round % 7));
    expectThrowPasses(replaced);
  }
}

std::atomic<int> samples = 0;

void takeSample(int /*signal*/) {
  std::array<void*, 64> frames;
  if (backtrace(frames.data(), frames.size()) > 0) ++samples;
}

void doNothing() {}

/// It does not throw, since libgcc cannot unwind a thread that is entering a landing pad.
TEST(Unwinding, AProfilerSamplesAThreadThatLoadsRunsAndFrees) {
  if (LATHE_IS_SANITIZED) GTEST_SKIP() << "the sanitizer holds signals back";
  inChild([] {
    // The first call loads the unwinder.
    takeSample(0);
    std::signal(SIGPROF, takeSample);
    const std::jthread profiler([subject = pthread_self()](const std::stop_token& stop) {
      for (; !stop.stop_requested(); usleep(50)) pthread_kill(subject, SIGPROF);
    });
    const Jit jit;
    std::vector<Code> cache(300);
    for (size_t round = 0; samples < 2000; ++round) {
      Code& replaced = cache[round * 37 % cache.size()];
      replaced = relayCode(jit, 1);
      const auto relay = required(replaced.function<long(void (*)())>("f"));
      for (int call = 0; call < 1000; ++call) relay(doNothing);
    }
  });
}

int frameCount = 0;

[[gnu::noinline]] void countFrames() {
  std::array<void*, 256> frames;
  frameCount = backtrace(frames.data(), frames.size());
}

TEST(Unwinding, ABacktraceHasEachFrameOfCodeInReusedRoom) {
  const Jit jit;
  std::vector<int> counts;
  for (const int depth : {0, 9, 2, 30, 1}) {
    run(relayCode(jit, depth), &countFrames);
    counts.push_back(frameCount - depth);
  }
  EXPECT_GT(counts[0], 4);
  EXPECT_EQ(std::ranges::count(counts, counts[0]), std::ssize(counts));
}

}  // namespace
}  // namespace lathe
