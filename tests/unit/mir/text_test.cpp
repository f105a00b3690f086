// The printer and the parser: what text means, and that printing and parsing lose nothing.
#include "mir/text/text.h"

#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "mir/text/numbers.h"
#include "tests/unit/mir/toy_machine.h"

namespace lathe::mir {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kPreamble = "mir 1\ntarget x86_64\n";

/// The printed form of `text` without its preamble, which must read back to itself.
std::string reprint(std::string_view text) {
  const std::string printed = print(parse(text, toyMachine()));
  EXPECT_EQ(print(parse(printed, toyMachine())), printed);
  return printed.substr(kPreamble.size());
}

std::string reprintBody(std::string_view body) {
  return reprint(
      concat("declare i32 @printf(ptr, ...)\n@g = global zero 8\n"
             "define void @f(i32 %i, double %d, ptr %p, <2 x i64> %v) {\n",
             body, "\nG_RETURN\n}"));
}

constexpr std::string_view kModuleScope = R"(
declare @puts
declare weak hidden global @"odd name\22"
)";

constexpr std::string_view kData = R"(
@0 = internal constant "say \"hi\"\n", align 1
@table = protected dso_local global c"\01\02\00\00\00\00\00\00", ptr @table + 8,
    i32 @0 - @table - 4, zero 100, c"x\00\00\00", align 8, section ".mine"
@"7" = global zero 1099511627776, align 4096
@"caf\C3\A9" = weak alias @table + 2
constructor @f
destructor @f, priority 101

define internal void @f() align 64 section ".text.f" optnone framepointer calls_setjmp noredzone features "+popcnt,+bmi2" {
bb.0:
  G_RETURN
}
)";

constexpr std::string_view kGeneric = R"(
define fastcc {i8 signext, <2 x float>} @f(ptr sret %0, ptr byval(24) align 16 %1, i64 pair %2, i64 %3, p3 %4, ...) {
  %stack.0 = local 24, align 8
  unreachable label @dead
  %5:_(p0) = G_FRAME_INDEX %stack.0 + 8
  %6:_(s32) = G_FCONSTANT float 1.5
  %7:_(<2 x s32>) = G_BUILD_VECTOR %6, %6
  %8:_(p0) = G_GLOBAL_VALUE @there - 1
  %9:_(s8) = G_IMPLICIT_DEF
bb.0:
  successors: %bb.2(0.25), %bb.1(0.75)
  %10:_(s64) = G_LOAD %5 :: (volatile load syncscope("singlethread") acquire (s64), align 16)
  %11:_(s64), %12:_(s1) = G_ATOMIC_CMPXCHG_WITH_SUCCESS %0, %10, %2 :: (load store seq_cst (s64))
  G_MEMCPY %0, %1, %3 :: (load store, align 4)
  G_FENCE :: (release)
  %13:_(<3 x s32>) = G_SHUFFLE_VECTOR %7, %7, shufflemask(3, undef, 0)
  %14:_(s64) = G_MERGE_VALUES %6, %6
  G_BRJT %11, %bb.1, %bb.2, %bb.1
bb.1 (cold):
  successors: %bb.2
  %15:_(s32) = G_CALL i32 %0(i64 %3, ..., float %6)
  G_BRINDIRECT %8
bb.2 (label @there):
  %16:_(s64) = G_PHI %2(s64), %bb.0, %14(s64), %bb.1
  G_RETURN %9, %7
}
)";

constexpr std::string_view kSelected = R"(
define i64 @f(i64) after select {
  %stack.0 = incoming 8, align 8, offset 16
  %stack.1 = outgoing 0, align 16
  %0:gpr(s64) = floating MOV.8 literal(0x123456789)
  %1:fpr(s128) = floating MOV.16 [literal(0x1, 0x0) + 4]
bb.0:
  successors: %bb.2(0.5), %bb.1(0.5)
  %2:gpr(s64){$r1} = MOV
  %3:gpr(s64){tied 1} = ADD.8 %2, %0{or_slot}
  %4:gpr(s32){hinted 1} = ADC.4 %3, [%2 + %3 * 4 - 16]
  %5:gpr(s64){early} = MOV.8 [%2 * 8], [@f + 8], [%stack.0 + %2], [-4], [$sp], %1{part 1}
  JCC.4 lt, %4, -1
bb.1:
  successors: %bb.2
  %6:gpr(s64){$r0} = CALL @f, %5{$r1}, clobbers(call)
  %7:gpr(s128) = REG_SEQUENCE %6, %6
  JMP
bb.2:
  %8:gpr(s64) = G_PHI %4(s32), %bb.0, %6(s64), %bb.1
  %9:fpr(s64) = COPY %8
  RET %9{$f0}
}
)";

constexpr std::string_view kAllocated = R"(
define void @f() after regalloc {
  %stack.0 = spill 8, align 8
  saves $r1, $r2
bb.0:
  successors: %bb.1
  %stack.0 = COPY.8 $r1
  JMP
bb.1 (frequency 8.5, loop %bb.1):
  successors: %bb.3(0.875), %bb.2(0.125)
  $r0 = ADD.8 $r0, %stack.0
  JCC eq
bb.2:
  RET
bb.3 (frequency 7.4375):
  successors: %bb.1
  JMP
}
)";

TEST(Text, ReadsBackDeclarations) {
  EXPECT_EQ(reprint(kModuleScope),
            "\ndeclare @puts\ndeclare weak hidden global @\"odd name\\\"\"\n");
}
TEST(Text, ReadsBackDataAndAttributes) { EXPECT_EQ(reprint(kData), kData); }
TEST(Text, ReadsBackGenericCode) { EXPECT_EQ(reprint(kGeneric), kGeneric); }
TEST(Text, ReadsBackSelectedCode) { EXPECT_EQ(reprint(kSelected), kSelected); }
TEST(Text, ReadsBackAllocatedCode) { EXPECT_EQ(reprint(kAllocated), kAllocated); }

TEST(Text, LaysOutDataWithoutPadding) {
  const Program program = parse(R"(@g = constant i16 1, -2, float 1.0, "a", c"b", i24 0x10203,
                                       ptr @g + 1, null)",
                                toyMachine());
  const Global& global = program.module->globals[0];
  const std::vector<uint8_t> start(global.bytes.begin(), global.bytes.begin() + 14);
  EXPECT_THAT(start,
              testing::ElementsAre(1, 0, 0xfe, 0xff, 0, 0, 0x80, 0x3f, 'a', 0, 'b', 3, 2, 1));
  EXPECT_EQ(global.size, 30U);
  EXPECT_EQ(global.references.at(0).offset, 14U);
  EXPECT_EQ(global.references.at(0).addend, 1);
  EXPECT_EQ(program.module->symbol(global.symbol).align, Align(16));
}

TEST(Text, KeepsConstantsExact) {
  for (const std::string_view constant :
       {"G_CONSTANT i1 true", "G_CONSTANT i7 -64", "G_CONSTANT i64 -9223372036854775808",
        "G_CONSTANT i128 -5", "G_CONSTANT i128 0xffffffffffffffff",
        "G_CONSTANT i130 0x200000000000000000000000000000001", "G_FCONSTANT double -0.0",
        "G_FCONSTANT double 5e-324", "G_FCONSTANT double 1.7976931348623157e+308",
        "G_FCONSTANT double -inf", "G_FCONSTANT double nan", "G_FCONSTANT float 0.1",
        "G_FCONSTANT double 0x7ff0000000000001", "G_FCONSTANT float 0xffc00000",
        "G_FCONSTANT half 0x3c00", "G_FCONSTANT fp128 0x3fff0000000000000000000000000001"}) {
    EXPECT_THAT(reprintBody(concat("%c = ", constant, "\nG_BARRIER %c")),
                HasSubstr(concat(constant, '\n')));
  }
}

TEST(Text, KeepsEveryFloatExact) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (int round = 0; round < 20'000; ++round) {
    for (const unsigned width : {32U, 64U}) {
      const text::Bits bits = {random() >> round % 64 & lowBits(width)};
      ASSERT_EQ(text::readFloat(text::floatText(bits, width), width), bits);
    }
  }
}

TEST(Text, InfersTypes) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"%x = G_ADD 1, %i", "(s32) = G_CONSTANT i32 1"},
      {"%x = G_ADD %i, 4294967295", "G_CONSTANT i32 -1"},
      {"%x = G_FMUL %d, 2", "G_FCONSTANT double 2.0"},
      {"%x:float = G_SELECT true, 1, 2", "G_FCONSTANT float 2.0"},
      {"%x = G_SELECT true, %d, 0.5", "G_FCONSTANT double 0.5"},
      {"%x = G_FPOWI %d, 3", "G_CONSTANT i32 3"},
      {"%x = G_ICMP intpred(eq), %p, null", "(p0) = G_CONSTANT i64 0"},
      {"%x = G_ICMP intpred(eq), %v, 7", "(<2 x s1>) = G_ICMP"},
      {"%x, %o = G_UADDE %i, 1, false", ":_(s1) = G_UADDE"},
      {"%x = G_PTR_ADD %p, -8", "G_CONSTANT i64 -8"},
      {"%x = G_PTRTOINT %p", "(s64) = G_PTRTOINT"},
      {"%x = G_MERGE_VALUES %i, 0, undef", "(s96) = G_MERGE_VALUES"},
      {"%x, %y = G_UNMERGE_VALUES %i", "(s16) = G_UNMERGE_VALUES"},
      {"%x = G_EXTRACT_VECTOR_ELT %v, 1", "(s64) = G_EXTRACT_VECTOR_ELT"},
      {"%x = G_LOAD @g + 4 :: (load (s16))", "(s16) = G_LOAD %4 :: (load (s16))"},
      {"G_STORE %i, %p", ":: (store (s32), align 1)"},
      {"%x = G_ATOMICRMW_ADD %p, %i", ":: (load store seq_cst (s32))"},
      {"G_MEMSET %p, 255, 10", "G_CONSTANT i8 -1"},
      {"G_CALL @printf(%p, 1, 1.5, 5000000000, double %d, %i)",
       "i32 @printf(ptr %2, ..., i32 %4, double %5, i64 %6, double %1, i32 %0)"},
  };
  for (const auto& [line, expected] : cases) EXPECT_THAT(reprintBody(line), HasSubstr(expected));
}

TEST(Text, TakesLlvmSpellings) {
  EXPECT_EQ(reprint(R"(define zeroext i8 @f(i1 %0) {
    bb.1.entry:
      successors: %bb.3(0x20000000), %bb.2(0x60000000)
      %1:_(s32) = G_FCONSTANT float 0x3FB99999A0000000
      G_BRCOND %0(s1), %bb.2
      G_BR %bb.3
    bb.2.then:
      %2:_(s32) = nsw G_ADD %1:_, %1:_(s32)
    bb.3:
      G_UNREACHABLE
    })"),
            R"(
define i8 zeroext @f(i1 %0) {
  %1:_(s32) = G_FCONSTANT float 0.1
bb.0:
  G_BR %bb.1
bb.1:
  successors: %bb.2(0.75), %bb.3(0.25)
  G_BRCOND %0, %bb.2
  G_BR %bb.3
bb.2:
  %2:_(s32) = G_ADD %1, %1
  G_BR %bb.3
bb.3:
  G_UNREACHABLE
}
)");
}

TEST(Text, OrdersBlocksAndDropsUnreachableOnes) {
  EXPECT_EQ(reprint(R"(define i32 @f(i1 %c) {
      G_BRCOND %c, %first, %first
    second:
      %x:s32 = G_PHI 1, %dead, %y, %first
      G_RETURN %x
    dead: G_BR %second
    first:
      %y:s32 = G_ZEXT %c
      G_BR %second
    })"),
            R"(
define i32 @f(i1 %0) {
bb.0:
  G_BR %bb.1
bb.1:
  %1:_(s32) = G_ZEXT %0
  G_BR %bb.2
bb.2:
  %2:_(s32) = G_PHI %1(s32), %bb.1
  G_RETURN %2
}
)");
}

TEST(Text, PrintsOnlyRematerializableValuesInUse) {
  EXPECT_THAT(reprintBody("%unused = G_CONSTANT i32 77"), Not(HasSubstr("77")));
}

TEST(Text, CallsAFunctionThatIsDefinedLater) {
  EXPECT_THAT(reprint("define double @f() { %x = G_CALL @g(1, 2)\n G_RETURN %x }\n"
                      "define fastcc double @g(i8 signext, double %x) { G_RETURN %x }"),
              HasSubstr("G_CALL fastcc double @g(i8 signext %0, double %1)"));
}

TEST(Text, NamesAValueAndAnInstructionAsTheFunctionsTextDoes) {
  const Program program = parse(kGeneric, toyMachine());
  const Function& function = *program.functions[0];
  const Inst phi = function.insts[function.phisOf(BlockId(2))[0]];
  EXPECT_EQ(print(function, phi), "%16:_(s64) = G_PHI %2(s64), %bb.0, %14(s64), %bb.1");
  EXPECT_EQ(print(function, phi.def()), "%16");
}

TEST(Text, FindsTheTarget) {
  EXPECT_EQ(targetNamedIn("; a comment\nmir 1\ntarget x86_64-linux-gnu ; why\n"),
            "x86_64-linux-gnu");
  EXPECT_EQ(targetNamedIn("declare @target"), "");
}

TEST(Text, ReadsFilesAsEditorsSaveThem) {
  const std::string clean = reprint("define i32 @f(i32 %x) {\nG_RETURN %x\n}\n");
  for (const std::string_view text :
       {"\xEF\xBB\xBF\r\ndefine i32 @f(i32 %x) {\r\nG_RETURN %x\r\n}\r\n",
        "define\ti32 @f(i32 %x) \t{  \n\tG_RETURN\xC2\xA0%x \n\n}",
        "define i32 @f(i32 %x) { ; caf\xE9\rG_RETURN %x\r}",
        "define i32 @f(\n i32 %größe)\n{\nG_RETURN %größe\n}"}) {
    EXPECT_EQ(reprint(text), clean);
  }
}

TEST(Text, NamesAnEmptyFileAndUtf16) {
  using namespace std::string_view_literals;
  EXPECT_EQ(errorIn(""), "1:1: the file is empty");
  EXPECT_EQ(errorIn("\xEF\xBB\xBF \n"), "1:1: the file is empty");
  EXPECT_THAT(errorIn("\xFF\xFEm\0i\0"sv), HasSubstr("UTF-16"));
  EXPECT_THAT(errorIn("\0m\0i\0r"sv), HasSubstr("UTF-16"));
}

TEST(Text, SaysWhatIsWrongOutsideFunctions) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"mir 3", "1:5: this is MIR version 3; Lathe reads up to version 2"},
      {"int main() {}", "1:1: expected 'define', 'declare', '@name =', "},
      {"declare @f\n@f = global i8 0", "2:1: '@f' is already declared"},
      {"declare s32 @f()", "1:9: expected a type that says integer or float"},
      {"declare internal @f", "1:18: an internal symbol needs a definition"},
      {"@é = global ptr @h", "1:17: '@h' is not declared"},
      {"@g = global i8 256", "1:16: '256' is not a number of type i8"},
      {"@g = global i8 -129", "1:16: '-129' is not a number of type i8"},
      {"@g = global float 1e39", "1:19: '1e39' is not a number of type float"},
      {"@g = global \"a\\0\"", "1:15: expected n, r, t, "},
      {"@g = global \"a\n\"", "1:13: the string does not end on its line"},
      {"@g = global zero 99999999999, i8 1", "1:31: the global is too large"},
      {"@g = global i8 1, align 3", "1:25: an alignment must be a power of two"},
      {"@a = alias @a", "1:12: an alias must name a function or a global"},
      {"@g = global i8 1\nconstructor @g", "2:13: '@g' is not a function"},
      {"constructor @a\n@a = alias @g\n@g = global i8 1", "1:13: '@a' is not a function"},
      {"define void @f() fast {", "1:18: expected an attribute or '{', found 'fast'"},
      {"define void @f() {\nG_RETURN\n",
       "3:1: expected '}' to end '@f', found the end of the file"},
      {"define void @f(float zeroext) { G_RETURN }", "1:13: only an integer can be zeroext"},
  };
  for (const auto& [text, error] : cases)
    EXPECT_THAT(errorIn(text), StartsWith(std::string(error)));
}

TEST(Text, SaysWhatIsWrongInABody) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"%x = G_AD %i, %i", "2:6: unknown opcode 'G_AD'"},
      {"%x = G_ADD %i %i", "2:15: expected ',' or the end of the line, found '%i'"},
      {"%x = G_ADD %i", "2:6: G_ADD takes 2 inputs"},
      {"G_ADD %i, %i", "2:1: G_ADD takes 1 result"},
      {"%x = G_ADD %i, %y", "2:16: '%y' is not defined"},
      {"%i = G_ADD %i, 1", "2:1: '%i' is already defined"},
      {"%x = G_ADD %i, 1.5", "2:16: '1.5' is not a number of type i32"},
      {"%x = G_ADD %i(s8), 1", "2:12: '%i' has type s32, not s8"},
      {"%x = G_ZEXT %i", "2:1: cannot tell the type of '%x'; write it as in '%x:s32'"},
      {"G_STORE 5, null", "2:9: cannot tell the type of '5'; write it as in 'i32 5'"},
      {"G_STORE %i, null :: (store (s8))", "2:9: '%i' has type s32, not s8"},
      {"G_STORE %i, %stack.a", "2:13: '%stack.a' is not defined above this line"},
      {"G_CALL @v(1, %d)", "2:14: say whether '%d' is passed as a float, as in 'double %d'"},
      {"G_CALL @v()", "2:1: the signature has 1 parameter, not 0"},
      {"G_CALL @f(1, 2, 3)", "2:17: too many arguments: the function takes 2"},
      {"G_CALL @bare()", "2:8: '@bare' has no signature; write the result type before it"},
      {"G_BR %nowhere", "2:6: there is no block '%nowhere'"},
      {"G_BR %entry\nnext:", "2:6: no branch may lead to the entry block"},
      {"a:\na:", "3:1: the block 'a' is already defined"},
      {"a:\nentry:", "3:1: 'entry' names the entry block, so it must come first"},
      {"G_UNREACHABLE", "3:1: the block has ended; expected a label before this instruction"},
      {"a: %x = G_PHI %i, %a", "2:19: '%a' is not a predecessor"},
      {"a: %x = G_PHI %i, %entry\nG_BRCOND true, %a\nb:", "2:9: the phi has no input for '%a'"},
      {"successors: %a\nG_BR %b\na:\nb:", "3:6: '%b' is not among the successors"},
  };
  for (const auto& [body, error] : cases) {
    EXPECT_EQ(errorIn(concat("define void @f(i32 %i, double %d) {\n", body,
                             "\nG_RETURN\n}\ndeclare void @v(i32, ...)\ndeclare @bare")),
              error);
  }
}

TEST(Text, GivesAProgramOrAPlacedErrorForDamagedText) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (const std::string_view original : {kData, kGeneric, kSelected, kAllocated}) {
    for (int round = 0; round < 1500; ++round) {
      std::string text(original);
      const auto place = [&] { return random() % original.size(); };
      text.replace(place(), random() % 8, original.substr(place(), random() % 8));
      const std::string error = errorIn(text);
      ASSERT_THAT(error, Not(StartsWith("0:0"))) << text;
      if (error.empty()) reprint(text);
    }
  }
}

TEST(Text, HandlesVeryLongFunctions) {
  constexpr int kCount = 30'000;
  std::string text = "define i64 @f(i64 %x) {\nG_BRJT %x";
  std::string blocks;
  std::string phi = "join: %r = G_PHI %x, %entry";
  for (int at = 1; at <= kCount; ++at) {
    text += concat(", %b", at);
    blocks += concat('b', at, ": G_BR %join\n");
    phi += concat(", ", at, ", %b", at);
  }
  EXPECT_THAT(reprint(concat(text, ", %join\n", blocks, phi, "\nG_RETURN %r\n}")),
              HasSubstr(concat("bb.", kCount + 1, ':')));
}

}  // namespace
}  // namespace lathe::mir
