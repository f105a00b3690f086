// The vector unit's integer arithmetic. A result that `clamp` can saturate is given exactly.

#include <algorithm>
#include <cstdlib>

#include "support/bits.h"
#include "tools/simulator/operation.h"

namespace lathe::tools::gpu {
namespace {

unsigned shiftCount(const Input& input, const Lane& lane) {
  return input.u & (lane.resultType.bits - 1);
}

int64_t median(int64_t a, int64_t b, int64_t c) {
  return std::clamp(c, std::min(a, b), std::max(a, b));
}

uint64_t wideMultiplyAdd(const Input& a, const Input& b, const Input& c, Lane& lane) {
  const __int128 sum =
      __int128{a.i} * b.i + (lane.type.kind == Type::Signed ? __int128{c.i} : __int128{c.u});
  lane.flag = sum >> 64 & 1;
  return static_cast<uint64_t>(sum);
}

uint64_t permutedBytes(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const unsigned selector = selectors >> shift & 255;
    uint64_t byte = selector == 12 ? 0 : 255;
    if (selector < 8) byte = bytes >> 8 * selector & 255;
    if (selector >= 8 && selector < 12) byte *= bytes >> (16 * (selector - 8) + 15) & 1;
    result |= byte << shift;
  }
  return result;
}

/// Adds up `term` over the elements of two words.
template <typename Term>
int64_t sumOver(const Input& a, const Input& b, Type element, Term term) {
  int64_t sum = 0;
  for (unsigned shift = 0; shift < 32; shift += element.bits) {
    sum += term(inputOf(a.u >> shift, element).i, inputOf(b.u >> shift, element).i, shift);
  }
  return sum;
}

int64_t distance(const Input& a, const Input& b, uint8_t bits, bool skipsZeros = false) {
  return sumOver(a, b, {Type::Unsigned, bits}, [&](int64_t x, int64_t y, unsigned /*shift*/) {
    return skipsZeros && y == 0 ? 0 : std::abs(x - y);
  });
}

int64_t averagedBytes(const Input& a, const Input& b, const Input& roundUp) {
  return sumOver(a, b, {Type::Unsigned, 8}, [&](int64_t x, int64_t y, unsigned shift) {
    return (x + y + (roundUp.i >> shift & 1)) >> 1 << shift;
  });
}

int64_t dot(const Input& a, const Input& b, uint8_t bits, unsigned signedSources) {
  return sumOver(a, b, {Type::Unsigned, bits}, [&](int64_t x, int64_t y, unsigned /*shift*/) {
    return (signedSources & 1 ? signExtend(x, bits) : x) *
           (signedSources & 2 ? signExtend(y, bits) : y);
  });
}

uint64_t byTruthTable(const Input& a, const Input& b, const Input& c, unsigned table) {
  uint64_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if (table >> row & 1)
      result |= (row & 4 ? a.u : ~a.u) & (row & 2 ? b.u : ~b.u) & (row & 1 ? c.u : ~c.u);
  }
  return result;
}

uint64_t packSaturated(int64_t low, int64_t high, Type type) {
  return (saturated(low, type) & lowBits(type.bits)) | saturated(high, type) << type.bits;
}

constexpr Row kRows[] = {
    {"v_mov_b{16,32,64} v_accvgpr_{read,write,mov}_b32 v_cvt_i32_i16 v_cvt_u32_u16", BITS(a.i)},
    {"v_cndmask_b{16,32}", BITS(lane.flag ? b.u : a.u), ReadsFlag},

    {"v_add_{,nc_}{u16,u32,i32}", BITS(a.i + b.i)},
    {"v_sub_{,nc_}{u16,u32,i32}", BITS(a.i - b.i)},
    {"v_subrev_{,nc_}u{16,32}", BITS(b.i - a.i)},
    {"v_add_{,nc_}i16", BITS(a.i + b.i), KeepsOtherHalf},
    {"v_sub_{,nc_}i16", BITS(a.i - b.i), KeepsOtherHalf},
    {"v_add_co_u32", BITS(withOverflow(a.i + b.i, lane)), WritesFlag},
    {"v_sub_co_u32", BITS(withOverflow(a.i - b.i, lane)), WritesFlag},
    {"v_subrev_co_u32", BITS(withOverflow(b.i - a.i, lane)), WritesFlag},
    {"v_{addc_co,add_co_ci}_u32", BITS(withOverflow(a.i + b.i + lane.flag, lane)),
     ReadsFlag | WritesFlag},
    {"v_{subb_co,sub_co_ci}_u32", BITS(withOverflow(a.i - b.i - lane.flag, lane)),
     ReadsFlag | WritesFlag},
    {"v_{subbrev_co,subrev_co_ci}_u32", BITS(withOverflow(b.i - a.i - lane.flag, lane)),
     ReadsFlag | WritesFlag},
    {"v_add3_u32", BITS(a.u + b.u + c.u)},
    {"v_xad_u32", BITS((a.u ^ b.u) + c.u)},
    {"v_add_lshl_u32", BITS((a.u + b.u) << (c.u & 31))},
    {"v_lshl_add_u32", BITS((a.u << (b.u & 31)) + c.u)},
    {"v_lshl_add_u64", BITS((a.u << (b.u & 7)) + c.u), 0, "- - u32"},

    {"v_mul_lo_u32", BITS(a.u * b.u)},
    {"v_mul_{lo_u16,i32_i24,u32_u24}", BITS(a.i * b.i)},
    {"v_mul_hi_u32{,_u24}", BITS(a.u * b.u >> 32)},
    {"v_mul_hi_i32{,_i24}", BITS(a.i * b.i >> 32)},
    {"v_mad_{i,u}16", BITS(a.i * b.i + c.i), KeepsOtherHalf},
    {"v_mad_legacy_{i,u}16", BITS(a.i * b.i + c.i)},
    {"v_mad_i32_i{16,24}", BITS(a.i * b.i + c.i), 0, "- - - i32"},
    {"v_mad_u32_u{16,24}", BITS(a.i * b.i + c.i), 0, "- - - u32"},
    {"v_mad_i64_i32", BITS(wideMultiplyAdd(a, b, c, lane)), WritesFlag, "- - - i64"},
    {"v_mad_u64_u32", BITS(wideMultiplyAdd(a, b, c, lane)), WritesFlag, "- - - u64"},

    {"v_min_{i,u}{16,32}", BITS(std::min(a.i, b.i))},
    {"v_max_{i,u}{16,32}", BITS(std::max(a.i, b.i))},
    {"v_min3_{i,u}{16,32}", BITS(std::min({a.i, b.i, c.i})), KeepsOtherHalf},
    {"v_max3_{i,u}{16,32}", BITS(std::max({a.i, b.i, c.i})), KeepsOtherHalf},
    {"v_med3_{i,u}{16,32}", BITS(median(a.i, b.i, c.i)), KeepsOtherHalf},
    {"v_minmax_{i,u}32", BITS(std::max(std::min(a.i, b.i), c.i))},
    {"v_maxmin_{i,u}32", BITS(std::min(std::max(a.i, b.i), c.i))},

    {"v_not_b{16,32}", BITS(~a.u)},
    {"v_and_b{16,32}", BITS(a.u & b.u)},
    {"v_or_b{16,32}", BITS(a.u | b.u)},
    {"v_xor_b{16,32}", BITS(a.u ^ b.u)},
    {"v_xnor_b32", BITS(~(a.u ^ b.u))},
    {"v_or3_b32", BITS(a.u | b.u | c.u)},
    {"v_xor3_b32", BITS(a.u ^ b.u ^ c.u)},
    {"v_and_or_b32", BITS((a.u & b.u) | c.u)},
    {"v_lshl_or_b32", BITS(a.u << (b.u & 31) | c.u)},
    {"v_bitop3_b{16,32}", BITS(byTruthTable(a, b, c, lane.option))},
    {"v_bfi_b32", BITS((a.u & b.u) | (~a.u & c.u))},

    {"v_lshlrev_b{16,32}", BITS(b.u << shiftCount(a, lane))},
    {"v_lshrrev_b{16,32}", BITS(b.u >> shiftCount(a, lane))},
    {"v_ashrrev_i{16,32}", BITS(b.i >> shiftCount(a, lane))},
    {"v_lshlrev_b64", BITS(b.u << shiftCount(a, lane)), 0, "- u32"},
    {"v_lshrrev_b64", BITS(b.u >> shiftCount(a, lane)), 0, "- u32"},
    {"v_ashrrev_i64", BITS(b.i >> shiftCount(a, lane)), 0, "- u32"},
    {"v_alignbit_b32", BITS((a.u << 32 | b.u) >> (c.u & 31))},
    {"v_alignbyte_b32", BITS((a.u << 32 | b.u) >> 8 * (c.u & 3))},
    {"v_perm_b32", BITS(permutedBytes(a.u << 32 | b.u, c.u))},
    {"v_bfe_{i,u}32", BITS(bitField(a, b.u & 31, c.u & 31, lane.type))},
    {"v_bfm_b32", BITS(lowBits(a.u & 31) << (b.u & 31))},
    {"v_bfrev_b32", BITS(reversed(a.u, 32))},
    {"v_bcnt_u32_b32", BITS(std::popcount(a.u) + b.u)},
    {"v_ffbh_u32 v_clz_i32_u32", BITS(leadingZeros(a.u, 32))},
    {"v_{ffbh,cls}_i32", BITS(leadingZeros(a.i < 0 ? ~a.i : a.i, 32))},
    {"v_ffbl_b32 v_ctz_i32_b32", BITS(trailingZeros(a.u))},
    {"v_mbcnt_lo_u32_b32", BITS(std::popcount(a.u & lowBits(lane.index)) + b.u)},
    {"v_mbcnt_hi_u32_b32", BITS(std::popcount(a.u & lowBits(lane.index) >> 32) + b.u)},

    {"v_dot2_u32_u16", BITS(dot(a, b, 16, 0) + c.i), 0, "- u32 u32 u32"},
    {"v_dot2_i32_i16", BITS(dot(a, b, 16, 3) + c.i), 0, "- i32 i32 i32"},
    {"v_dot2c_i32_i16", BITS(dot(a, b, 16, 3) + c.i), Accumulates, "- i32 i32 i32"},
    {"v_dot4_u32_u8", BITS(dot(a, b, 8, 0) + c.i), 0, "- u32 u32 u32"},
    {"v_dot4_i32_i8", BITS(dot(a, b, 8, 3) + c.i), 0, "- i32 i32 i32"},
    {"v_dot4c_i32_i8", BITS(dot(a, b, 8, 3) + c.i), Accumulates, "- i32 i32 i32"},
    {"v_dot4_i32_iu8", BITS(dot(a, b, 8, lane.option) + c.i)},
    {"v_dot8_u32_u4", BITS(dot(a, b, 4, 0) + c.i), 0, "- u32 u32 u32"},
    {"v_dot8_i32_i4", BITS(dot(a, b, 4, 3) + c.i), 0, "- i32 i32 i32"},
    {"v_dot8c_i32_i4", BITS(dot(a, b, 4, 3) + c.i), Accumulates, "- i32 i32 i32"},
    {"v_dot8_i32_iu4", BITS(dot(a, b, 4, lane.option) + c.i)},
    {"v_sad_u8", BITS(distance(a, b, 8) + c.i), 0, "u32 u32 u32 u32"},
    {"v_sad_hi_u8", BITS((distance(a, b, 8) << 16) + c.i), 0, "u32 u32 u32 u32"},
    {"v_msad_u8", BITS(distance(a, b, 8, true) + c.i), 0, "u32 u32 u32 u32"},
    {"v_sad_u16", BITS(distance(a, b, 16) + c.i), 0, "u32 u32 u32 u32"},
    {"v_sad_u32", BITS(distance(a, b, 32) + c.i)},
    {"v_lerp_u8", BITS(averagedBytes(a, b, c)), 0, "u32 u32 u32 u32"},
    {"v_cvt_pk_u16_u32", BITS(packSaturated(a.i, b.i, kU16)), 0, "u32"},
    {"v_cvt_pk_i16_i32", BITS(packSaturated(a.i, b.i, {Type::Signed, 16})), 0, "u32"},
    {"v_ashr_pk_i8_i32",
     BITS(packSaturated(a.i >> (c.u & 31), b.i >> (c.u & 31), {Type::Signed, 8})), KeepsOtherHalf,
     "u16"},
    {"v_ashr_pk_u8_i32",
     BITS(packSaturated(a.i >> (c.u & 31), b.i >> (c.u & 31), {Type::Unsigned, 8})), KeepsOtherHalf,
     "u16"},
    {"v_sat_pk_u8_i16", BITS(packSaturated(signExtend(a.u, 16), a.i >> 16, {Type::Unsigned, 8})), 0,
     "u16 i32"},
};

/// `v_cmpx` shares these. A signed 64-bit input is compared by `i`, and an unsigned one by `u`.
constexpr Row kCompareRows[] = {
    {"v_cmp_f_{i,u,f}{16,32,64}", BITS(false), Compares},
    {"v_cmp_{t,tru}_{i,u,f}{16,32,64}", BITS(true), Compares},
    {"v_cmp_eq_{i,u}{16,32,64}", BITS(a.u == b.u), Compares},
    {"v_cmp_ne_{i,u}{16,32,64}", BITS(a.u != b.u), Compares},
    {"v_cmp_lt_i{16,32,64}", BITS(a.i < b.i), Compares},
    {"v_cmp_le_i{16,32,64}", BITS(a.i <= b.i), Compares},
    {"v_cmp_gt_i{16,32,64}", BITS(a.i > b.i), Compares},
    {"v_cmp_ge_i{16,32,64}", BITS(a.i >= b.i), Compares},
    {"v_cmp_lt_u{16,32,64}", BITS(a.u < b.u), Compares},
    {"v_cmp_le_u{16,32,64}", BITS(a.u <= b.u), Compares},
    {"v_cmp_gt_u{16,32,64}", BITS(a.u > b.u), Compares},
    {"v_cmp_ge_u{16,32,64}", BITS(a.u >= b.u), Compares},
    {"v_cmp_eq_f{16,32,64}", BITS(a.f == b.f), Compares},
    {"v_cmp_lt_f{16,32,64}", BITS(a.f < b.f), Compares},
    {"v_cmp_le_f{16,32,64}", BITS(a.f <= b.f), Compares},
    {"v_cmp_gt_f{16,32,64}", BITS(a.f > b.f), Compares},
    {"v_cmp_ge_f{16,32,64}", BITS(a.f >= b.f), Compares},
    {"v_cmp_lg_f{16,32,64}", BITS(__builtin_islessgreater(a.f, b.f)), Compares},
    {"v_cmp_o_f{16,32,64}", BITS(!__builtin_isunordered(a.f, b.f)), Compares},
    {"v_cmp_u_f{16,32,64}", BITS(__builtin_isunordered(a.f, b.f)), Compares},
    {"v_cmp_neq_f{16,32,64}", BITS(a.f != b.f), Compares},
    {"v_cmp_nlt_f{16,32,64}", BITS(!(a.f < b.f)), Compares},
    {"v_cmp_nle_f{16,32,64}", BITS(!(a.f <= b.f)), Compares},
    {"v_cmp_ngt_f{16,32,64}", BITS(!(a.f > b.f)), Compares},
    {"v_cmp_nge_f{16,32,64}", BITS(!(a.f >= b.f)), Compares},
    {"v_cmp_nlg_f{16,32,64}", BITS(!__builtin_islessgreater(a.f, b.f)), Compares},
};

}  // namespace

std::span<const Row> integerRows() { return kRows; }
std::span<const Row> compareRows() { return kCompareRows; }

}  // namespace lathe::tools::gpu
