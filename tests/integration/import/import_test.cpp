// LLVM's MIR as input: that its bodies count, and what the command says of those it cannot take.

#include "support/error.h"
#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

using testing::HasSubstr;

constexpr const char* kLlc = LATHE_LLVM_TOOLS "/llc";

constexpr std::string_view kAnswer = R"(--- |
  target triple = "x86_64-linux-gnu"
  define i32 @main() {
    ret i32 1
  }
...
---
name: main
body: |
  bb.0:
    %0:_(s32) = G_CONSTANT i32 40
    %1:_(s32) = G_CONSTANT i32 2
    %2:_(s32) = nsw G_ADD %0, %1 ; a comment
    $eax = COPY %2(s32)
    RET 0, implicit $eax
...
)";

std::string replaced(std::string_view original, std::string_view from, std::string_view to) {
  std::string text(original);
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string repeated(std::string_view piece, size_t times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

class ImportTest : public ToolTest {
 protected:
  static int statusOf(std::string_view mir) { return lathe({"run", "-"}, mir).status; }

  static std::string refusalOf(std::string_view mir) {
    const ProcessResult result = lathe({"compile", "-", "-o", "/dev/null"}, mir);
    EXPECT_EQ(result.status, 1);
    return result.errors;
  }
  static std::string refusalWith(std::string_view from, std::string_view to) {
    return refusalOf(replaced(kAnswer, from, to));
  }

  static std::string refusalOfIr(std::string_view line) {
    return refusalWith("  define i32", concat("  ", line, "\n  define i32"));
  }

  std::string translated(std::string_view ir, std::string_view cpu) const {
    return runToSuccess({kLlc, concat("-mtriple=", cpu, "-linux-gnu"), "-O0", "-global-isel",
                         "-global-isel-abort=2", "-relocation-model=pic",
                         "-stop-after=irtranslator", file("source.ll", ir), "-o", "-"})
        .output;
  }
};

TEST_F(ImportTest, CompilesTheBodyAndNotTheIr) {
  EXPECT_EQ(statusOf(kAnswer), 42);
  EXPECT_EQ(statusOf(replaced(kAnswer, "G_ADD", "G_SUB")), 38);

  const std::string hello = translated(kHello, "x86_64");
  EXPECT_EQ(lathe({"run", "-"}, hello).output, "hello\n");
  EXPECT_EQ(statusOf(replaced(hello, "G_CONSTANT i32 42", "G_CONSTANT i32 7")), 7);
  EXPECT_EQ(statusOf(replaced(hello, "ret i32 42", "ret i32 7")), 42);
}

TEST_F(ImportTest, IgnoresByteOrderMarkLineEndsAndComments) {
  EXPECT_EQ(statusOf("\xef\xbb\xbf" + replaced(kAnswer, "\n", "\r\n")), 42);
  EXPECT_EQ(statusOf(concat("# RUN: llc\n\n", kAnswer)), 42);
}

TEST_F(ImportTest, TakesCountsOfAnotherType) {
  const std::string narrow =
      replaced(kAnswer, "(s32) = G_CONSTANT i32 2", "(s8) = G_CONSTANT i8 2");
  EXPECT_EQ(statusOf(replaced(narrow, "G_ADD %0, %1", "G_SHL %0, %1(s8)")), 160);
  EXPECT_EQ(statusOf(replaced(narrow, "G_ADD %0, %1", "G_CTLZ %1(s8)")), 6);
}

TEST_F(ImportTest, TakesOperationsThatAPassMustExpand) {
  const auto statusAfter = [](std::string_view operation) {
    const std::string body =
        concat("%3:_(s64) = G_CONSTANT i64 16\n", "    %4:_(p0) = G_DYN_STACKALLOC %3(s64), 1\n",
               "    %5:_(p0) = G_DYN_STACKALLOC %3(s64), 1\n",
               "    G_STORE %0(s32), %4(p0) :: (store (s32))\n",
               "    G_STORE %1(s32), %5(p0) :: (store (s32))\n    ", operation,
               "\n    %2:_(s32) = G_LOAD %4(p0) :: (load (s32))");
    return statusOf(replaced(kAnswer, "%2:_(s32) = nsw G_ADD %0, %1 ; a comment", body));
  };
  const auto update = [](std::string_view name) {
    return concat("%6:_(s32) = G_ATOMICRMW_", name, " %4(p0), %1 :: (load store seq_cst (s32))");
  };
  EXPECT_EQ(statusAfter(update("NAND")), 255);
  EXPECT_EQ(statusAfter(update("UINC_WRAP")), 0);
  EXPECT_EQ(statusAfter(update("USUB_SAT")), 38);
  // The bits of two denormal numbers add up as integers do.
  EXPECT_EQ(statusAfter(update("FADD")), 42);
  EXPECT_EQ(statusAfter("G_MEMCPY_INLINE %4(p0), %5(p0), %3(s64) :: (store (s8)), (load (s8))"), 2);
}

TEST_F(ImportTest, PointsAtWhatItDoesNotKnow) {
  EXPECT_EQ(refusalWith("G_ADD", "G_FROB"),
            "<stdin>:13:5: error: in function 'main': the opcode 'G_FROB' is not supported\n");
  EXPECT_THAT(refusalWith("$eax", "$ebx"), HasSubstr(":14:5: error: in function 'main': the reg"));
  EXPECT_THAT(refusalWith("%0, %1", "%0, frob"), HasSubstr("found 'frob'"));
  EXPECT_THAT(refusalWith("ret i32 1", "ret frob"), HasSubstr("<stdin>:4:9: error: "));
  EXPECT_THAT(refusalWith("name: main", "name: [main"), HasSubstr("<stdin>:8:"));
}

TEST_F(ImportTest, RefusesIllFormedBodies) {
  EXPECT_THAT(refusalWith("%0, %1", "%0, %9"), HasSubstr("'%9' is not defined"));
  EXPECT_THAT(refusalWith("%0, %1", "%0"), HasSubstr("G_ADD takes 2 inputs"));
  EXPECT_THAT(refusalWith("%1:_(s32) = G_CONSTANT i32", "%1:_(s64) = G_CONSTANT i64"),
              HasSubstr("'%1' has the type s64 where s32 is expected"));
  EXPECT_THAT(refusalWith("G_ADD", "G_VECREDUCE_SEQ_FADD %0, %1\n    %3:_(s8) = G_FPOWI"),
              HasSubstr("<stdin>:14:5: error: "));
  EXPECT_THAT(refusalWith("RET 0, implicit $eax", "G_BR %bb.5"), HasSubstr("no block bb.5"));
  EXPECT_THAT(refusalWith("name: main", "name: other"), HasSubstr("in function 'other'"));
  EXPECT_THAT(refusalOf(kAnswer.substr(0, kAnswer.find("---\n"))),
              HasSubstr("'main' has no MIR body"));
}

TEST_F(ImportTest, RefusesMalformedOperandsAndHeadings) {
  EXPECT_THAT(refusalWith("bb.0:", "bb.0 (:"),
              HasSubstr(":10:3: error: in function 'main': expected (...)"));
  EXPECT_THAT(refusalWith("i32 40", "ptr @missing"), HasSubstr("expected a number of 32 bits"));
  EXPECT_THAT(refusalWith("i32 40", repeated("{", 100'000)),
              HasSubstr("expected a number of 32 bits"));
  EXPECT_THAT(refusalWith("%0:_(s32)", "%0:_(<1024 x s32768>)"), HasSubstr("is not supported"));
  EXPECT_THAT(refusalWith("G_ADD %0, %1", "G_INTRINSIC intrinsic(@x)"),
              HasSubstr("expected the name of an intrinsic"));
  EXPECT_THAT(refusalWith("G_ADD %0, %1", "G_GLOBAL_VALUE &"),
              HasSubstr("expected the name of a function"));
  EXPECT_THAT(refusalWith("name: main", "name: main\nother: " + repeated("[", 100'000)),
              HasSubstr("the YAML is nested more than 32 deep"));
}

TEST_F(ImportTest, RefusesIrThatWouldOverwhelmLlvm) {
  EXPECT_THAT(refusalOfIr("%deep = type " + repeated("{", 100'000)),
              HasSubstr(":3:272: error: brackets are nested more than 256 deep"));
  EXPECT_THAT(refusalOfIr(concat("@g = global ptr ", repeated("no_cfi ", 100'000), "@main")),
              HasSubstr("expected a global after 'no_cfi'"));
  EXPECT_THAT(refusalOfIr("@g = global <4000000000 x i64> splat (i64 1)"),
              HasSubstr("a vector has more than 1024 lanes"));
  EXPECT_THAT(refusalOfIr("@g = global i8000000 1"), HasSubstr("more than 32768 bits"));
  EXPECT_THAT(refusalOfIr("@g = global i8 " + repeated("9", 100'000)),
              HasSubstr("too many digits"));
}

TEST_F(ImportTest, TakesNoNameOrCommentForAType) {
  EXPECT_EQ(statusOf(replaced(kAnswer, "ret i32 1",
                              "br label %i99999 ; <9999 x i99999>\n  i99999: ret i32 1")),
            42);
}

TEST_F(ImportTest, RefusesMalformedIntrinsics) {
  EXPECT_THAT(refusalOfIr("declare i32 @llvm.fshl.i32()"),
              HasSubstr("'llvm.fshl.i32' is not declared and called as an intrinsic"));
  // LLVM would upgrade this old form, and end the process over its alignment.
  EXPECT_THAT(refusalOfIr("declare void @llvm.masked.store.v2i8.p0(<2 x i8>, ptr, i32, <2 x i1>) "
                          "define void @old(<2 x i8> %x, ptr %p, <2 x i1> %m) { call void "
                          "@llvm.masked.store.v2i8.p0(<2 x i8> %x, ptr %p, i32 3, <2 x i1> %m) "
                          "ret void }"),
              HasSubstr("'llvm.masked.store.v2i8.p0' is not declared and called as an intrinsic"));
  EXPECT_THAT(refusalWith("ret i32 1", "call void @llvm.trap()  ret i32 1"),
              HasSubstr(":4:15: error: use of undefined value '@llvm.trap'"));
}

TEST_F(ImportTest, RefusesFunctionsByName) {
  EXPECT_THAT(refusalOf(translated("define void @varies(...) { ret void }", "x86_64")),
              HasSubstr("in function 'varies': LLVM could not translate it"));
  EXPECT_THAT(refusalWith("name: main", "name: main\nlegalized: true"),
              HasSubstr("-stop-after=irtranslator"));
  EXPECT_THAT(refusalOf(translated(R"(define void @idles() {
                                        call void asm sideeffect "nop", ""()
                                        ret void
                                      })",
                                   "aarch64")),
              HasSubstr("in function 'idles': inline asm"));
  EXPECT_THAT(refusalOf(translated(R"(declare i32 @__gxx_personality_v0(...)
                                      define void @catches(ptr %f) personality ptr @__gxx_personality_v0 {
                                        invoke void %f() to label %done unwind label %pad
                                      pad:
                                        landingpad { ptr, i32 } catch ptr null
                                        br label %done
                                      done:
                                        ret void
                                      })",
                                   "aarch64")),
              HasSubstr("in function 'catches': exceptions"));
}

}  // namespace
}  // namespace lathe::tools
