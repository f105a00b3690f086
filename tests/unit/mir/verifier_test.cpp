// Each rule of the verifier refuses a function that breaks it. Where text can break a rule the
// test is text; elsewhere it damages a parsed function.
#include "mir/verifier/verifier.h"

#include <functional>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/unit/mir/toy_machine.h"

namespace lathe::mir {
namespace {

using testing::HasSubstr;
using Cases = std::initializer_list<std::pair<std::string_view, std::string_view>>;

/// Each body stands on line 2, between `header` and `footer`.
void expectErrors(std::string_view header, std::string_view footer, Cases cases) {
  for (const auto& [body, error] : cases) {
    EXPECT_EQ(errorIn(concat(header, " {\n", body, '\n', footer, "\n}")), error) << body;
  }
}

constexpr std::string_view kGenericHeader =
    "define void @f(i32 %i, i64 %l, ptr %p, i1 %c, <2 x i32> %v)";

TEST(Verifier, ChecksTypes) {
  expectErrors(
      kGenericHeader, "G_RETURN",
      {{"%x = G_ADD %i, %l", "2:16: expected type s32, found s64"},
       {"%x = G_ADD %p, %p", "2:1: expected an integer, found p0"},
       {"%x = G_FNEG %c", "2:1: expected a float, found s1"},
       {"%x, %o:s8 = G_UADDO %i, %i", "2:5: expected type s1, found s8"},
       {"%x = G_ICMP floatpred(oeq), %i, %i", "2:13: expected an intpred"},
       {"%x:s1 = G_SCMP %i, %i", "2:1: expected at least 2 bits, found s1"},
       {"%x = G_PTR_ADD %p, %i", "2:20: expected type s64, found s32"},
       {"%x = G_PTR_ADD %l, %l", "2:16: expected a pointer, found s64"},
       {"%x = G_SELECT %i, %l, %l", "2:15: expected type s1, found s32"},
       {"%x = G_IS_FPCLASS %i, 1024", "2:23: expected a number from 0 to 1023, found 1024"},
       {"%x:s32 = G_ZEXT %i", "2:1: expected a type wider than the input's, found s32"},
       {"%x:s64 = G_TRUNC %i", "2:1: expected a type narrower than the input's, found s64"},
       {"%x:s32 = G_SITOFP %v", "2:1: expected as many lanes as <2 x s32> has, found s32"},
       {"%x:s32 = G_BITCAST %l", "2:1: expected a type of the input's size, found s32"},
       {"%x:s64 = G_PTRTOINT %l", "2:21: expected a pointer, found s64"},
       {"%x:s128 = G_MERGE_VALUES %i, %i", "2:11: 2 parts of type s32 do not make up s128"},
       {"%x:s64 = G_BUILD_VECTOR %i, %i", "2:1: expected a vector, found s64"},
       {"%x = G_EXTRACT_VECTOR_ELT %v, %i", "2:31: expected type s64, found s32"},
       {"%x = G_SHUFFLE_VECTOR %v, %v, shufflemask(4)",
        "2:43: expected a number from -1 to 3, found 4"},
       {"%x = G_ADD %i{early}, %i", "2:12: expected a value with no constraint"},
       {"%x = G_ADD.4 %i, %i", "2:6: a generic instruction takes no size"},
       {"%x:s32 = MOV %i", "2:10: MOV is for selected code only"},
       {"%x:gpr = G_ADD %i, %i", "2:1: a value has no bank before regbank, or if it floats"}});
}

TEST(Verifier, ChecksMemoryAndCalls) {
  expectErrors(
      kGenericHeader, "G_RETURN",
      {{"%x:s8 = G_LOAD %l", "2:16: expected a pointer, found s64"},
       {"%x:s8 = G_LOAD %p :: (release)", "2:19: G_LOAD cannot have this memory ordering"},
       {"G_MEMSET %p, %i, 1", "2:14: expected type s8, found s32"},
       {"%x = G_DYN_STACKALLOC %l, 3", "2:27: an alignment must be a power of two"},
       {"%stack.a = local 8, align 64", "1:13: a local slot can be aligned to 16 bytes at most"},
       {"G_VASTART %p", "2:1: G_VASTART needs a function that takes '...'"},
       {"G_CALL @f(%l, %l, %p, %c, %v)", "2:11: expected type s32, found s64"},
       {"G_CALL void %i()", "2:13: expected a pointer, found s32"},
       {"G_CALL void %p(i64 pair %l)", "2:1: a pair lacks its high half"},
       {"tail G_CALL void %p()\nG_TRAP",
        "2:6: a G_RETURN of its results must follow a tail call"}});
}

TEST(Verifier, ChecksPlacesAndDominance) {
  expectErrors(
      kGenericHeader, "G_RETURN",
      {{"a: G_TRAP\n%x = G_PHI %i, %entry", "3:6: phis must come first in their block"},
       {"%x = anchored G_CONSTANT i8 1", "2:15: G_CONSTANT must float"},
       {"%x = floating G_ABS i8 1\nG_BARRIER %x", "2:15: G_ABS cannot float"},
       {"%x = floating G_BUILD_VECTOR %i, %i\nG_BARRIER %x",
        "2:30: a floating instruction can only use earlier floating values"},
       {"successors: %a\nG_BRINDIRECT %p\na:", "3:1: each successor of G_BRINDIRECT needs a label"},
       {"successors: %a\nG_UNREACHABLE\na:", "3:1: G_UNREACHABLE has 0 successors, not 1"},
       {"%x:s32 = G_ADD %i, %x", "2:20: the value is not defined on every path to this use"},
       {"G_BRCOND %c, %b\na: %x = COPY %i\nb: G_BARRIER %x",
        "4:14: the value is not defined on every path to this use"},
       {"G_BRCOND %c, %b\na: %x = COPY %i\nb: %y = G_PHI %i, %a, %x, %entry",
        "4:23: the value is not defined on every path to this use"},
       {"G_BR %b\na: %x = COPY %i\nb: G_BARRIER %x",
        "4:14: no reachable block defines the value"}});
}

TEST(Verifier, TiesInvokesToTheirCallsAndLandingPads) {
  expectErrors(
      kGenericHeader, "G_RETURN",
      {{"invoke G_CALL void %p()", "2:8: this call must be in the first successor of a G_INVOKE"},
       {"%e, %s = G_LANDINGPAD",
        "2:10: G_LANDINGPAD must start the second successor of a G_INVOKE"},
       {"G_INVOKE %a, %b\na: G_RETURN\nb:",
        "2:1: an invoke needs its function to have a personality"},
       {"personality @f\nG_INVOKE %a, %b\na: G_RETURN\nb:",
        "3:1: its first successor must have one 'invoke G_CALL'"},
       {"personality @f\nG_INVOKE %a, %b\na: invoke G_CALL void %p()\nG_RETURN\nb:",
        "3:1: its second successor must start with G_LANDINGPAD"}});
}

TEST(Verifier, ChecksBanks) {
  expectErrors("define void @f(i32 %i:gpr, float %f:fpr) after regbank", "G_RETURN",
               {{"%x:gpr = COPY %f\n%y:fpr = G_FADD %f, 1.0\n%z:fpr(s32) = G_SITOFP %x", ""},
                {"%x = G_ADD %i, %i", "2:1: after regbank, a value needs a bank"},
                {"%x:gpr = G_ADD %i, %f", "2:20: expected bank gpr, found fpr"},
                {"%x:gpr = G_FNEG %f", "2:1: expected bank fpr, found gpr"},
                {"%x:gpr = G_SELECT true, %i, %f", "2:29: expected bank gpr, found fpr"},
                {"G_CALL @f(%i, %i)", "2:15: expected bank fpr, found gpr"}});
}

TEST(Verifier, ChecksSelectedCode) {
  expectErrors(
      "define void @f() after select", "RET",
      {{"%x:gpr(s8) = G_ABS 1", "2:14: selected code cannot have G_ABS"},
       {"ADC", "2:1: it reads flags that nothing in its block has set"},
       {"%x:gpr(s8){$f0} = MOV", "2:1: the register is not of the value's bank"},
       {"%x:gpr(s8){$r0}, %y:gpr(s8){$r0} = MOV", "2:18: two values cannot be in one register"},
       {"%x:gpr(s8){tied 1} = MOV 5", "2:1: operand 1 is not an input value"},
       {"%x:gpr(s8){or_slot} = MOV", "2:1: this constraint is for inputs"},
       {"%x:gpr(s8) = MOV\nMOV %x{early}", "3:5: this constraint is for results"},
       {"%x:gpr(s8) = MOV\nMOV %x{part 1}", "3:5: the value has no such part"},
       {"%x:fpr(s8) = MOV\n%y:gpr(s8){tied 1} = MOV %x", "3:1: operand 1 is of another bank"},
       {"MOV [$r0 + @f]", "2:12: this cannot be the index of an address"},
       {"MOV [$r0 * 3]", "2:5: the scale of an index must be a power of two"},
       {"CALL clobbers(call), 1", "2:6: clobbers must be the last operand"},
       {"%x:gpr(s8) = COPY", "2:14: COPY takes 1 result and 1 input"}});
}

TEST(Verifier, ChecksAllocatedCode) {
  expectErrors("define void @f() after regalloc", "RET",
               {{"%x:gpr(s8) = MOV", "2:1: allocated code has registers and slots, not values"},
                {"$r0 = COPY $r1", "2:7: an allocated COPY needs its size, as in COPY.8"},
                {"bb.0 (frequency 0):", "1:13: a frequency must be finite and above zero"}});
}

std::string errorAfter(const std::function<void(Function&)>& damage) {
  const Program program = parse(R"(define i32 @f(i32 %x) {
    loop:
      %i = G_PHI %x, %entry, %next, %loop
      %next = G_ADD %i, 1
      %again = G_ICMP intpred(ne), %next, %x
      G_BRCOND %again, %loop
    done:
      G_RETURN %next
    })",
                                toyMachine());
  damage(*program.functions[0]);
  const Status status = guarded([&] { verify(*program.functions[0]); });
  return status ? "" : status.error().message();
}

constexpr BlockId kLoop{1};

Inst addIn(const Function& function) { return function.insts[function.blocks[kLoop].insts[1]]; }

TEST(Verifier, NamesTheBlockAndInstruction) {
  EXPECT_EQ(errorAfter([](Function& f) { addIn(f).input(1) = Operand::ofImm(1); }),
            "bb.1: '%2:_(s32) = G_ADD %1, 1': operand 2: expected a value with no constraint");
}

TEST(Verifier, ChecksWhatTextCannotBreak) {
  const std::pair<std::function<void(Function&)>, std::string> cases[] = {
      {[](Function& f) { addIn(f).input(1) = Value(999); }, "refers to nothing"},
      {[](Function& f) { --f.values[addIn(f).def()].uses; }, "more uses than it counts"},
      {[](Function& f) { f.values[addIn(f).def()].opcode = G_SUB; }, "names another definition"},
      {[](Function& f) { f.blocks[kLoop].insts[2] = f.blocks[kLoop].insts[1]; }, "defined twice"},
      {[](Function& f) { f.blocks[kLoop].insts.truncate(3); }, "must end with a terminator"},
      {[](Function& f) { f.blocks[kLoop].successors[0].peer ^= 1; }, "does not match"},
      {[](Function& f) { f.addEdge(kLoop, kLoop); }, "two edges lead to bb.1"},
      {[](Function& f) { f.blocks[BlockId(2)].loop = LoopId(0); }, "not the innermost"},
      {[](Function& f) { f.loops.clear(), f.blocks[kLoop].loop = {}; }, "is in no loop"},
      {[](Function& f) { f.append(f.addBlock(), f.addInst(G_UNREACHABLE, 0, {})); },
       "no earlier block leads to it"},
      {[](Function& f) { f.defOf(addIn(f).use(1)).input(0) = f.number(int64_t{1} << 32); },
       "must be sign-extended"},
  };
  for (const auto& [damage, error] : cases) EXPECT_THAT(errorAfter(damage), HasSubstr(error));
}

TEST(Verifier, AllowsSpareUsesAndDissolvedValues) {
  EXPECT_EQ(errorAfter([](Function& f) {
              const Value counted = addIn(f).def();
              f.addInst(G_ZEXT, 1, std::array<Operand, 2>{f.addValue(s128), counted});
            }),
            "");
}

}  // namespace
}  // namespace lathe::mir
