// Modes, modifiers and corner cases that compiled kernels seldom reach. The expected values are
// worked out from the ISA manuals.

#include <gmock/gmock.h>

#include "tests/integration/simulator/assembly.h"

namespace lathe::tools::gpu {
namespace {

struct Case {
  std::string code;
  uint32_t expected;
};

constexpr unsigned kLane = 21;

/// Runs the cases in turn. Each finds 0xaaaabbbb in v1, `a` in v2 and `b` in v3, and leaves its
/// result in v1, where one lane is looked at.
void expectResults(const std::string& gpu, uint32_t a, uint32_t b, const std::vector<Case>& cases,
                   const std::map<std::string, unsigned>& directives = {}) {
  Assembly assembly = {gpu, "", directives};
  for (const Case& next : cases) {
    assembly.body +=
        "v_mov_b32 v1, 0xaaaabbbb; v_mov_b32 v2, " + std::to_string(a) + "; v_mov_b32 v3, " +
        std::to_string(b) + ";" + next.code + "; s_waitcnt 0; v_readlane_b32 s6, v1, " +
        std::to_string(kLane) + "; v_mov_b32 v1, s6; v_mov_b32 v2, " +
        std::to_string(4 * (&next - cases.data())) + "; global_store_dword v2, v1, s[4:5];";
  }
  const std::vector<uint32_t> words = assembly.run();
  for (size_t index = 0; index < cases.size(); ++index) {
    EXPECT_EQ(words[index], cases[index].expected)
        << cases[index].code << " gave 0x" << std::hex << words[index];
  }
}

constexpr uint32_t kThree = 0x40400000;
constexpr uint32_t kMinusQuarter = 0xbe800000;
constexpr uint32_t kQuietNan = 0x7fc00000;

TEST(Instructions, InputAndOutputModifiers) {
  const std::vector<Case> common = {{"v_add_f32 v1, -v2, |v3|", 0xc0300000},
                                    {"v_mul_f32 v1, -|v3|, neg(4.0)", 0x3f800000},
                                    {"v_add_f32 v1, v2, v3 clamp", 0x3f800000},
                                    {"v_mul_f32 v1, v2, v3 clamp", 0},
                                    {"v_add_f32 v1, 0x7fc00000, v3 clamp", 0},
                                    {"v_sub_nc_u32 v1, v2, v3 clamp", 0},
                                    {"v_add_nc_i32 v1, v2, v2 clamp", 0x7fffffff},
                                    {"s_mov_b32 s6, -1; v_cndmask_b32 v1, v2, -v3, s6", 0x3e800000},
                                    {"v_add_f32 v1, v2, v2 mul:2", 0x40c00000}};
  expectResults("gfx1100", kThree, kMinusQuarter, common);
  expectResults("gfx1100", kThree, kMinusQuarter,
                {{"v_add_f32 v1, v2, v2 mul:2", 0x41400000},
                 {"v_add_f32 v1, v2, v2 div:2", kThree},
                 {"v_add_f32 v1, 0x7fc00000, v3 clamp", kQuietNan}},
                {{"ieee_mode", 0}, {"dx10_clamp", 0}});
}

TEST(Instructions, DenormalAndRoundingModes) {
  expectResults(
      "gfx1100", 0x00400000, 0x00800000,
      {{"s_denorm_mode 0; v_mul_f32 v1, 2.0, v2", 0},
       {"s_denorm_mode 1; v_mul_f32 v1, 2.0, v2", 0x00800000},
       {"v_mul_f32 v1, -0.5, v3", 0x80000000},
       {"s_denorm_mode 3; v_mul_f32 v1, 0.5, v3", 0x00400000},
       {"v_sqrt_f32 v1, v2", 0},
       {"s_round_mode 1; v_add_f32 v1, 1.0, v3", 0x3f800001},
       {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3; v_sub_f32 v1, 1.0, v3", 0x3f7fffff},
       {"s_getreg_b32 s6, hwreg(HW_REG_MODE, 0, 8); v_mov_b32 v1, s6", 0x33}});
}

TEST(Instructions, NansAndZeros) {
  expectResults("gfx942", 0x7f800001, 0x80000000,
                {{"v_min_f32 v1, 1.0, v2", 0x7fc00001},
                 {"v_max_f32 v1, 0x7fc00000, v3", 0x80000000},
                 {"v_max_f32 v1, 0, v3", 0},
                 {"v_min_f32 v1, 0, v3", 0x80000000},
                 {"v_cvt_i32_f32 v1, v2", 0},
                 {"v_cvt_u32_f32 v1, -4.0", 0},
                 {"v_cvt_i32_f32 v1, 0x7f800000", 0x7fffffff},
                 {"v_cvt_f16_f32 v1, 0x477ff000", 0x7c00},
                 {"v_cvt_pkrtz_f16_f32 v1, v3, 1.0", 0x3c008000},
                 {"v_fract_f32 v1, 0x80800000", 0x3f7fffff}});
}

TEST(Instructions, ApproximationsAreNotCorrectlyRounded) {
  expectResults(
      "gfx942", kThree, 0,
      {{"v_rcp_f32 v1, v2", 0x3eaaaaaa},
       {"v_rcp_f32 v1, 4.0", 0x3e800000},
       {"v_cvt_f64_f32 v[2:3], v2; v_rcp_f64 v[2:3], v[2:3]; v_mov_b32 v1, v2", 0x40000000},
       {"v_exp_f32 v1, v2", 0x41000000},
       {"v_cos_f32 v1, 0.5", 0xbf800000},
       {"v_trig_preop_f64 v[2:3], 1.0, 0; v_mov_b32 v1, v3", 0x3fe45f30}});
}

TEST(Instructions, HalvesOfRegisters) {
  expectResults("gfx1100", 0x00020001, 0x00400030,
                {{"v_add_nc_u16 v1.l, v2.h, v3.l", 0xaaaa0032},
                 {"v_add_nc_u16 v1.h, v2.l, v3.h", 0x0041bbbb},
                 {"v_pk_sub_u16 v1, v3, v2 op_sel:[0,1] op_sel_hi:[1,0]", 0x003f002e},
                 {"v_mov_b32 v2, 0; global_load_d16_hi_u8 v1, v2, s[4:5] offset:400", 0x0064bbbb},
                 {"v_swap_b32 v1, v2", 0x00020001},
                 {"v_dual_mov_b32 v2, v3 :: v_dual_mov_b32 v1, v2", 0x00020001}});
  expectResults(
      "gfx90a", 0x00020001, 0x80400030,
      {{"v_add_u16 v1, v2, v3", 0x00000031},
       {"v_mad_u16 v1, v2, v3, 1", 0xaaaa0031},
       {"v_mov_b32 v2, 0; global_load_ubyte_d16_hi v1, v2, s[4:5] offset:400", 0x00640000},
       {"v_add_u32_sdwa v1, v2, sext(v3) src0_sel:WORD_1 src1_sel:BYTE_3", 0xffffff82},
       {"v_mov_b32_sdwa v1, v3 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", 0xaaaa30bb},
       {"v_mov_b32_sdwa v1, v3 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3",
        0xffff8000}});
}

TEST(Instructions, ConstantsTakeTheirOperandsType) {
  expectResults("gfx1100", 0, 0,
                {{"v_add_f64 v[2:3], 0x40080000, 0.5; v_mov_b32 v1, v3", 0x400c0000},
                 {"s_mov_b64 s[6:7], 0x80000000; v_mov_b32 v1, s7", 0},
                 {"s_ashr_i64 s[6:7], 0x80000000, 0; v_mov_b32 v1, s7", 0xffffffff},
                 {"s_mov_b64 s[6:7], -2; v_mov_b32 v1, s7", 0xffffffff},
                 {"s_movk_i32 s6, 0x8000; v_mov_b32 v1, s6", 0xffff8000},
                 {"v_add_f16 v1.l, 0.15915494, v2.l", 0xaaaa3118},
                 {"v_mov_b32 v1, 0.15915494", 0x3e22f983},
                 {"v_mov_b32 v1, src_shared_base", 0}});
}

TEST(Instructions, LanesAndMasks) {
  expectResults(
      "gfx942", 0, 0,
      {{"v_mov_b32_dpp v1, v0 row_bcast:15 row_mask:0xa", 15},
       {"v_mov_b32_dpp v1, v0 wave_shr:1", kLane - 1},
       {"v_mov_b32_dpp v1, v0 row_shr:6", 0xaaaabbbb},
       {"v_cmp_eq_u32 vcc, v2, v3; v_mov_b32 v1, vcc_hi", 0},
       {"s_and_saveexec_b64 s[8:9], 0; v_mov_b32 v1, 1; s_mov_b64 exec, s[8:9]", 0xaaaabbbb},
       {"s_and_saveexec_b64 s[8:9], 0; v_writelane_b32 v1, 5, 21; s_mov_b64 exec, s[8:9]", 5},
       {"s_and_saveexec_b64 s[8:9], 0; v_readfirstlane_b32 s6, v0; s_mov_b64 exec, s[8:9]; "
        "v_mov_b32 v1, s6",
        0},
       {"v_mov_b32 v2, 160; ds_bpermute_b32 v1, v2, v0", 0},
       {"ds_swizzle_b32 v1, v0 offset:swizzle(ROTATE,0,3)", kLane + 3}});
}

TEST(Instructions, BufferDescriptorsCheckTheirRange) {
  const std::string descriptor =
      "s_mov_b64 s[8:9], s[4:5]; s_mov_b32 s10, 404; s_mov_b32 s11, 0x20000;";
  expectResults("gfx942", 400, 0,
                {{descriptor + "buffer_load_dword v1, v2, s[8:11], 0 offen", 100},
                 {"buffer_load_dword v1, v2, s[8:11], 0 offen offset:4", 0}});
}

}  // namespace
}  // namespace lathe::tools::gpu
