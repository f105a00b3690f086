// When memory or the disk runs out, the caller gets an error, earlier code keeps running, and the
// Jit works again once there is room.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include <lathe/runtime.h>

#include "tests/integration/api/api_test.h"
#include "tests/sanitizers.h"
#include "tools/common/files.h"

namespace {

/// Has the allocations of this thread fail from the one numbered `first` to before `end`.
struct Shortage {
  size_t first = 0;
  size_t end = 0;
  size_t count = 0;

  bool strikes() {
    const size_t number = count++;
    return number >= first && number < end;
  }
};

thread_local Shortage shortage;

}  // namespace

#if !LATHE_IS_SANITIZED
// These stand in for glibc's, and so reach the C++ library, the unwinder and asmjit too.
extern "C" {
void* realMalloc(size_t size) __asm__("__libc_malloc");
void* realRealloc(void* ptr, size_t size) __asm__("__libc_realloc");

void* malloc(size_t size) noexcept { return shortage.strikes() ? nullptr : realMalloc(size); }
void* realloc(void* ptr, size_t size) noexcept {
  return shortage.strikes() ? nullptr : realRealloc(ptr, size);
}
}
#endif

namespace lathe {
namespace {

using testing::AnyOf;
using testing::ContainsRegex;
using testing::HasSubstr;

/// Lowers a limit of this process for as long as it lives.
class Limit {
 public:
  Limit(int resource, rlim_t most) : resource_(resource) {
    getrlimit(resource, &before_);
    const rlimit lower = {most, before_.rlim_max};
    setrlimit(resource, &lower);
  }
  ~Limit() { setrlimit(resource_, &before_); }
  Limit(const Limit&) = delete;
  Limit& operator=(const Limit&) = delete;

 private:
  int resource_;
  rlimit before_ = {};
};

/// From now on the system gives this thread no executable pages. False if it cannot be told so.
bool refuseExecutablePages() {
  std::array<sock_filter, 7> steps = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOMEM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter = {steps.size(), steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

Expected<Code> constant(const Jit& jit, int number) {
  Module module = jit.createModule();
  module.define<int()>("f").ret(number);
  return module.compile();
}

int run(const Expected<Code>& code) {
  if (!code) throw std::logic_error(code.error().message);
  return valueOf(code->function<int()>("f"))();
}

/// A loop, a switch, calls and data, parsed and built. Its `f` gives 70. It takes the C API where
/// the C++ one would allocate.
Module busyModule(const Jit& jit, const std::string& target = "") {
  Module module = jit.parse(R"(
    @step = global double 2.5
    define i32 @scale(i32 %n) {
      %x:double = G_SITOFP %n
      %step:double = G_LOAD @step
      %y = G_FMUL %x, %step
      %z = G_FADD %y, 0.25
      %r:i32 = G_FPTOSI %z
      G_RETURN %r
    })",
                            target);
  const Function f = module.define<int()>("f");
  const Variable count = f.variable(Type::I32);
  const Variable total = f.variable(Type::I32);
  const Block test = f.block();
  const Block next = f.block();
  const Block done = f.block();
  std::array<Case, 8> cases;
  for (int at = 0; at < std::ssize(cases); ++at) cases[at] = {at, f.block()};
  f.jump(test);
  f.setBlock(test);
  latheSwitch(f.handle(), f.get(count).handle, cases.data(), cases.size(), done);
  for (const auto& [number, block] : cases) {
    f.setBlock(block);
    f.set(total, total + number);
    f.jump(next);
  }
  f.setBlock(next);
  f.set(count, count + 1);
  f.jump(test);
  f.setBlock(done);
  const Symbol scale = module.declare<int(int)>("scale");
  const LatheValue argument = f.get(total).handle;
  f.ret(Value{f.handle(), latheCall(f.handle(), scale, &argument, 1)});
  return module;
}

TEST(Exhaustion, OfTheHeapAtEachAllocation) {
  if (LATHE_IS_SANITIZED) GTEST_SKIP() << "the sanitizer has its own malloc";
  const Expected<Code> earlier = constant(Jit(), 1);
  const std::string object = valueOf(busyModule(Jit()).emitObject());
  for (const bool isLasting : {false, true}) {
    size_t first = 0;
    for (bool hasStruck = true; hasStruck; ++first) {
      SCOPED_TRACE(testing::Message() << "allocation " << first << (isLasting ? " on" : ""));
      const Jit jit;
      shortage = {first, isLasting ? SIZE_MAX : first + 1};
      const Expected<Code> code = busyModule(jit).compile();
      hasStruck = std::exchange(shortage, {}).count > first;

      if (code || !hasStruck) {
        ASSERT_EQ(run(code), 70);
      } else {
        ASSERT_THAT(code.error().message, AnyOf(HasSubstr("out of memory"), "the module is null"));
      }
      ASSERT_EQ(run(earlier), 1);
      ASSERT_TRUE(valueOf(busyModule(jit).emitObject()) == object);
      ASSERT_EQ(run(busyModule(jit).compile()), 70);
    }
    EXPECT_GT(first, 100);
  }
}

TEST(Exhaustion, OfTheHeapNeverGivesAWrongObject) {
  if (LATHE_IS_SANITIZED) GTEST_SKIP() << "the sanitizer has its own malloc";
  for (const std::string target : {"x86_64", "aarch64"}) {
    const std::string object = valueOf(busyModule(Jit(), target).emitObject());
    bool hasStruck = true;
    for (size_t first = 0; hasStruck; ++first) {
      const Jit jit;
      const void* bytes = nullptr;
      size_t size = 0;
      shortage = {first, first + 1};
      const Module module = busyModule(jit, target);
      latheErrorFree(latheModuleEmitObject(module.handle(), &bytes, &size));
      hasStruck = std::exchange(shortage, {}).count > first;
      if (hasStruck && module.check()) continue;
      ASSERT_TRUE(std::string_view(static_cast<const char*>(bytes), size) == object)
          << target << ", allocation " << first;
    }
  }
}

TEST(Exhaustion, OfTheAddressSpace) {
  if (LATHE_IS_SANITIZED) GTEST_SKIP() << "the sanitizer needs addresses of its own";
  const Jit jit;
  const Expected<Code> earlier = constant(jit, 1);
  std::vector<Expected<Code>> codes;
  codes.reserve(100'000);
  {
    const rlim_t inUse = std::stoull(tools::readFile("/proc/self/statm")) * getpagesize();
    const Limit limit(RLIMIT_AS, inUse + (1 << 20));
    try {
      while (codes.size() < codes.capacity() && codes.emplace_back(constant(jit, 2))) continue;
    } catch (const std::bad_alloc&) {
      // There was no room for the client's copy of the message.
      codes.emplace_back(Failure{"out of memory"});
    }
  }
  EXPECT_THAT(codes.back().error().message,
              AnyOf(HasSubstr("out of memory"), HasSubstr("cannot map"), "the module is null"));
  EXPECT_EQ(run(earlier), 1);
  EXPECT_EQ(run(codes.front()), 2);
  EXPECT_EQ(run(constant(jit, 3)), 3);
  while (!codes.empty()) codes.pop_back();
}

int four() { return 4; }

TEST(Exhaustion, OfExecutablePages) {
  const Jit jit;
  // It is too large for pages that are executable already.
  const auto compileLarge = [&] {
    Module module = jit.createModule();
    const Function f = module.define<int()>("f");
    f.ret(patchPoint<int()>(f, {.target = reinterpret_cast<const void*>(&four)}, {}));
    module.addConstant("", nullptr, 2 << 20);
    return module.compile();
  };
  const Expected<Code> earlier = compileLarge();
  bool isRefused = false;
  std::thread([&] {
    isRefused = refuseExecutablePages();
    if (!isRefused) return;
    EXPECT_THAT(compileLarge().error().message, HasSubstr("Cannot allocate memory"));
    EXPECT_THAT(sitesOf(*earlier).at(0).patchCall(nullptr).value_or(Failure()).message,
                HasSubstr("cannot patch"));
    EXPECT_EQ(run(earlier), 4);
  }).join();
  if (!isRefused) GTEST_SKIP() << "the system has no seccomp";
  EXPECT_EQ(run(compileLarge()), 4);
}

TEST(Exhaustion, OfRoomForThePerfMap) {
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  std::filesystem::remove(path);
  const Jit jit({.perfMap = true});
  const Expected<Code> earlier = constant(jit, 1);
  for (const size_t room : {0, 5}) {
    const Expected<Code> refused = [&] {
      const Limit limit(RLIMIT_FSIZE, std::filesystem::file_size(path) + room);
      return constant(jit, 2);
    }();
    EXPECT_EQ(refused.error().message, "cannot write " + path + ": File too large");
  }
  EXPECT_EQ(run(earlier), 1);
  EXPECT_EQ(run(constant(jit, 3)), 3);
  EXPECT_THAT(tools::readFile(path), ContainsRegex("^([0-9a-f]+ [0-9a-f]+ f\n){2}$"));
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace lathe
