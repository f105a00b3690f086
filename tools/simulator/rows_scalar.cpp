// The scalar unit's arithmetic. The lane's flag is SCC.

#include <algorithm>
#include <cstdlib>

#include "support/bits.h"
#include "tools/simulator/operation.h"

namespace lathe::tools::gpu {
namespace {

unsigned bitIndex(const Input& input, const Lane& lane) {
  return input.u & (lane.resultType.bits - 1);
}

uint64_t chosen(bool takesFirst, const Input& a, const Input& b, Lane& lane) {
  lane.flag = takesFirst;
  return takesFirst ? a.u : b.u;
}

/// Gives `width` equal bits for each `stride` bits of the input: ones if any of those is set.
uint64_t regrouped(uint64_t bits, unsigned stride, unsigned width) {
  uint64_t result = 0;
  for (unsigned group = 0; group < 64 / std::max(stride, width); ++group) {
    if (bits >> group * stride & lowBits(stride)) result |= lowBits(width) << group * width;
  }
  return result;
}

constexpr Row kRows[] = {
    {"s_mov_b{32,64} s_movk_i32 s_sext_i32_i{8,16}", BITS(a.i)},
    {"s_cmov_b{32,64} s_cmovk_i32", BITS(lane.flag ? a.u : b.u), Accumulates},
    {"s_cselect_b{32,64}", BITS(lane.flag ? a.u : b.u)},

    {"s_add_{u,i}32", BITS(withOverflow(a.i + b.i, lane))},
    {"s_addk_i32", BITS(withOverflow(a.i + b.i, lane)), Accumulates},
    {"s_sub_{u,i}32", BITS(withOverflow(a.i - b.i, lane))},
    {"s_addc_u32", BITS(withOverflow(a.i + b.i + lane.flag, lane))},
    {"s_subb_u32", BITS(withOverflow(a.i - b.i - lane.flag, lane))},
    {"s_lshl1_add_u32", BITS(withOverflow(a.i * 2 + b.i, lane))},
    {"s_lshl2_add_u32", BITS(withOverflow(a.i * 4 + b.i, lane))},
    {"s_lshl3_add_u32", BITS(withOverflow(a.i * 8 + b.i, lane))},
    {"s_lshl4_add_u32", BITS(withOverflow(a.i * 16 + b.i, lane))},
    {"s_add_nc_u64", BITS(a.u + b.u)},
    {"s_sub_nc_u64", BITS(a.u - b.u)},
    {"s_mul_{i32,u64}", BITS(a.u * b.u)},
    {"s_mulk_i32", BITS(a.u * b.u), Accumulates},
    {"s_mul_hi_u32", BITS(a.u * b.u >> 32)},
    {"s_mul_hi_i32", BITS(a.i * b.i >> 32)},
    {"s_min_{u,i}32", BITS(chosen(a.i < b.i, a, b, lane))},
    {"s_max_{u,i}32", BITS(chosen(a.i > b.i, a, b, lane))},
    {"s_abs_i32", BITS(std::abs(a.i)), TestsResult},
    {"s_absdiff_i32", BITS(std::abs(signExtend(a.u - b.u, 32))), TestsResult},

    {"s_not_b{32,64}", BITS(~a.u), TestsResult},
    {"s_and_b{32,64}", BITS(a.u & b.u), TestsResult},
    {"s_or_b{32,64}", BITS(a.u | b.u), TestsResult},
    {"s_xor_b{32,64}", BITS(a.u ^ b.u), TestsResult},
    {"s_nand_b{32,64}", BITS(~(a.u & b.u)), TestsResult},
    {"s_nor_b{32,64}", BITS(~(a.u | b.u)), TestsResult},
    {"s_xnor_b{32,64}", BITS(~(a.u ^ b.u)), TestsResult},
    {"s_and{n2,_not1}_b{32,64}", BITS(a.u & ~b.u), TestsResult},
    {"s_or{n2,_not1}_b{32,64}", BITS(a.u | ~b.u), TestsResult},
    // These two exist only in the forms that write EXEC.
    {"s_and{n1,_not0}_b{32,64}", BITS(~a.u & b.u), TestsResult},
    {"s_or{n1,_not0}_b{32,64}", BITS(~a.u | b.u), TestsResult},

    {"s_lshl_b{32,64}", BITS(a.u << bitIndex(b, lane)), TestsResult, "- - u32"},
    {"s_lshr_b{32,64}", BITS(a.u >> bitIndex(b, lane)), TestsResult, "- - u32"},
    {"s_ashr_i{32,64}", BITS(a.i >> bitIndex(b, lane)), TestsResult, "- - u32"},
    {"s_bfm_b{32,64}", BITS(lowBits(bitIndex(a, lane)) << bitIndex(b, lane)), 0, "- u32 u32"},
    {"s_bfe_{u,i}{32,64}", BITS(bitField(a, bitIndex(b, lane), b.u >> 16 & 127, lane.type)),
     TestsResult, "- - u32"},
    {"s_bitset0_b{32,64}", BITS(b.u & ~(uint64_t{1} << bitIndex(a, lane))), Accumulates, "- u32"},
    {"s_bitset1_b{32,64}", BITS(b.u | uint64_t{1} << bitIndex(a, lane)), Accumulates, "- u32"},
    {"s_brev_b{32,64}", BITS(reversed(a.u, lane.type.bits))},
    {"s_bcnt0_i32_b{32,64}", BITS(lane.type.bits - std::popcount(a.u)), TestsResult},
    {"s_bcnt1_i32_b{32,64}", BITS(std::popcount(a.u)), TestsResult},
    {"s_ff0_i32_b{32,64}", BITS(trailingZeros(a.u ^ lowBits(lane.type.bits)))},
    {"s_{ff1,ctz}_i32_b{32,64}", BITS(trailingZeros(a.u))},
    {"s_flbit_i32_b{32,64} s_clz_i32_u{32,64}", BITS(leadingZeros(a.u, lane.type.bits))},
    {"s_{flbit,cls}_i32{,_i64}", BITS(leadingZeros(a.i < 0 ? ~a.i : a.i, lane.type.bits))},
    {"s_wqm_b{32,64}", BITS(regrouped(a.u, 4, 4)), TestsResult},
    {"s_quadmask_b{32,64}", BITS(regrouped(a.u, 4, 1)), TestsResult},
    {"s_bitreplicate_b64_b32", BITS(regrouped(a.u, 1, 2))},
    {"s_pack_ll_b32_b16", BITS((a.u & 0xffff) | b.u << 16), 0, "- u32 u32"},
    {"s_pack_lh_b32_b16", BITS((a.u & 0xffff) | (b.u & 0xffff0000)), 0, "- u32 u32"},
    {"s_pack_hl_b32_b16", BITS(a.u >> 16 | b.u << 16), 0, "- u32 u32"},
    {"s_pack_hh_b32_b16", BITS(a.u >> 16 | (b.u & 0xffff0000)), 0, "- u32 u32"},

    {"s_cmp{,k}_eq_{i32,u32,u64}", BITS(a.u == b.u), Compares},
    {"s_cmp{,k}_lg_{i32,u32,u64}", BITS(a.u != b.u), Compares},
    {"s_cmp{,k}_lt_{i,u}32", BITS(a.i < b.i), Compares},
    {"s_cmp{,k}_le_{i,u}32", BITS(a.i <= b.i), Compares},
    {"s_cmp{,k}_gt_{i,u}32", BITS(a.i > b.i), Compares},
    {"s_cmp{,k}_ge_{i,u}32", BITS(a.i >= b.i), Compares},
    {"s_bitcmp0_b{32,64}", BITS(~a.u >> bitIndex(b, lane) & 1), Compares, "- - u32"},
    {"s_bitcmp1_b{32,64}", BITS(a.u >> bitIndex(b, lane) & 1), Compares, "- - u32"},
};

}  // namespace

std::span<const Row> scalarRows() { return kRows; }

}  // namespace lathe::tools::gpu
