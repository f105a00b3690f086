// What linkers and tools read from an object's sections, seen through the programs that they make.

#include <csignal>

#include "tests/integration/plugin/cpu_test.h"

namespace lathe::tools {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using Sections = CpuTest;
INSTANTIATE_TEST_SUITE_P(, Sections, cpusThatRun(), nameOfCpu);

constexpr const char* kCollect = "-Wl,--gc-sections";

TEST_P(Sections, NamedOnesAllowOnlyWhatTheirContentsNeed) {
  const std::string object = build("p.c", R"(
    #define IN(name) __attribute__((section(name)))
    IN("table") const int table = 1;
    IN("pointers") const int* const pointer = &table;
    IN("state") int state;
    IN(".bss.mine") int zero;
    IN(".bssy") int lookalike;
    IN(".text") const char stub[4] = {1};
    IN(".note.mine") const int note[3] = {0, 0, 7};
    void f(void) {}
    IN(".preinit_array") void (*early)(void) = f;
    #pragma clang section data="by_pragma" rodata="ro_by_pragma"
    int variable = 3;
    const int constant = 4;
    #pragma comment(lib, "m"))",
                                   {"-c"});
  const std::string sections = tool("readelf", {"-SW", object});
  for (const char* row :
       {"table +PROGBITS[ 0-9a-f]+ A ", "pointers +PROGBITS[ 0-9a-f]+ WA ",
        "state +PROGBITS[ 0-9a-f]+ WA ", "bss.mine +NOBITS", "bssy +PROGBITS",
        "note.mine +NOTE[ 0-9a-f]+ A ", "preinit_array +PREINIT_ARRAY",
        " by_pragma +PROGBITS[ 0-9a-f]+ WA ", "ro_by_pragma +PROGBITS[ 0-9a-f]+ A ",
        "deplibs +LLVM_DEPENDENT_LIBRARIES"}) {
    EXPECT_THAT(sections, ContainsRegex(row));
  }
  EXPECT_THAT(sections, Not(ContainsRegex(" .text +PROGBITS[ 0-9a-f]+ W")));
}

TEST_P(Sections, AConstantInANamedSectionCannotBeWrittenInTheJit) {
  if (isArm()) GTEST_SKIP() << "The JIT runs this machine's code.";
  const std::string ir = file("p.ll", R"(
    @limit = constant i32 1, section "policy"
    @count = global i32 0
    define i32 @main() {
      store volatile i32 2, ptr @count
      store volatile i32 2, ptr @limit
      ret i32 0
    })");
  EXPECT_EQ(lathe({"run", ir}).status, 128 + SIGSEGV);
}

TEST_P(Sections, TheLinkerKeepsWhatIsRetainedAndDropsTheRest) {
  constexpr std::string_view kSource = R"(
    __attribute__((used, retain, section("kept"))) static const int entry = 9;
    __attribute__((used, retain)) static void keptFunction(void) {}
    void missing(void);
    void unusedFunction(void) { missing(); }
    void (*unusedData)(void) = missing;
    extern const int __start_kept[] __attribute__((weak));
    int used = 1;
    int main(void) { return __start_kept[0] + used; })";
  for (const char* linker : {"-fuse-ld=lld", "-fuse-ld=bfd"}) {
    const std::string program =
        build("p.c", kSource, {linker, kCollect, "-ffunction-sections", "-fdata-sections"});
    EXPECT_EQ(run({program}).status, 10);
    EXPECT_THAT(tool("nm", {program}),
                testing::AllOf(HasSubstr("keptFunction"), Not(HasSubstr("unused"))));
  }
}

TEST_P(Sections, AnAssociatedSectionLivesAndDiesWithItsOwner) {
  const std::string program = build("p.ll", R"(
    @live = global i32 0, section "first"
    @dead = global i32 0, section "second"
    @aboutLive = internal constant i32 1, section "about", !associated !{ptr @live}
    @aboutDead = internal constant i32 2, section "about", !associated !{ptr @dead}
    @llvm.compiler.used = appending global [2 x ptr] [ptr @aboutLive, ptr @aboutDead], section "llvm.metadata"
    define i32 @main() {
      %x = load volatile i32, ptr @live
      ret i32 %x
    })",
                                    {kCollect});
  EXPECT_THAT(tool("nm", {program}),
              testing::AllOf(HasSubstr("aboutLive"), Not(HasSubstr("aboutDead"))));
}

TEST_P(Sections, AKeyedConstructorRunsOnceForAllCopies) {
  constexpr std::string_view kShared = R"(
    $count = comdat any
    @count = linkonce_odr global i32 0, comdat
    @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @step, ptr @count }]
    define internal void @step() comdat($count) {
      atomicrmw add ptr @count, i32 1 monotonic
      ret void
    })";
  const std::string other = file("other.ll", kShared);
  const std::string main = concat(kShared, R"(
    define i32 @main() {
      %x = load volatile i32, ptr @count
      ret i32 %x
    })");
  EXPECT_EQ(run({build("p.ll", main, {other, "-O0"})}).status, 1);
  if (!isArm()) EXPECT_EQ(lathe({"run", pathOf("p.ll"), other}).status, 1);
}

TEST_P(Sections, ALibraryWithoutInterpositionUsesItsOwnDefinitions) {
  const std::string library = build("l.c", R"(
    static volatile int value = 4;
    __attribute__((noinline)) int inner(void) { return value; }
    int outer(void) { int (*volatile pointer)(void) = inner; return inner() + pointer(); })",
                                    {"-fPIC", "-fno-semantic-interposition", "-shared"});
  const std::string program = build("p.c", R"(
    int outer(void);
    int inner(void) { return 100; }
    int main(void) { return outer(); })",
                                    {library});
  EXPECT_EQ(run({program}).status, 8);
}

TEST_P(Sections, NoPltCallsThroughTheGot) {
  const std::string object =
      build("p.c", "int g(void); int f(void) { return g() + 1; }", {"-c", "-fno-plt"});
  EXPECT_THAT(listingOf(object, "f"), HasSubstr("GOT"));
}

TEST_P(Sections, ThreadLocalsAreEmulatedIfAsked) {
  const std::string program =
      build("p.c", "__thread int x = 4; int main(void) { return ++x; }", {"-femulated-tls"});
  EXPECT_THAT(tool("nm", {program}), HasSubstr("__emutls_v.x"));
  EXPECT_EQ(run({program}).status, 5);
}

TEST_P(Sections, ModuleAsmKeepsItsNotesAndUnwindTables) {
  const std::string object = build("p.c", R"(
    asm(".pushsection .note.mine,\"a\",%note; .long 0, 0, 7; .popsection\n"
        "bare: .cfi_startproc; ret; .cfi_endproc");)",
                                   {"-c"});
  EXPECT_THAT(tool("readelf", {"-SW", object}), ContainsRegex("note.mine +NOTE"));
  EXPECT_THAT(tool("dwarfdump", {"--eh-frame", object}), HasSubstr("FDE"));
}

/// Clang's runtime libraries are installed for this machine only.
using Instrumented = CpuTest;
INSTANTIATE_TEST_SUITE_P(, Instrumented, testing::Values("x86_64"), nameOfCpu);

TEST_P(Instrumented, AddressSanitizerKnowsTheGlobals) {
  const std::string other =
      file("other.cpp", "inline char shared[5]; char* get() { return shared; }");
  const std::string program = build("p.cpp", R"(
    inline char shared[5];
    static char own[7];
    char* get();
    int main(int count, char** words) { return ((volatile char*)(count > 2 ? get() : own))[*words[1] - '0'] + *shared; })",
                                    {other, "-fsanitize=address", kCollect});
  EXPECT_EQ(run({program, "6"}).status, 0);
  EXPECT_THAT(run({program, "7"}).errors, HasSubstr("global-buffer-overflow"));
}

TEST_P(Instrumented, TheFunctionSanitizerKnowsTheTypes) {
  const std::string program = build("p.cpp", R"(
    void takesNothing() {}
    void (*volatile wrong)(int) = (void (*)(int))takesNothing;
    int main() { wrong(1); })",
                                    {"-fsanitize=function"});
  EXPECT_THAT(run({program}).errors, HasSubstr("through pointer to incorrect function type"));
}

TEST_P(Instrumented, CoverageCountsAnInlineFunctionOnce) {
  const std::string shared =
      "inline __attribute__((noinline)) int shared(int x) { return x + 1; }\n";
  const std::string other = file("other.cpp", shared + "int other(int x) { return shared(x); }");
  const std::string raw = pathOf("raw");
  const std::string merged = pathOf("merged");
  const std::string program =
      build("p.cpp", shared + "int other(int); int main() { return shared(other(-2)); }",
            {other, "-fprofile-instr-generate=" + raw, "-fcoverage-mapping", kCollect});
  ASSERT_EQ(run({program}).status, 0);
  tool("profdata", {"merge", raw, "-o", merged});
  EXPECT_THAT(tool("profdata", {"show", "--function=shared", merged}),
              HasSubstr("Function count: 2\n"));
  EXPECT_THAT(tool("cov", {"show", program, "-instr-profile=" + merged}),
              HasSubstr("1|int other(int x)"));
}

TEST_P(Instrumented, AFuzzerFindsItsCounters) {
  const std::string program = build("p.c", R"(
    static long counters, places;
    __attribute__((no_sanitize("coverage"))) void __sanitizer_cov_8bit_counters_init(char* a, char* b) { counters = b - a; }
    __attribute__((no_sanitize("coverage"))) void __sanitizer_cov_pcs_init(long* a, long* b) { places = (b - a) / 2; }
    int main(void) { return counters == 0 || counters != places; })",
                                    {"-fsanitize-coverage=inline-8bit-counters,pc-table",
                                     "-fno-sanitize-link-runtime", kCollect});
  EXPECT_EQ(run({program}).status, 0);
}

}  // namespace
}  // namespace lathe::tools
