// Each rule stops a program that breaks it, and lets the nearest correct program through.

#include <gmock/gmock.h>

#include "tests/integration/simulator/assembly.h"

namespace lathe::tools::gpu {
namespace {

using testing::HasSubstr;

void expectStop(const Assembly& assembly, const std::string& reason) {
  EXPECT_THAT(assembly.fault(), HasSubstr(reason)) << assembly.body;
}

/// The program's `#` stands for `wrong` in one run and for `right` in another.
void expectRule(Assembly assembly, const std::string& wrong, const std::string& right,
                const std::string& reason) {
  const std::string body = assembly.body;
  assembly.body = std::string(body).replace(body.find('#'), 1, wrong);
  expectStop(assembly, reason);
  assembly.body = std::string(body).replace(body.find('#'), 1, right);
  EXPECT_EQ(assembly.fault(), "") << assembly.body;
}

std::map<std::string, unsigned> withLds() { return {{"group_segment_fixed_size", 64}}; }

TEST(Strictness, NamesTheWaveTheAddressAndTheInstruction) {
  EXPECT_THAT(
      (Assembly{"gfx1100", "s_load_b32 s6, s[4:5], 0; s_add_u32 s7, s6, 1"}.fault()),
      testing::MatchesRegex(
          R"(.*: group 0,0,0 wave 0: at 0x[0-9a-f]+14 \(s_add_u32 s7, s6, 1\): s6 is used before .* 's_waitcnt lgkmcnt\(0\)')"));
}

TEST(Strictness, VectorLoadsReturnInOrder) {
  expectRule({"gfx1100",
              "v_mov_b32 v0, 0; global_load_b32 v1, v0, s[4:5]; global_load_b32 v2, v0, s[4:5]; "
              "s_waitcnt vmcnt(1); v_mov_b32 v3, #"},
             "v2", "v1", "v2 is used before its load has been waited for");
}

TEST(Strictness, StoresCountWithLoadsOnlyOnCdna) {
  const std::string body =
      "v_mov_b32 v0, 0; global_load_dword v1, v0, s[4:5]; global_store_dword v0, v0, s[4:5]; "
      "s_waitcnt vmcnt(1); v_mov_b32 v3, v1";
  EXPECT_EQ((Assembly{"gfx942", body}.fault()), "");
  expectStop({"gfx1100", body}, "vmcnt(0)");
}

TEST(Strictness, ScalarLoadsReturnInAnyOrder) {
  expectRule({"gfx90a",
              "s_load_dword s6, s[4:5], 0; s_load_dword s7, s[4:5], 4; s_waitcnt lgkmcnt(#); "
              "s_mov_b32 s8, s6"},
             "1", "0", "s6 is used");
  expectRule(
      {"gfx90a", "v_mov_b32 v0, 0; ds_read_b32 v1, v0; #; s_waitcnt lgkmcnt(1); v_mov_b32 v3, v1",
       withLds()},
      "s_load_dword s7, s[4:5], 4", "ds_read_b32 v2, v0", "v1 is used");
}

TEST(Strictness, FlatLoadsNeedBothCounters) {
  const std::string loads =
      "v_mov_b32 v0, s4; v_mov_b32 v1, s5; flat_load_dword v2, v[0:1]; flat_load_dword v3, v[0:1]; "
      "s_waitcnt #; v_mov_b32 v4, v2";
  expectRule({"gfx1100", loads}, "vmcnt(0)", "vmcnt(1) lgkmcnt(1)", "'s_waitcnt lgkmcnt(1)'");
  expectRule({"gfx942", loads}, "vmcnt(1) lgkmcnt(1)", "vmcnt(0) lgkmcnt(0)", "v2 is used");
}

TEST(Strictness, NothingMayOvertakeALoad) {
  const Assembly program = {"gfx1100", "v_mov_b32 v0, 0; global_load_b32 v1, v0, s[4:5]; #",
                            withLds()};
  expectRule(program, "v_mov_b32 v1, 0", "global_load_b32 v1, v0, s[4:5]", "v1 is used");
  expectRule(program, "ds_load_b32 v1, v0", "ds_load_b32 v2, v0", "v1 is used");
  expectStop({"gfx1100", "s_load_b32 vcc_lo, s[4:5], 0; s_cbranch_vccz 0"}, "vcc_lo is used");
}

TEST(Strictness, RegistersMustBeAllocated) {
  expectRule({"gfx1100", "v_mov_b32 #, 0"}, "v8", "v7", "v8 is beyond the 8 VGPRs");
  expectRule({"gfx90a", "v_mov_b32 #, 0", {{"accum_offset", 4}}}, "v4", "v3",
             "v4 is beyond the 4 VGPRs");
  expectRule({"gfx942", "v_accvgpr_write_b32 #, 0", {{"accum_offset", 4}}}, "a4", "a3",
             "a4 is beyond the 4 AGPRs");
  expectRule({"gfx942", "s_mov_b32 #, 0"}, "s24", "s23", "s24 is beyond the 24 SGPRs");
  expectRule({"gfx942", "s_mov_b32 #, vcc_lo"}, "s22", "s21", "less 2 for special registers");
  expectRule({"gfx1100", "s_mov_b32 m0, #; v_movrels_b32 v0, v1"}, "7", "6", "v8 is beyond");
}

TEST(Strictness, GlobalAccessesStayInTheirBuffer) {
  const Assembly load = {"gfx1100", "v_mov_b32 v0, 0; global_load_b64 v[1:2], v0, s[4:5] offset:#"};
  expectRule(load, "1020", "1016", "is outside buffer 1: at offset 1020 of 1024 bytes");
  expectRule(load, "-4", "0", "at offset -4");
  expectRule({"gfx1100", "s_load_b32 s6, s[4:5], #"}, "1024", "1020", "outside buffer 1");
  expectRule({"gfx1100", "s_load_b32 s6, s[4:5], #"}, "2", "4", "misaligned");
  expectRule({"gfx1100", "v_mov_b32 v0, 0; global_atomic_add_u32 v0, v0, s[4:5] offset:#"}, "2",
             "4", "misaligned");
  expectStop({"gfx1100", "s_mov_b64 s[4:5], 0; s_load_b32 s6, s[4:5], 0"}, "outside every buffer");
  expectStop({"gfx1100", "v_mov_b32 v0, 0; s_getpc_b64 s[4:5]; global_store_b32 v0, v0, s[4:5]"},
             "read-only part of the code object");
}

TEST(Strictness, AnAddressThatDropsItsCarryIsOutside) {
  expectRule({"gfx1100", "s_add_u32 s4, s4, 512; #; s_load_b32 s6, s[4:5], 0"}, "s_nop 0",
             "s_addc_u32 s5, s5, 0", "outside buffer 1");
}

TEST(Strictness, OnlyActiveLanesAccessMemory) {
  expectRule(
      {"gfx1100", "v_lshlrev_b32 v0, 2, v0; s_mov_b32 exec_lo, #; ds_store_b32 v0, v0", withLds()},
      "0x1ffff", "0xffff", "outside the group's 64 bytes of LDS");
}

TEST(Strictness, ScratchHasTheDescriptorsSize) {
  expectRule({"gfx942",
              "scratch_store_dword off, v0, off offset:#",
              {{"enable_private_segment", 1}, {"private_segment_fixed_size", 16}}},
             "16", "12", "outside the work-item's 16 bytes of scratch");
  expectStop({"gfx942", "scratch_store_dword off, v0, off", {{"private_segment_fixed_size", 16}}},
             "0 bytes of scratch");
}

TEST(Strictness, Gfx90aMustAddItsWavesOffsetToTheFlatScratchBase) {
  // The base arrives in s[2:3], and the wave's offset in s6.
  const Assembly program = {
      "gfx90a",
      "s_add_u32 flat_scratch_lo, s2, s6; # flat_scratch_hi, s3, 0; s_mov_b64 s[8:9], "
      "src_private_base; v_mov_b32 v0, 0; v_mov_b32 v1, s9; flat_store_dword v[0:1], v0",
      {{"user_sgpr_flat_scratch_init", 1},
       {"system_sgpr_workgroup_id_y", 1},
       {"system_sgpr_private_segment_wavefront_offset", 1},
       {"private_segment_fixed_size", 16}}};
  expectRule(program, "s_add_u32", "s_addc_u32", "is not a frame in this wave's");
}

TEST(Strictness, UnknownInstructionsStopOnlyWhenReached) {
  expectRule({"gfx1100", "#; .long 0xffffffff"}, "s_nop 0", "s_branch 1",
             "(.long 0xffffffff): unknown instruction");
  expectStop({"gfx1100", "v_cubeid_f32 v0, v0, v0, v0"}, "does not know this instruction");
  expectStop({"gfx1100", "ds_store_b32 v0, v0 gds"}, "does not know 'gds'");
  expectStop({"gfx1100", "s_trap 2"}, "the kernel trapped");
  expectStop({"gfx1100", "s_setpc_b64 s[4:5]"}, "leaves the code");
}

// The assembler refuses these, so they are given as words.
TEST(Strictness, OperandsMustBeOnesThatTheGpuCanRead) {
  const std::string addTwoSgprs = "; .long 0x00000200";
  expectStop({"gfx942", ".long 0xd1010000" + addTwoSgprs},
             "(v_add_f32_e64 v0, s0, s1): it reads 2 scalar values, and the GPU allows 1");
  EXPECT_EQ((Assembly{"gfx1100", ".long 0xd5030000" + addTwoSgprs}.fault()), "");
  expectRule({"gfx942", ".long #"}, "0xbe870100", "0xbe860100", "a tuple of SGPRs is misaligned");
  expectRule({"gfx942", ".long #"}, "0x7e027080", "0x7e047080", "an operand is invalid");
  expectStop({"gfx942", "s_mov_b32 s0, ttmp1"}, "does not have 'ttmp1'");
}

TEST(Strictness, WhatIsNotInitialisedIsNotZero) {
  const std::vector<uint32_t> words = Assembly{
      "gfx942",
      "v_mov_b32 v0, 0; ds_read_b32 v4, v0; scratch_load_dword v5, off, off; v_mov_b32 v6, s9; "
      "s_waitcnt 0; global_store_dwordx4 v0, v[4:7], s[4:5]",
      {{"group_segment_fixed_size", 4},
       {"enable_private_segment", 1},
       {"private_segment_fixed_size", 4}}}.run();
  EXPECT_THAT(std::vector(words.begin(), words.begin() + 4), testing::Each(testing::Gt(0xffff)));
}

/// Spins until word 0 of the buffer is not zero.
constexpr std::string_view kSpin =
    "spin: s_load_b32 s6, s[4:5], 0; s_waitcnt 0; s_cmp_eq_u32 s6, 0; s_cbranch_scc1 spin;";
constexpr std::string_view kRelease =
    "v_mov_b32 v0, 0; v_mov_b32 v1, 1; global_store_b32 v0, v1, s[4:5]";

TEST(Strictness, AWaveThatSpinsWhileAnotherIsAtABarrierIsADeadlock) {
  const std::string body = "v_readfirstlane_b32 s6, v0; s_cmp_eq_u32 s6, 0; s_cbranch_scc0 other;" +
                           std::string(kSpin) + "s_endpgm; other: #;" + std::string(kRelease);
  expectRule({.gpu = "gfx1100", .body = body, .grid = 64, .group = 64}, "s_barrier", "s_nop 0",
             "deadlock: no wave can get any further; group 0,0,0 wave 0 loops at");
}

TEST(Strictness, AGroupMayWaitForALaterOne) {
  const std::string body = "s_cmp_eq_u32 s2, #; s_cbranch_scc1 last;" + std::string(kSpin) +
                           "s_endpgm; last:;" + std::string(kRelease);
  expectRule({.gpu = "gfx1100", .body = body, .grid = 96}, "3", "2", "deadlock");
}

TEST(Strictness, AnEndlessLoopMeetsTheCallersLimit) {
  expectStop({"gfx1100", "again: s_add_u32 s6, s6, 1; s_branch again"},
             "no end after 1000000 instructions");
}

}  // namespace
}  // namespace lathe::tools::gpu
