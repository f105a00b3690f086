// Canaries: which functions get one, where it lies, and that every way out checks it.

#include "tests/integration/plugin/cpu_test.h"

namespace lathe::tools {
namespace {

using testing::HasSubstr;
using testing::Not;

using StackProtector = CpuTest;
INSTANTIATE_TEST_SUITE_P(, StackProtector, cpusThatRun(), nameOfCpu);

constexpr int kCaught = 77;

/// `./program WAY BYTES` writes so many bytes to an array of 16, and leaves that way.
constexpr std::string_view kOverruns = R"(
extern "C" {
int atoi(const char*);
[[noreturn]] void _exit(int);
void __stack_chk_fail() { _exit(77); }
}
[[gnu::noinline]] void fill(volatile char* to, int bytes) { while (bytes--) to[bytes] = 0x55; }
[[gnu::noinline]] int last(int bytes) { asm volatile("" : "+r"(bytes)); return bytes < 0; }
[[gnu::noinline]] int returns(int bytes) { char array[16]; fill(array, bytes); return 0; }
[[gnu::noinline]] int jumps(int bytes) {
  { char array[16]; fill(array, bytes); }
  [[clang::musttail]] return last(bytes);
}
[[gnu::noinline]] int throws(int bytes) { char array[16]; fill(array, bytes); throw 1; }
[[gnu::noinline]] int allocates(int bytes) {
  char array[16];
  fill((char*)__builtin_alloca(bytes), 1);
  fill(array, bytes);
  return 0;
}
[[gnu::noinline]] int neighbours(int bytes) {
  long before = 1; char array[16]; char small[4] = {}; long after = 2;
  fill((char*)&before, 0); fill((char*)&after, 0); fill(small, 0);
  fill(array, bytes);
  if (before != 1 || after != 2 || small[0] != 0) _exit(1);
  return 0;
}
int (*ways[])(int) = {returns, jumps, throws, allocates, neighbours};
int main(int, char** words) { try { return ways[atoi(words[1])](atoi(words[2])); } catch (int) { return 0; } }
)";

TEST_P(StackProtector, CatchesTheFirstBytePastAnArrayOnEveryWayOut) {
  for (const char* level : {"-O0", "-O2"}) {
    const std::string program = build("p.cpp", kOverruns, {level, "-fstack-protector-strong"});
    for (const char* way : {"0", "1", "2", "3", "4"}) {
      EXPECT_EQ(run({program, way, "16"}).status, 0) << level << ' ' << way;
      EXPECT_EQ(run({program, way, "24"}).status, kCaught) << level << ' ' << way;
    }
  }
}

TEST_P(StackProtector, WorksInTheJit) {
  if (isArm()) GTEST_SKIP() << "The JIT runs this machine's code.";
  const std::string ir =
      build("p.cpp", kOverruns, {"-fstack-protector-strong", "-c", "-emit-llvm"});
  EXPECT_EQ(lathe({"run", ir, "--", "0", "16"}).status, 0);
  EXPECT_EQ(lathe({"run", ir, "--", "0", "24"}).status, kCaught);
}

TEST_P(StackProtector, EachLevelChoosesItsFunctions) {
  constexpr std::string_view kSource = R"(
    void use(void*);
    void text(void) { struct { int n; char bytes[8]; } s; use(&s); }
    void dynamic(int n) { use(__builtin_alloca(n)); }
    void numbers(void) { int a[8]; use(a); }
    void scalar(void) { int x; use(&x); }
    void plain(void) { volatile int x = 1; use(0); x = 2; }
    __attribute__((no_stack_protector)) void exempt(void) { char a[64]; use(a); })";
  const Words functions = {"text", "dynamic", "numbers", "scalar", "plain", "exempt"};
  for (const auto& [flag, count] : {std::pair("-fstack-protector", 2U),
                                    {"-fstack-protector-strong", 4U},
                                    {"-fstack-protector-all", 5U}}) {
    const std::string object = build("p.c", kSource, {flag, "-c"});
    for (size_t at = 0; at < functions.size(); ++at) {
      EXPECT_EQ(listingOf(object, functions[at]).find("__stack_chk_fail") != std::string::npos,
                at < count)
          << flag << ' ' << functions[at];
    }
  }
}

TEST_P(StackProtector, FindsTheGuardWhereItIsTold) {
  const auto listing = [&](Words flags) {
    flags.insert(flags.end(), {"-fstack-protector-all", "-c"});
    return listingOf(build("p.c", "void f(void) {}", flags), "f");
  };
  EXPECT_THAT(listing({}), HasSubstr(isArm() ? "__stack_chk_guard" : "%fs:0x28"));
  EXPECT_THAT(listing({"-mstack-protector-guard=global"}), HasSubstr("__stack_chk_guard"));
  EXPECT_THAT(listing({concat("--target=", GetParam(), "-freebsd")}),
              HasSubstr("__stack_chk_guard"));
  EXPECT_THAT(listing({concat("--target=", GetParam(), "-linux-android")}),
              Not(HasSubstr("__stack_chk_guard")));
  if (isArm()) return;
  EXPECT_THAT(listing({"-mstack-protector-guard-offset=64"}), HasSubstr("%fs:0x40"));
  EXPECT_THAT(
      refusalOf("void f(void) {}", {"-fstack-protector-all", "-mstack-protector-guard-reg=gs"}),
      HasSubstr("stack-protector-guard-reg \"gs\" is not supported"));
}

}  // namespace
}  // namespace lathe::tools
