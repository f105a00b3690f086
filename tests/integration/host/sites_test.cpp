// Threads may run a site while it gets or loses a call or a handler. This file is also built for
// AArch64.

#include <execinfo.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstring>
#include <thread>
#include <vector>

#include "tests/integration/host/host_test.h"

namespace lathe {
namespace {

constexpr long kArgument = 12345;

long scrambled(long number) { return (number * 100'003 + 7'000'001) ^ 0x12'3456; }

std::atomic<long> calls = 0;

void countCall() { ++calls; }
void countAnotherCall() { calls.fetch_add(1, std::memory_order_relaxed); }
constexpr auto kCountStop = [](Frame frame) {
  EXPECT_EQ(frame.value(0), uint64_t{kArgument});
  ++calls;
};

const void* addressOf(void (*function)()) { return reinterpret_cast<const void*>(function); }

enum class Kind : uint8_t { StackMap, EmptyPatchPoint, PatchPoint };
enum class Pages : uint8_t { Shared, Own };

class Sites : public testing::TestWithParam<std::tuple<Kind, Pages>> {
 protected:
  Sites() {
    calls = 0;
    Module module = jit.createModule();
    const Function f = module.define<long(long)>("f");
    if (isStackMap()) {
      stackMap(f, 1, 16, {f.parameter(0)});
    } else {
      const bool isEmpty = std::get<Kind>(GetParam()) == Kind::EmptyPatchPoint;
      patchPoint<void()>(f, {.target = isEmpty ? nullptr : addressOf(countCall)}, {},
                         {f.parameter(0)});
    }
    f.ret((f.parameter(0) * 100'003 + 7'000'001) ^ 0x12'3456);
    if (std::get<Pages>(GetParam()) == Pages::Own) module.addConstant("", nullptr, 2 << 20);
    code = required(module.compile());
    function = required(code.function<long(long)>("f"));
  }

  static bool isStackMap() { return std::get<Kind>(GetParam()) == Kind::StackMap; }
  Site site() const { return sitesOf(code).at(0); }

  /// A plain call at a stack map would not keep the frame's registers.
  static int changeCount() { return isStackMap() ? 2 : 4; }
  void change(int which) const {
    const std::array<const void*, 4> targets = {nullptr, nullptr, addressOf(countCall),
                                                addressOf(countAnotherCall)};
    EXPECT_FALSE(which == 1 ? site().patchHandler(kCountStop) : site().patchCall(targets[which]));
  }

  /// Those of one run.
  long callsMade() const {
    const long before = calls;
    EXPECT_EQ(function(kArgument), scrambled(kArgument));
    return calls - before;
  }

  Jit jit;
  Code code;
  long (*function)(long) = nullptr;
};

TEST_P(Sites, ThreadsRunThemWhileTheyChange) {
  const auto keepRunning = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) ASSERT_EQ(function(kArgument), scrambled(kArgument));
  };
  const std::array<std::jthread, 2> threads = {std::jthread(keepRunning),
                                               std::jthread(keepRunning)};
  for (int round = 0; round < 300; ++round) {
    const long before = calls;
    change(1);
    // No thread that is leaving the last handler may take this one away.
    while (round % 10 == 0 && calls == before) std::this_thread::yield();
    change(round % changeCount());
  }
}

TEST_P(Sites, TheirOwnBytesBringBackWhatTheyDidAtFirst) {
  const auto* const first = static_cast<const uint8_t*>(site().address);
  const std::vector<uint8_t> original(first, first + site().size);
  const long atFirst = callsMade();
  EXPECT_EQ(atFirst, std::get<Kind>(GetParam()) == Kind::PatchPoint ? 1 : 0);
  change(atFirst == 0 ? 1 : 0);
  EXPECT_FALSE(site().patch(original));
  EXPECT_EQ(callsMade(), atFirst);
}

TEST_P(Sites, TakeAHandlerAfterOtherBytes) {
  EXPECT_FALSE(site().patch({}));
  change(1);
  EXPECT_EQ(callsMade(), 1);
  EXPECT_EQ(callsMade(), isStackMap() ? 0 : 1);
}

TEST_P(Sites, AHandlerMayPutAnotherInItsPlace) {
  const auto rearm = [&](Frame) { change(1); };
  EXPECT_FALSE(site().patchHandler(rearm));
  EXPECT_EQ(callsMade(), 0);
  EXPECT_EQ(callsMade(), 1);
}

#ifdef __x86_64__
/// With the trap flag set, it is called after each instruction. It says whether to go on.
std::function<bool(const char*)> afterInstruction;

void onTrap(int /*signal*/, siginfo_t* /*info*/, void* context) {
  constexpr greg_t kTrapFlag = 0x100;
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const bool goesOn = afterInstruction(std::bit_cast<const char*>(registers[REG_RIP]));
  registers[REG_EFL] = goesOn ? registers[REG_EFL] | kTrapFlag : registers[REG_EFL] & ~kTrapFlag;
}

void startStepping() {
  struct sigaction action = {};
  action.sa_sigaction = onTrap;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
  std::raise(SIGTRAP);
}

TEST_P(Sites, AProfilerMayUnwindFromAnyInstructionOfAStop) {
  if (LATHE_IS_SANITIZED) GTEST_SKIP() << "the sanitizer's own code cannot be interrupted";
  std::array<void*, 128> frames;
  const int depth = backtrace(frames.data(), frames.size());
  void* const outermost = frames[depth - 1];
  for (const bool leaves : {true, false}) {
    const auto handler = [&](Frame frame) {
      if (leaves) frame.returnFromFunction(0);
    };
    ASSERT_FALSE(site().patchHandler(handler));
    int whole = 0;
    int cut = 0;
    std::atomic<bool> hasReturned = false;
    afterInstruction = [&](const char* next) {
      const int count = backtrace(frames.data(), frames.size());
      // Only the stubs that the loader writes have no unwind information.
      ++(frames[count - 1] == outermost ? whole : cut);
      EXPECT_TRUE(frames[count - 1] == outermost || frames[count - 1] == next);
      return !hasReturned;
    };
    startStepping();
    const long result = function(kArgument);
    hasReturned = true;
    EXPECT_EQ(result, leaves ? 0 : scrambled(kArgument));
    EXPECT_GT(whole, 10 * cut);
  }
}

TEST_P(Sites, AnyChangeMayComeBetweenAnyTwoInstructions) {
  if (LATHE_IS_SANITIZED) GTEST_SKIP() << "the sanitizer lets no signal handler allocate";
  const auto* const start = reinterpret_cast<const char*>(function);
  const char* const end = static_cast<const char*>(site().address) + site().size;
  int interruptions = 0;
  for (int pair = 0; pair < changeCount() * changeCount(); ++pair) {
    for (const char* place = start; place <= end; ++place) {
      change(pair / changeCount());
      std::atomic<bool> hasReturned = false;
      afterInstruction = [&](const char* next) {
        if (next != place) return !hasReturned;
        change(pair % changeCount());
        ++interruptions;
        return false;
      };
      startStepping();
      const long result = function(kArgument);
      hasReturned = true;
      ASSERT_EQ(result, scrambled(kArgument)) << pair << ' ' << place - start;
    }
  }
  EXPECT_GE(interruptions, 3 * changeCount() * changeCount());
}
#endif

std::string nameOf(const testing::TestParamInfo<Sites::ParamType>& info) {
  constexpr std::array kKinds = {"StackMap", "EmptyPatchPoint", "PatchPoint"};
  const auto [kind, pages] = info.param;
  return kKinds[static_cast<size_t>(kind)] +
         std::string(pages == Pages::Shared ? "InSharedPages" : "InOwnPages");
}

INSTANTIATE_TEST_SUITE_P(OnThreads, Sites,
                         testing::Combine(testing::Values(Kind::StackMap, Kind::EmptyPatchPoint,
                                                          Kind::PatchPoint),
                                          testing::Values(Pages::Shared, Pages::Own)),
                         nameOf);

}  // namespace
}  // namespace lathe
