// Marks for indirect branches, signed return addresses, and the note that tells a linker of them.

#include "tests/integration/plugin/cpu_test.h"

namespace lathe::tools {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class BranchProtection : public CpuTest {
 protected:
  static const char* flag() { return isArm() ? "-mbranch-protection=standard" : "-fcf-protection"; }
};
INSTANTIATE_TEST_SUITE_P(, BranchProtection, cpusThatRun(), nameOfCpu);

/// Every kind of indirect branch lands in it.
constexpr std::string_view kLibrary = R"(
#include <setjmp.h>
#define APART extern "C" [[gnu::noinline]]
APART int leaf(int x) { return x + 1; }
int (*volatile pointer)(int) = leaf;
APART int tail(int x) { return pointer(x); }
APART int table(int x) {
  switch (x) { case 0: return pointer(3) * 2; case 1: return pointer(5) - 9; case 2: return ~pointer(1);
               case 3: return pointer(7) ^ 4; case 4: return pointer(2) << 3; case 5: return 1; }
  return 0;
}
APART int label(int x) {
  static void* volatile const places[] = {&&first, &&second};
  goto *places[x];
first: return pointer(1);
second: return pointer(2) * 5;
}
APART void thrower(int x) { if (x) throw x; }
APART int pad(int x) { try { thrower(x); } catch (int caught) { return caught; } return 0; }
static jmp_buf back;
APART void leave() { longjmp(back, 6); }
APART int twice() { if (int code = setjmp(back)) return code; leave(); return 0; }
APART void* caller() { return __builtin_return_address(0); }
APART int isPlain() { return (unsigned long)caller() - (unsigned long)isPlain < 256; }
APART int all() { return tail(1) + table(4) + label(1) + pad(7) + twice() + isPlain(); }
)";

TEST_P(BranchProtection, AGuardedLibraryRuns) {
  const Words flags = isArm() ? Words{flag(), "-mbranch-protection=bti",
                                      "-mbranch-protection=bti+pac-ret+leaf+b-key"}
                              : Words{flag()};
  for (const std::string& each : flags) {
    // The system's start files have no note, and would turn the protection off.
    const std::string library =
        build("l.cpp", kLibrary, {each, "-shared", "-fPIC", "-nostartfiles"});
    EXPECT_THAT(tool("readelf", {"-n", library}), HasSubstr(isArm() ? "BTI" : "IBT, SHSTK"));
    const std::string program =
        build("p.c", "int all(void); int main(void) { return all(); }", {library});
    EXPECT_EQ(run({program}).status, 2 + 24 + 15 + 7 + 6 + 1) << each;
  }
}

TEST_P(BranchProtection, X86MarksEveryPlaceThatAnIndirectBranchReaches) {
  if (isArm()) GTEST_SKIP() << "The emulator enforces AArch64's marks.";
  const std::string object = build("l.cpp", kLibrary, {flag(), "-c"});
  const auto marksIn = [&](std::string_view function) {
    const std::string listing = listingOf(object, function);
    int count = 0;
    for (size_t at = 0; (at = listing.find("endbr64", at + 1)) != std::string::npos;) ++count;
    return count;
  };
  EXPECT_EQ(marksIn("leaf"), 1);
  EXPECT_EQ(marksIn("label"), 3);
  EXPECT_EQ(marksIn("pad"), 2);
  EXPECT_THAT(tool("objdump", {"--disassemble-symbols=table", object}), HasSubstr("3e ff e"))
      << "the jump lacks its notrack prefix";
  EXPECT_THAT(listingOf(object, "twice"), ContainsRegex("_setjmp[^\n]*\n[^\n]*endbr64"));
  EXPECT_THAT(
      listingOf(build("n.c", "__attribute__((nocf_check)) void f(void) {}", {flag(), "-c"}), "f"),
      Not(HasSubstr("endbr64")));
  EXPECT_THAT(refusalOf("int f(void** b) { __builtin_longjmp(b, 1); }", {flag()}),
              HasSubstr("not supported with -fcf-protection"));
}

TEST_P(BranchProtection, AnOverwrittenReturnAddressFaults) {
  if (!isArm()) GTEST_SKIP() << "Only AArch64 signs return addresses.";
  constexpr std::string_view kSource = R"(
    void _exit(int);
    void elsewhere(void) { _exit(5); }
    __attribute__((noinline)) void divert(void) {
      ((void* volatile*)__builtin_frame_address(0))[1] = elsewhere;
    }
    int main(void) { divert(); })";
  EXPECT_EQ(run({build("p.c", kSource, {})}).status, 5);
  EXPECT_GT(run({build("p.c", kSource, {"-mbranch-protection=pac-ret"})}).status, 128);
}

TEST_P(BranchProtection, WithoutTheFlagThereIsNoNote) {
  EXPECT_THAT(tool("readelf", {"-S", build("p.c", "void f(void) {}", {"-c"})}),
              Not(HasSubstr(".note.gnu.property")));
}

TEST_P(BranchProtection, JumpTablesCanBeTurnedOff) {
  const char* jump = isArm() ? "br\t" : "jmpq\t*";
  EXPECT_THAT(listingOf(build("l.cpp", kLibrary, {"-c"}), "table"), HasSubstr(jump));
  EXPECT_THAT(listingOf(build("l.cpp", kLibrary, {"-c", "-fno-jump-tables"}), "table"),
              Not(HasSubstr(jump)));
}

}  // namespace
}  // namespace lathe::tools
