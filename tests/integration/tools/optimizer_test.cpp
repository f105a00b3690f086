// What the optimiser may and may not assume of symbols, flags and old text.

#include "support/error.h"
#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Optimizer : public ToolTest {
 protected:
  static std::string optimized(const std::string& text, const std::string& level = "-O2") {
    const ProcessResult result = lathe(
        {"compile", "-", "--verify", "--target=x86_64", level, "--stop-after=optimize"}, text);
    EXPECT_EQ(result.status, 0) << result.errors;
    return result.output;
  }

  /// IR in which `caller` calls `callee`.
  static std::string pair(std::string_view linkage, std::string_view attributes = "",
                          std::string_view callerAttributes = "") {
    return concat("define ", linkage, " i32 @callee(i32 %x) ", attributes, " {\n  ret i32 %x\n}\n",
                  "define i32 @caller(i32 %x) ", callerAttributes,
                  " {\n  %y = call i32 @callee(i32 %x)\n  ret i32 %y\n}\n");
  }

  static bool keepsCall(const std::string& text, const std::string& level = "-O2") {
    return optimized(text, level).find("G_CALL") != std::string::npos;
  }
};

TEST_F(Optimizer, InlinesOnlyWhatCannotBeOverriddenByOtherCode) {
  for (const char* linkage : {"internal", "", "linkonce_odr", "weak_odr", "available_externally"})
    EXPECT_FALSE(keepsCall(pair(linkage))) << linkage;
  for (const char* linkage : {"weak", "linkonce"}) EXPECT_TRUE(keepsCall(pair(linkage))) << linkage;
  const std::string interposition =
      "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"SemanticInterposition\", i32 1}\n";
  EXPECT_TRUE(keepsCall(pair("") + interposition));
  EXPECT_FALSE(keepsCall(pair("dso_local") + interposition));
}

TEST_F(Optimizer, LeavesAnExportedFunctionOfMirTextToTheDynamicLinker) {
  const auto text = [](const char* linkage) {
    return concat("define ", linkage, " i32 @callee() {\n G_RETURN 1\n}\n",
                  "define i32 @caller() {\n %x = G_CALL @callee()\n G_RETURN %x\n}\n");
  };
  EXPECT_TRUE(keepsCall(text("")));
  for (const char* linkage : {"odr", "hidden", "internal"})
    EXPECT_FALSE(keepsCall(text(linkage))) << linkage;
}

TEST_F(Optimizer, HonoursAttributesOfInlining) {
  EXPECT_TRUE(keepsCall(pair("internal", "noinline")));
  EXPECT_TRUE(keepsCall(pair("internal", "", "noinline optnone")));
  EXPECT_TRUE(keepsCall(pair("internal"), "-O1"));
  for (const char* level : {"-O0", "-O1", "-O2"}) {
    for (const char* linkage : {"internal", "available_externally"})
      EXPECT_THAT(optimized(pair(linkage, "alwaysinline"), level),
                  Not(HasSubstr("define" + concat(" ", linkage))))
          << level;
    EXPECT_FALSE(keepsCall(pair("available_externally", "alwaysinline"), level)) << level;
  }
}

TEST_F(Optimizer, KeepsFeaturesAndProtectionsWithTheirFunction) {
  const char* const avx = R"("target-features"="+avx2")";
  EXPECT_TRUE(keepsCall(pair("internal", avx)));
  EXPECT_FALSE(keepsCall(pair("internal", "", avx)));
  EXPECT_TRUE(keepsCall(pair("internal", "sspreq")));
  EXPECT_THAT(optimized(pair("internal", "sspreq alwaysinline")),
              HasSubstr("@caller(i32 %0) sspreq"));
}

TEST_F(Optimizer, AddsNoLargeBufferToEachLevelOfARecursion) {
  EXPECT_THAT(optimized(R"(
    declare void @fill(ptr)
    define internal void @report() {
      %buffer = alloca [4000 x i8]
      call void @fill(ptr %buffer)
      ret void
    }
    define void @walk() noinline {
      call void @report()
      call void @walk()
      call void @fill(ptr null)
      ret void
    })"),
              HasSubstr("G_CALL void @report()"));
}

TEST_F(Optimizer, LetsTheCopiesOfInlinedArgumentsShareTheirMemory) {
  const std::string text = optimized(R"(
    declare void @fill(ptr)
    define internal void @take(ptr byval([3600 x i8]) %copy) {
      call void @fill(ptr %copy)
      ret void
    }
    define void @give(ptr %original) {
      call void @take(ptr byval([3600 x i8]) %original)
      call void @take(ptr byval([3600 x i8]) %original)
      ret void
    })");
  EXPECT_THAT(text, testing::ContainsRegex("G_LIFETIME_END %stack.0.*G_LIFETIME_START %stack.1"));
}

TEST_F(Optimizer, KeepsTheStackExecutableForAnInlinedTrampoline) {
  const ProcessResult result = lathe({"compile", "-", "--target=x86_64", "-o", pathOf("a.o")}, R"(
    declare void @nested(ptr nest)
    declare void @use(ptr)
    define internal void @make() alwaysinline {
      %trampoline = alloca [32 x i8], align 16
      call void @llvm.init.trampoline(ptr %trampoline, ptr @nested, ptr null)
      call void @use(ptr %trampoline)
      ret void
    }
    define void @caller() { call void @make()  ret void })");
  ASSERT_EQ(result.status, 0);
  EXPECT_THAT(runToSuccess({LATHE_LLVM_TOOLS "/llvm-readelf", "-S", pathOf("a.o")}).output,
              testing::ContainsRegex("GNU-stack[^\n]* X "));
}

TEST_F(Optimizer, DropsAFunctionOnlyIfNothingNeedsIt) {
  const std::string text = optimized(R"(
    module asm ".quad in_module_asm"
    @table = global ptr @in_data
    @llvm.compiler.used = appending global [1 x ptr] [ptr @marked_used], section "llvm.metadata"
    $group = comdat any
    @guard = linkonce_odr global i8 0, comdat($group)
    define linkonce_odr void @group() comdat { ret void }
    define internal void @in_module_asm() { ret void }
    define internal void @in_inline_asm() { ret void }
    define internal void @in_data() { ret void }
    define internal void @marked_used() { ret void }
    define internal void @address_taken() { ret void }
    define linkonce_odr void @only_dead_code_calls() noinline { ret void }
    define internal void @only_itself_calls() {
      call void @only_itself_calls()
      ret void
    }
    define ptr @root() {
      call void @in_inline_asm()
      call void asm sideeffect "call in_inline_asm", ""()
      br i1 false, label %dead, label %done
    dead:
      call void @only_dead_code_calls()
      br label %done
    done:
      ret ptr @address_taken
    })");
  for (const char* kept :
       {"group", "in_module_asm", "in_inline_asm", "in_data", "marked_used", "address_taken"})
    EXPECT_THAT(text, HasSubstr(concat("void @", kept, "()")));
  EXPECT_THAT(text, Not(HasSubstr("@only_")));
}

TEST_F(Optimizer, KnowsTheCLibraryUnlessToldOtherwise) {
  const auto text = [](const char* onCall, const char* onCaller) {
    return concat("declare double @fabs(double)\ndefine double @f(double %x) ", onCaller,
                  " {\n  %y = call double @fabs(double %x) ", onCall, "\n  ret double %y\n}\n");
  };
  EXPECT_FALSE(keepsCall(text("", "")));
  EXPECT_TRUE(keepsCall(text("nobuiltin", "")));
  EXPECT_TRUE(keepsCall(text("", "\"no-builtins\"")));
}

TEST_F(Optimizer, TextOfVersionOneKeepsItsMeaning) {
  const std::string body = R"(
    declare double @fabs(double)
    define i64 @f(i32 %x, double %y) {
      %z = G_CALL @fabs(%y)
      G_STORE %z, ptr 4096
      %sum = nsw G_ADD %x, 1
      %wide:s64 = G_SEXT %sum
      G_RETURN %wide
    })";
  for (const char* header : {"", "mir 1"})
    EXPECT_THAT(
        optimized(header + body),
        AllOf(Not(HasSubstr("nsw")), HasSubstr("declare nobuiltin @fabs"), HasSubstr("G_CALL")));
  EXPECT_THAT(optimized("mir 2" + body),
              AllOf(HasSubstr("(s64) = nsw G_ADD"), HasSubstr("G_FABS")));
}

TEST_F(Optimizer, LeavesFloatsAloneWhereTheEnvironmentMayChange) {
  const std::string third = "define double @f() {\n %x = G_FDIV double 1.0, 3.0\n G_RETURN %x\n}\n";
  EXPECT_THAT(optimized(third), Not(HasSubstr("G_FDIV")));
  EXPECT_THAT(optimized("declare i32 @fesetround(i32)\n" + third), HasSubstr("G_FDIV"));
}

TEST_F(Optimizer, SpendsNothingOnWhatLlvmHasOptimisedButSeesANaiveFunctionBesideIt) {
  const std::string text = optimized(R"(
    define i32 @done(i32 %x) local_unnamed_addr {
      %y = sub i32 %x, %x
      ret i32 %y
    }
    define i32 @naive(i32 %x) {
      %y = xor i32 %x, %x
      ret i32 %y
    })");
  EXPECT_THAT(text, AllOf(HasSubstr("G_SUB"), Not(HasSubstr("G_XOR"))));
}

}  // namespace
}  // namespace lathe::tools
