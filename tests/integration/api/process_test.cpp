// What compiled code does to the process: its memory, threads, children, unwinder and observers.

#include "tools/common/process.h"

#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <sstream>
#include <thread>

#include <lathe/runtime.h>

#include "runtime/debug/debugger_list.h"
#include "tests/integration/api/api_test.h"
#include "tests/sanitizers.h"
#include "tools/common/files.h"

extern "C" {
const void* findUnwindEntry(void* address, std::array<void*, 3>* bases) __asm__("_Unwind_Find_FDE");

/// It has a plain name, for gdb to stop at.
[[gnu::noinline]] void throwFromHost() { throw std::range_error("from the host"); }
}

namespace lathe {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Constant {
 public:
  Constant() = default;
  Constant(const Jit& jit, int number) {
    Module module = jit.createModule();
    module.define<int()>("constant").ret(number);
    code_ = valueOf(module.compile());
  }

  int operator()() const { return valueOf(code_.function<int()>("constant"))(); }
  void* address() const { return valueOf(code_.address("constant")); }

 private:
  Code code_;
};

std::string memoryMap() { return tools::readFile("/proc/self/maps"); }

bool hasUnwindEntry(void* address) {
  std::array<void*, 3> bases;
  return findUnwindEntry(address, &bases) != nullptr;
}

/// The status of a child process that runs `work`.
int statusOfChild(const std::function<bool()>& work, const std::function<void()>& meanwhile) {
  const pid_t child = fork();
  if (child == 0) _exit(work() ? 0 : 1);
  meanwhile();
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

using Process = ApiTest;

TEST_F(Process, NoPageIsWritableAndExecutable) {
  const Constant pooled(jit, 1);
  module.define<int()>("f").ret(2);
  module.addGlobal("", nullptr, 1);
  EXPECT_EQ(pooled() + compile<int()>("f")(), 3);
  EXPECT_THAT(memoryMap(), testing::AllOf(HasSubstr("lathe-code"), Not(HasSubstr(" rwx"))));
}

TEST(ProcessWithNoJit, CodeOutlivesItsJitAndTakesItsPagesAlong) {
  Constant survivor(Jit(), 5);
  EXPECT_EQ(survivor(), 5);
  survivor = {};
  EXPECT_THAT(memoryMap(), Not(HasSubstr("lathe-code")));
}

TEST_F(Process, FreeingRemovesUnwindAndDebuggerEntries) {
  const size_t before = runtime::debuggerListLength();
  std::array constants = {Constant(jit, 0), Constant(jit, 1), Constant(jit, 2)};
  size_t left = constants.size();
  for (const int at : {1, 2, 0}) {
    void* const address = constants[at].address();
    EXPECT_TRUE(hasUnwindEntry(address));
    constants[at] = {};
    EXPECT_FALSE(hasUnwindEntry(address));
    EXPECT_EQ(runtime::debuggerListLength(), before + --left);
  }
}

TEST_F(Process, EntriesCanBeLeftOut) {
  const size_t before = runtime::debuggerListLength();
  const Constant bare(Jit({.debugger = false, .unwindTables = false}), 3);
  EXPECT_EQ(bare(), 3);
  EXPECT_FALSE(hasUnwindEntry(bare.address()));
  EXPECT_EQ(runtime::debuggerListLength(), before);
}

TEST_F(Process, MemoryStaysFlat) {
  if (LATHE_IS_SANITIZED) GTEST_SKIP() << "the sanitizer holds on to what is freed";
  const Jit quick;
  std::array<Constant, 100> window;
  const auto churn = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      window[round % window.size()] = Constant(quick, round);
    }
    return std::pair(mallinfo2().uordblks, std::ranges::count(memoryMap(), '\n'));
  };
  const auto [bytes, mappings] = churn(1000);
  const auto [laterBytes, laterMappings] = churn(20000);
  // The least that a round could leak is 16 bytes. The allowance is for malloc's caches.
  EXPECT_LT(laterBytes, bytes + 50000);
  EXPECT_LE(laterMappings, mappings + 2);
}

TEST_F(Process, ManyThreadsCompileRunAndFree) {
  std::vector<std::jthread> threads;
  for (int first = 0; first < 8000; first += 1000) {
    threads.emplace_back([this, first] {
      Constant last(jit, first - 1);
      for (int number = first; number < first + 200; ++number) {
        Constant next(jit, number);
        ASSERT_EQ(next() - last(), 1);
        last = std::move(next);
      }
    });
  }
}

TEST_F(Process, ManyThreadsPatchAndThrowWhileModulesComeAndGo) {
  constexpr int kThreads = 4;
  for (int id = 0; id < kThreads; ++id) {
    const Function f = module.define<void()>("f" + std::to_string(id));
    patchPoint<void()>(f, {}, {});
    f.ret();
  }
  const Code& shared = compile();
  const auto work = [&](int id) {
    const Site site = sitesOf(shared).at(id);
    int stops = 0;
    const auto handler = [&](Frame) { ++stops; };
    for (int round = 1; round <= 20; ++round) {
      const Code own = valueOf(jit.parse("define i32 @g() {\nG_RETURN 7\n}").compile());
      const auto function = valueOf(shared.function<void()>("f" + std::to_string(id)));
      EXPECT_FALSE(site.patchCall(reinterpret_cast<const void*>(&throwFromHost)));
      EXPECT_THROW(function(), std::range_error);
      EXPECT_FALSE(site.patchHandler(handler));
      function();
      EXPECT_EQ(stops, round);
      EXPECT_EQ(valueOf(own.function<int()>("g"))(), 7);
    }
  };
  std::array<std::jthread, kThreads> threads;
  for (int id = 0; id < kThreads; ++id) threads[id] = std::jthread(work, id);
}

TEST_F(Process, ParentAndChildKeepTheirOwnCode) {
  Constant inherited(jit, 1);
  std::array<int, 2> toChild;
  std::array<int, 2> toParent;
  ASSERT_EQ(pipe(toChild.data()) + pipe(toParent.data()), 0);
  char signal = 0;
  Constant parents;
  const auto inChild = [&] {
    const Constant childs(jit, 2);
    return write(toParent[1], &signal, 1) == 1 && read(toChild[0], &signal, 1) == 1 &&
           inherited() == 1 && childs() == 2 && Constant(jit, 4)() == 4;
  };
  const auto inParent = [&] {
    close(toParent[1]);
    EXPECT_EQ(read(toParent[0], &signal, 1), 1);
    inherited = {};
    parents = Constant(jit, 3);
    EXPECT_EQ(write(toChild[1], &signal, 1), 1);
  };
  EXPECT_EQ(statusOfChild(inChild, inParent), 0);
  EXPECT_EQ(parents(), 3);
}

TEST_F(Process, WorksWhereNoFileCanBeMade) {
  for (const auto resource : {RLIMIT_FSIZE, RLIMIT_NOFILE}) {
    const auto underLimit = [&] {
      const rlimit none = {};
      return setrlimit(resource, &none) == 0 && Constant(Jit(), 6)() == 6;
    };
    EXPECT_EQ(statusOfChild(underLimit, [] {}), 0);
  }
}

TEST_F(Process, ExceptionsPassThrough) {
  const Function inner = module.define<int(int)>("inner");
  inner.setInlining(Inlining::Never);
  inner.call(module.bind("throwFromHost", &throwFromHost));
  inner.ret(inner.parameter(0));
  const Function outer = module.define<int(int)>("outer");
  outer.store(outer.parameter(0), outer.stackSlot(200));
  outer.ret(outer.call(inner, {1}) + outer.parameter(0));
  EXPECT_THROW(compile<int(int)>("outer")(1), std::range_error);
}

TEST_F(Process, CodeStaysUntilItsThreadLocalObjectsAreDestroyed) {
  module = jit.parse(R"(
    declare i32 @__cxa_thread_atexit(ptr, ptr, ptr)
    declare global @__dso_handle
    @number = thread_local global i32 5

    define internal void @destroy(ptr %result) {
      %own = G_THREAD_LOCAL @number
      %number:s32 = G_LOAD %own
      G_STORE %number, %result
      G_RETURN
    }
    define void @construct(ptr %result) {
      G_CALL @__cxa_thread_atexit(@destroy, %result, @__dso_handle)
      G_RETURN
    })");
  int result = 0;
  std::thread([&] {
    const Code code = valueOf(module.compile());
    valueOf(code.function<void(int*)>("construct"))(&result);
  }).join();
  EXPECT_EQ(result, 5);
}

TEST_F(Process, GdbStopsInTheCodeAndNamesItsFrames) {
  const tools::ProcessResult gdb = tools::runToSuccess(
      {"gdb", "-batch", "-nx", "-ex", "set breakpoint pending on", "-ex", "break inner", "-ex",
       "break throwFromHost", "-ex", "run", "-ex", "continue", "-ex", "backtrace", "--args",
       std::filesystem::read_symlink("/proc/self/exe"),
       "--gtest_filter=Process.ExceptionsPassThrough"});
  EXPECT_THAT(gdb.output, ContainsRegex("Breakpoint 1, [^\n]* in inner"));
  EXPECT_THAT(gdb.output, ContainsRegex("#1 [^\n]* in inner [^\n]*\n#2 [^\n]* in outer [^\n]*\n"
                                        "#3 [^\n]*ExceptionsPassThrough"));
}

TEST_F(Process, ThePerfMapNamesEachFunctionAtAnAddressOfItsOwn) {
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  const Jit profiled({.perfMap = true});
  void* const earlier = Constant(profiled, 1).address();
  void* const later = Constant(profiled, 3).address();
  const std::string map = tools::readFile(path);
  std::filesystem::remove(path);
  EXPECT_NE(earlier, later);
  std::ostringstream line;
  line << std::hex << reinterpret_cast<uintptr_t>(later) << " [0-9a-f]+ constant\n";
  EXPECT_THAT(map, ContainsRegex(line.str()));
}

}  // namespace
}  // namespace lathe
