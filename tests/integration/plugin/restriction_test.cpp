// What a function must not use or call, and what Lathe must refuse rather than drop.

#include "tests/integration/plugin/cpu_test.h"

namespace lathe::tools {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using Restrictions = CpuTest;
INSTANTIATE_TEST_SUITE_P(, Restrictions, cpusThatRun(), nameOfCpu);

constexpr std::string_view kBusy = R"(
#include <stdarg.h>
struct Big { long words[12]; };
long sink(long);
void take(struct Big, va_list*);
long f(struct Big* to, struct Big* from, long (*next)(void*, void*, void*, ...), ...) {
  va_list list;
  va_start(list, next);
  to[0] = *from;
  to[1] = (struct Big){0};
  take(*from, &list);
  long w[12];
  for (int i = 0; i < 12; ++i) w[i] = sink(from->words[i]);
  long sum = 0;
  for (int i = 0; i < 12; ++i) sum = sink(sum * w[i]) ^ w[11 - i];
  return sum;
}
long g(long (*next)(long)) { return next(1); }
)";

TEST_P(Restrictions, ReservedRegistersAreLeftAlone) {
  if (!isArm()) GTEST_SKIP() << "Only AArch64 has reserved registers.";
  const std::string registers = "[wx](9|10|20|21|28)[^0-9a-f]";
  const auto listing = [&](Words flags) {
    flags.emplace_back("-c");
    const std::string object = build("p.c", kBusy, flags);
    return listingOf(object, "f") + listingOf(object, "g");
  };
  EXPECT_THAT(listing({}), ContainsRegex("[ \t]" + registers));
  EXPECT_THAT(listing({"-ffixed-x9", "-ffixed-x10", "-ffixed-x20", "-ffixed-x21", "-ffixed-x28"}),
              Not(ContainsRegex("[ \t[]" + registers)));
  EXPECT_THAT(refusalOf(kBusy, {"-ffixed-x1"}), HasSubstr("needs x1, which is reserved"));
}

TEST_P(Restrictions, AsmMaySetAReservedRegisterForGood) {
  if (!isArm()) GTEST_SKIP() << "Only AArch64 has reserved registers.";
  const std::string program = build("p.c", R"(
    void _exit(int);
    __attribute__((noinline)) void set(long to) { register long x asm("x20") = to; asm volatile("nop" : : "r"(x)); }
    __attribute__((noinline)) long get(void) { register long x asm("x20"); asm volatile("nop" : "=r"(x)); return x; }
    volatile long wanted = 12;
    int main(void) { set(wanted); _exit(get()); })",
                                    {"-ffixed-x20"});
  EXPECT_EQ(run({program}).status, 12);
}

TEST_P(Restrictions, GeneralRegistersAloneDoForIntegerCode) {
  for (const char* flag : {"-mgeneral-regs-only", "-mno-implicit-float"}) {
    EXPECT_THAT(listingOf(build("p.c", kBusy, {flag, "-c"}), "f"),
                Not(ContainsRegex(isArm() ? "\t[qdv][0-9]" : "xmm")));
  }
  // With -mno-x87, clang itself would refuse the type.
  EXPECT_THAT(
      isArm()
          ? refusalOf("void f(float* p) { *p += 1; }", {"-march=armv8-a+nosimd", "-Xclang", "-w"})
          : refusalOf(R"([[gnu::target("no-x87")]] void f(long double* p) { *p += 1; })", {}),
      HasSubstr("turned off"));
}

TEST_P(Restrictions, AFunctionsOwnFeaturesReplaceTheCommandLines) {
  if (isArm()) {
    const std::string object = build("p.c", R"(
      __attribute__((target("nolse"))) int narrow(int* p) { return __atomic_fetch_add(p, 1, 0); }
      int wide(int* p) { return __atomic_fetch_add(p, 1, 0); })",
                                     {"-march=armv8.1-a", "-c"});
    EXPECT_THAT(listingOf(object, "narrow"), Not(HasSubstr("ldadd")));
    EXPECT_THAT(listingOf(object, "wide"), HasSubstr("ldadd"));
    return;
  }
  const std::string object = build("p.c", R"(
    __attribute__((target("no-sse4.2"))) float narrow(float x) { return x * x; }
    float wide(float x) { return x * x; })",
                                   {"-march=haswell", "-c"});
  EXPECT_THAT(listingOf(object, "narrow"), HasSubstr("\tmulss"));
  EXPECT_THAT(listingOf(object, "wide"), HasSubstr("\tvmulss"));
}

TEST_P(Restrictions, AMultiplyAddNeverFollowsALoadOnACortexA53) {
  if (!isArm()) GTEST_SKIP() << "The erratum is AArch64's.";
  constexpr std::string_view kSource = "long f(long a, long b, long* c) { return a * b + *c; }";
  EXPECT_THAT(listingOf(build("p.c", kSource, {"-c"}), "f"), Not(HasSubstr("nop")));
  EXPECT_THAT(listingOf(build("p.c", kSource, {"-c", "-mfix-cortex-a53-835769"}), "f"),
              ContainsRegex("nop\n[^\n]*madd"));
}

TEST_P(Restrictions, ABannedCallIsReportedOnlyIfItSurvives) {
  constexpr std::string_view kBans = R"(
    void never(void) __attribute__((error("too large")));
    void rarely(void) __attribute__((warning("rather large")));)";
  EXPECT_THAT(refusalOf(concat(kBans, "void f(int n) { if (n) never(); }"), {}),
              HasSubstr("the call of 'never' is forbidden: too large"));
  EXPECT_THAT(refusalOf(concat(kBans, "void f(void) { rarely(); }"), {"-Werror=attribute-warning"}),
              HasSubstr("'warning' attribute: rather large"));
  build(
      "p.c",
      concat(kBans,
             "void* p = never; void f(int n) { if (__builtin_constant_p(n)) never(); rarely(); }"),
      {"-O0", "-c"});
}

TEST_P(Restrictions, ATrapCallsTheFunctionThatItNames) {
  const std::string program = build("p.c", R"(
    void _exit(int);
    void stop(void) { _exit(9); }
    int main(void) { __builtin_trap(); })",
                                    {"-ftrap-function=stop"});
  EXPECT_EQ(run({program}).status, 9);
}

TEST_P(Restrictions, WhatLatheLacksIsRefusedByName) {
  std::vector<std::pair<std::string, std::string>> cases = {
      {"-fzero-call-used-regs=used", "zero-call-used-regs"},
      {"-mspeculative-load-hardening", "speculative_load_hardening"},
      {"-mharden-sls=all", "harden-sls-"},
      {"-fpatchable-function-entry=1", "patchable-function-entry"},
      {"-fsanitize=kcfi", "kcfi"},
      {"-fexperimental-sanitize-metadata=covered", "pcsections"},
      {"-fstack-size-section", "EmitStackSizeSection"},
      {"-finstrument-functions-after-inlining", "instrument-function-e"}};
  if (isArm()) {
    cases.insert(cases.end(), {{"-mstrict-align", "strict-align"},
                               {"-mtp=el1", "tpidr-el1"},
                               {"-fcall-saved-x9", "call-saved-x9"},
                               {"-mbranch-protection=pac-ret+pc", "branch-protection-pauth-lr"}});
  } else {
    cases.insert(cases.end(), {{"-mretpoline", "retpoline"},
                               {"-mlvi-hardening", "lvi-"},
                               {"-mfunction-return=thunk-extern", "thunk_extern"},
                               {"-mcmodel=large", "Code Model"}});
  }
  for (const auto& [flag, name] : cases) {
    EXPECT_THAT(refusalOf("int f(int (*g)(void)) { return g() + 1; }", {flag}),
                ContainsRegex("error: lathe: .*" + name));
  }
}

}  // namespace
}  // namespace lathe::tools
